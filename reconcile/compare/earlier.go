package compare

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// PaymentsOfEarlierOrders are those that only a number which was used again ties to the group's orders.
// It returns none if the orders may be the earlier ones with another created_at.
func (c *Comparison) PaymentsOfEarlierOrders(context *Context) []*reconcile.Payment {
	g, t := &c.Group, &c.Tally
	if !t.HasOrder || t.Invalid != "" {
		return nil
	}
	earlier := earlierPayments(g, t, context)
	if mayBeOwn(g, t, earlier) {
		return nil
	}
	return slices.DeleteFunc(earlier, g.Stores)
}

// earlierPayments are those that a run has seen pay an order outside the group.
func earlierPayments(g *match.Group, t *Tally, context *Context) (earlier []*reconcile.Payment) {
	for i := range g.Payments {
		p := &g.Payments[i]
		if (p.Captured.Positive() || p.Unverified) && context.EarlierOrder(g, p, t.claimsAll()) != "" {
			earlier = append(earlier, p)
		}
	}
	return earlier
}

// claimsAll reports whether the orders read as paid, and need all the money that is held.
func (t *Tally) claimsAll() bool { return t.Paid && !t.Unpaid && !t.Held().Exceeds(t.Wanted) }

// mayBeOwn reports whether the orders read as paid with just what the earlier payments brought, and have no other payment.
// That is also how orders look whose created_at was rewritten.
func mayBeOwn(g *match.Group, t *Tally, earlier []*reconcile.Payment) bool {
	allWentBack := !t.Held().Positive() && !t.Unverified.Positive() && t.PaidBack.IsZero() && !t.disputed && !t.refundUnstated
	if !t.Paid || t.Unpaid || allWentBack {
		return false
	}
	var sum reconcile.Amount
	oneFits := false
	for i := range g.Payments {
		p := &g.Payments[i]
		if !slices.Contains(earlier, p) {
			if p.Captured.Positive() {
				return false
			}
		} else if p.Currency == t.Currency {
			sum = sum.Add(p.Captured)
			oneFits = oneFits || p.Captured == t.Collected
		}
	}
	return oneFits || sum == t.Collected
}

// inDoubt is the id of the payment that may be an earlier order's, or blank.
func (r *references) inDoubt() string {
	return cmp.Or(r.earlierPayment, r.paidTooEarly, r.otherPayer)
}
