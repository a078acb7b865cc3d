package orders

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// A restored backup makes orders await payment again. The goods may have gone out, or the order been canceled, since it was made.

// reopenedOrders returns the rows that the cases and watches hold as paid or canceled, and whose orders await payment again.
func (s *snapshot) reopenedOrders(cases []*reconcile.Case, watches []watch) (rows []match.KnownOrder) {
	var earlier []reconcile.Order
	for _, c := range cases {
		// Evidence is costly to decode, and nearly every case is ruled out without it.
		concluded := c.Kind == reconcile.PaidAfterCancel || c.Asked.OrderStatus.Paid() || c.Asked.OrderStatus.Abandoned()
		if concluded && slices.ContainsFunc(c.OrderIDs, s.awaitsPayment) {
			before, _ := c.Sides() // Evidence that cannot be read ends the check when the cases are attached.
			earlier = append(earlier, before.Orders...)
		}
	}
	for i := range watches {
		earlier = append(earlier, watches[i].Rows...)
	}
	for i := range earlier {
		k := match.Known(&earlier[i])
		if is, found := s.presentRow(&earlier[i]); found && k.Concluded() && is.Status.AwaitsPayment() {
			k.Restored = is.ChangedAt().Before(k.ChangedAt)
			rows = append(rows, k)
		}
	}
	return rows
}

// presentRow finds nothing if the order has gone, even if another has its number.
func (s *snapshot) presentRow(was *reconcile.Order) (is reconcile.Order, found bool) {
	n := s.records.FindOrder(was.ID)
	if n == match.None {
		return is, false
	}
	is = s.records.Order(n)
	return is, !succeeds(&is, was)
}

func (s *snapshot) awaitsPayment(orderID string) bool {
	n := s.records.FindOrder(orderID)
	return n != match.None && s.records.Order(n).Status.AwaitsPayment()
}

// rollbackHazard is why an order that was once further along must not be completed without a person, or blank.
// It takes no account of updated_at, since a restore may write a new one.
func (h *history) rollbackHazard(orders []reconcile.Order) string {
	for i := range orders {
		o := &orders[i]
		for _, k := range h.rows[orderKey+o.ID] {
			if o.Status.Paid() || o.CreatedAt.Unix() != k.CreatedAt.Unix() {
				continue
			}
			if k.Paid && (!k.Partly || o.Collected().IsZero()) {
				return "an earlier run saw order " + o.ID + " paid, so the shop may have been restored and the goods sent"
			}
			if k.Canceled {
				return "an earlier run saw order " + o.ID + " canceled, so the shop may have been restored"
			}
		}
	}
	return ""
}

// guardCompletions asks the store what else earlier runs saw of the orders that could be completed, and forbids the fix
// of any that was paid or canceled. Only these few orders are worth that. compared says that all the orders were just compared with the stored lists.
func (c *Checker) guardCompletions(ctx context.Context, s *snapshot, assessments []check.Assessment, compared bool) error {
	var (
		exposed []*check.Assessment
		orders  []reconcile.Order
		cases   []*reconcile.Case
		anchors []int64
		keys    []string
	)
	for i := range assessments {
		a := &assessments[i]
		if a.Completion == nil || a.Hazard != "" || len(a.Completion.Order.Orders) == 0 {
			continue
		}
		exposed = append(exposed, a)
		cases = append(cases, a.Cases...)
		for _, o := range a.Completion.Order.Orders {
			orders = append(orders, o)
			if len(a.Cases) == 0 {
				anchors = append(anchors, reconcile.OrderAnchor(o.ID))
			} else {
				// What opened the case may have stored no state, which would say that there is a history.
				addOnce(&s.history.recalled, &keys, orderKey+o.ID)
			}
		}
	}
	// Past the deadline the store cannot be read, and no fix is sent.
	if len(exposed) == 0 || ctx.Err() != nil {
		return nil
	}
	closed, err := c.Store.CasesAt(ctx, anchors, true)
	if err != nil {
		return err
	}
	seen := ordersFixedIn(slices.Concat(cases, closed))
	if !compared {
		listed, err := c.listedRowsOf(ctx, orders)
		if err != nil {
			return err
		}
		seen = append(seen, listed...)
	}
	if err := errors.Join(s.history.recall(ctx, keys), s.history.remember(ctx, seen)); err != nil {
		return err
	}
	for _, a := range exposed {
		a.Hazard = s.history.rollbackHazard(a.Completion.Order.Orders)
		if a.Hazard != "" && a.Dossier != nil {
			holdAsRestored(a.Dossier)
		}
	}
	return nil
}

