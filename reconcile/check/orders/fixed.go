package orders

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// A fix changes an order after its run has read it, so the stored lists still show it unpaid.
// If the shop is restored before the next run, the order seems never to have changed.

func wasFixed(c *reconcile.Case) bool {
	return c.Topic() == topic && (c.Outcome == reconcile.Fixed || c.AwaitsFollowUp)
}

// ordersFixedIn are the orders that read as paid after the cases' fixes.
func ordersFixedIn(cases []*reconcile.Case) (rows []match.KnownOrder) {
	for _, c := range cases {
		if !wasFixed(c) {
			continue
		}
		before, _ := c.Sides() // Evidence that cannot be read names no row.
		for _, o := range before.Orders {
			o.Status = reconcile.Succeeded
			o.HasCaptured = false
			rows = append(rows, match.Known(&o))
		}
	}
	return rows
}

// recentFixes is what has become of the orders that were fixed since the last check.
type recentFixes struct {
	paid *reconcile.Orders
	// undone are those that no longer read as paid, and watches have them judged.
	undone  []match.KnownOrder
	watches []watch
}

// readRecentFixes asks only the shop, so that fixes which have held cost the providers no request.
func (c *Checker) readRecentFixes(ctx context.Context, s *snapshot, fromRun int64) (recentFixes, error) {
	fixes := recentFixes{paid: &reconcile.Orders{}}
	if s.scope.Purpose == check.Step {
		return fixes, nil
	}
	closed, err := c.Store.ClosedCases(ctx, fromRun, s.scope.Run+1)
	if err != nil {
		return fixes, err
	}
	closed = slices.DeleteFunc(closed, func(c *reconcile.Case) bool { return !wasFixed(c) })
	var keys reconcile.Keys
	for _, c := range closed {
		keys.OrderRefs = append(keys.OrderRefs, c.OrderIDs...)
	}
	if len(keys.OrderRefs) == 0 || s.halt != nil {
		return fixes, nil
	}
	orders, err := c.Shop.Lookup(ctx, keys)
	if err != nil {
		s.haltOn(shopFailure(err))
		return fixes, nil
	}
	paid := map[string]reconcile.Order{}
	for o := range orders.All {
		if o.Status.Paid() {
			paid[o.ID] = *o
		}
	}
	for _, c := range closed {
		for _, k := range ordersFixedIn([]*reconcile.Case{c}) {
			if is, found := paid[k.ID]; found && k.Is(&is) {
				fixes.paid.Add(&is)
			} else {
				fixes.undone = append(fixes.undone, k)
				fixes.watches = append(fixes.watches, watchOfCase(c))
			}
		}
	}
	return fixes, nil
}
