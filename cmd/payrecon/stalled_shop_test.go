package main

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

// stallBeforeACancellation has payrecon read a copy of the shop, which shows no sign of being one.
func (w *world) stallBeforeACancellation() {
	w.soundTrade(3)
	w.order("canceled", sandbox.AwaitingPayment)
	w.order("missed", sandbox.AwaitingPayment)
	w.run().finds()
	w.db.MustExec("CREATE TABLE stalled AS SELECT * FROM orders")
	w.query = strings.Replace(w.query, "FROM orders", "FROM stalled", 1)

	w.wait(3 * hour)
	w.setState("canceled", sandbox.Cancelled)
	w.pay("canceled", 10000)
	w.pay("missed", 10000)
	for _, number := range []string{"later", "latest"} {
		w.wait(hour)
		w.order(number, sandbox.Paid)
		w.pay(number, 10000)
	}
}

func TestShopThatLacksTheNewestOrdersGetsNoFix(t *testing.T) {
	w := newWorld(t)
	w.stallBeforeACancellation()
	for range 2 {
		r := w.run().finds("canceled missed_completion 100.00 withheld", "missed missed_completion 100.00 withheld",
			"missing_order 100.00 open", "missing_order 100.00 open")
		contains(t, r.ofKind("missed_completion")[0].NextStep, "may have stalled")
		contains(t, r.ofKind("missing_order")[0].NextStep, "may have stalled")
		w.wait(hour)
	}
	contains(t, w.asks(exitComplete, "canceled"), "may have stalled")
	w.resends(0)

	w.query = sandbox.Query
	w.run().finds("canceled paid_after_cancel 100.00 open", "missed missed_completion 100.00 fixed")
}

func TestFixIsSentOnceTheShopShowsLifeOrAPersonApproves(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment)
	w.order("2", sandbox.AwaitingPayment)
	w.order("3", sandbox.AwaitingPayment)
	w.pay("1", 10000)
	w.wait(hour)
	w.pay("nobody", 700)
	w.pay("no one", 700)
	const lone = "missing_order 7.00 open"
	w.run().finds("1 missed_completion 100.00 withheld", lone, lone)
	w.asks(exitComplete, "1", "--fix")
	equal(t, "the approved order", w.state("1"), sandbox.Paid)

	// The shop has changed order 1 since those payments.
	w.start("2", w.ago(3*hour), 10000).Succeed(w.ago(3 * hour))
	w.wait(hour)
	w.run("--since", "1d").finds("1 missed_completion 100.00 fixed", "2 missed_completion 100.00 fixed", lone, lone)
}