// holdAsRestored keeps back the goods of an order that may have been canceled, or shipped already.
func holdAsRestored(d *reconcile.Dossier) {
	d.Obstacle = "the shop may have been restored"
	if d.SafeToShip == reconcile.Yes {
		d.SafeToShip = reconcile.No
	}
}

// listedRowsOf returns the rows from which the stored lists show the orders to have changed.
func (c *Checker) listedRowsOf(ctx context.Context, awaiting []reconcile.Order) ([]match.KnownOrder, error) {
	stored, err := c.Store.OrderLists(ctx)
	if err != nil {
		return nil, err
	}
	var orders reconcile.Orders
	for i := range awaiting {
		orders.Add(&awaiting[i])
	}
	losses, err := match.FindLosses(stored, &orders, time.Time{})
	return slices.Concat(losses.Overwritten, match.Uncanceled(stored, awaiting)), err
}

// keepCasesOfRestored keeps open the cases whose records agree only because the order has gone back to an earlier state.
// What the buyer was promised or sent since still stands.
func (s *snapshot) keepCasesOfRestored(ctx context.Context, assessments []check.Assessment, roots []match.Node) {
	var g match.Group
	var restored []match.KnownOrder
	for i, a := range assessments {
		if !a.Settled() || a.Blind || len(a.Cases) == 0 {
			continue
		}
		s.records.Load(roots[i], &g)
		for _, c := range a.Cases {
			if was := s.history.undoneOrder(c, &g); was != nil {
				restored = append(restored, match.KnownOrder{ID: was.ID, CreatedAt: was.CreatedAt, ChangedAt: was.ChangedAt(), Restored: true})
				assessments[i] = s.orderRestored(a, c)
				break
			}
		}
	}
	if err := s.history.remember(ctx, restored); err != nil {
		s.storeErr = err
	}
}

// undoneOrder returns the row of an open case that the shop has replaced with an older one while the money stayed, or nil.
func (h *history) undoneOrder(c *reconcile.Case, g *match.Group) *reconcile.Order {
	// Only money that one side may owe the other is forgotten with the row.
	if c.State != reconcile.CaseOpen || c.Kind.Fixable() || c.Difference.IsZero() {
		return nil
	}
	before, _ := c.Sides() // Evidence that cannot be read has no row to compare.
	if !slices.Equal(heldIn(before.Payments), heldIn(g.Payments)) {
		return nil
	}
	for _, was := range before.Orders {
		if slices.ContainsFunc(slices.Concat(g.Orders, g.SetAside), func(is reconcile.Order) bool {
			return is.ID == was.ID && is.CreatedAt.Equal(was.CreatedAt) && !is.SameMoney(&was) && h.wentBack(&was, &is)
		}) {
			return &was
		}
	}
	return nil
}

// wentBack reports whether an older row has taken the place of one. Any job may have touched it after a run saw that.
func (h *history) wentBack(was, is *reconcile.Order) bool {
	seenRestored := func(k match.KnownOrder) bool { return k.Restored && k.ChangedAt.Equal(was.ChangedAt()) }
	return is.ChangedAt().Before(was.ChangedAt()) || slices.ContainsFunc(h.rows[orderKey+was.ID], seenRestored)
}

func heldIn(payments []reconcile.Payment) (held reconcile.Sums) {
	for i := range payments {
		if net := payments[i].Net(); net.Positive() {
			held.Add(payments[i].Currency, net)
		}
	}
	return held
}

func (s *snapshot) orderRestored(a check.Assessment, c *reconcile.Case) check.Assessment {
	dossier := a.Dossier
	advice := "Move no money yet. Find out whether the buyer is still owed it. If so, put the order back as it was; if not, accept the case."
	if !c.Difference.Positive() {
		advice = "Move no money yet. Find out whether the goods went out. If so, put the order back as it was; if not, accept the case."
	}
	a = s.keepOpen(a, c, advice)
	const restored = "The order has gone back to an earlier state, so the shop may have been restored. Before that: "
	a.Found.Explanation = restored + strings.TrimPrefix(c.Explanation, restored)
	if dossier != nil {
		dossier.SafeToShip = reconcile.No
		a.Dossier = dossier
	}
	return a
}
