package compare

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// PaidByReference yields the payments of a missed completion that are tied to their order by nothing but its reference.
// That key may also be the id of another order.
func (c *Comparison) PaidByReference(yield func(*reconcile.Payment, *reconcile.Order) bool) {
	g := &c.Group
	if !c.Tally.completes() {
		return
	}
	for i := range g.Payments {
		p := &g.Payments[i]
		if !tookMoney(p) || !reconcile.IsKey(p.OrderRef) || g.Stores(p) {
			continue
		}
		at := slices.IndexFunc(g.Orders, func(o reconcile.Order) bool { return o.Reference == p.OrderRef })
		namesID := slices.ContainsFunc(g.Orders, func(o reconcile.Order) bool { return o.ID == p.OrderRef })
		if at >= 0 && !namesID && !yield(p, &g.Orders[at]) {
			return
		}
	}
}

// findRivalOrder returns the id of an order outside the group that a payment may just as well be for, or blank.
func (c *Comparison) findRivalOrder(context *Context) string {
	if context.RowsOf == nil {
		return ""
	}
	for p, order := range c.PaidByReference {
		rows := context.RowsOf(p.OrderRef)
		if len(rows) == 0 || slices.ContainsFunc(rows, func(row reconcile.Order) bool { return reconcile.IsKey(row.PaymentID) }) {
			continue
		}
		// Providers give whole seconds, and some only the day.
		precision := time.Second
		if context.account(p.Provider).RoughTimes {
			precision = times.Day
		}
		rival := &rows[0]
		existed := p.CreatedAt.IsZero() || rival.CreatedAt.Before(p.CreatedAt.Add(precision))
		if existed && rival.Amount == order.Amount && rival.Currency == order.Currency {
			return rival.ID
		}
	}
	return ""
}

// RivalOrder is the id of an order outside the group that its payment may just as well be for, or blank.
func (c *Comparison) RivalOrder() string { return c.Tally.references.rivalOrder }

func mayBeFor(rival string) string {
	return "the payment names " + rival + ", which is both this order's reference and the id of another order of the same amount"
}
