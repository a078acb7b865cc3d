package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestNoCompletionIsResentDuringAFraudReview(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment)
	payment := w.pay("1", 10000).OpenReview(w.ago(2 * hour))
	contains(t, w.run().stdout, "fraud review")
	contains(t, w.command("order", "1", "--fix").stdout, "fraud review")
	w.resends(0)

	payment.ApproveReview(w.now())
	w.wait(day)
	w.run()
	w.resends(1)
	equal(t, "the order", w.state("1"), sandbox.Paid)
}
