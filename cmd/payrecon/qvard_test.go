package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeqvard"
)

// withQvard adds the provider "crypto", whose fixes go to the handler, or to the shop's own if it is nil.
func (w *world) withQvard(settings string, handler http.Handler) (*fakeqvard.Server, route) {
	fake := &fakeqvard.Server{Now: w.now}
	server := httptest.NewServer(fake)
	w.Cleanup(server.Close)
	if handler == nil {
		handler = w.shop.QvardHandler(fakeqvard.Key)
	}
	r := w.postingRoute(`fix: {via: replay}, webhook: {url: %q, secret: "${QVARD_KEY}"}`, handler)
	w.env["QVARD_KEY"] = fakeqvard.Key
	w.moreProviders = fmt.Sprintf(`crypto: {type: qvard, api_key: "${QVARD_KEY}", base_url: %q, rate_limit: 2000, signature: %s, %s, %s}`,
		server.URL, fakeqvard.Layout, r.settings, settings)
	return fake, r
}

func atQvard(id string) func(*sandbox.Order) {
	return func(o *sandbox.Order) { o.Provider, o.StripeID = "crypto", id }
}

func TestQvardLostCompletion(t *testing.T) {
	t.Parallel()
	for lookupBy, stored := range map[string]string{"payment_id": "q-1042", "order_id": ""} {
		t.Run(lookupBy, func(t *testing.T) {
			w := newWorld(t)
			fake, shop := w.withQvard("lookup_by: "+lookupBy, nil)
			w.order("1042", sandbox.AwaitingPayment, atQvard(stored))
			fake.Pay(map[bool]string{true: "1042", false: stored}[stored == ""], w.ago(2*hour), "100", "EUR")

			r := w.run().finds("1042 missed_completion 100.00 fixed")
			contains(t, strings.Join(r.Notes, "\n"), "crypto", "payments without an order are not detected")
			equal(t, "the order", w.state("1042"), sandbox.Paid)
			w.wait(day)
			w.run().finds()
			equal(t, "sends", shop.sends(), 1)
			if slices.ContainsFunc(fake.TakeRequests(), func(r fakeqvard.Request) bool { return r.Method != http.MethodGet }) {
				t.Error("Qvard got more than GET")
			}
		})
	}
}

func TestQvardReplayNeedsExactly200(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusNoContent, http.StatusFound, http.StatusBadRequest} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			w := newWorld(t)
			fake, shop := w.withQvard("", http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
				reply.Header().Set("Location", "/elsewhere")
				reply.WriteHeader(status)
			}))
			w.order("1042", sandbox.AwaitingPayment, atQvard("q1"))
			fake.Pay("q1", w.ago(2*hour), "100", "EUR")
			w.run().finds("1042 missed_completion 100.00 failed").explains(fmt.Sprint(status), "Qvard's panel")
			equal(t, "sends", shop.sends(), 1)
		})
	}
}

// Situation 36.
func TestQvardUnderpaymentIsNeverFixed(t *testing.T) {
	w := newWorld(t)
	for settings, difference := range map[string]string{"": "", "paid_amount_in: currency": "40.000000000000000001"} {
		fake, shop := w.withQvard(settings, nil)
		w.check(w.shop.Delete(t.Context(), "1"))
		w.order("1", sandbox.AwaitingPayment, atQvard("q1"))
		fake.Create("q1", w.ago(3*hour), "100", "EUR")
		fake.Underpay("q1", w.ago(2*hour), "40.000000000000000001")
		w.json(exitComplete, "order", "1", "--fix").finds("1 amount_mismatch " + difference + " open")
		equal(t, "sends", shop.sends(), 0)
	}
}

