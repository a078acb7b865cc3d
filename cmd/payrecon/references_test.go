package main

import (
	"fmt"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

// Every look-up also finds a neighbour, whose own keys would find the next, and so on through the whole shop.
func TestNumbersThatAreOtherOrdersIDsAreNotFollowed(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(w.query, "SELECT", "SELECT number::int + 1 AS reference,", 1)
	then := w.ago(30 * day)
	for id := 1; id <= 40; id++ {
		w.order(fmt.Sprint(id), sandbox.Paid, createdAt(then))
		if paid := w.start(fmt.Sprint(id+1), then, 10000).Succeed(then); id == 20 {
			paid.Refund(w.ago(hour), 3000)
		}
	}
	const found = "20 refund_not_recorded -30.00 open"
	r := w.run().finds(found).counts(0, 0, 0)
	equal(t, "the orders", r.Counts.Orders, 1)
	equal(t, "the payments", r.Counts.Payments, 1)
	equal(t, "the groups that have the key", len(w.json(exitComplete, "order", "20").finds(found).Groups), 2)
}

func TestAnOrderThatALookUpBroughtAlongStaysWatched(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withQvard("", nil)
	w.query = strings.Replace(w.query, "SELECT", "SELECT number::int + 1 AS reference,", 1)
	w.order("1", sandbox.AwaitingPayment, atQvard("q1"), createdAt(w.ago(6*day)))
	fake.Create("q1", w.ago(6*day), "100", "EUR")
	w.moreProviders = strings.Replace(w.moreProviders, "fix: {via: replay},", "", 1)
	w.run().finds()

	// It names the order whose number is 1, and so also brings the one whose id is 1.
	w.wait(4 * hour)
	w.pay("1", 10000)
	w.order("0", sandbox.Paid, createdAt(w.ago(200*day)))
	equal(t, "the orders", w.run().finds().Counts.Orders, 1)

	fake.Complete("q1", w.now())
	w.wait(2 * day)
	w.run().finds("1 missed_completion 100.00 open")
}
