package payouts

import (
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
