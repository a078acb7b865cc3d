package orders

import (
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// dueAt is when the provider must have the money of the group's orders. It is zero unless due_within applies to one of them.
// An order that names no provider may be paid in this way, unless it stores the id of a payment.
func (p *provider) dueAt(g *match.Group) (due time.Time) {
	if p.account.DueWithin == 0 {
		return due
	}
	for i := range g.Orders {
		o := &g.Orders[i]
		if o.Provider == p.name() || o.Provider == "" && !reconcile.IsKey(o.PaymentID) {
			due = times.Later(due, o.CreatedAt.Add(p.account.DueWithin))
		}
	}
	return due
}

// withTimeForRefund calls a refund missing only if the provider's data reach the day on which it was due.
func (p *provider) withTimeForRefund(query reconcile.Query, c *compare.Comparison, kind reconcile.Kind, changed time.Time) reconcile.Query {
	lacksRefund := kind == reconcile.RefundNotSent && p.abilities.RefundsWithin > 0 || p.lacksRecordedRefund(c, kind)
	if lacksRefund && !query.Created.IsZero() {
		query.Changed = times.Later(query.Changed, changed.Add(p.abilities.RefundsWithin))
	}
	return query
}

// notYetDue returns when the group's money is due, if that is still to come. An order that is dated far ahead gets no time.
func (s *snapshot) notYetDue(g *match.Group) (due time.Time, waits bool) {
	for _, p := range s.providers {
		due = times.Later(due, p.dueAt(g))
	}
	created, _ := s.life(g)
	return due, due.After(s.now) && !created.IsZero()
}
