package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// restoreBackup puts an order back to awaiting payment, as it was when it was created.
func (w *world) restoreBackup(number string) {
	w.db.MustExec("UPDATE orders SET state = 'awaiting_payment', updated_at = created_at WHERE number = $1", number)
}

// restoreRowByRow is restoreBackup with a new updated_at.
func (w *world) restoreRowByRow(number string) { w.setState(number, sandbox.AwaitingPayment) }

// inBothRestores gives a test order 7, which awaits payment, and each way to restore it.
func inBothRestores(t *testing.T, test func(w *world, restore func())) {
	t.Parallel()
	for name, restore := range map[string]func(*world, string){"whole": (*world).restoreBackup, "row by row": (*world).restoreRowByRow} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", sandbox.AwaitingPayment)
			test(w, func() {
				w.wait(time.Minute)
				restore(w, "7")
				w.wait(hour)
			})
		})
	}
}

func (w *world) debit(order string) *fakestripe.Payment {
	return w.start(order, w.ago(2*hour), 10000, fakestripe.Method("sepa_debit")).Process(w.ago(2 * hour))
}

// moveTo changes an order's state, and lets the change settle.
func (w *world) moveTo(number, state string) {
	w.setState(number, state)
	w.wait(hour)
}

// leavesToAPerson checks that neither the next run nor the daily one sends order 7's fix.
func (w *world) leavesToAPerson() {
	w.Helper()
	sent := len(w.stripe.Resends())
	for _, pause := range []time.Duration{hour, day, day} {
		w.run().finds("7 missed_completion 100.00 withheld").explains("may have been restored")
		w.wait(pause)
	}
	w.resends(sent)
}

func TestRestoredOrderThatWasCanceledDuringItsDebit(t *testing.T) {
	inBothRestores(t, func(w *world, restore func()) {
		debit := w.debit("7")
		w.moveTo("7", sandbox.Cancelled)
		w.run().finds()
		restore()
		w.run().finds()
		debit.Succeed(w.now())
		w.wait(hour)
		w.leavesToAPerson()
	})
}

func TestRestoredOrderThatWasCanceledDuringAnOutage(t *testing.T) {
	inBothRestores(t, func(w *world, restore func()) {
		w.run()
		w.moveTo("7", sandbox.Cancelled)
		w.start("7", w.now(), 10000).Succeed(w.now())
		w.failStripe("")
		w.incompleteRun("stripe")
		w.stripe.SetHook(nil)
		restore()
		w.leavesToAPerson()
	})
}

func TestRestoredOrderThatWasCanceledBeforeAnyPayment(t *testing.T) {
	inBothRestores(t, func(w *world, restore func()) {
		w.moveTo("7", sandbox.Cancelled)
		w.run().finds()
		restore()
		w.run().finds()
		w.start("7", w.now(), 10000).Succeed(w.now())
		w.wait(hour)
		w.leavesToAPerson()
	})
}

func TestRestoredOrderThatOnlyAWindowSaw(t *testing.T) {
	for _, state := range []string{sandbox.Shipped, sandbox.Cancelled} {
		for name, next := range map[string][]string{"plain": {"run"}, "window": {"run", "--since", "24h"}, "look-up": {"order", "7", "--fix"}} {
			t.Run(state+" then "+name, func(t *testing.T) {
				w := newWorld(t)
				w.soundTrade(3)
				w.order("7", sandbox.AwaitingPayment)
				w.moveTo("7", state)
				if state == sandbox.Shipped {
					w.pay("7", 10000)
				}
				w.run("--since", "24h").finds()
				w.restoreBackup("7")
				if state == sandbox.Cancelled {
					w.pay("7", 10000)
				}
				w.wait(hour)
				w.jsonWhateverTheExit(next...).finds("7 missed_completion 100.00 withheld")
				w.leavesToAPerson()
			})
		}
	}
}

func TestWindowDoesNotMakeTheFirstPlainRunJudgeOldOrders(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("old", sandbox.Paid, createdAt(w.ago(30*day)))
	w.run("--since", "24h").finds()
	w.run().finds().counts(3, 0, 0)
}

func TestRestoredOrderIsNotCompletedWhateverItsTimeOfChange(t *testing.T) {
	t.Parallel()
	for _, state := range []string{sandbox.Shipped, sandbox.Cancelled} {
		t.Run(state, func(t *testing.T) {
			inBothRestores(t, func(w *world, restore func()) {
				w.pay("7", 10000)
				w.moveTo("7", state)
				w.run()
				restore()
				w.leavesToAPerson()
			})
		})
	}
}

