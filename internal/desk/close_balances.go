package desk

import (
	"context"
	"iter"
	"slices"

	"payrecon/internal/rollforward"
	"payrecon/reconcile"
)

// earlierBalances is what the close of the month before says of this month's opening.
func (d *Desk) earlierBalances(ctx context.Context, month string) (rollforward.Earlier, error) {
	before, err := d.closeOf(ctx, shiftMonth(month, -1))
	if err != nil || before == nil {
		return rollforward.Earlier{}, err
	}
	return rollforward.Earlier{LastMonth: before.Latest}, nil
}

// providerWithoutItems finds a provider whose frozen balance has itemized lines, but whose new listing has none. Comparing the two would
// record false adjustments.
func providerWithoutItems(frozen []reconcile.Balance, listings []reconcile.NamedListing) *reconcile.NamedListing {
	for i, listing := range listings {
		if listing.NotItemized && slices.ContainsFunc(frozen, func(b reconcile.Balance) bool { return b.Provider == listing.Provider && b.Itemized }) {
			return &listings[i]
		}
	}
	return nil
}

func collect[T any](items iter.Seq2[T, error], expected int) ([]T, error) {
	all := make([]T, 0, expected)
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
