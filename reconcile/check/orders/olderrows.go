package orders

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// A restored backup also undoes edits, such as an added item. The money that was right for the edited order then looks wrong.

// advisesMovingMoney reports whether the usual advice on a kind is to refund or to collect.
func advisesMovingMoney(kind reconcile.Kind) bool {
	switch kind {
	case reconcile.DuplicateCharge, reconcile.AmountMismatch, reconcile.CurrencyMismatch,
		reconcile.PaidAfterCancel, reconcile.RefundNotSent, reconcile.PaidWithoutPayment:
		return true
	}
	return false
}

// learnOlderRows remembers the orders of new findings that an earlier run saw with a later time of change, and reports whether there are any.
func (s *snapshot) learnOlderRows(ctx context.Context, assessments []check.Assessment, roots []match.Node) (found bool) {
	var news []match.Node
	for i := range assessments {
		a := &assessments[i]
		if a.Standing == reconcile.Mismatched && advisesMovingMoney(a.Kind) && !check.HasKind(a.Cases, a.Kind) {
			news = append(news, roots[i])
		}
	}
	if len(news) == 0 {
		return false
	}
	// The cases are still opened past the deadline, so their advice must be right then too.
	ctx = context.WithoutCancel(ctx)
	stored, err := s.store.OrderLists(ctx)
	if err != nil {
		s.storeErr = err
	}
	if len(stored) == 0 {
		return false
	}
	orders := match.LastChanges{}
	var g match.Group
	for _, root := range news {
		s.records.Load(root, &g)
		for row := range g.AllRows {
			orders.Add(row)
		}
	}
	later := match.LaterRows(stored, orders)
	for i := range later {
		later[i].Restored = true
	}
	if err := s.history.remember(ctx, later); err != nil {
		s.storeErr = err
	}
	return len(later) > 0
}

// doubtOfOlderRow returns what must come before advice to move an order's money, if the order has gone back to an earlier row. It is otherwise blank.
func (h *history) doubtOfOlderRow(orders []reconcile.Order) string {
	for i := range orders {
		o := &orders[i]
		wentBack := func(k match.KnownOrder) bool {
			return k.Restored && k.CreatedAt.Unix() == o.CreatedAt.Unix()
		}
		if slices.ContainsFunc(h.rows[orderKey+o.ID], wentBack) {
			return "Move no money yet. An earlier run saw a later version of order " + o.ID + ", so the shop may have been restored. Only if the order is right as it stands: "
		}
	}
	return ""
}
