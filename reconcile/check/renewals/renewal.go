package renewals

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

const (
	// Shops count months in their own way, store dates without times and end a period on its last day.
	periodSlack = 2 * times.Day
	// A provider may bill this long before a period begins.
	billedAhead = times.Day
)

// renewal is both sides of one subscription. Either may be nil.
type renewal struct {
	id     string
	access *reconcile.Access
	sub    *reconcile.Subscription
	// hadRow is set if the shop has deleted its row.
	hadRow bool
	cases  []*reconcile.Case
}

func (r *renewal) until() time.Time {
	if r.access == nil {
		return time.Time{}
	}
	return r.access.Until
}

// provider is blank when any may bill it.
func (r *renewal) provider() string {
	switch {
	case r.sub != nil:
		return r.sub.Provider
	case r.access != nil:
		return r.access.Provider
	}
	return ""
}

// owes reports whether a period buys access beyond the time. Nothing is owed past the subscription's end.
func (r *renewal) owes(p *reconcile.Period, beyond time.Time) bool {
	owed := times.Earlier(p.To, r.sub.EndedAt)
	slack := min(periodSlack, p.To.Sub(p.From)/2)
	return p.Paid() && owed.After(p.From) && owed.Add(-slack).After(beyond)
}

// undated reports whether the shop may have ended access at a time that it no longer tells.
func (r *renewal) undated() bool { return r.until().IsZero() && (r.access != nil || r.hadRow) }

// unapplied are the paid periods that the shop has not granted, oldest first.
func (r *renewal) unapplied() (periods []reconcile.Period) {
	for p := range r.sub.PeriodsThatBuyTime {
		if r.owes(p, r.until()) {
			periods = append(periods, *p)
		}
	}
	slices.SortFunc(periods, func(a, b reconcile.Period) int { return a.To.Compare(b.To) })
	return periods
}

// gapBefore reports whether access ended so long before a period that another may lie between.
func (r *renewal) gapBefore(p reconcile.Period) bool {
	return !r.until().IsZero() && p.From.Sub(r.until()) > p.To.Sub(p.From)/2
}

// lastBeyond is the last period past what is covered, or nil.
func (r *renewal) lastBeyond(covered time.Time) (last *reconcile.Period) {
	for p := range r.sub.PeriodsThatBuyTime {
		if p.To.After(covered) && (last == nil || cmp.Or(p.To.Compare(last.To), p.ChangedAt.Compare(last.ChangedAt)) > 0) {
			last = p
		}
	}
	return last
}

// hazard is why telling the shop again could do harm, or blank. The shop may add some leeway to each period that it grants.
func (r *renewal) hazard(leeway time.Duration) string {
	periods := r.unapplied()
	first := periods[0]
	switch {
	case r.access == nil:
		return "the shop has no such subscription"
	case r.sub.Canceled || !r.sub.EndedAt.IsZero() || r.access.Status.Abandoned():
		return "the subscription is canceled"
	case reconcile.IsKey(r.access.CustomerID) && reconcile.IsKey(r.sub.CustomerID) && r.access.CustomerID != r.sub.CustomerID:
		return "the subscription has another customer"
	// A provider need not return the periods before the last paid one, so a gap counts too.
	case len(periods) > 1 || r.gapBefore(first):
		return "several periods are missing"
	// A lost notification leaves access where the period before ended. Anything else is the shop's own doing, such as a ban.
	// Past the middle, it may be a period that was added to access which had ended early, and must not be added again.
	case r.until().Sub(first.From) > min(leeway, first.To.Sub(first.From)/2-time.Second):
		return "the shop has ended access within the period"
	case r.until().IsZero() && r.access.UpdatedAt.After(first.Charge().At):
		return "the shop has changed the row since the payment, and grants no access"
	case first.Payment() == "":
		return "the period has no invoice"
	case first.Returned.Positive() || first.Disputed:
		return "the period has a refund or a dispute"
	}
	return ""
}
