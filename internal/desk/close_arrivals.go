package desk

import (
	"context"
	"slices"

	"payrecon/internal/journal"
	"payrecon/internal/rollforward"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// An earlier release put a payout's arrival into the month of the payout, and not into that of the bank's booking. When one of the two
// months is read, the other is therefore corrected with it, or the arrival would be in both journals or in neither.

// settleArrivals follows the storing of a month that was read with the report.
func (d *Desk) settleArrivals(ctx context.Context, by, month string, r *reconcile.Report) error {
	byOtherMonth := map[string][]reconcile.BalanceLine{}
	for _, a := range r.Month.Arrivals {
		for _, other := range []string{a.PaidAt.In(d.Zone).Format(monthLayout), a.Line.At.In(d.Zone).Format(monthLayout)} {
			if other != month && !a.PaidAt.IsZero() {
				byOtherMonth[other] = append(byOtherMonth[other], a.Line)
			}
		}
	}
	for other, arrivals := range byOtherMonth {
		if err := d.correctArrivals(ctx, reconcile.Signature{By: by, At: r.StartedAt}, other, arrivals); err != nil {
			return err
		}
	}
	return nil
}

// correctArrivals adjusts a close so that, of the arrivals, it has just those that the bank booked in its month.
func (d *Desk) correctArrivals(ctx context.Context, found reconcile.Signature, month string, arrivals []reconcile.BalanceLine) error {
	known, err := d.loadCloseRecords(ctx, month)
	if err != nil || known.close == nil || !known.close.HasBalances {
		return err
	}
	recorded := slices.DeleteFunc(known.lines, func(l reconcile.BalanceLine) bool { return !slices.ContainsFunc(arrivals, l.IsSameArrival) })
	booked := slices.DeleteFunc(slices.Clone(arrivals), func(l reconcile.BalanceLine) bool { return !known.close.Report.Window.Contains(l.At) })
	corrections := rollforward.Corrections(recorded, booked)
	if len(corrections) == 0 {
		return nil
	}
	changes := store.CloseChanges{Found: found, Lines: corrections, Balances: known.close.Latest, Unread: true}
	return explainCloseConflict(month, d.Store.AdjustClose(ctx, known.close, changes))
}

// adjustedArrivalsAround are the adjustments to arrivals in the months around a close.
func (d *Desk) adjustedArrivalsAround(ctx context.Context, ref string) (adjusted []journal.OtherAdjustment, err error) {
	month, err := d.monthOfRef(ref)
	if err != nil {
		return nil, err
	}
	// A payout reaches the bank up to 30 days late, which is two months on from the end of January.
	for _, by := range []int{-2, -1, 1} {
		other, err := d.closeOf(ctx, shiftMonth(month, by))
		if err != nil {
			return nil, err
		}
		if other == nil {
			continue
		}
		for i, late := range other.LateLines {
			if late.Type == reconcile.ArrivalLine {
				adjusted = append(adjusted, journal.OtherAdjustment{Line: late.BalanceLine, Month: other.Month, Number: i + 1})
			}
		}
	}
	return adjusted, nil
}
