package bank

import (
	"slices"
	"strings"
	"unicode"

	"payrecon/reconcile"
)

// A statement may show a payout as coming from the provider's bank, and so name no provider. Anybody's credit can have a payout's
// amount once. So its sender must also have brought another payout of that provider, or at least the amount of one.

// carriers are the senders who seem to pay for a provider, with the lines that suggest it.
type carriers map[carrier][]carriage

type carrier struct{ provider, sender string }

type carriage struct {
	line     *line
	payoutID string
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

// findCarriers goes by the lines that are tied so far, and by the free ones that have the amount of a payout without a line.
func (s *Sorted) findCarriers(t ties, free []*line, payouts []reconcile.Payout) carriers {
	known := carriers{}
	for i := range payouts {
		p := &payouts[i]
		lines := slices.DeleteFunc(t.withOnlyAmountOf(p, free), func(l *line) bool { return !s.mayCarry(l, p) })
		if tied := t[keyOf(p)]; tied != nil {
			for _, r := range tied.Received {
				lines = append(lines, s.lineOf(r))
			}
		}
		for _, l := range lines {
			key := carrier{p.Provider, l.sender()}
			known[key] = append(known[key], carriage{l, p.ID})
		}
	}
	return known
}

// mayCarry is false for a line that looks like a buyer's. The provider's name in its title outweighs only an order of the same amount.
func (s *Sorted) mayCarry(l *line, p *reconcile.Payout) bool {
	return named(l.hinted, p.Provider) && !s.speaksOfOrder(l) || !s.looksLikeBuyers(l)
}

func (c carriers) vouchFor(l *line, p *reconcile.Payout) bool {
	return l.Purpose == reconcile.ProviderPayout || slices.ContainsFunc(c[carrier{p.Provider, l.sender()}], func(other carriage) bool {
		return other.line != l && other.payoutID != p.ID && other.line.BookedAt.Sub(l.BookedAt).Abs() <= surroundings
	})
}
