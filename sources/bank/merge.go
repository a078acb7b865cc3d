package bank

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// sighting is an entry, or a part of one, in one statement.
type sighting struct {
	*entry
	in *accountStatement
	// digest stands in for the bank's reference. Entries that are alike are numbered.
	digest string
}

// line is one movement, as each statement that has it shows it. The first sighting is the one that is believed.
type line struct {
	sightings []sighting
	// place is its number among the lines of its day.
	place int
}

func (l *line) best() sighting { return l.sightings[0] }

// references are the bank's own, each once.
func (l *line) references() (all []string) {
	for _, s := range l.sightings {
		if s.reference != "" && !slices.Contains(all, s.reference) {
			all = append(all, s.reference)
		}
	}
	return all
}

// dayEntries are one statement's entries of one day.
type dayEntries struct {
	in      *accountStatement
	entries []*entry
}

// mergeDay returns each movement of one day once, however many statements show it.
func mergeDay(shown []dayEntries) []*line {
	slices.SortStableFunc(shown, func(a, b dayEntries) int { return cmp.Compare(a.in.Format, b.in.Format) })
	batches := batchesOf(shown)
	byMoney := map[reconcile.Money][]*line{}
	digests := map[string]bool{}
	var lines []*line
	for _, one := range shown {
		sightings := sightingsOf(one, batches)
		for _, s := range joinLines(byMoney, sightings) {
			// Pages of one statement number their entries apart.
			for base, n := s.digest, 2; digests[s.digest]; n++ {
				s.digest = fmt.Sprintf("%s.%d", base, n)
			}
			digests[s.digest] = true
			l := &line{[]sighting{s}, len(lines)}
			byMoney[s.money()] = append(byMoney[s.money()], l)
			lines = append(lines, l)
		}
	}
	for _, l := range lines {
		// A booked sighting is newer than a pending one.
		slices.SortStableFunc(l.sightings, func(a, b sighting) int { return compareBools(a.pending, b.pending) })
	}
	return lines
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (e *entry) money() reconcile.Money {
	return reconcile.Money{Currency: e.currency, Amount: e.amount}
}

// batch is an entry whose parts one statement shows, and another may not.
type batch struct {
	*entry
	in *accountStatement
}

// batchesOf also takes the entries of a camt.054 for a batch, since a bank may send one for each sum on its statement.
func batchesOf(shown []dayEntries) map[reconcile.Money][]batch {
	batches := map[reconcile.Money][]batch{}
	for _, one := range shown {
		var whole entry
		for _, e := range one.entries {
			if len(e.parts) > 0 {
				batches[e.money()] = append(batches[e.money()], batch{e, one.in})
			}
			if one.in.Format == camt054 && !e.pending && cmp.Or(whole.currency, e.currency) == e.currency {
				whole.currency = e.currency
				whole.amount = whole.amount.Add(e.amount)
				whole.parts = append(whole.parts, e.split()...)
			}
		}
		if len(one.entries) > 1 && len(whole.parts) > 1 {
			batches[whole.money()] = append(batches[whole.money()], batch{&whole, one.in})
		}
	}
	return batches
}

// split returns a batch's parts, or else the entry itself.
func (e *entry) split() []entry {
	if len(e.parts) > 0 {
		return e.parts
	}
	return []entry{*e}
}

// sightingsOf splits the batches of a statement, also those of which only another statement shows the parts.
func sightingsOf(one dayEntries, batches map[reconcile.Money][]batch) (sightings []sighting) {
	sightings = make([]sighting, 0, len(one.entries))
	alike := make(map[string]int, len(one.entries))
	add := func(e *entry) {
		if e.amount.IsZero() {
			return
		}
		// Entries that are alike count apart even with one reference, since some banks make that of the day and the amount.
		digest := e.digest(one.in.Account)
		alike[digest]++
		if n := alike[digest]; n > 1 {
			digest = fmt.Sprintf("%s-%d", digest, n)
		}
		sightings = append(sightings, sighting{e, one.in, digest})
	}
	borrowed := borrowParts(one, batches)
	for _, e := range one.entries {
		parts := e.parts
		if len(parts) == 0 {
			parts = borrowed[e]
		}
		if len(parts) == 0 {
			add(e)
		}
		for i := range parts {
			add(&parts[i])
		}
	}
	return sightings
}

// borrowParts finds the parts of the entries that a statement shows as one sum. A sum names no counterparty's account,
// and a common reference decides between sums that are equal.
func borrowParts(one dayEntries, batches map[reconcile.Money][]batch) map[*entry][]entry {
	borrowed := map[*entry][]entry{}
	if len(batches) == 0 {
		return borrowed
	}
	used := map[*entry]bool{}
	for _, fits := range []func(sum *entry, b batch) bool{
		func(sum *entry, b batch) bool { return sum.reference != "" && sum.reference == b.reference },
		func(sum *entry, b batch) bool { return sum.counterpartyAccount == "" && b.in.Format != one.in.Format },
	} {
		for _, sum := range one.entries {
			for _, b := range batches[sum.money()] {
				if len(sum.parts)+len(borrowed[sum]) == 0 && !used[b.entry] && b.in != one.in && b.in.Account.mayBe(one.in.Account) && fits(sum, b) {
					borrowed[sum] = b.parts
					used[b.entry] = true
				}
			}
		}
	}
	return borrowed
}

// digest is an id made of what the entry says. It begins with the day, by which the entry can be found again.
func (e *entry) digest(own account) string {
	hash := xxhash.New()
	for _, part := range []string{
		string(own), string(e.currency), e.amount.String(), asciiKey(e.title), asciiKey(e.creditorRef), asciiKey(e.counterparty), asciiKey(e.counterpartyAccount),
	} {
		_, _ = hash.WriteString(part + "|") // it cannot fail
	}
	return fmt.Sprintf("%s-%012x", e.day, hash.Sum64()>>16)
}

// joinLines adds one statement's sightings to the lines that other statements have shown, and returns those that are new.
// The surer signs come first, so that a weaker one cannot take another sighting's line.
func joinLines(byMoney map[reconcile.Money][]*line, sightings []sighting) []sighting {
	if len(byMoney) == 0 {
		return sightings
	}
	for _, key := range []func(sighting) string{
		func(s sighting) string { return s.reference },
		func(s sighting) string { return s.digest },
		func(s sighting) string { return asciiKey(s.title + s.creditorRef) },
	} {
		sightings = joinByKey(byMoney, sightings, key)
	}
	sightings = joinByBalance(byMoney, sightings)
	for _, fits := range []func(a, b sighting) bool{
		func(a, b sighting) bool { return !a.contradicts(b.entry) },
		// Two proved statements of one account hold the same lines, however they word them.
		func(a, b sighting) bool {
			return a.in.Proved && b.in.Proved && a.in.Account != "" && a.in.Account.is(b.in.Account)
		},
	} {
		sightings = slices.DeleteFunc(sightings, func(s sighting) bool {
			return joinFirst(byMoney[s.money()], s, func(l *line) bool {
				return (s.pending != l.best().pending || !l.best().in.isWrittenLike(s.in.summary)) && fits(l.best(), s)
			})
		})
	}
	return joinByDaysBalances(byMoney, sightings)
}

func joinByKey(byMoney map[reconcile.Money][]*line, sightings []sighting, key func(sighting) string) []sighting {
	type sign struct {
		money reconcile.Money
		key   string
	}
	bySign := map[sign][]*line{}
	for money, lines := range byMoney {
		for _, l := range lines {
			for _, s := range l.sightings {
				if found := (sign{money, key(s)}); found.key != "" {
					bySign[found] = append(bySign[found], l)
				}
			}
		}
	}
	return slices.DeleteFunc(sightings, func(s sighting) bool {
		return joinFirst(bySign[sign{s.money(), key(s)}], s, func(l *line) bool {
			return accountOf(l.best().counterpartyAccount).mayBe(accountOf(s.counterpartyAccount))
		})
	})
}

func joinFirst(lines []*line, s sighting, fits func(*line) bool) bool {
	for _, l := range lines {
		if !slices.ContainsFunc(l.sightings, s.isApartFrom) && fits(l) {
			l.sightings = append(l.sightings, s)
			return true
		}
	}
	return false
}

func (s *summary) isWrittenLike(other *summary) bool {
	return s.Format == other.Format && s.Layout == other.Layout
}

// isApartFrom reports whether two sightings are certain to be different movements, even if they read the same.
func (s sighting) isApartFrom(other sighting) bool {
	a, b := s.in.summary, other.in.summary
	switch {
	case a == b || !a.Account.mayBe(b.Account):
		return true
	case !a.isWrittenLike(b) || s.pending || other.pending:
		return false
	case s.reference != "" && other.reference != "" && s.reference != other.reference:
		return true
	}
	// Pages that begin the day with different balances follow one another. A table may begin in the middle of a day, and overlap all the same.
	return a.Format != table && a.Proved && b.Proved && a.balanceBefore(s.day) != b.balanceBefore(s.day)
}

// isNoLongerPending reports whether a later statement lacks a pending line. The bank has then booked it anew, or dropped it.
func (l *line) isNoLongerPending(statements []*summary) bool {
	return slices.ContainsFunc(statements, func(other *summary) bool {
		isAsLate := func(s sighting) bool { return !other.isLater(s.in.summary) }
		return other.Format != camt054 && other.Account.mayBe(l.best().in.Account) && !slices.ContainsFunc(l.sightings, isAsLate)
	})
}

// isDisproved reports whether a proved statement of the line's day, in a better format, lacks it.
// That statement then has its money within a sum, or on another day.
func (l *line) isDisproved(statementsOfDay []*summary) bool {
	best := l.best()
	return slices.ContainsFunc(statementsOfDay, func(other *summary) bool {
		return other.Format < best.in.Format && other.provesDays() && other.Balances.Currency == best.currency && other.Account.is(best.in.likelyAccount)
	})
}
