package bank

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"payrecon/reconcile"
)

// A statement may show a payout as coming from the provider's bank, and so name no provider. Anybody's credit can have a payout's
// amount, and the shop's own round top-ups may have it twice. So the sender must be the one that usually pays for the provider.

// carriers has, for each provider, the lines that suggest who pays for it, the oldest first.
type carriers map[string][]carriage

type carriage struct {
	line             *line
	sender, payoutID string
	// tiedBy is blank if the line has only the payout's amount.
	tiedBy reconcile.Tie
}

// sender tells the senders of lines apart. Where the statement names none, the first words of the title must do.
// Words with digits are left out, since some banks add a new number to the name each time.
func (l *line) sender() string {
	if name := wordsWithoutDigits(l.Counterparty); l.CounterpartyAccount == "" && len(name) > 0 {
		return reconcile.FoldReference(strings.Join(name, ""))
	}
	if party := l.party(); party != "" {
		return party
	}
	const mostWords = 2
	words := wordsWithoutDigits(l.Title)
	return strings.Join(words[:min(len(words), mostWords)], " ")
}

func wordsWithoutDigits(text string) []string {
	return slices.DeleteFunc(wordsOf(text), func(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) })
}

// findCarriers goes by the credits under a provider's own name, by the lines that are tied so far, and by the free ones that have
// the amount of a payout without a line.
func (s *Sorted) findCarriers(t ties, free []*line, payouts []reconcile.Payout) carriers {
	known := carriers{}
	for _, l := range free {
		for _, account := range l.senders {
			if l.credit() {
				known[account.Name] = append(known[account.Name], carriage{line: l, sender: l.sender()})
			}
		}
	}
	for i := range payouts {
		p := &payouts[i]
		for _, l := range t.withOnlyAmountOf(p, free) {
			if s.mayCarry(l, p) {
				known[p.Provider] = append(known[p.Provider], carriage{l, l.sender(), p.ID, ""})
			}
		}
		if tied := t[keyOf(p)]; tied != nil {
			for _, r := range slices.Concat(tied.Received, tied.Candidates) {
				l := s.lineOf(r)
				known[p.Provider] = append(known[p.Provider], carriage{l, l.sender(), p.ID, r.TiedBy})
			}
		}
	}
	for _, all := range known {
		slices.SortStableFunc(all, func(a, b carriage) int { return a.line.BookedAt.Compare(b.line.BookedAt) })
	}
	return known
}

// mayCarry is false for a line that looks like a buyer's. The provider's name in its title outweighs only an order of the same amount.
func (s *Sorted) mayCarry(l *line, p *reconcile.Payout) bool {
	return named(l.hinted, p.Provider) && !s.speaksOfOrder(l) || !s.looksLikeBuyers(l)
}

func (c carriers) around(l *line, provider string) []carriage {
	all := c[provider]
	first := sort.Search(len(all), func(i int) bool { return l.BookedAt.Sub(all[i].line.BookedAt) <= surroundings })
	end := sort.Search(len(all), func(i int) bool { return all[i].line.BookedAt.Sub(l.BookedAt) > surroundings })
	return all[first:end]
}

// vouchFor reports whether the line's sender has certainly brought another payout. Amounts alone must do only where nothing
// better shows who pays for the provider, and then only for the sender that has the most of them.
func (c carriers) vouchFor(l *line, p *reconcile.Payout) bool {
	if l.Purpose == reconcile.ProviderPayout {
		return true
	}
	sender := l.sender()
	var hasBrought, hasSecondAmount, comesByName, comesByID bool
	amounts := map[string]int{}
	for _, other := range c.around(l, p.Provider) {
		amounts[other.sender]++
		if other.sender == sender && other.line != l && other.payoutID != p.ID {
			hasSecondAmount = true
			hasBrought = hasBrought || other.tiedBy != ""
		}
		comesByName = comesByName || named(other.line.senders, p.Provider)
		comesByID = comesByID || other.tiedBy == reconcile.TiedByID
	}
	switch {
	case comesByName:
		// Lines that show no party may be anybody's, however alike their titles are.
		return hasBrought && (l.party() != "" || named(l.hinted, p.Provider))
	case hasBrought || comesByID:
		return hasBrought
	}
	for other, count := range amounts {
		if other != sender && count >= amounts[sender] {
			return false
		}
	}
	return hasSecondAmount
}

// addDebitsOfCarriers is for a provider whose company has a name that isNameIn does not foresee. Its payouts are tied as
// those of any other sender, and that shows whose its debits are.
func (s *Sorted) addDebitsOfCarriers(known carriers, free []*line) {
	for _, l := range free {
		if l.credit() || len(l.senders) > 0 || l.role != unplaced {
			continue
		}
		words := wordsOf(l.Counterparty + " " + l.Title)
		for _, name := range s.names {
			isSenders := func(c carriage) bool { return c.line.role == paidOut && c.sender == l.sender() }
			if name.isIn(words) && slices.ContainsFunc(known.around(l, name.account.Name), isSenders) {
				l.naming = &naming{senders: append(slices.Clip(l.senders), name.account)}
			}
		}
	}
}
