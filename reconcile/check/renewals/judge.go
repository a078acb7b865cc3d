package renewals

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
)

// judge holds the rules of subscriptions. It reads nothing.
type judge struct {
	settings check.Settings
	grace    time.Duration
	now      time.Time
	// reached is the time up to which the providers' data are known.
	reached time.Time
}

var matched = check.Verdict{Standing: reconcile.Matched}

func mismatch(kind reconcile.Kind) check.Verdict {
	return check.Verdict{Standing: reconcile.Mismatched, Kind: kind}
}

func (r *renewal) subject() check.Subject {
	return check.Subject{Topic: reconcile.SubscriptionTopic, ID: r.id, Sides: reconcile.Sides{Access: r.access, Subscription: r.sub}, Cases: r.cases}
}

func (j judge) assess(r *renewal) check.Assessment {
	v, d := j.verdict(r)
	if d != nil {
		d.Finding.Provider = r.provider()
		d.Stake = d.Stake.Time(r.until())
		if r.sub != nil {
			d.Finding.Currency = r.sub.Currency
			d.Finding.Link = r.sub.Link
		}
	}
	a := r.subject().Assess(v, d, j.settings.Rules, j.now)
	if a.Found != nil && v.Kind == reconcile.RenewalNotApplied {
		a.Hazard = r.hazard(max(j.grace, periodSlack))
		if r.access != nil {
			a.Completion = &check.Completion{Renewal: &reconcile.RenewalFix{Access: *r.access, Currency: r.sub.Currency, Paid: r.unapplied()[0]}}
		}
	}
	// A renewal that was refunded agrees too, but no fix did that.
	a.Applied = slices.ContainsFunc(r.cases, func(c *reconcile.Case) bool {
		before, err := c.Sides()
		return err == nil && before.Access != nil && r.until().After(before.Access.Until)
	})
	return a
}

func (j judge) verdict(r *renewal) (check.Verdict, *check.Disagreement) {
	switch {
	case r.outOfScope():
		return check.Verdict{Standing: reconcile.Excluded}, nil
	case r.access != nil && r.access.Invalid != "":
		return mismatch(reconcile.InvalidRecord), check.InvalidRow(reconcile.SubscriptionTopic, r.id, r.access.Invalid)
	case r.sub != nil && r.sub.Doubt != "":
		return check.Unchecked("", r.sub.Provider, check.Unseen, j.settings.Redact(r.sub.Doubt)), nil
	case r.sub == nil && check.HasKind(r.cases, reconcile.RenewalNotApplied):
		return check.NoLongerShown(), nil
	}
	if periods := r.unapplied(); len(periods) > 0 {
		return j.unappliedVerdict(r, periods)
	}
	// Access that has ended costs nothing more, and cutting it off is how a person mends it.
	covered := r.sub.CoveredUntil()
	if r.until().After(j.now) && r.missesReversal(covered) {
		return check.Unchecked("", r.sub.Provider, check.Vanished, "no longer shows the refund or dispute of the last period"), nil
	}
	if !r.until().After(j.now) || r.until().Sub(covered) <= max(j.grace, periodSlack) {
		return matched, nil
	}
	beyond := r.lastBeyond(covered)
	if reason := j.paymentMayCome(r, covered, beyond); reason != "" && !check.HasKind(r.cases, reconcile.AccessNotPaid) {
		return check.InFlight(reconcile.AccessNotPaid, reason), nil
	}
	d := r.notPaid(covered, beyond)
	if beyond != nil && beyond.State == reconcile.PeriodProcessing {
		d.Advice = compare.AdvicePaymentPending
	}
	return mismatch(reconcile.AccessNotPaid), d
}

// missesReversal reports whether the last paid period only counts because a refund or dispute that its case saw is no longer listed.
func (r *renewal) missesReversal(covered time.Time) bool {
	old := check.CaseOfKind(r.cases, reconcile.AccessNotPaid)
	if old == nil {
		return false
	}
	before, _ := old.Sides() // Evidence that cannot be read has no refund to miss.
	for was := range before.Subscription.PeriodsThatBuyTime {
		for is := range r.sub.PeriodsThatBuyTime {
			if is.To.Equal(covered) && is.Invoice == was.Invoice && is.Reversals < was.Reversals {
				return true
			}
		}
	}
	return false
}

func (r *renewal) outOfScope() bool {
	if r.access != nil {
		return r.access.Status == reconcile.Ignored || r.access.Excluded && r.sub == nil
	}
	return !r.hadRow && r.sub != nil && r.sub.Excluded
}

func (j judge) unappliedVerdict(r *renewal, periods []reconcile.Period) (check.Verdict, *check.Disagreement) {
	last := periods[len(periods)-1]
	if r.undated() {
		periods = periods[len(periods)-1:]
	}
	switch {
	case check.HasKind(r.cases, reconcile.RenewalNotApplied):
	case j.now.Sub(last.To) > j.settings.Horizon, r.undated() && !r.owes(&last, j.now):
		return matched, nil
	case j.now.Sub(times.Later(periods[0].ChangedAt, periods[0].From)) < j.settings.Settle:
		return check.InFlight(reconcile.RenewalNotApplied, "the period was paid or began too recently to judge"), nil
	}
	return mismatch(reconcile.RenewalNotApplied), r.notApplied(periods)
}

// paymentMayCome is why it is too early to call access unpaid, or blank.
func (j judge) paymentMayCome(r *renewal, covered time.Time, beyond *reconcile.Period) string {
	changed, due := r.access.UpdatedAt, covered
	if beyond != nil {
		changed = times.Later(changed, beyond.ChangedAt)
		due = times.Later(cmp.Or(covered, beyond.From), beyond.DueAt)
	}
	processing := beyond != nil && beyond.State == reconcile.PeriodProcessing
	switch {
	case j.reached.Sub(changed) < j.settings.Settle && changed.Sub(j.now) < times.Day:
		return "the last change is too recent to judge"
	case beyond != nil && beyond.PaidBack():
	case processing && j.now.Sub(times.Later(beyond.From, beyond.ChangedAt)) < compare.LongestProcessing:
		return "the renewal's payment is still processing"
	case j.reached.Sub(due) < j.grace+j.settings.Settle && (beyond != nil || due.Sub(j.now) < billedAhead):
		return "the renewal is within its grace period"
	}
	return ""
}
