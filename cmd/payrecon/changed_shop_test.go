package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

// age lets the payments so far drop out of every listing.
func (w *world) age() {
	w.Helper()
	for range 3 {
		w.wait(2 * day)
		w.run()
	}
	w.wait(day)
}

func TestNewOrderThatStoresAnOldPaymentIsShort(t *testing.T) {
	w := newWorld(t)
	payments := w.soundTrade(3)
	w.run()
	w.age()
	w.order("again", sandbox.Paid, storing(payments[0].ID()))
	w.run().finds("1001 amount_mismatch -100.00 open")
}

func TestOrderThatWentBackInTimeIsNotCompleted(t *testing.T) {
	t.Parallel()
	for _, state := range []string{sandbox.Shipped, sandbox.Cancelled} {
		t.Run(state, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", state, func(o *sandbox.Order) { o.UpdatedAt = w.ago(hour) })
			w.pay("7", 10000)
			w.run()

			w.db.MustExec("UPDATE orders SET state = 'awaiting_payment', updated_at = created_at WHERE number = '7'")
			for _, pause := range []time.Duration{hour, day, day} {
				w.wait(pause)
				contains(t, w.run().finds("7 missed_completion 100.00 withheld").stdout, "may have been restored")
			}
			w.setState("7", sandbox.AwaitingPayment) // Only updated_at changes.
			w.wait(hour)
			w.run().finds("7 missed_completion 100.00 withheld")
			w.jsonWhateverTheExit("order", "7", "--fix")
			w.resends(0)
		})
	}
}

func TestRestoreDoesNotClearWhatABuyerIsOwed(t *testing.T) {
	for state, kind := range map[string]string{sandbox.Refunded: "refund_not_sent", sandbox.Cancelled: "paid_after_cancel"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			for _, number := range []string{"restored", "corrected"} {
				w.order(number, state, func(o *sandbox.Order) { o.UpdatedAt = w.ago(hour) })
				w.pay(number, 10000)
			}
			w.run()

			w.db.MustExec("UPDATE orders SET state = 'paid', updated_at = created_at WHERE number = 'restored'")
			w.setState("corrected", sandbox.Paid)
			w.wait(hour)
			owed := "restored " + kind + " 100.00 open"
			w.run().finds(owed).movesNoMoney("may have been restored")
			w.setState("restored", sandbox.Paid) // Only updated_at changes.
			w.wait(day)
			open := w.run().finds(owed).Findings[0]
			omits(t, w.jsonWhateverTheExit("order", "restored").stdout, `"safe_to_ship": "yes"`)

			w.command("cases", "accept", open.Case, "--reason", "the buyer keeps the goods")
			w.wait(hour)
			w.run().finds()
		})
	}
}

func TestPaidOrderThatTakesOverANumberDoesNotInheritItsPayment(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.Paid)
	earlier := w.pay("7", 10000)
	w.run()
	w.age()

	w.check(w.shop.Delete(t.Context(), "7"))
	w.order("7", sandbox.Paid)
	equal(t, "the cases", len(w.run().ofKind("missing_order")), 1)
	omits(t, w.jsonWhateverTheExit("order", "7").stdout, `"safe_to_ship": "yes"`)

	w.check(w.shop.Update(t.Context(), "7", storing(earlier.ID())))
	w.wait(day)
	w.run().finds()
}

func TestCaseOutlivesTheNameOfItsOrdersProvider(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.Paid, func(o *sandbox.Order) { o.Provider = "eu" })
	w.renameStripe("eu")
	before := w.run().finds("7 paid_without_payment -100.00 open")
	w.renameStripe("cards")
	w.wait(day)
	w.run().keepsOpen(before)
	w.jsonWhateverTheExit("order", "7").keepsOpen(before)
}

func TestLateRefundOfAnOrderWithAnUnknownProviderIsChecked(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Paid, func(o *sandbox.Order) { o.Provider = "some_card" })
	w.pay("7", 10000)
	w.run().finds()
	w.age()
	w.setState("7", sandbox.Refunded)
	w.wait(hour)
	w.run().finds("7 refund_not_sent 100.00 open")
}
