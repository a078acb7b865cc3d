package desk

import (
	"maps"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// restrictToMonth returns a run's report with only what belongs to the month. A run also reads the days around it, and each payment's
// whole life.
func (d *Desk) restrictToMonth(run *reconcile.Report, month reconcile.Window) *reconcile.Report {
	r := *run
	r.Totals = reconcile.MonthTotals(r.Movements, r.Month.Differences)
	r.Payouts = slices.DeleteFunc(slices.Clone(r.Payouts), func(p reconcile.Payout) bool { return !month.Contains(p.PaidAt) })
	r.Notes = slices.Concat(r.Notes, d.uncheckedPayouts(r.Coverage))
	return &r
}

// uncheckedPayouts is a note that names the providers whose payouts the run did not check, if there are any.
func (d *Desk) uncheckedPayouts(coverage []reconcile.Covered) []string {
	unchecked := maps.Clone(d.Providers)
	for _, bank := range d.Banks {
		delete(unchecked, bank)
	}
	for _, c := range coverage {
		if c.Topic == reconcile.PayoutTopic {
			delete(unchecked, c.Provider)
		}
	}
	if len(unchecked) == 0 {
		return nil
	}
	return []string{"The payouts of " + strings.Join(slices.Sorted(maps.Keys(unchecked)), ", ") + " were not checked against the books or a bank."}
}
