// Package rollforward turns a month's balance lines into proved balances. It reads nothing.
package rollforward

import (
	"cmp"
	"maps"
	"slices"

	"payrecon/reconcile"
)

type account struct {
	provider string
	currency reconcile.Currency
}

// Earlier holds the balances of existing closes, from which the month's opening balance can be taken.
type Earlier struct {
	// LastMonth are the balances of the month before, as they were last read.
	LastMonth []reconcile.Balance
	// Frozen are the month's own, when it is read again.
	Frozen []reconcile.Balance
}

// KnownOpenings are the providers that need not read their history.
func (e Earlier) KnownOpenings() map[string]bool {
	known := map[string]bool{}
	for _, b := range slices.Concat(e.LastMonth, e.Frozen) {
		known[b.Provider] = allAnchored(e.LastMonth, b.Provider) || allAnchored(e.Frozen, b.Provider)
	}
	return known
}

// allAnchored reports whether the provider has balances, and each traces back to a balance that the provider itself stated.
func allAnchored(balances []reconcile.Balance, provider string) (found bool) {
	for _, b := range balances {
		if b.Provider == provider && !b.Anchored {
			return false
		}
		found = found || b.Provider == provider
	}
	return found
}

func find(balances []reconcile.Balance, a account) *reconcile.Balance {
	if i := slices.IndexFunc(balances, func(b reconcile.Balance) bool { return b.Provider == a.provider && b.Currency == a.currency }); i >= 0 {
		return &balances[i]
	}
	return nil
}

// Balances has one for each provider and currency that moved or holds money, sorted by both.
func Balances(month *reconcile.MonthDetails, earlier Earlier) (balances []reconcile.Balance) {
	moved := map[account]*reconcile.Balance{}
	for i := range month.Lines {
		l := &month.Lines[i]
		if l.Type == reconcile.ArrivalLine {
			continue
		}
		a := account{l.Provider, l.Currency}
		if moved[a] == nil {
			moved[a] = &reconcile.Balance{}
		}
		moved[a].Add(l)
	}
	for _, listing := range month.Listings {
		currencies := slices.Concat(slices.Collect(maps.Keys(listing.Openings)), slices.Collect(maps.Keys(listing.Closings)))
		for a := range moved {
			currencies = append(currencies, a.currency)
		}
		for _, b := range slices.Concat(earlier.LastMonth, earlier.Frozen) {
			currencies = append(currencies, b.Currency)
		}
		slices.Sort(currencies)
		for _, currency := range slices.Compact(currencies) {
			a := account{listing.Provider, currency}
			b := rollForward(a, *cmp.Or(moved[a], &reconcile.Balance{}), &listing.BalanceListing, earlier)
			if moved[a] != nil || !b.Opening.IsZero() || b.Proof() == reconcile.Differs {
				balances = append(balances, b)
			}
		}
	}
	slices.SortStableFunc(balances, func(a, b reconcile.Balance) int { return cmp.Compare(a.Provider, b.Provider) })
	return balances
}

// rollForward adds to the month's sums the opening balance, and the balances that they are checked against.
func rollForward(a account, b reconcile.Balance, listing *reconcile.BalanceListing, earlier Earlier) reconcile.Balance {
	b.Provider, b.Currency, b.Itemized = a.provider, a.currency, !listing.NotItemized
	if stated, ok := listing.Closings[a.currency]; ok {
		b.Stated = &stated
	} else if frozen := find(earlier.Frozen, a); frozen != nil {
		// A provider may stop showing its month-end balance, so the frozen one is kept.
		b.Stated = frozen.Stated
	}
	if last := find(earlier.LastMonth, a); last != nil && last.ClosingKnown() {
		b.LastMonth = new(last.Closing())
	}
	opening, anchored := openingOf(a, &b, listing, earlier)
	b.Opening, b.OpeningFrom = opening.Amount, opening.From
	// Lines that may be lacking lead to a known closing only if the provider confirms it.
	linesHold := listing.Incomplete == "" || b.Stated != nil && b.Difference().IsZero()
	b.Anchored = anchored && b.Itemized && linesHold
	if listing.Incomplete != "" && b.OpeningFrom == reconcile.FromClosing {
		b.OpeningFrom = reconcile.FromNothing
	}
	switch {
	case b.Stated == nil:
		b.Unproved = cmp.Or(listing.Unproved, "the provider states no balance in this currency")
		if listing.Incomplete != "" {
			b.Unproved += ", and " + listing.Incomplete
		}
	case listing.Incomplete != "":
		b.Unproved = listing.Incomplete
	case b.OpeningFrom == reconcile.FromClosing:
		b.Unproved = "the opening had to be worked back from the provider's closing balance; next month's close can be proved"
	}
	return b
}

// openingOf picks the opening balance from the most reliable source available. terms has the month's sums, and no opening yet.
func openingOf(a account, terms *reconcile.Balance, listing *reconcile.BalanceListing, earlier Earlier) (o reconcile.Opening, anchored bool) {
	listed, isListed := listing.Openings[a.currency]
	last, frozen := find(earlier.LastMonth, a), find(earlier.Frozen, a)
	switch {
	case isListed && listed.From != reconcile.FromEarlierRows:
		return listed, true
	case last != nil && last.Anchored:
		return reconcile.Opening{Amount: last.Closing(), From: reconcile.FromLastMonth}, true
	case frozen != nil && frozen.OpeningKnown():
		return reconcile.Opening{Amount: frozen.Opening, From: frozen.OpeningFrom}, true
	case last == nil && allAnchored(earlier.LastMonth, a.provider):
		// Last month's close listed every currency in which the provider held money, so this one opens at zero.
		return reconcile.Opening{From: reconcile.FromLastMonth}, true
	case terms.Stated != nil:
		return reconcile.Opening{Amount: terms.Stated.Sub(terms.Closing()), From: reconcile.FromClosing}, true
	case last != nil:
		return reconcile.Opening{Amount: last.Closing(), From: reconcile.FromLastMonth}, false
	case isListed:
		return listed, false
	}
	return reconcile.Opening{From: reconcile.FromNothing}, false
}
