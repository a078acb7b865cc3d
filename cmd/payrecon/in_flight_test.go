package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

func TestInFlightHidesNothingThatWaitingCannotEnd(t *testing.T) {
	w := newWorld(t)
	changedAt := func(at time.Time) func(*sandbox.Order) { return func(o *sandbox.Order) { o.UpdatedAt = at } }
	w.order("disputed", sandbox.Paid, changedAt(w.now()))
	w.pay("disputed", 10000).Dispute(w.ago(hour), 10000, w.now().Add(day))
	w.order("short", sandbox.Paid)
	w.start("short", w.ago(2*hour), 100).Process(w.ago(2 * hour))
	w.order("whole", sandbox.Paid)
	w.start("whole", w.ago(2*hour), 10000).Process(w.ago(2 * hour))
	w.order("misdated", sandbox.Cancelled, changedAt(w.now().Add(23*hour)))
	w.pay("misdated", 10000)
	w.run().finds("disputed dispute 0.00 open", "short paid_without_payment -100.00 open")
	w.wait(hour)
	w.run().finds("disputed dispute 0.00 open", "misdated paid_after_cancel 100.00 open", "short paid_without_payment -100.00 open")
}
