package renewals

import (
	"cmp"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/words"
)

func (r *renewal) money(a reconcile.Amount) string {
	return reconcile.Money{Currency: r.sub.Currency, Amount: a}.String()
}

func (r *renewal) notApplied(periods []reconcile.Period) *check.Disagreement {
	last := periods[len(periods)-1]
	f := reconcile.Finding{Charge: last.Charge()}
	for _, p := range periods {
		f.AtRisk = f.AtRisk.Add(p.Amount.Sub(p.Returned))
		if p.Payment() != "" {
			f.PaymentIDs = append(f.PaymentIDs, p.Payment())
		}
	}
	f.Difference = f.AtRisk
	f.Explanation = "Subscription " + r.id + " is paid until " + words.Date(last.To) + " (" + r.money(f.AtRisk) + "), but "
	switch {
	case r.hadRow:
		f.Explanation += "the shop no longer has its row."
	case r.access == nil:
		f.Explanation += "the shop has no such subscription."
	case r.until().IsZero():
		f.Explanation += "the shop grants no access."
	default:
		f.Explanation += "the shop grants access only until " + words.Date(r.until()) + "."
	}
	return &check.Disagreement{Finding: f, Stake: reconcile.Digest{}.Time(last.To), Amount: f.AtRisk, Since: cmp.Or(last.ChangedAt, last.From)}
}

func (r *renewal) notPaid(covered time.Time, beyond *reconcile.Period) *check.Disagreement {
	d := &check.Disagreement{Stake: reconcile.Digest{}.Time(covered), Since: cmp.Or(covered, r.access.UpdatedAt)}
	f := &d.Finding
	f.Explanation = "The shop grants access to subscription " + r.id + " until " + words.Date(r.until()) + ", but "
	switch {
	case r.sub == nil:
		f.Explanation += "no provider knows it."
	case covered.IsZero():
		f.Explanation += "no period of it is paid."
	default:
		f.Explanation += "it is paid only until " + words.Date(covered) + "."
	}
	if beyond == nil {
		// Time that was never billed has no price.
		f.Unmeasured = true
		return d
	}
	for p := range r.sub.PeriodsThatBuyTime {
		if !p.To.After(covered) || !p.From.Before(r.until()) {
			continue
		}
		f.AtRisk = f.AtRisk.Add(p.Amount)
		if p.Payment() != "" {
			f.PaymentIDs = append(f.PaymentIDs, p.Payment())
		}
	}
	d.Amount = f.AtRisk
	f.Difference = f.AtRisk.Neg()
	f.Charge = beyond.Charge()
	f.Explanation += " The period until " + words.Date(beyond.To) + " (" + r.money(beyond.Amount) + ") " + beyond.Describe() + "."
	return d
}

// dossier answers support's questions. For a subscription, "safe to ship" means that the present is paid for.
func (r *renewal) dossier(a *check.Assessment, now time.Time) *reconcile.Dossier {
	d := r.subject().Dossier(a)
	if d == nil {
		return nil
	}
	d.Charged, d.SafeToShip = reconcile.No, reconcile.No
	for p := range r.sub.PeriodsThatBuyTime {
		if p.State == reconcile.PeriodPaid && p.Amount.Positive() {
			d.Charged = reconcile.Yes
			d.Held.Add(r.sub.Currency, p.Amount.Sub(p.Returned))
		}
	}
	switch covered := r.sub.CoveredUntil(); {
	case a.Standing == reconcile.Unchecked || a.Standing == reconcile.Excluded:
		d.Charged, d.SafeToShip = reconcile.CouldNotCheck, reconcile.CouldNotCheck
		d.Summary = "The configuration leaves this subscription out."
	case covered.After(now):
		d.SafeToShip = reconcile.Yes
		d.Summary = "The subscription is paid for, or on trial, until " + words.Date(covered) + ", and the shop agrees."
	case a.Standing == reconcile.InFlight:
		d.SafeToShip = reconcile.NotYet
	default:
		d.Summary = "No period is paid for now, and the shop grants no access beyond the grace period."
	}
	return d
}
