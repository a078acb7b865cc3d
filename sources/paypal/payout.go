package paypal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"payrecon/reconcile"
)

const withdrawalReversalCode = "T1101"

var (
	withdrawalCodes    = []string{"T0400", "T0401", "T0402", "T0403", withdrawalReversalCode}
	withdrawalStatuses = map[string]reconcile.Status{"S": reconcile.Succeeded, "P": reconcile.Pending, "D": reconcile.Failed, "V": reconcile.Failed}
)

// Payouts are withdrawals from the balance. PayPal ties no payments to them, and cannot find one by its id alone.
func (p *Provider) Payouts(ctx context.Context, request reconcile.PayoutRequest) (listing reconcile.PayoutListing, err error) {
	if request.Window.Empty() {
		return listing, nil
	}
	reach, err := p.reach(ctx)
	if err != nil {
		return listing, err
	}
	if listing.Covered, err = coverable(request.Window, reach); err != nil {
		return listing, err
	}
	// A withdrawal's row may stay as it was when the bank sends the money back, so the search goes on past the window.
	rows, err := p.rows(ctx, merged(between(listing.Covered.From, reach.To)), withdrawalCodes...)
	if err != nil {
		return listing, err
	}
	book, payouts := newLedger(), map[string]reconcile.Payout{}
	book.add(rows)
	for _, r := range book.where(func(x *row) bool { return strings.HasPrefix(x.Code, "T04") && !x.Created.at.After(listing.Covered.To) }) {
		if payouts[r.ID], err = payoutOf(r); err != nil {
			return listing, err
		}
	}
	for _, r := range book.where(func(x *row) bool { return x.Code == withdrawalReversalCode && x.Status == "S" }) {
		id := book.paymentOf(r)
		returned, listed := payouts[id]
		if !listed && r.Created.at.After(listing.Covered.To) {
			continue
		} else if !listed {
			if returned, err = payoutOf(r); err != nil {
				return listing, err
			}
			returned.ID, returned.Amount = id, returned.Amount.Abs()
		}
		returned.Status, returned.RawStatus = reconcile.Failed, "returned"
		payouts[id] = returned
	}
	for _, id := range slices.Sorted(maps.Keys(payouts)) {
		listing.Payouts = append(listing.Payouts, payouts[id])
	}
	return listing, nil
}

func payoutOf(r *row) (reconcile.Payout, error) {
	d := newDraft(r.ID, "", r.Amount, r.Created.at, r.Updated.at)
	if d.setStatus(r.Status, withdrawalStatuses); d.Invalid != "" {
		return reconcile.Payout{}, fmt.Errorf("withdrawal %s: %s", r.ID, d.Invalid)
	}
	if d.alsoKnownAs(r.Bank); !r.Amount.debit() {
		d.Amount = d.Amount.Neg()
	}
	return reconcile.Payout{ID: d.ID, AltIDs: d.AltIDs, Status: d.Status, RawStatus: d.RawStatus, Currency: d.Currency, Amount: d.Amount, PaidAt: d.CreatedAt}, nil
}
