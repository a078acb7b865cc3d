package engine

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/balances"
	"payrecon/reconcile/internal/times"
)

// withBalances adds to a month's result the providers' balance lines, and what their fees and sums show.
func (e *Engine) withBalances(result check.Result, reading balances.Reading, open []*reconcile.Case, p plan) check.Result {
	// Without the payments, no fee can be told from that of another method.
	if len(result.Errors()) > 0 {
		return result
	}
	result.Month = reading.Join(&result, e.Redact)
	assessments, notes := e.Fees.Assess(reading, &result.Month, open, e.Rules, p.run.Now)
	if closing := p.options.Close; closing != nil {
		assessments = append(assessments, reading.AssessProofs(closing.Month, closing.RollForward(&result.Month), open, e.Rules, p.run.Now)...)
	}
	result.Assessments = append(result.Assessments, assessments...)
	result.Notes = append(result.Notes, notes...)
	return result
}

// withItems asks the provider what a payout carried. The store keeps only the sums.
func (e *Engine) withItems(ctx context.Context, d reconcile.Dossier) reconcile.Dossier {
	if d.Payout == nil || d.Payout.Breakdown == nil {
		return d
	}
	wanted := d.Payout
	for _, account := range check.AccountsThat[reconcile.Payer](e.Accounts) {
		if account.Name != wanted.Provider {
			continue
		}
		itsDay := reconcile.Window{From: wanted.PaidAt.Add(-times.Day), To: wanted.PaidAt.Add(times.Day)}
		listing, err := account.Provider.(reconcile.Payer).Payouts(ctx, reconcile.PayoutRequest{
			ListRequest: reconcile.ListRequest{Window: itsDay}, IDs: []string{wanted.ID}, Itemized: func(id string) bool { return id != wanted.ID },
		})
		if err != nil {
			d.Summary += " What it carried could not be read: " + e.Redact(err.Error()) + "."
		} else if at := slices.IndexFunc(listing.Payouts, func(p reconcile.Payout) bool { return p.ID == wanted.ID }); at >= 0 {
			d.Items = listing.Payouts[at].Items
		}
	}
	return d
}