func TestRestoredOrderThatPayreconHadFixed(t *testing.T) {
	t.Parallel()
	for name, fix := range map[string][]string{"run": {"run"}, "look-up": {"order", "7", "--fix"}} {
		t.Run(name, func(t *testing.T) {
			inBothRestores(t, func(w *world, restore func()) {
				w.run()
				w.start("7", w.now(), 10000).Succeed(w.now())
				w.wait(hour)
				w.jsonWhateverTheExit(fix...).finds("7 missed_completion 100.00 fixed")
				restore()
				w.leavesToAPerson()
			})
		})
	}
}

func TestRestoreDoesNotClearGoodsWithoutMoney(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	for _, number := range []string{"restored", "corrected"} {
		w.order(number, sandbox.Shipped, func(o *sandbox.Order) { o.UpdatedAt = w.ago(hour) })
	}
	w.run()

	w.restoreBackup("restored")
	w.moveTo("corrected", sandbox.AwaitingPayment)
	const owed = "restored paid_without_payment -100.00 open"
	w.run().finds(owed).explains("may have been restored")
	w.moveTo("restored", sandbox.AwaitingPayment) // Only updated_at changes.
	w.run().finds(owed)

	w.moveTo("restored", sandbox.Shipped)
	w.start("restored", w.now(), 10000).Succeed(w.now())
	w.wait(hour)
	w.run().finds()
}

func TestShippedOrderThatIsUndoneDuringItsDebit(t *testing.T) {
	const owed = "7 paid_without_payment -100.00 open"
	vanish := func(w *world) { w.check(w.shop.Delete(w.Context(), "7")) }
	restore := func(w *world) { w.restoreBackup("7") }
	correct := func(w *world) { w.setState("7", sandbox.AwaitingPayment) }
	for name, c := range map[string]struct {
		undo          func(*world)
		runsInBetween bool
		succeeds      bool
		want          []string
	}{
		"vanished":                  {undo: vanish, runsInBetween: true, want: []string{owed}},
		"vanished and failed, both": {undo: vanish, want: []string{owed}},
		"vanished and paid":         {undo: vanish, runsInBetween: true, succeeds: true, want: []string{"missing_order 100.00 open"}},
		"restored":                  {undo: restore, runsInBetween: true, want: []string{owed}},
		"restored and paid":         {undo: restore, runsInBetween: true, succeeds: true, want: []string{"7 missed_completion 100.00 withheld"}},
		"set back by the shop":      {undo: correct, runsInBetween: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", sandbox.AwaitingPayment)
			debit := w.debit("7")
			w.moveTo("7", sandbox.Shipped)
			w.run().finds()

			c.undo(w)
			w.wait(hour)
			if c.runsInBetween {
				w.run().finds()
				w.run("--since", "24h").finds()
				w.age()
			}
			if c.succeeds {
				debit.Succeed(w.now())
			} else {
				debit.Decline(w.now())
			}
			for _, pause := range []time.Duration{hour, hour, day} {
				w.wait(pause)
				w.run().finds(c.want...)
			}
		})
	}
}

func TestRestoredOrderOfALargeShopBetweenSweeps(t *testing.T) {
	w := newWorld(t)
	w.db.MustExec(`INSERT INTO orders (number, state, total, currency, created_at, updated_at)
		SELECT 'cart' || n, 'cart', 1, 'EUR', $1, $1 FROM generate_series(1, 10001) n`, w.ago(30*day))
	w.soundTrade(3)
	w.order("7", sandbox.AwaitingPayment)
	w.moveTo("7", sandbox.Cancelled)
	for range 2 {
		w.run().finds()
		w.wait(hour)
	}
	w.restoreBackup("7")
	w.start("7", w.now(), 10000).Succeed(w.now())
	w.wait(hour)
	w.leavesToAPerson()
}

func TestRestoredOrderThatWasFixedLongAfterItsPayment(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.AwaitingPayment)
	w.pay("7", 10000)
	w.run().finds("7 missed_completion 100.00 fixed")
	w.restoreBackup("7")
	w.wait(15 * time.Minute)
	w.leavesToAPerson()
}
