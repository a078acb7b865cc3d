package compare

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// Answer is what support is told about a group.
type Answer struct {
	Charged, SafeToShip reconcile.Reply
	// Summary is set only for a group that is matched or excluded. The others have a finding or doubts.
	Summary string
}

// Answer is for a group of a standing. unsure is set when a source that bears on it could not be read.
func (c *Comparison) Answer(standing reconcile.Standing, unsure bool) Answer {
	if standing == reconcile.Excluded {
		return c.answerExcluded()
	}
	unsure = unsure || standing == reconcile.Unchecked
	answer := Answer{Charged: c.charged(standing, unsure), SafeToShip: c.safeToShip(standing, unsure)}
	if standing == reconcile.Matched {
		answer.Summary = c.sayAgreement()
	}
	return answer
}

func (c *Comparison) charged(standing reconcile.Standing, unsure bool) reconcile.Reply {
	t := &c.Tally
	switch {
	case t.references.mayBeOwn:
		return reconcile.CouldNotCheck
	case t.references.earlierOrder != "" && t.Held() == t.references.earlierHeld:
		return reconcile.No
	case t.references.rivalOrder != "" || t.Invalid == match.NumberUsedTwice:
		return reconcile.CouldNotCheck
	case t.Captured.Positive() || t.paidAbroad || t.Unmeasured || t.Unverified.Positive():
		return reconcile.Yes
	case unsure || t.Invalid != "" && len(c.Group.Payments) > 0:
		return reconcile.CouldNotCheck
	case standing == reconcile.InFlight || t.incoming.Positive() || t.lapsing.Positive() || t.stuck.Positive():
		return reconcile.NotYet
	}
	return reconcile.No
}

func (c *Comparison) safeToShip(standing reconcile.Standing, unsure bool) reconcile.Reply {
	switch {
	case unsure:
		return reconcile.CouldNotCheck
	case c.Tally.onHold:
		return reconcile.No
	case c.Tally.incoming.Positive() && c.Tally.PaidBack.Positive() && c.Tally.Owed().IsZero():
		// The order is refunded, whether or not its payment arrives.
		return reconcile.No
	case c.Tally.paidFor() && !c.inReview():
		return reconcile.Yes
	case standing == reconcile.InFlight && !c.Tally.Abandoned:
		return reconcile.NotYet
	}
	return reconcile.No
}

func (c *Comparison) inReview() bool {
	return slices.ContainsFunc(c.Group.Payments, func(p reconcile.Payment) bool { return p.InReview })
}

// paidFor reports whether what is owed is held, is this buyer's, and is not about to go back.
func (t *Tally) paidFor() bool {
	r := t.references
	held := t.Held().Sub(r.earlierHeld)
	switch {
	case !t.HasOrder || t.Invalid != "" || t.Abandoned || t.refundedOrder != "" || t.heldElsewhere:
		return false
	case t.OpenDispute || t.disputed || t.Lost.Positive() || t.refunding.Add(t.stuckRefunds).Positive() || t.wholeRefundFailed() && t.unrecordedFailure().Positive():
		return false
	case r.otherCustomer != "" || r.rivalOrder != "" || r.paidTooEarly != "" && r.paidTooEarly != r.earlierPayment:
		return false
	case t.Collected.Positive() && !t.ShopNet().Positive():
		// All was given back. Some shops then lower the price to nothing, as if the order were free.
		return false
	case t.paidBackOfAbandoned.Positive() && t.Wanted.Above(t.paidBackOfWanted).Exceeds(held):
		// A canceled order's refund does not lower what the others cost.
		return false
	case t.Unpaid:
		return !t.Wanted.Exceeds(held)
	}
	owesSomething := t.Owed().Positive() || t.paidBackOfAbandoned.Positive()
	return !t.Owed().Exceeds(held) && (owesSomething || t.Wanted.IsZero())
}

func (c *Comparison) sayAgreement() string {
	switch t := &c.Tally; {
	case t.Held().Positive() && t.refundedOrder != "":
		return c.holding() + ", and the shop agrees, but order " + t.refundedOrder + " is refunded in full."
	case t.Held().Positive() && t.onHold:
		return c.holding() + ", and the shop agrees, but it has put the order on hold."
	case t.Held().Positive() && c.inReview():
		return c.holding() + ", and the shop agrees, but the provider's fraud review is open."
	case t.Held().Positive() && t.Unpaid && t.Wanted.Exceeds(t.Held()):
		return c.holding() + ", and the shop agrees, but that is " + c.money(t.Wanted.Sub(t.Held())) + " short of the price, so it is not safe to ship."
	case t.Held().Positive():
		return c.holding() + ", and the shop agrees."
	case t.Captured.Positive():
		return c.money(t.Captured) + " was paid and has gone back in full, and the shop agrees."
	}
	return "No money was collected, and the shop expects none."
}

func (c *Comparison) answerExcluded() Answer {
	renewals := c.Group.Renewals
	if len(renewals) == 0 {
		return Answer{reconcile.CouldNotCheck, reconcile.CouldNotCheck, "This is a cart, or is paid in a way that payrecon is not set up to check."}
	}
	// There is nothing to ship. Whether access is covered is the subscription's to say.
	answer := Answer{Charged: reconcile.No, Summary: "This is a payment of subscription " + renewals[0].Subscription + ", and needs no order."}
	underWay := func(p reconcile.Payment) bool {
		return p.Status == reconcile.Pending || p.Status == reconcile.Authorized
	}
	if slices.ContainsFunc(renewals, func(p reconcile.Payment) bool { return p.Captured.Positive() }) {
		answer.Charged = reconcile.Yes
	} else if slices.ContainsFunc(renewals, underWay) {
		answer.Charged = reconcile.NotYet
	}
	return answer
}
