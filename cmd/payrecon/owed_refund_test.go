package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestRefundOfADebitThatIsStillProcessingWaitsForIt(t *testing.T) {
	w := newWorld(t)
	debit := func(order string) *fakestripe.Payment {
		w.order(order, sandbox.Refunded)
		return w.start(order, w.ago(2*hour), 10000, fakestripe.Method("sepa_debit")).Process(w.ago(2 * hour))
	}
	lands := debit("lands")
	debit("stuck")
	w.run().finds().counts(0, 2, 0)
	group := w.json(exitComplete, "order", "lands").Groups[0]
	equal(t, "charged and safe to ship", group.Charged+" "+group.SafeToShip, "not_yet no")

	w.wait(day)
	lands.Succeed(w.ago(hour))
	w.run().finds("lands refund_not_sent 100.00 open").explains("send the refund")

	w.wait(15 * day)
	r := w.json(exitComplete, "order", "stuck").finds("stuck refund_not_sent 0.00 open").explains("Keep the refund on the order")
	omits(t, r.stdout, "send none")
}

func TestRefundThatFailsBeforeTheShopRecordsIt(t *testing.T) {
	w := newWorld(t)
	paidAt := w.ago(3 * day)
	w.order("7", sandbox.Paid, createdAt(paidAt))
	payment := w.start("7", paidAt, 10000).Succeed(paidAt).Refund(w.ago(hour), 10000)
	w.run().finds("7 refund_not_recorded -100.00 open")

	w.wait(day)
	payment.FailRefund(w.ago(hour))
	const unsent = "7 refund_not_sent 0.00 open"
	w.run().finds(unsent).explains(payment.RefundID()+" of EUR 100.00 failed", "send it again")
	equal(t, "safe to ship", w.json(exitComplete, "order", "7").finds(unsent).Groups[0].SafeToShip, "no")

	// That day's lists have the payment and not its refund.
	equal(t, "the cleared cases", len(w.run("--day", paidAt.Format(time.DateOnly)).finds(unsent).Cleared), 0)
	w.wait(day)
	w.run().finds(unsent)

	payment.Refund(w.now(), 10000)
	w.setState("7", sandbox.Refunded)
	w.wait(hour)
	w.run().finds()
}

func TestPendingRefundThatFailsAfterTheShopHasLostIt(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Refunded)
	payment := w.pay("7", 10000).StartRefund(w.ago(hour), 10000)
	w.run().finds()
	w.setState("7", sandbox.Paid)
	w.wait(hour)
	w.run().finds()
	payment.FailRefund(w.now())
	w.wait(hour)
	w.run().finds("7 refund_not_sent 0.00 open").explains(payment.RefundID())
}
