package paypal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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
	if listing.Covered, err = limitToSearchData(request.Window, reach); err != nil {
		return listing, err
	}
	book, err := p.withdrawals(ctx, listing.Covered.From, reach)
	if err != nil {
		return listing, err
	}
	payouts := map[string]reconcile.Payout{}
	for _, r := range book.where(func(x *row) bool { return strings.HasPrefix(x.Code, "T04") && !x.Created.at.After(listing.Covered.To) }) {
		if payouts[r.ID], err = payoutOf(r); err != nil {
			return listing, err
		}
	}
	for _, r := range book.where((*row).returnsWithdrawal) {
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

func (r *row) returnsWithdrawal() bool { return r.Code == withdrawalReversalCode && r.Status == "S" }

// withdrawals reads their rows up to the present, as one's own row may not show that the bank sent it back.
// A return takes the search a month further back, for the withdrawal's date and bank reference.
func (p *Provider) withdrawals(ctx context.Context, from time.Time, reach reconcile.Window) (*ledger, error) {
	book := newLedger()
	rows, err := p.rows(ctx, merged(between(from, reach.To)), withdrawalCodes...)
	book.add(rows)
	returned := map[string]bool{}
	for _, r := range book.where((*row).returnsWithdrawal) {
		returned[r.Parent] = true
	}
	if err == nil && len(returned) > 0 {
		rows, err = p.rows(ctx, merged(between(latest(from.Add(-maxSpan), reach.From), from)), withdrawalCodes...)
		book.add(slices.DeleteFunc(rows, func(r row) bool { return !returned[r.ID] }))
	}
	return book, err
}

func payoutOf(r *row) (reconcile.Payout, error) {
	d := newDraft(r.ID, "", r.Amount, r.Created.at, r.Updated.at)
	d.setStatus(r.Status, withdrawalStatuses)
	if d.Invalid != "" {
		return reconcile.Payout{}, fmt.Errorf("withdrawal %s: %s", r.ID, d.Invalid)
	}
	d.addAltIDs(r.Bank)
	if !r.Amount.debit() {
		d.Amount = d.Amount.Neg()
	}
	return reconcile.Payout{ID: d.ID, AltIDs: d.AltIDs, Status: d.Status, RawStatus: d.RawStatus, Currency: d.Currency, Amount: d.Amount, PaidAt: d.CreatedAt}, nil
}
