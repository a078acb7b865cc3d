package main

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakestripe"
)

// behindStripe serves the inbox as the fake Stripe's only endpoint, and returns that endpoint's id.
func (w *inboxWorld) behindStripe(events ...string) string {
	w.serve().stripe.DisableEndpoint(w.endpoint)
	return w.stripe.AddEndpoint(w.address()+"/webhooks/stripe", events...).ID
}

func (w *inboxWorld) sell(order string, options ...fakestripe.Option) {
	w.order(order, sandbox.AwaitingPayment)
	w.stripe.Create(w.now(), 10000, "eur", append(options, fakestripe.Order(order))...).Succeed(w.now())
	w.after(time.Minute)
}

func TestInboxNextStepsWork(t *testing.T) {
	w := newWorld(t).withInbox("")
	w.behindStripe("charge.succeeded", succeeded)
	w.shop.SetBehaviour(sandbox.Ignores)
	w.sell("ignored")
	w.answer.Store(http.StatusForbidden)
	w.sell("refused")
	w.sell("lost", fakestripe.LostWebhooks())
	w.answer.Store(0)
	w.shop.SetBehaviour(sandbox.Works)
	w.wait(2 * hour)

	w.run()
	for _, f := range w.run().finds("ignored missed_completion 100.00 open", "refused missed_completion 100.00 open", "lost missed_completion 100.00 open").Findings {
		switch command := regexp.MustCompile("`payrecon (.*)`").FindStringSubmatch(f.NextStep); {
		case f.OrderID == "lost":
			contains(t, f.NextStep, "Resend the payment's notification from the provider's panel")
		case command == nil:
			t.Errorf("the next step names no command: %s", f.NextStep)
		default:
			w.exits(exitComplete, strings.Fields(command[1])...)
		}
	}
	w.after(0)
	w.run().finds("lost missed_completion 100.00 open")
}

func TestInboxPassesAFixFromAMachineWhoseClockIsAhead(t *testing.T) {
	w := newWorld(t).withInbox("")
	endpoint := w.behindStripe(succeeded)
	w.shop.SetBehaviour(sandbox.Ignores)
	w.sell("1")
	w.shop.SetBehaviour(sandbox.Works)
	w.wait(2 * hour)
	w.stripeSettings += "\n    fix: {via: resend, webhook_endpoint: " + endpoint + "}"
	w.write("payrecon.yaml", w.configuration())
	var out strings.Builder
	ahead := app{stdout: &out, stderr: &out, now: func() time.Time { return w.now().Add(time.Second) },
		lookupEnv: func(name string) (string, bool) { return w.env[name], w.env[name] != "" }}
	equal(t, "the exit code", ahead.main(t.Context(), []string{"run"}), exitComplete)
	w.after(0)
	equal(t, "the order", w.state("1"), sandbox.Paid)

	// Only that one repeat was expected.
	id := w.events()[0].EventID
	w.notify(id, succeeded, "1")
	w.got(id, id)
}

func TestInboxPassesAResendThatCannotBeTheProvidersOwn(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("")
		w.moreProviders = fmt.Sprintf("qvard: {type: qvard, base_url: %q, webhook: {url: %q, secret: %q}, api_key: %[3]s, signature: %s}",
			w.serving(http.NotFoundHandler()), w.serving(w.shop.QvardHandler(fakeqvard.Key)), fakeqvard.Key, fakeqvard.Layout)
		w.order("1", sandbox.Paid)
		w.serve()
		qvard := func(after time.Duration, attempts int) {
			const body = `{"id":"1","status":"completed"}`
			w.wait(after)
			w.post(http.StatusOK, "qvard", http.Header{"X-Qvard-Signature": {fakeqvard.Sign(fakeqvard.Key, w.now(), []byte(body))}}, body)
			w.after(0)
			equal(w, "the deliveries of Qvard's event", w.events("--provider", "qvard")[0].Attempts, attempts)
		}
		qvard(0, 1)
		qvard(7*time.Minute, 1)
		qvard(14*time.Minute, 2)
		qvard(time.Minute, 2)

		w.send(http.StatusBadRequest, "whsec_next", stripeEvent("evt_1", succeeded, "1", w.now()))
		w.notify("evt_1", succeeded, "1")
		w.wait(3 * day)
		w.notify("evt_1", succeeded, "1")
		w.got("evt_1")

		// A request that is verified late is as old as its arrival.
		w.wait(2 * day)
		w.settings = strings.Replace(w.settings, `inbox: {`, `inbox: {secrets: {stripe: [whsec_next, `+fakestripe.WebhookSecret+`]}, `, 1)
		w.serve().until("the request is admitted", func() bool { return countIn(w.store, "inbox_events WHERE state = 'rejected'") == 0 })
		w.after(0)
		w.got()
		w.notify("evt_1", succeeded, "1")
		w.got("evt_1")

		// Nor does a resend move the payment backwards.
		w.notify("evt_2", "charge.refunded.all", "1")
		w.wait(5 * day)
		w.notify("evt_1", succeeded, "1")
		w.got("evt_2")
	})
}

