package compare

// Hazard is why completing the orders could do harm, whatever the rule table says, or blank.
// The kind has already ruled out another amount or currency.
func (c *Comparison) Hazard() string {
	t := &c.Tally
	switch {
	case t.Abandoned:
		return "an order that shares the payment is canceled"
	case c.Group.Parted && !t.HasOrder:
		return "the number that the payment names is now another order's"
	case t.references.otherCustomer != "":
		return "the payment has another customer"
	case t.references.rivalOrder != "":
		return mayBeFor(t.references.rivalOrder)
	case t.references.paidTooEarly != "":
		return "the payment is older than the order"
	case t.references.otherAccount != "":
		return "the order names another account than the one that has the money"
	case t.retry.found:
		return "the orders share a payment that covers only one of them"
	case t.PaidBack.Positive():
		return "the shop shows a refund"
	case t.Waiting():
		return "more money is on its way"
	}
	for _, p := range c.Group.Payments {
		switch {
		case p.Refunded.Positive() || len(p.Refunds) > 0:
			return "payment " + p.ID + " has a refund"
		case p.InReview:
			return "the provider's fraud review of payment " + p.ID + " is open"
		case len(p.Disputes) > 0:
			return "payment " + p.ID + " was disputed"
		}
	}
	return ""
}
