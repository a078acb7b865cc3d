package orders

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// listsForWindow returns the stored lists for an explicit window, which stores only what they lack.
func (c *Checker) listsForWindow(ctx context.Context, scope *check.Scope) ([]reconcile.OrderList, error) {
	if scope.Purpose != check.Explicit {
		return nil, nil
	}
	return c.Store.OrderLists(ctx)
}

// listsToKeep adds the paid and canceled orders that a check has seen, and that no plain run's listing has.
// fixed are those that were fixed since the last check.
func (s *snapshot) listsToKeep(listed shopListing, stored []reconcile.OrderList, fixed *reconcile.Orders) reconcile.OrderLists {
	since := s.now.Add(-s.settings.Horizon)
	if s.scope.Purpose != check.Explicit {
		sighting, rows := match.Sighting(nil, since, fixed)
		return withList(listed.toKeep, sighting, rows)
	}
	var lists reconcile.OrderLists
	if kept, worthIt := match.WithoutOldSightings(stored, since); worthIt && len(kept) > 0 {
		lists = reconcile.OrderLists{All: slices.Values(kept), Orders: len(kept), Replace: true}
	}
	sighting, rows := match.Sighting(stored, since, listed.orders, s.lookedUpOrders(), fixed)
	return withList(lists, sighting, rows)
}

// lookedUpOrders are those that were judged, and that the window does not hold.
func (s *snapshot) lookedUpOrders() *reconcile.Orders {
	var orders reconcile.Orders
	var g match.Group
	for root := range s.records.RootsWithout(match.Agrees | match.Discarded) {
		s.records.Load(root, &g)
		for i := range g.Orders {
			if !s.scope.Window.Contains(g.Orders[i].ChangedAt()) {
				orders.Add(&g.Orders[i])
			}
		}
	}
	return &orders
}

func withList(lists reconcile.OrderLists, last reconcile.OrderList, rows int) reconcile.OrderLists {
	if len(last.Known) == 0 {
		return lists
	}
	all := func(yield func(reconcile.OrderList) bool) {
		if lists.All != nil {
			for list := range lists.All {
				if !yield(list) {
					return
				}
			}
		}
		yield(last)
	}
	return reconcile.OrderLists{All: all, Orders: lists.Orders + rows, Replace: lists.Replace}
}
