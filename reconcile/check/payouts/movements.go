package payouts

import (
	"context"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// covered is how much of a close's month the books and the providers showed.
func covered(month reconcile.Window, books []reconcile.Window, payers []*payer) []reconcile.Covered {
	all := []reconcile.Covered{check.Cover(reconcile.Source{Topic: topic}, month, books...)}
	for _, p := range payers {
		// An account that shows no payouts as it is set up has said so in its notes, and no waiting would change that.
		if !p.listing.Covered.Empty() {
			all = append(all, check.Cover(p.feed.Read.Source, month, p.listing.Covered))
		}
	}
	return all
}

func movements(month reconcile.Window, payouts []reconcile.Payout) (all []reconcile.Movement) {
	for _, p := range payouts {
		if p.Status != reconcile.Succeeded || !month.Contains(p.PaidAt) {
			continue
		}
		all = append(all, reconcile.NewMovement(p.Provider, p.ID, reconcile.LinePaidOut, p.Currency, p.Amount, p.PaidAt))
		if p.Breakdown != nil {
			all = append(all, reconcile.NewMovement(p.Provider, p.ID, reconcile.LineFees, p.Currency, p.Breakdown.Fees, p.PaidAt))
		}
	}
	return all
}

// monthArrivals are the payouts' lines that the bank booked in the month, whenever they were paid out, and the lines of the month's own
// payouts that it booked in another.
func (b *banked) monthArrivals(ctx context.Context, month reconcile.Window, payers []*payer, judged []reconcile.Payout) (all []reconcile.PayoutArrival, err error) {
	if b == nil || b.sorted == nil {
		return nil, nil
	}
	for _, p := range payers {
		for key, tied := range b.sorted.Ties {
			for _, r := range tied.Received {
				if key.Provider != p.feed.Account.Name || r.Pending || !month.Contains(r.BookedAt) {
					continue
				}
				paidAt, err := p.paidAt(ctx, key.ID)
				if err != nil {
					return nil, err
				}
				all = append(all, newArrival(key, paidAt, r))
			}
		}
	}
	for _, p := range judged {
		for _, r := range p.Received {
			if month.Contains(p.PaidAt) && !r.Pending && !month.Contains(r.BookedAt) {
				all = append(all, newArrival(reconcile.Keyed{Provider: p.Provider, ID: p.ID}, p.PaidAt, r))
			}
		}
	}
	return all, nil
}

func newArrival(payout reconcile.Keyed, paidAt time.Time, r reconcile.Receipt) reconcile.PayoutArrival {
	return reconcile.PayoutArrival{PaidAt: paidAt, Line: reconcile.BalanceLine{
		Provider: payout.Provider, ID: r.LineID, Type: reconcile.ArrivalLine, At: r.BookedAt.UTC(),
		Currency: r.Currency, Gross: r.Amount, PayoutID: payout.ID, BankLine: r.LineID,
	}}
}

// paidAt is zero for a payout that no check has read.
func (p *payer) paidAt(ctx context.Context, id string) (time.Time, error) {
	if payout := p.known[id]; payout != nil {
		return payout.PaidAt, nil
	}
	stored, err := recallPayouts(ctx, &p.feed.Account, []string{id})
	if stored[id] == nil {
		return time.Time{}, err
	}
	return stored[id].PaidAt, err
}
