package orders

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// Nothing is stored of a payment that plainly matched its order. But an order that earlier runs judged as paid, and left without
// a case, must have had one.

// paidBy is the time by which the provider should have a payment for the group that is not yet at hand, or zero. See Query.PaidBy.
func (s *snapshot) paidBy(p *provider, g *match.Group) (by time.Time) {
	hasCase := slices.ContainsFunc(s.notesOf(g).cases, func(c *reconcile.Case) bool { return c.Kind != reconcile.NotChecked })
	if s.earliest.IsZero() || hasCase || !s.concerns(p, g) || s.hasEarlierPayment(g) {
		return time.Time{}
	}
	for i := range g.Orders {
		by = times.Later(by, s.orderPaidBy(&g.Orders[i], len(g.Payments) > 0))
	}
	return by
}

// hasEarlierPayment reports whether the group has the money that an earlier run would have matched, or money that no search finds.
func (s *snapshot) hasEarlierPayment(g *match.Group) bool {
	return slices.ContainsFunc(g.Payments, func(p reconcile.Payment) bool {
		return p.Captured.Positive() && (p.OrderRef == "" || p.CreatedAt.Before(s.provider(p.Provider).since))
	})
}

func (s *snapshot) orderPaidBy(o *reconcile.Order, hasPayment bool) time.Time {
	lastChange := o.UpdatedAt
	if lastChange.IsZero() {
		lastChange = s.now
	}
	// A migration in the shop can bring up thousands of orders that are too old for any run to have judged them.
	mayHaveBeenJudged := hasPayment || !o.CreatedAt.Before(s.earliest.Add(-check.FirstWindow))
	seenPaid := slices.ContainsFunc(s.history.rows[orderKey+o.ID], func(k match.KnownOrder) bool { return k.Paid && k.Is(o) })
	// Only a run that continues notices that an order no longer reads as paid.
	canceledUnnoticed := !s.scope.Continues() && o.Status.Abandoned() && o.ChangedAt().After(s.scope.Coverage[shopSource].Reached) &&
		o.CreatedAt.Before(s.scope.Coverage[shopSource].Reached)
	if seenPaid || mayHaveBeenJudged && (o.Collected().Positive() || canceledUnnoticed) {
		return lastChange
	}
	return time.Time{}
}
