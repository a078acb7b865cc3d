package bank

import (
	"cmp"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// link is how a statement follows on from the earlier ones of its account.
type link struct {
	statement *summary
	// previous is the earlier statement that reaches furthest. It is nil for an account's first.
	previous *summary
	// broken is set when the statement opens with a balance that the earlier ones did not lead to.
	broken bool
	// skipped is set when the balances join, but the bank's numbers show a statement between the two. The link is then broken too.
	skipped bool
	// unproved is set when the balances join, but say too little of the days between the two.
	unproved bool
}

// between returns the days that lie between the two statements, from the first to the day after the last.
func (l link) between() (from, to day) { return l.previous.Last + 1, l.statement.First }

func (l link) complaint() string {
	s, previous := l.statement, l.previous
	if l.skipped {
		return fmt.Sprintf("a statement is missing: %s opens on %s as number %d, and %s closes on %s as number %d; add the statement between them",
			s.Place, s.First, s.Number, previous.Place, previous.Last, previous.Number)
	}
	return fmt.Sprintf("a statement is missing: %s opens on %s with %s %s closes with on %s; add the statement between them",
		s.Place, s.First, difference(s.Balances.Currency, s.Balances.Opening, previous.Balances.Closing), previous.Place, previous.Last)
}

// linkStatements returns a link for each statement that has balances.
func linkStatements(all []*summary) (links []link) {
	chains := byAccount(all)
	for _, chain := range chains {
		for _, l := range doubtSilences(followChain(slices.Clone(chain)), all) {
			l.broken = l.skipped || l.broken && !filledByOthers(l, all) && !slices.ContainsFunc(chains, l.isFilledBy)
			links = append(links, l)
		}
	}
	return links
}

// byAccount groups the statements that have balances by account and currency, each group from its oldest.
func byAccount(all []*summary) (chains [][]*summary) {
	dated := slices.DeleteFunc(slices.Clone(all), func(s *summary) bool { return s.Balances == nil || s.First == 0 })
	slices.SortStableFunc(dated, func(a, b *summary) int {
		return cmp.Or(cmp.Compare(a.First, b.First), cmp.Compare(len(a.Place), len(b.Place)), cmp.Compare(a.Place, b.Place))
	})
	for _, s := range dated {
		i := slices.IndexFunc(chains, func(chain []*summary) bool {
			return chain[0].Balances.Currency == s.Balances.Currency && chain[0].Account.is(s.Account)
		})
		if i < 0 {
			i = len(chains)
			chains = append(chains, nil)
		}
		chains[i] = append(chains[i], s)
	}
	return chains
}

// followChain allows statements to overlap and to be repeated: each must open with a balance that the account had at that time.
func followChain(chain []*summary) (links []link) {
	heldUntil := map[reconcile.Amount]day{} // the last day that may begin with the balance
	var furthest *summary
	follows := func(s *summary) bool {
		return furthest != nil && heldUntil[s.Balances.Opening] >= min(s.First, furthest.Last+1)
	}
	for len(chain) > 0 {
		// The pages of one day may be in any order.
		sameDay := 1
		for sameDay < len(chain) && chain[sameDay].First == chain[0].First {
			sameDay++
		}
		next := slices.IndexFunc(chain[:sameDay], follows)
		if next < 0 {
			next = firstPage(chain[:sameDay])
		}
		s := chain[next]
		copy(chain[1:], chain[:next])
		chain = chain[1:]
		links = append(links, link{statement: s, previous: furthest, broken: furthest != nil && !follows(s)})

		held := s.Balances.Opening
		heldUntil[held] = max(heldUntil[held], s.First)
		for _, total := range s.Days {
			heldUntil[held] = max(heldUntil[held], min(total.Day, s.Last))
			held = held.Add(total.Net)
		}
		heldUntil[s.Balances.Closing] = max(heldUntil[s.Balances.Closing], s.Last+1)
		if furthest == nil || s.Last >= furthest.Last {
			furthest = s
		}
	}
	return links
}

// firstPage finds a statement that no other of the same day leads to.
func firstPage(pages []*summary) int {
	closings := map[reconcile.Amount]bool{}
	for _, page := range pages {
		if page.Balances.Closing != page.Balances.Opening {
			closings[page.Balances.Closing] = true
		}
	}
	return max(0, slices.IndexFunc(pages, func(page *summary) bool { return !closings[page.Balances.Opening] }))
}

// isFilledBy reports whether another chain that may be of the same account has the days between the two statements.
// A download that names no account forms a chain of its own, beside the account's daily statements.
func (l link) isFilledBy(chain []*summary) bool {
	s, other := l.statement, chain[0]
	if other.Account.is(s.Account) || !other.Account.mayBe(s.Account) || other.Balances.Currency != s.Balances.Currency {
		return false
	}
	nets := map[day]reconcile.Amount{} // A day that several statements have counts once.
	for _, statement := range chain {
		for _, total := range statement.Days {
			nets[total.Day] = total.Net
		}
	}
	held := l.previous.Balances.Closing
	for d, to := l.between(); d < to; d++ {
		held = held.Add(nets[d])
	}
	return held == s.Balances.Opening
}

// filledByOthers reports whether a file without balances has lines, between the two statements, that add up to their difference.
func filledByOthers(l link, all []*summary) bool {
	from, to := l.between()
	return slices.ContainsFunc(all, func(other *summary) bool {
		if other.Balances != nil || !other.Account.mayBe(l.statement.Account) {
			return false
		}
		held := l.previous.Balances.Closing
		for _, total := range other.Days {
			if total.Day >= from && total.Day < to {
				held = held.Add(total.Net)
			}
		}
		return held == l.statement.Balances.Opening
	})
}
