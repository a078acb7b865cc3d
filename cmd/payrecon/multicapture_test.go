package main

import (
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestAHoldThatIsCapturedInParts(t *testing.T) {
	w := newWorld(t)
	shipped := func(number string) *fakestripe.Payment {
		w.order(number, sandbox.Paid, createdAt(w.ago(day)))
		return w.start(number, w.ago(day), 10000).Authorize(w.ago(day)).CapturePart(w.ago(day), 7000)
	}
	rest := shipped("in part")
	shipped("refunded").Refund(w.ago(hour), 2000)
	w.run().finds("refunded refund_not_recorded -50.00 open").counts(0, 1, 0)

	rest.Capture(w.now(), 3000)
	w.wait(day)
	w.run().finds("refunded refund_not_recorded -50.00 open").counts(1, 0, 0)
}

func TestEachCaptureOfAHoldCountsInItsOwnMonth(t *testing.T) {
	w, held := newWorld(t), instant("2026-10-28 12:00")
	w.order("1", sandbox.Paid, createdAt(held))
	w.start("1", held, 10000).Authorize(held).CapturePart(held.Add(day), 2000).CapturePart(held.Add(2*day), 1000).Capture(held.Add(5*day), 7000)
	equal(t, "captured", w.captured("2026-10", "2026-11"), "2026-10 stripe 30.00, 2026-11 stripe 70.00")
}
