package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestRestoredPriceIsNoReasonToRefund(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.Paid, storing(w.pay("7", 10000).ID()))
	w.start("7", w.now(), 2000).Succeed(w.now())
	w.db.MustExec("UPDATE orders SET total = 120, updated_at = $1 WHERE number = '7'", w.now())
	w.wait(hour)
	w.run().finds()

	w.db.MustExec("UPDATE orders SET total = 100, updated_at = created_at WHERE number = '7'")
	for _, command := range [][]string{{"order", "7"}, {"run"}, {"run"}, {"order", "7"}} {
		w.wait(day)
		w.jsonWhateverTheExit(command...).finds("7 duplicate_charge 20.00 open").explains("Move no money yet", "may have been restored")
	}
}

func TestSecondPaymentOfAnUnchangedOrderIsToBeRefunded(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Paid, storing(w.pay("7", 10000).ID()))
	w.run().finds()
	w.start("7", w.now(), 10000).Succeed(w.now())
	w.wait(hour)
	equal(t, "the advice", w.run().Findings[0].NextStep, "Refund the extra payment at the provider.")
}

func TestRestoredOrderIsNotSafeToShip(t *testing.T) {
	t.Parallel()
	for _, state := range []string{sandbox.Shipped, sandbox.Cancelled} {
		t.Run(state, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", sandbox.AwaitingPayment)
			w.pay("7", 10000)
			w.moveTo("7", state)
			w.run()
			w.restoreBackup("7")
			equal(t, "safe to ship before a run", w.jsonWhateverTheExit("order", "7").Groups[0].SafeToShip, "no")
			w.wait(day)
			w.run()
			equal(t, "safe to ship after a run", w.jsonWhateverTheExit("order", "7").Groups[0].SafeToShip, "no")
		})
	}
}

func TestOlderCheckoutCompletesNoOrderThatHasItsOwn(t *testing.T) {
	w := newWorld(t)
	w.start("7", w.ago(2*day), 10000).Succeed(w.ago(2 * hour))
	w.order("7", sandbox.AwaitingPayment)
	w.start("7", w.ago(3*hour), 10000)
	w.run().finds("7 missed_completion 100.00 withheld").movesNoMoney("before order 7 existed")
	w.resends(0)
}
