package reconcile

import (
	"maps"
	"slices"
	"time"
)

// MonthDetails is what a run finds for a close, apart from the movements.
type MonthDetails struct {
	// Differences say why the money captured in the month is not what the month's orders collected. They are provider minus shop.
	Differences map[Cause]Sums
	// Owners has every payment that was read, under each of its ids.
	Owners map[Keyed]*Owner
	// Lines are sorted. Listings are the rest of what each provider showed of its balance.
	Lines    []BalanceLine
	Listings []NamedListing
	// Arrivals are those that the bank booked in the month, and those of the month's payouts.
	Arrivals []PayoutArrival
	// Problems name each balance that could not be read.
	Problems []Problem
}

// PayoutArrival is a payout as the bank booked it. PaidAt is the provider's date, and zero if only a person's link names the payout.
type PayoutArrival struct {
	Line   BalanceLine
	PaidAt time.Time
}

// Owner is a payment with the order or subscription that it belongs to, if any.
type Owner struct {
	PaymentID, OrderID, Method string
	Captured                   Money
}

type NamedListing struct {
	Provider string
	BalanceListing
}

// These causes are only in the bridge of a month.
const (
	CauseRefunds       Cause = "refunds"
	CauseLostDisputes  Cause = "lost_disputes"
	CauseRenewals      Cause = "renewals"
	CauseOtherOrders   Cause = "captured_for_other_months"
	CauseOtherCaptures Cause = "captured_in_other_months"
	// CauseReturned is money that the shop never counted, because it all went back: a second charge that was refunded, say.
	CauseReturned Cause = "captured_and_returned"
)

// MonthTotals bridge, for each currency, what the month's orders collected and the providers' net of the month.
// The two ends come from the movements and the steps from the groups, so a slip in either leaves something unexplained.
func MonthTotals(movements []Movement, differences map[Cause]Sums) (totals []Total) {
	byCurrency := map[Currency]*Total{}
	of := func(c Currency) *Total {
		if byCurrency[c] == nil {
			byCurrency[c] = &Total{Currency: c, Explained: map[Cause]Amount{}}
		}
		return byCurrency[c]
	}
	wentBack := map[Line]Cause{LineRefunded: CauseRefunds, LineDisputed: CauseLostDisputes}
	for _, f := range Figures(movements) {
		switch f.Line {
		case LineOrdered:
			of(f.Currency).OrdersNet = f.Amount
		case LineCaptured:
			t := of(f.Currency)
			t.ProviderNet = t.ProviderNet.Add(f.Amount)
		case LineRefunded, LineDisputed:
			t := of(f.Currency)
			t.ProviderNet = t.ProviderNet.Sub(f.Amount)
			t.Explained[wentBack[f.Line]] = t.Explained[wentBack[f.Line]].Sub(f.Amount)
		default:
		}
	}
	for cause, sums := range differences {
		for _, m := range sums {
			if !m.Amount.IsZero() {
				of(m.Currency).Explained[cause] = m.Amount
			}
		}
	}
	for _, c := range slices.Sorted(maps.Keys(byCurrency)) {
		t := *byCurrency[c]
		t.Unexplained = t.ProviderNet.Sub(t.OrdersNet)
		for _, amount := range t.Explained {
			t.Unexplained = t.Unexplained.Sub(amount)
		}
		totals = append(totals, t)
	}
	return totals
}
