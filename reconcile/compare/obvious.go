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

// obviousLead is in seconds.
const obviousLead = int64(match.UsualLead / time.Second)
