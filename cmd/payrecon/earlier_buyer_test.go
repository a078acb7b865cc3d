package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// slowPayments are for order 7. The buyer pays at a time, and they last change two hours ago.
var slowPayments = map[string]func(*world, time.Time) *fakestripe.Payment{
	"debit": func(w *world, at time.Time) *fakestripe.Payment {
		return w.start("7", at, 10000, fakestripe.Method("sepa_debit")).Process(at).Succeed(w.ago(2 * hour))
	},
	"hold": func(w *world, at time.Time) *fakestripe.Payment {
		return w.start("7", at, 10000).Authorize(at).Capture(w.ago(2*hour), 10000)
	},
	"review": func(w *world, at time.Time) *fakestripe.Payment {
		return w.start("7", at, 10000).Succeed(at).OpenReview(at).ApproveReview(w.ago(2 * hour))
	},
}

func TestPaymentBegunBeforeItsOrderCompletesNothing(t *testing.T) {
	t.Parallel()
	for name, pay := range slowPayments {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pay(w, w.ago(2*day))
			w.order("7", sandbox.AwaitingPayment)
			w.run().finds("7 missed_completion 100.00 withheld").movesNoMoney("before order 7 existed")
			answer := w.jsonWhateverTheExit("order", "7", "--fix")
			contains(t, answer.stdout, "whose payment it is")
			equal(t, "safe to ship", answer.Groups[0].SafeToShip, "no")
			w.resends(0)
		})
	}
}

func TestPaymentBegunJustBeforeItsOrderCompletesIt(t *testing.T) {
	t.Parallel()
	for name, pay := range slowPayments {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pay(w, w.ago(3*hour+time.Minute))
			w.order("7", sandbox.AwaitingPayment)
			w.run().finds("7 missed_completion 100.00 fixed")
		})
	}
}

func TestCheckoutOpenedWithTheCartCompletesItsOrder(t *testing.T) {
	w := newWorld(t)
	w.start("7", w.ago(2*day), 10000).Succeed(w.ago(2 * hour))
	w.order("7", sandbox.AwaitingPayment)
	w.run().finds("7 missed_completion 100.00 fixed")
}

func TestEarlierBuyersPaymentIsNotRefundedAsADuplicate(t *testing.T) {
	t.Parallel()
	for name, payEarlier := range map[string]func(*world){
		"settled after the order":  func(w *world) { slowPayments["debit"](w, w.ago(2*day)) },
		"settled before the order": func(w *world) { w.start("7", w.ago(20*hour), 10000).Succeed(w.ago(20 * hour)) },
		"another customer":         func(w *world) { w.pay("7", 10000, fakestripe.Customer("cus_earlier")) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			payEarlier(w)
			w.order("7", sandbox.Paid, storing(w.pay("7", 10000, fakestripe.Customer("cus_new")).ID()))
			for _, r := range []*result{w.run(), w.jsonWhateverTheExit("order", "7")} {
				r.finds("7 duplicate_charge 100.00 open").explains("Move no money yet", "whose payment it is", "Only if it is this order's")
			}
		})
	}
}