func TestQvardAsksLessOftenAsAnOrderAges(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withQvard("", nil)
	for _, number := range []string{"abandoned", "late"} {
		w.order(number, sandbox.AwaitingPayment, atQvard(number))
		fake.Create(number, w.ago(3*hour), "100", "EUR")
	}
	var asked []int
	for age := 0; age <= 45; age += 3 {
		if age == 27 {
			fake.Complete("late", w.ago(hour))
		}
		w.run()
		if slices.ContainsFunc(fake.TakeRequests(), func(r fakeqvard.Request) bool { return strings.HasSuffix(r.Path, "/abandoned") }) {
			asked = append(asked, age)
		}
		w.wait(3 * day)
	}
	equal(t, "the days of asking", fmt.Sprint(asked), "[0 3 6 9 12 18 24 33 42]")
	equal(t, "the order that was paid late", w.state("late"), sandbox.Paid)

	// A change brings an order of any age back.
	w.setState("abandoned", sandbox.Paid)
	w.wait(hour)
	w.run().finds("abandoned paid_without_payment -100.00 open")
}

func TestQvardDownLeavesOtherFindingsStanding(t *testing.T) {
	w := newWorld(t)
	down := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { reply.WriteHeader(http.StatusGone) }))
	defer down.Close()
	w.moreProviders = fmt.Sprintf("crypto: {type: qvard, api_key: %s, base_url: %q}", fakeqvard.Key, down.URL)
	w.order("1", sandbox.Paid, atQvard("q1"))
	w.order("2", sandbox.Paid, func(o *sandbox.Order) { o.Provider = "stripe" })
	r := w.json(exitIncomplete, "run").finds("2 paid_without_payment -100.00 open").counts(0, 0, 1)
	contains(t, r.Problems[0].Error, "HTTP 410")
}

func TestQvardNotFoundCountsOnlyWhereItShowsPayments(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withQvard("", nil)
	right := w.moreProviders
	answerAllWith404 := func(body string) {
		wrong := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) {
			reply.Header().Set("Date", w.now().Format(http.TimeFormat))
			http.Error(reply, body, http.StatusNotFound)
		}))
		t.Cleanup(wrong.Close)
		w.moreProviders = fmt.Sprintf("crypto: {type: qvard, api_key: %s, base_url: %q, rate_limit: 2000}", fakeqvard.Key, wrong.URL)
	}
	const unknownRoute = `{"message":"Not found"}`
	sell := func(number, state string) {
		w.wait(day)
		w.order(number, state, atQvard("q"+number))
		fake.Pay("q"+number, w.ago(2*hour), "100", "EUR")
	}
	sell("1", sandbox.Paid)
	for _, page := range []string{"<html>nginx</html>", "404 page not found"} {
		answerAllWith404(page)
		contains(t, w.json(exitIncomplete, "run").finds().Problems[0].Error, "base_url")
	}
	answerAllWith404(unknownRoute)
	contains(t, strings.Join(w.run().finds().counts(0, 0, 1).Notes, "\n"), "base_url")
	w.moreProviders = right
	w.run().finds().counts(1, 0, 0)

	sell("2", sandbox.Paid)
	sell("3", sandbox.AwaitingPayment)
	answerAllWith404(unknownRoute)
	contains(t, w.json(exitIncomplete, "run").finds().counts(0, 0, 2).Problems[0].Error, "base_url")
	w.moreProviders = right
	w.run().finds("3 missed_completion 100.00 fixed")

	w.wait(day)
	w.order("4", sandbox.Paid, atQvard("q4"))
	w.run().finds("4 paid_without_payment -100.00 open")
}

// Situation 32.
func TestQvardKeyOfAnotherShop(t *testing.T) {
	w := newWorld(t)
	w.withQvard("", nil)
	for _, number := range numbers(50) {
		w.order(number, sandbox.Paid, atQvard("q"+number))
	}
	contains(t, w.json(exitIncomplete, "run").finds().Problems[0].Error, "api_key")
}

func TestQvardIsNotAskedByAStripeID(t *testing.T) {
	w := newWorld(t)
	w.withQvard("", nil)
	declined := w.start("1", w.ago(20*day), 10000).Decline(w.ago(20 * day))
	w.order("1", sandbox.AwaitingPayment, createdAt(w.ago(20*day)), storing(declined.ID()))
	w.setState("1", sandbox.Paid)
	w.wait(hour)
	w.run().finds().counts(0, 0, 1)
}
