package reconcile

import (
	"slices"
	"time"
)

// Some shops create the order only after the payment, but not this long after.
const longestLead = 7 * day

// findStrangeID finds a payment id that an order stores although it is not the order's payment.
func (g *group) findStrangeID() string {
	if len(g.orders) == 1 && len(g.rows) == 0 {
		id := g.orders[0].PaymentID
		for i := range g.payments {
			if p := &g.payments[i]; p.ID == id || slices.Contains(p.AltIDs, id) {
				return ""
			}
		}
		if IsKey(id) {
			return id
		}
		return ""
	}

	refOf, paidFor := map[string]string{}, map[string]bool{}
	for _, p := range g.payments {
		for _, id := range append([]string{p.ID}, p.AltIDs...) {
			refOf[id] = p.OrderRef
		}
		if IsKey(p.OrderRef) && p.Captured.Positive() {
			paidFor[p.OrderRef] = true
		}
	}
	// An order with several rows stores its attempts, and one true id among them is enough.
	sound, strange := map[string]bool{}, map[string]string{}
	for row := range g.allRows {
		ref, known := refOf[row.PaymentID]
		// Orders may share a payment, but not while one of them was paid by another that names it.
		anothers := len(g.orders) > 1 && IsKey(ref) && ref != row.ID && ref != row.Reference &&
			(paidFor[row.ID] || paidFor[row.Reference])
		if known && !anothers {
			sound[row.ID] = true
		} else if IsKey(row.PaymentID) {
			strange[row.ID] = max(strange[row.ID], row.PaymentID)
		}
	}
	for i := range g.orders {
		if id := strange[g.orders[i].ID]; id != "" && !sound[g.orders[i].ID] {
			return id
		}
	}
	return ""
}

// findOtherCustomer finds a payment by someone who placed none of the orders.
func (g *group) findOtherCustomer() string {
	var buffer [4]string
	customers := buffer[:0]
	for i := range g.orders {
		if id := g.orders[i].CustomerID; id != "" && IsKey(id) {
			customers = append(customers, id)
		}
	}
	if len(customers) == 0 {
		return ""
	}
	slices.Sort(customers)
	for i := range g.payments {
		if p := &g.payments[i]; p.tookMoney() && IsKey(p.CustomerID) {
			if _, same := slices.BinarySearch(customers, p.CustomerID); !same {
				return p.ID
			}
		}
	}
	return ""
}

// findEarlyPayment finds a payment made long before any of the orders existed, as when order numbers are reused.
func (g *group) findEarlyPayment() string {
	var created time.Time
	for i := range g.orders {
		created = earlier(created, g.orders[i].CreatedAt)
	}
	for i := range g.payments {
		p := &g.payments[i]
		if changed := p.lastChange(); changed.Before(created) && !changed.IsZero() && p.tookMoney() && created.Sub(changed) > longestLead {
			return p.ID
		}
	}
	return ""
}

func (p *Payment) tookMoney() bool { return p.Net().Positive() || p.Unverified }
