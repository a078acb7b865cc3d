package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

// loseOrderSeven lets some days pass first, so that the next order of that number is clearly a later one.
func (w *world) loseOrderSeven() {
	w.Helper()
	w.wait(2 * day)
	w.check(w.shop.Delete(w.Context(), "7"))
}

func TestAcceptingAnEarlierBuyersPaymentDoesNotWaiveTheNewOrder(t *testing.T) {
	for state, own := range map[string][]string{sandbox.AwaitingPayment: nil, sandbox.Paid: {"7 paid_without_payment -900.00 open"}} {
		t.Run(state, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", sandbox.Paid)
			w.pay("7", 10000)
			w.run().finds()
			w.loseOrderSeven()
			w.order("7", state, total("900.00", "EUR"))

			earlier := w.run().ofKind("missing_order")[0]
			contains(t, earlier.Explanation, "paid an earlier order 7")
			w.command("cases", "accept", earlier.Case, "--reason", "the earlier buyer got the goods")
			w.wait(day)
			w.run().finds(own...)
			omits(t, w.jsonWhateverTheExit("order", "7").stdout, `"safe_to_ship": "yes"`)
		})
	}
}

func TestAcceptanceDoesNotPassToTheNextOrderOfThatNumber(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.Paid)
	w.run().finds("7 paid_without_payment -100.00 open")
	w.command("cases", "accept", "C-1", "--reason", "paid in cash")
	w.loseOrderSeven()
	w.order("7", sandbox.Paid)
	for range 2 {
		equal(t, "the case", w.run().finds("7 paid_without_payment -100.00 open").Findings[0].Case, "C-2")
		w.wait(hour)
	}
	omits(t, w.jsonWhateverTheExit("order", "7").stdout, `"safe_to_ship": "yes"`)
}

func TestNewOrderDoesNotClearTheCaseOfALostOne(t *testing.T) {
	for state, kind := range map[string]string{sandbox.Paid: "paid_without_payment", sandbox.Cancelled: "paid_after_cancel"} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", state)
			if state == sandbox.Cancelled {
				w.pay("7", 10000)
			}
			w.run()
			w.loseOrderSeven()
			w.order("7", sandbox.Paid)
			w.pay("7", 10000)
			for range 3 {
				r := w.run()
				equal(t, "the findings", len(r.Findings), 1)
				equal(t, "the case", r.ofKind(kind)[0].Case, "C-1")
				w.wait(day)
			}
		})
	}
}

func TestNewOrderOfAReusedNumberIsCompletedByItsOwnPayment(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.Paid)
	earlier := w.pay("7", 10000)
	w.run()
	w.loseOrderSeven()
	w.order("7", sandbox.AwaitingPayment)
	own := w.pay("7", 10000)
	r := w.run()
	contains(t, r.ofKind("missing_order")[0].Link, earlier.ID())
	contains(t, r.ofKind("missed_completion")[0].Link, own.ID())
	w.resends(1)
	equal(t, "the new order", w.state("7"), sandbox.Paid)
}

func TestEarlierBuyersRefundIsNotPutOnTheNewOrder(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.order("7", sandbox.Paid)
	earlier := w.pay("7", 10000)
	w.run()
	w.loseOrderSeven()
	w.order("7", sandbox.Paid)
	w.run()
	earlier.Refund(w.now(), 10000)
	for range 2 {
		w.wait(hour)
		w.run().finds("7 paid_without_payment -100.00 open").movesNoMoney(earlier.ID())
	}
}

func TestPaymentDaysOlderThanAPaidOrderIsLeftToAPerson(t *testing.T) {
	w := newWorld(t)
	for number, age := range map[string]int{"late webhook": 3, "reused": 5, "stored": 5} {
		paidAt := w.now().AddDate(0, 0, -age)
		id := w.start(number, paidAt, 10000).Succeed(paidAt).ID()
		if number != "stored" {
			id = ""
		}
		w.order(number, sandbox.Paid, storing(id))
	}
	w.run("--since", "240h").finds("reused reference_mismatch 0.00 open")
}

func TestLinkOpensThePaymentThatMayBeAnEarlierOrders(t *testing.T) {
	w := newWorld(t)
	earlier := w.start("7", w.ago(5*day), 10000).Succeed(w.ago(5 * day))
	w.order("7", sandbox.Paid, storing(w.pay("7", 10000).ID()))
	r := w.run().finds("7 duplicate_charge 100.00 open").explains("whose payment it is")
	contains(t, r.Findings[0].Link, earlier.ID())
}

func TestRewrittenCreationTimeMovesNoMoney(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Paid)
	w.pay("7", 10000)
	w.run().finds()
	w.loseOrderSeven()
	w.order("7", sandbox.Paid)
	w.run().finds("7 missing_order 0.00 open").movesNoMoney("created_at was rewritten")
	w.command("cases", "accept", "C-1", "--reason", "a migration")
	w.wait(day)
	w.run().finds()
	contains(t, w.jsonWhateverTheExit("order", "7").stdout, `"safe_to_ship": "yes"`)
}
