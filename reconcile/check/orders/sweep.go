package orders

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// A sweep reads the whole horizon of orders, to find those that changed or vanished without a new updated_at.
// Up to smallShop orders that takes milliseconds, so every run does it. Otherwise the daily run does, and any whose census differs.
const smallShop = 10_000

// sweep is what the last one found. It is stored as JSON.
type sweep struct {
	Orders int       `json:"orders,omitzero"`
	Newest time.Time `json:"newest,omitzero"` // when the newest of them was created
}

// shopListing is the shop's side of a window.
type shopListing struct {
	// asked is the orders' own window. window also takes in the period of new files.
	asked, window reconcile.Window
	// orders are those to judge.
	orders *reconcile.Orders
	// oldPaid are a few paid orders from before the window, for a run that has a new credential to check.
	oldPaid []reconcile.Order
	// lost are the paid orders that the shop no longer shows, and overwritten the rows that it has given another payment id or set back.
	lost, overwritten []match.KnownOrder

	toKeep reconcile.OrderLists
	sweep  sweep
	census census
}

// compareWithStored narrows the orders to those that are new or have changed, and finds those that have gone.
func (c *Checker) compareWithStored(ctx context.Context, s *snapshot, listed shopListing, sweeps bool) (shopListing, error) {
	all, last := listed.orders, listed.sweep
	listed.toKeep = reconcile.OrderLists{All: match.Lists(all), Orders: all.Len(), Replace: sweeps}
	var since time.Time
	if sweeps {
		_, newest := all.Created()
		since = listed.asked.To.Add(-c.Settings.Horizon)
		listed.sweep = sweep{all.Len(), times.Earlier(newest, s.now)}
	} else if all.Len() == 0 {
		return listed, nil
	}
	stored, err := c.Store.OrderLists(ctx)
	if err != nil {
		return listed, err
	}
	if len(stored) == 0 {
		listed.orders = newOrChanged(all, nil, listed.window, nil)
		return listed, nil
	}
	losses, err := match.FindLosses(stored, all, since)
	if err != nil {
		return listed, err
	}
	listed.orders = newOrChanged(all, stored, listed.window, losses.Overwritten)
	absent, moved, err := c.confirmAbsent(ctx, losses.Absent)
	if err != nil {
		s.haltOn(shopFailure(err))
		return listed, nil
	}
	listed.lost = slices.Concat(absent, losses.Replaced)
	listed.overwritten = slices.Concat(losses.Overwritten, match.Uncanceled(stored, awaitingPayment(listed.orders, s.scope.Coverage[shopSource].Reached)))
	emptied := sweeps && all.Len()+moved == 0 && last.Orders > 0 && last.Newest.After(since)
	if err := lossError(emptied, len(listed.lost), losses.Paid); err != nil && !s.scope.SameShop {
		s.haltOn(shopFailure(err))
		listed.lost, listed.overwritten = nil, nil
	}
	return listed, nil
}

// newOrChanged leaves out the older orders whose compared values are as a run last saw them, whatever their updated_at says.
// It keeps the overwritten ones, which may have gone back to just the row that a plain run last saw.
func newOrChanged(orders *reconcile.Orders, stored []reconcile.OrderList, window reconcile.Window, overwritten []match.KnownOrder) *reconcile.Orders {
	if oldest, newest := orders.Created(); orders.Len() == 0 || window.Contains(oldest) && window.Contains(newest) {
		return orders
	}
	ids := map[string]bool{}
	compares := match.HasFingerprints(stored)
	if compares {
		ids = match.Changed(stored, orders)
	}
	for _, k := range overwritten {
		ids[k.ID] = true
	}
	changed := func(o *reconcile.Order) bool { return ids[o.ID] || !compares && !o.ChangedAt().Before(window.From) }
	var kept reconcile.Orders
	for o := range orders.All {
		if o.CreatedAt.IsZero() || window.Contains(o.CreatedAt) || changed(o) {
			kept.Add(o)
		}
	}
	return &kept
}

// awaitingPayment are the orders that do, and that were created by a time.
func awaitingPayment(orders *reconcile.Orders, createdBy time.Time) (awaiting []reconcile.Order) {
	for o := range orders.All {
		if o.Status.AwaitsPayment() && !o.CreatedAt.After(createdBy) {
			awaiting = append(awaiting, *o)
		}
	}
	return awaiting
}

// confirmAbsent asks for the orders by id, since one may only have been given an earlier date. moved counts those.
func (c *Checker) confirmAbsent(ctx context.Context, known []match.KnownOrder) (absent []match.KnownOrder, moved int, err error) {
	if len(known) == 0 {
		return nil, 0, nil
	}
	var keys reconcile.Keys
	for _, k := range known {
		keys.OrderRefs = append(keys.OrderRefs, k.ID)
	}
	orders, err := c.Shop.Lookup(ctx, keys)
	if err != nil {
		return nil, 0, err
	}
	rows := map[string][]reconcile.Order{}
	for o := range orders.All {
		rows[o.ID] = append(rows[o.ID], *o)
	}
	for _, k := range known {
		if !slices.ContainsFunc(rows[k.ID], func(o reconcile.Order) bool { return k.Is(&o) }) {
			absent = append(absent, k)
		}
	}
	return absent, len(known) - len(absent), nil
}

const lossRemedy = ", so nothing was judged. Check the database and orders.query; if the orders are really gone, run once with: payrecon run --same-shop"

var errEmptyShop = errors.New("the shop returns no orders, although it did before" + lossRemedy)

// lossError is not nil when so much has gone that the shop's answer is more likely wrong than each of its orders.
func lossError(emptied bool, lost, paid int) error {
	switch {
	case emptied:
		return errEmptyShop
	case lost >= check.LinkSample && 2*lost > paid:
		return fmt.Errorf("the shop no longer returns %d paid orders that it did before%s", lost, lossRemedy)
	}
	return nil
}
