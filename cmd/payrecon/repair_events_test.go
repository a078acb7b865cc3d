package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// onResendAndReplay runs a test on both routes that send Stripe's own events, to the handler that it makes.
func onResendAndReplay(t *testing.T, handler func(w *world) http.Handler, test func(w *world)) {
	t.Parallel()
	for _, via := range []string{"resend", "replay"} {
		t.Run(via, func(t *testing.T) {
			w := newWorld(t)
			shop := httptest.NewServer(handler(w))
			defer shop.Close()
			w.env["STRIPE_WEBHOOK_SECRET"] = fakestripe.WebhookSecret
			w.stripeSettings = fmt.Sprintf(replaySettings, shop.URL)
			if via == "resend" {
				w.stripeSettings = "fix: {via: resend, webhook_endpoint: " + w.stripe.AddEndpoint(shop.URL).ID + "}"
			}
			test(w)
		})
	}
}

// reading passes on the events of one type, and answers 200 to the others.
func reading(eventType string, handler http.Handler) http.HandlerFunc {
	return func(reply http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		if bytes.Contains(body, []byte(`"`+eventType+`"`)) {
			r.Body = io.NopCloser(bytes.NewReader(body))
			handler.ServeHTTP(reply, r)
		}
	}
}

func TestAHandlerThatReadsOnlyTheLastEventGetsIt(t *testing.T) {
	onResendAndReplay(t, func(w *world) http.Handler {
		return reading("charge.succeeded", w.shop.StripeHandler(fakestripe.WebhookSecret))
	}, func(w *world) {
		w.order("1", sandbox.AwaitingPayment)
		w.pay("1", 10000, fakestripe.Checkout("1"))
		for _, outcome := range []string{"sent", "sent", "fixed"} {
			w.run().finds("1 missed_completion 100.00 " + outcome)
			w.wait(hour)
		}
	})
}

func TestAHandlerThatWasDownGetsTheFirstEventAgain(t *testing.T) {
	onResendAndReplay(t, func(w *world) http.Handler {
		return reading("checkout.session.completed", w.shop.StripeHandler(fakestripe.WebhookSecret))
	}, func(w *world) {
		w.order("1", sandbox.AwaitingPayment)
		w.pay("1", 10000, fakestripe.Checkout("1"))
		w.shop.SetBehaviour(sandbox.Fails)
		for range 2 {
			w.run()
			w.wait(hour)
		}
		w.shop.SetBehaviour(sandbox.Works)
		w.run().finds("1 missed_completion 100.00 fixed")
	})
}

func TestAnEventThatCannotNameTheOrderIsNeverNext(t *testing.T) {
	w := newWorld(t)
	w.shop.SetBehaviour(sandbox.Ignores)
	w.order("1", sandbox.AwaitingPayment)
	w.pay("", 10000, fakestripe.SessionMetadata("order_id", "1"))
	w.run()
	w.wait(hour)
	w.run()
	equal(t, "the second event", w.stripe.Resends()[1].EventType, "checkout.session.completed")
}

// creatingOrders is a shop in which a payment's event turns the cart into an order, as in Medusa.
func creatingOrders(w *world) http.Handler {
	var created atomic.Int32
	return reading("payment_intent.succeeded", http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, rest, _ := strings.Cut(string(must(io.ReadAll(r.Body))), `"pi_`)
		id, _, _ := strings.Cut(rest, `"`)
		w.order(fmt.Sprint(created.Add(1)), sandbox.Paid, storing("pi_"+id), createdAt(w.now()))
	}))
}

func TestAPaidCartBecomesAnOrderOnlyOnAPersonsWord(t *testing.T) {
	onResendAndReplay(t, creatingOrders, func(w *world) {
		w.pay("", 10000)
		first := w.run().finds("missing_order 100.00 open").explains("approve the case")
		w.wait(2 * hour)
		w.run().finds("missing_order 100.00 open")
		equal(w, "the exit code", w.command("cases", "approve", first.Findings[0].Case, "--reason", "No other order").code, exitComplete)
		w.run().finds("missing_order 100.00 fixed")
		w.run().finds()

		w.json(exitComplete, "order", w.pay("", 10000).ID(), "--fix").finds("missing_order 100.00 fixed")
		refunded := w.pay("", 10000).Refund(w.ago(hour), 100)
		w.json(exitComplete, "order", refunded.ID(), "--fix").finds("missing_order 99.00 withheld").explains("has a refund")
		var orders int
		w.check(w.db.Get(&orders, "SELECT count(*) FROM orders"))
		equal(w, "orders", orders, 2)
	})
}

func TestAnApprovalForAPaymentWithoutAnOrderSendsOnce(t *testing.T) {
	w := newWorld(t)
	w.pay("", 10000)
	id := w.run().Findings[0].Case
	approve := func() outcome { return w.command("cases", "approve", id, "--reason", "No other order") }
	resend := w.stripeSettings
	w.stripeSettings = sqlSettings(markPaidSQL, true)
	contains(t, approve().stderr, "only Stripe's resend and replay")
	omits(t, w.run().Findings[0].NextStep, "approve")

	w.stripeSettings = resend
	equal(t, "the exit code", approve().code, exitComplete)
	for range 2 {
		r := w.run().finds("missing_order 100.00 sent").explains("no order has appeared yet")
		equal(t, "the action", r.Findings[0].Action, "review")
		w.wait(2 * hour)
	}
	w.resends(1)
}

func TestALookUpFindsThePaymentOfACartAsARunDoes(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Cart)
	w.pay("1", 10000)
	equal(t, "charged", w.json(exitComplete, "order", "1").finds("missing_order 100.00 open").Groups[0].Charged, "yes")
	w.run().finds("missing_order 100.00 open")
}
