package match

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// The query may return several rows with one order_id. Mostly they are one order's payment attempts, but a shop may also
// have given one number to two orders. These are the faults of an order whose rows cannot count as one.
const (
	rowsDisagree    = "order_id: the query returns rows of one order that differ in status, currency or amounts"
	NumberUsedTwice = "order_id: the query returns rows that seem to be different orders, since they differ in created_at or customer_id"
)

// standsFor reports whether a further row stands for its order from now on. That is the one from the newest read,
// and among the rows of one read the one that is most in scope.
func standsFor(row, order *reconcile.Order, sameRead bool) bool {
	if sameRead {
		return relevance(row) > relevance(order)
	}
	// A look-up by a payment's id or a reference returns only some rows, so the paid one may still be there.
	return !order.Status.Paid() || relevance(row) >= relevance(order) || sameKeys(row, order)
}

func relevance(row *reconcile.Order) int {
	switch {
	case row.Status == reconcile.Ignored:
		return 0
	case row.Excluded:
		return 1
	}
	return 2
}

func sameKeys(a, b *reconcile.Order) bool {
	return a.PaymentID == b.PaymentID && a.Reference == b.Reference
}

// plainlyOneOrder is true of nearly every further row, and spares it a closer look.
func plainlyOneOrder(a, b *reconcile.Order) bool {
	return a.SameMoney(b) && a.CreatedAt.Equal(b.CreatedAt) && a.CustomerID == b.CustomerID
}

// readRow is a row with the read that it came from.
type readRow struct {
	reconcile.Order
	from *Origin
}

// rowsByOrder returns the rows of some of a group's orders, oldest first. Carts are left out, since they contradict nothing.
func (s *Set) rowsByOrder(root Node, ids []string) map[string][]readRow {
	rows := map[string][]readRow{}
	for _, id := range ids {
		rows[id] = nil
	}
	for n := root; ; {
		if from := s.Origin(n); from.Orders != nil {
			o := s.Order(n)
			if others, wanted := rows[o.ID]; wanted && o.Status != reconcile.Ignored {
				rows[o.ID] = append(others, readRow{o, from})
			}
		}
		n = s.entry(n).next
		if n == root {
			break
		}
	}
	for _, ofOrder := range rows {
		slices.SortFunc(ofOrder, func(a, b readRow) int { return a.CreatedAt.Compare(b.CreatedAt) })
	}
	return rows
}

// invalidate marks the orders whose rows cannot count as one order, and takes them out of the net.
func (g *Group) invalidate(rows map[string][]readRow) {
	for i := range g.Orders {
		o := &g.Orders[i]
		var fault string
		switch {
		case disagree(rows[o.ID]):
			fault = rowsDisagree
		case o.Invalid == "" && g.areSeveralOrders(rows[o.ID]):
			fault = NumberUsedTwice
		default:
			continue
		}
		g.OrdersCorrection.Add(o.Currency, o.Net().Neg())
		o.Invalid = fault
	}
}

// disagree compares only rows of the same read, since an order may change between two.
func disagree(rows []readRow) bool {
	first := map[*Origin]*reconcile.Order{}
	for i := range rows {
		row := &rows[i]
		if other := first[row.from]; other == nil {
			first[row.from] = &row.Order
		} else if !other.SameMoney(&row.Order) {
			return true
		}
	}
	return false
}

// areSeveralOrders tells orders with one number from the attempts of one order. An attempt may bring its own time and
// its own customer into the row. But it brings its own payment id too, and none is made once the order is paid.
func (g *Group) areSeveralOrders(rows []readRow) bool {
	if len(rows) < 2 {
		return false
	}
	first, last := &rows[0].Order, &rows[len(rows)-1].Order
	if !first.Status.Paid() && !g.capturedBefore(times.Never).Positive() {
		// No money is at stake.
		return false
	}
	daysApart := last.CreatedAt.Sub(first.CreatedAt) > times.Day
	otherCustomers := haveSeveralCustomers(rows)
	if !slices.ContainsFunc(rows, func(row readRow) bool { return !sameKeys(&row.Order, first) }) {
		return otherCustomers || daysApart && !reconcile.IsKey(first.PaymentID)
	}
	isPaidBy := func(t time.Time) bool { return first.Amount.Positive() && !first.Amount.Exceeds(g.capturedBefore(t)) }
	if otherCustomers {
		return daysApart || last.CreatedAt.After(first.CreatedAt) && isPaidBy(last.CreatedAt.Add(-UsualLead))
	}
	// A statement may give only the day of a payment.
	return daysApart && isPaidBy(last.CreatedAt.Add(-times.Day))
}

func haveSeveralCustomers(rows []readRow) bool {
	var seen string
	for i := range rows {
		id := rows[i].CustomerID
		if !reconcile.IsKey(id) {
			continue
		}
		if seen != "" && id != seen {
			return true
		}
		seen = id
	}
	return false
}

func (g *Group) capturedBefore(t time.Time) (sum reconcile.Amount) {
	for i := range g.Payments {
		if p := &g.Payments[i]; p.LastChange().Before(t) && p.Currency == g.Orders[0].Currency {
			sum = sum.Add(p.Captured)
		}
	}
	return sum
}
