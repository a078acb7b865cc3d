package orders

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
)

// firstRefundCheck is the shortest wait before a paid order is asked about again.
const firstRefundCheck = 3 * times.Day

// nextLookUp is when to ask again about a group that agrees, because a provider would not list a change to it.
// It is zero if there is no need. The waits grow with the group's age, and the last look-up is at the horizon.
func (s *snapshot) nextLookUp(c *compare.Comparison) time.Time {
	created, _ := c.Group.Life()
	last := created.Add(s.settings.Horizon)
	age := max(s.now.Sub(created), 0)
	switch {
	case !s.now.Before(last):
		return time.Time{}
	case s.mayBePaidLate(c):
		return times.Earlier(s.now.Add(age/4), last)
	case s.mayBeRefunded(c):
		// Most orders are paid, so these waits grow faster.
		return times.Earlier(s.now.Add(max(age, firstRefundCheck)), last)
	}
	return time.Time{}
}

// mayBePaidLate reports whether a provider that would not list it may yet get a payment for the group:
// for an unpaid order, or by an attempt whose id the shop has overwritten.
func (s *snapshot) mayBePaidLate(c *compare.Comparison) bool {
	unpaid := !c.Tally.Paid && c.Tally.NoMoney()
	return slices.ContainsFunc(s.providers, func(p *provider) bool {
		return p.abilities.WatchUnpaid && (unpaid && s.concerns(p, &c.Group) || len(s.history.formerPaymentIDs(&c.Group, p)) > 0)
	})
}

// mayBeRefunded reports whether a provider that would not list a refund holds money for the group's orders.
func (s *snapshot) mayBeRefunded(c *compare.Comparison) bool {
	return c.Tally.HasOrder && slices.ContainsFunc(c.Group.Payments, func(p reconcile.Payment) bool {
		return p.Net().Positive() && s.provider(p.Provider).abilities.WatchPaid
	})
}
