package compare

import (
	"slices"

	"payrecon/reconcile"
)

// One payment may be for several orders, of which one is then canceled, refunded or put on hold. That says nothing of the others.

// isRefundedInFull is false for an order that was free from the start.
func isRefundedInFull(o *reconcile.Order) bool {
	return o.Collected().Positive() && !o.Net().Positive()
}

// refundedOfItsPrice leaves out a refund of what was collected above the price, as after the order was edited down.
func refundedOfItsPrice(o *reconcile.Order) reconcile.Amount {
	return o.PaidBack().Above(o.Collected().Above(o.Amount)).Min(o.Amount)
}

// forShipping takes from the orders that the keys name whether they are canceled, refunded or on hold. Keys that name none ask about all.
func (c *Comparison) forShipping(keys []string) *Comparison {
	orders := c.Group.Orders
	if len(orders) < 2 {
		return c
	}
	asked := slices.DeleteFunc(slices.Clone(orders), func(o reconcile.Order) bool { return !slices.Contains(keys, o.ID) })
	if len(asked) == 0 {
		asked = slices.DeleteFunc(slices.Clone(orders), func(o reconcile.Order) bool { return !slices.Contains(keys, o.Reference) })
	}
	if len(asked) == 0 {
		asked = orders
	}
	narrowed := *c
	t := &narrowed.Tally
	t.Abandoned, t.onHold = false, false
	for i := range asked {
		o := &asked[i]
		t.Abandoned = t.Abandoned || o.Status.Abandoned()
		t.onHold = t.onHold || o.Status == reconcile.PaidOnHold
		if isRefundedInFull(o) {
			t.refundedOrder = o.ID
		}
	}
	return &narrowed
}

// heldForCanceled is what is held beyond the price of the other orders, less the refunds that were sent for those.
func (t *Tally) heldForCanceled() reconcile.Amount {
	if t.Captured != t.Worth {
		// The buyer did not pay for just these orders, so a refund may have been of a surplus.
		return t.Held().Above(t.Wanted)
	}
	sentForWanted := t.paidBackOfWanted.Min(t.Refunded.Above(t.paidBackOfAbandoned))
	return t.Held().Above(t.Wanted.Above(sentForWanted))
}

// isPartlyCanceled reports whether some of what is held pays for orders that stand.
func (t *Tally) isPartlyCanceled() bool {
	return !t.Unmeasured && t.Held().Exceeds(t.heldForCanceled())
}

func (t *Tally) adviceOnCanceledPart() string {
	surplus := reconcile.Money{Currency: t.Currency, Amount: t.heldForCanceled()}
	rest := reconcile.Money{Currency: t.Currency, Amount: t.Held().Sub(surplus.Amount)}
	return "Send back only " + surplus.String() + ", or restore what was canceled. The other " + rest.String() + " pays for what is still ordered."
}

func (c *Comparison) sayPaidAfterCancel() string {
	if !c.Tally.isPartlyCanceled() {
		return c.holding() + ", but " + c.state() + "."
	}
	var canceled Comparison
	canceled.Group.Orders = slices.DeleteFunc(slices.Clone(c.Group.Orders), func(o reconcile.Order) bool { return !o.Status.Abandoned() })
	return c.holding() + " for " + c.order() + ", but " + canceled.state() + ", which leaves " + c.money(c.Tally.heldForCanceled()) + " over."
}
