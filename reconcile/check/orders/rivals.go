package orders

import (
	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// questionRivals asks for the orders whose id is the reference by which a payment would complete another order.
func (s *snapshot) questionRivals(q *questions, c *compare.Comparison) {
	for p := range c.PaidByReference {
		if s.records.FindOrder(p.OrderRef) == match.None {
			s.askedShop.addOrderRef(&q.shop, p.OrderRef)
		}
	}
}

// rivalIDs are the ids that questionRivals asks for on behalf of the scope's orders, whether or not they were read before.
func (s *snapshot) rivalIDs() (ids []string) {
	var c compare.Comparison
	for _, key := range s.scope.Keys {
		order := s.records.FindOrder(key)
		if order == match.None {
			continue
		}
		s.load(s.records.Root(order), &c)
		for p := range c.PaidByReference {
			ids = append(ids, p.OrderRef)
		}
	}
	return ids
}

// rowsOf returns the rows that were read of an order, even if only as a bystander. It is safe for concurrent use.
func (s *snapshot) rowsOf(orderID string) (rows []reconcile.Order) {
	n := s.records.FindOrder(orderID)
	if n == match.None {
		return nil
	}
	var g match.Group
	s.records.Load(n, &g)
	rows = append(rows, s.records.Order(n))
	for _, row := range g.Rows {
		if row.ID == orderID {
			rows = append(rows, row)
		}
	}
	return rows
}

// paidUnderReference returns a sentence for a group without money whose payment may have been given to another order,
// because that one's reference is its id. It is otherwise blank, and safe for concurrent use.
func (s *snapshot) paidUnderReference(c *compare.Comparison) string {
	if !c.Tally.NoMoney() {
		return ""
	}
	for i := range c.Group.Orders {
		id := c.Group.Orders[i].ID
		n := s.records.FindReference(id)
		if n == match.None {
			continue
		}
		var other compare.Comparison
		s.load(n, &other)
		if other.RivalOrder() == id {
			return "Payment " + other.Leading().ID + " names " + id + ", which is both this order's id and the reference of order " +
				s.records.Order(n).ID + ", so it may be for either."
		}
	}
	return ""
}
