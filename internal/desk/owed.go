package desk

import (
	"context"
	"slices"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// Owed is the money that is overdue by transfer or on delivery.
type Owed struct {
	// ByAge has every range of the orders' age, the youngest first. It is empty for a shop without such a provider.
	ByAge []*Share
	// Cut is set when there are more cases than MaxCases, of which only the worst are summed.
	Cut bool
}

// Owed sums the open cases of paid or shipped orders that have no money, where it may arrive after the order.
func (d *Desk) Owed(ctx context.Context) (Owed, error) {
	if len(d.PaidLater) == 0 {
		return Owed{}, nil
	}
	cases, err := d.Store.ListCases(ctx, store.CaseFilter{State: reconcile.CaseOpen, Kind: reconcile.PaidWithoutPayment}, 0, MaxCases+1)
	owed := Owed{Cut: len(cases) > MaxCases}
	for _, r := range report.AgeRanges {
		owed.ByAge = append(owed.ByAge, &Share{Label: r.Label, Value: string(reconcile.PaidWithoutPayment)})
	}
	for _, c := range cases[:min(len(cases), MaxCases)] {
		if c.Provider != "" && !slices.Contains(d.PaidLater, c.Provider) {
			continue
		}
		days := d.age(store.DayOf(c.Charge.At))
		share := owed.ByAge[slices.IndexFunc(report.AgeRanges, func(r report.AgeRange) bool { return days <= r.UpTo })]
		share.Cases++
		share.AtRisk.Add(c.Currency, c.AtRisk)
	}
	return owed, err
}
