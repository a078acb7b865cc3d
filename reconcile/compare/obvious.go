package compare

import (
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// Obviously reports whether an order agrees with its only payment, when both are plain sales. It is a short cut
// that spares a large run a sixth of its time. It may say no to any pair, and a test makes sure that it says yes only where Kind finds nothing.
func Obviously(order, payment *reconcile.Sale) bool {
	sameCustomer := order.CustomerID == "" || payment.CustomerID == "" || order.CustomerID == payment.CustomerID
	paidAfterOrdering := payment.Created >= order.Created-obviousLead
	return order.Amount == payment.Amount && order.Amount.Positive() && order.Currency == payment.Currency && sameCustomer && paidAfterOrdering
}

// obviousLead allows, in seconds, for a shop that creates the order just after the payment. It is far below match.LongestLead.
const obviousLead = int64(min(10*time.Minute, match.LongestLead) / time.Second)
