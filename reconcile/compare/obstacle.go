package compare

// ShippingObstacle is why goods must stay although the group's difference is accepted or ignored. It is blank if they may go.
func (c *Comparison) ShippingObstacle() string {
	switch t := &c.Tally; {
	case !t.HasOrder:
		return "there is no order"
	case t.Invalid != "":
		return "a record cannot be read"
	case t.Abandoned:
		return "the order is canceled"
	case t.onHold:
		return "the shop has put the order on hold"
	case c.inReview():
		return "the provider's fraud review is open"
	case t.OpenDispute:
		return "the payment is disputed"
	case t.disputed:
		return "the shop has the order as disputed"
	case t.references.rivalOrder != "":
		return mayBeFor(t.references.rivalOrder)
	case t.references.earlierOrder != "" && !t.references.mayBeOwn, t.references.paidTooEarly != "" && t.Unpaid:
		return "the payment may be an earlier order's"
	case t.refunding.Add(t.stuckRefunds).Positive():
		return "a refund is on its way"
	case t.refundedOrder != "", t.Collected.Positive() && !t.ShopNet().Positive():
		return "the order is refunded"
	case t.Captured.Positive() && !t.Held().Positive():
		return "all the money has gone back"
	case t.Unpaid && !t.Captured.Positive():
		return "neither side has the order as paid"
	}
	return ""
}
