package main

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

func TestAPaymentThatNamesTwoOrdersCompletesNeither(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(w.query, "SELECT", "SELECT number::int + 1 AS reference,", 1)
	w.order("1", sandbox.AwaitingPayment)
	// No listing has this one.
	w.order("2", sandbox.AwaitingPayment, createdAt(w.ago(200*day)))
	w.pay("2", 10000)
	w.run().finds("1 missed_completion 100.00 withheld")
	contains(t, w.asks(exitComplete, "1", "--fix"), "the id of another order", "Safe to ship no")
	w.resends(0)
}

func TestAnUnpaidOrderWithAnotherOrdersPaymentID(t *testing.T) {
	w := newWorld(t)
	id := w.pay("1", 10000).ID()
	w.order("1", sandbox.Paid, storing(id))
	w.order("2", sandbox.AwaitingPayment, total("7.77", "EUR"), storing(id))
	equal(t, "the cases", len(w.run().ofKind("reference_mismatch")), 1)
	contains(t, w.asks(exitComplete, "2"), "Order 2: mismatched", "covers only order 1", "Customer charged no")
	contains(t, w.asks(exitComplete, "1"), "Order 1: mismatched", "Customer charged yes", "Safe to ship yes")
}

func TestABuyersSearchLeavesOutAnOrderWithTheirIDAsReference(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(w.query, "SELECT", "SELECT number::int + 1 AS reference, 'buyer' || number || '@shop.example' AS email,", 1)
	w.order("3001", sandbox.AwaitingPayment)
	w.order("3002", sandbox.AwaitingPayment)
	answer := w.asks(exitComplete, "buyer3002@shop.example")
	contains(t, answer, "Order 3002: matched")
	omits(t, answer, "3001")
}

func TestTheRereadSeesAnotherOrderThatThePaymentNames(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(w.query, "SELECT", "SELECT number::int + 1 AS reference,", 1)
	w.order("1", sandbox.AwaitingPayment)
	w.pay("2", 10000)
	w.duringReread(func() { w.order("2", sandbox.AwaitingPayment, createdAt(w.ago(day))) })
	w.run().finds("1 missed_completion 100.00 withheld").explains("changed during the run")
	w.resends(0)
}
