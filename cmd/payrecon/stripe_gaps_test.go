package main

import (
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestARefundThatFailsDuringAGapLongerThanStripesEventLog(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Refunded, createdAt(w.ago(3*day)))
	payment := w.start("1", w.ago(3*day), 10000).Succeed(w.ago(3*day)).Refund(w.ago(2*day), 10000)
	w.run().finds()
	payment.FailRefund(w.ago(-day))
	w.wait(40 * day)
	w.run().finds("1 refund_not_sent 100.00 open")
}

func TestABareChargeFromBeforeTheFirstRunThatSettlesLater(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment, createdAt(w.ago(9*day)))
	debit := w.start("1", w.ago(9*day), 10000, fakestripe.BareCharge(), fakestripe.Method("sepa_debit")).Process(w.ago(9 * day))
	w.run().finds()
	debit.Succeed(w.ago(-hour))
	w.wait(day)
	contains(t, w.run("--dry-run").stdout, `"kind":"missed_completion"`)
}