// A retry may be signed anew, and a copy of it verifies for as long as that signature does.
func TestInboxTakesNoCopyOfTheLastRetryForAResend(t *testing.T) {
	w := newWorld(t).withInbox("")
	shop := w.serving(answering(http.StatusOK, ""))
	w.moreProviders = fmt.Sprintf(`qvard: {type: qvard, base_url: %q, webhook: {url: %[1]q, secret: %q}, api_key: %[2]s, signature: %s}
  paypal: {type: paypal, base_url: %q, client_id: %s, client_secret: %s, webhook: {url: %[1]q, secret: %[7]s}}`,
		shop, fakeqvard.Key, fakeqvard.Layout, w.serving(fakepaypal.New(fakepaypal.Options{Now: w.now})), fakepaypal.ClientID, fakepaypal.ClientSecret, fakepaypal.WebhookID)
	w.order("1", sandbox.Paid, storing("C1"))
	w.serve()
	for _, p := range []struct {
		name, body        string
		retries, verifies time.Duration
		sign              func(body []byte) http.Header
	}{
		{"qvard", `{"id":"1","status":"completed"}`, 6 * time.Minute, 10 * time.Minute, func(body []byte) http.Header {
			return http.Header{"X-Qvard-Signature": {fakeqvard.Sign(fakeqvard.Key, w.now(), body)}}
		}},
		{"paypal", `{"id":"WH-1","event_type":"PAYMENT.CAPTURE.COMPLETED","resource":{"id":"C1","status":"COMPLETED"}}`, 3 * day, 4 * day, func(body []byte) http.Header {
			return fakepaypal.Sign(fakepaypal.WebhookID, w.now(), body)
		}},
	} {
		deliveries := func(header http.Header) int {
			w.post(http.StatusOK, p.name, header, p.body)
			w.after(0)
			return w.events("--provider", p.name)[0].Attempts
		}
		deliveries(p.sign([]byte(p.body)))
		w.wait(p.retries)
		last := p.sign([]byte(p.body))
		w.wait(p.verifies)
		equal(t, "the deliveries after a copy of the last retry of "+p.name, deliveries(last), 1)
		w.wait(p.verifies)
		equal(t, "the deliveries after a resend of "+p.name, deliveries(p.sign([]byte(p.body))), 2)
	}
}

func TestInboxForcesAnErasedEventByItsNextResend(t *testing.T) {
	w := newWorld(t).withInbox("keep_payloads: 1d").serve()
	w.order("1", sandbox.AwaitingPayment)
	w.notify("evt_1", succeeded, "1")
	w.wait(2 * day)
	w.run()
	w.notify("evt_1", succeeded, "1")
	w.got("evt_1")
	contains(t, w.exits(exitIncomplete, "inbox", "retry", "--force", "E-1"), "erased", "panel")
	w.notify("evt_1", succeeded, "1")
	w.got("evt_1")
}

func TestInboxRemembersADeliveryWhileItIsRepeated(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.notify("evt_paid", succeeded, "1")
	w.answer.Store(http.StatusForbidden)
	w.exits(exitComplete, "inbox", "retry", "--force", "E-1")
	w.after(0)
	w.answer.Store(0)
	w.notify("evt_late", processing, "1")
	w.got("evt_paid", "evt_paid")
}
