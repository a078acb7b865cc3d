package main

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

func paidThrough(word string) func(*sandbox.Order) {
	return func(o *sandbox.Order) { o.Provider = word }
}

// runMapping runs with orders.providers.
func (w *world) runMapping(words string) string {
	w.write("payrecon.yaml", strings.Replace(w.configuration(), "  statuses:", "  providers: "+words+"\n  statuses:", 1))
	o := w.commandAsConfigured("run")
	equal(w, "the exit code, with "+o.stderr, o.code, exitComplete)
	return o.stdout
}

func TestPaidOrderOfAWordThatMayMeanAProviderIsNotAllClear(t *testing.T) {
	t.Parallel()
	for word, before := range map[string]func(*world){
		"stripe_card": func(*world) {},
		"Strpie":      func(*world) {},
		"new_gateway": func(w *world) { w.run() },
		"linked": func(w *world) {
			for _, number := range numbers(3) {
				w.order(number, sandbox.Paid, paidThrough("linked"))
				w.pay(number, 10000)
			}
		},
	} {
		t.Run(word, func(t *testing.T) {
			w := newWorld(t)
			before(w)
			w.wait(day)
			w.order("unpaid", sandbox.Paid, paidThrough(word))
			w.order("declined", sandbox.Paid, paidThrough(word))
			w.start("declined", w.ago(2*hour), 10000).Decline(w.ago(2 * hour))
			w.order("abandoned", sandbox.AwaitingPayment, paidThrough(word))
			for range 2 {
				r := w.run().finds()
				r.notes("2 unchecked", strings.ToLower(word), "orders.providers")
				w.isNotAllClear()
				w.wait(day)
			}
			equal(t, "the standing", w.jsonWhateverTheExit("order", "unpaid").Groups[0].Standing, "unchecked")
			contains(t, w.runMapping("{"+word+": stripe}"), "2 open cases", "paid without payment")
		})
	}
}

func TestOtherWaysToPayMakeNoNoise(t *testing.T) {
	w := newWorld(t)
	w.order("old", sandbox.Paid, paidThrough("klarna"), createdAt(w.ago(40*day)))
	w.order("recent", sandbox.Paid, paidThrough("paypal"))
	w.run().finds()
	w.isAllClear()

	w.wait(day)
	for _, word := range []string{"klarna", "paypal", "cod", "Cash on delivery", "gift_card", "other"} {
		w.order(word, sandbox.Paid, paidThrough(word))
	}
	w.order("paid by card after all", sandbox.Paid, paidThrough("cod"))
	w.pay("paid by card after all", 10000)
	w.run().finds().counts(1, 0, 0)
	w.isAllClear()

	w.wait(day)
	w.order("new", sandbox.Paid, paidThrough("twint"))
	w.run().counts(0, 0, 1)
	contains(t, w.runMapping("{twint: ignore}"), "All clear")
}

func TestMatchedOrderOfAnUnmappedWordStaysWatched(t *testing.T) {
	t.Parallel()
	for name, before := range map[string]func(*world){
		"at once": func(*world) {},
		"after Stripe was down": func(w *world) {
			w.failStripe("/v1/charges")
			w.incompleteRun("stripe")
			w.stripe.SetHook(nil)
			w.wait(hour)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			for number, word := range map[string]string{"canceled": "card", "deleted": "card", "cheaper": "card", "cod": "cod"} {
				w.order(number, sandbox.Paid, paidThrough(word))
				w.pay(number, 10000)
			}
			w.order("elsewhere", sandbox.Paid, paidThrough("klarna"))
			w.run().finds().counts(4, 0, 0)
			w.wait(hour)
			w.run().finds()

			w.db.MustExec("UPDATE orders SET state = $1 WHERE number IN ('canceled', 'cod')", sandbox.Cancelled)
			w.db.MustExec("UPDATE orders SET total = 90 WHERE number = 'cheaper'")
			w.db.MustExec("DELETE FROM orders WHERE number IN ('deleted', 'elsewhere')")
			w.wait(hour)
			before(w)
			w.run().finds("canceled paid_after_cancel 100.00 open", "cod paid_after_cancel 100.00 open",
				"cheaper amount_mismatch 10.00 open", "missing_order 100.00 open").counts(0, 0, 0)
		})
	}
}

func TestSmallRunsAddUpToAWordThatHasPayments(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(3) {
		w.order(number, sandbox.Paid, paidThrough("card"))
		w.pay(number, 10000)
		w.run().finds()
		w.wait(day)
	}
	w.order("unpaid", sandbox.Paid, paidThrough("card"))
	w.run().finds().notes("has payments for other orders")

	w.wait(hour)
	w.stripe.ResetLogs()
	w.run().counts(0, 0, 1)
	equal(t, "the requests of a quiet run", len(w.stripe.Requests()), 6)
}

func TestMappingAWordToIgnoreLosesNoOrders(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(60) {
		w.order(number, sandbox.Paid, paidThrough("klarna"))
	}
	w.run().finds()
	w.wait(day)
	contains(t, w.runMapping("{klarna: ignore}"), "All clear")
}
