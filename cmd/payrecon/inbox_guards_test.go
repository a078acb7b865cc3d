package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/store"
)

func TestInboxTakesNoPageBeforeTheHandlerForADelivery(t *testing.T) {
	w := newWorld(t).withInbox("")
	var posts atomic.Int64
	handler := w.shop.StripeHandler(fakestripe.WebhookSecret)
	front := w.serving(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		switch posts.Add(1) {
		case 1:
			reply.Header().Set("X-Cache", "HIT")
		case 2:
			_, _ = io.WriteString(reply, "<title>Down for maintenance</title>")
		case 3:
			_, _ = io.WriteString(reply, "<title>Request Rejected</title>")
		default:
			handler.ServeHTTP(reply, r)
		}
	}))
	w.stripeSettings = fmt.Sprintf("webhook: {url: %q, secret: %s}", front, fakestripe.WebhookSecret)
	w.order("1", sandbox.AwaitingPayment)
	w.serve().notify("evt_1", succeeded, "1")
	for _, wait := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute} {
		w.holds("evt_1 waiting")
		w.after(wait)
	}
	w.holds("evt_1 delivered")
	equal(t, "the order", w.state("1"), sandbox.Paid)
}

func TestInboxSignsNothingThatTheProviderDidNot(t *testing.T) {
	w := newWorld(t).withInbox("")
	nowhere := w.serving(http.NotFoundHandler())
	w.moreProviders = fmt.Sprintf("adyen: {type: adyen, base_url: %q, webhook: {url: %[1]q, secret: %q}, merchant_account: Shop, timezone: %s, api_key: adyen-key}\n  ",
		nowhere, fakeadyen.HMACKey, fakeadyen.Zone)
	// Decoded together, a member's two copies are the signed item. The second alone has no amount.
	signed := adyenItem(fakeadyen.HMACKey, "AAAAAAAAAAAAAAA1", "1")
	doubled := strings.TrimSuffix(signed, "}") + "," + strings.Replace(signed[1:], `,"value":10000`, "", 1)
	body := `{"live":"true","notificationItems":[` + doubled + "," + adyenItem(fakeadyen.HMACKey, "AAAAAAAAAAAAAAA2", "2") + "]}"
	w.serve().post(http.StatusBadRequest, "adyen", http.Header{}, body)
	contains(t, w.exits(exitIncomplete, "inbox", "retry", "E-1"), "stays rejected")
}

func TestInboxKeepsAnExpiredEventThatIsSentAgain(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("").serve()
		w.answer.Store(http.StatusForbidden)
		w.notify("evt_1", succeeded, "1")
		w.wait(31 * day)
		w.run()
		w.holds("evt_1 expired")
		w.answer.Store(http.StatusServiceUnavailable)
		w.notify("evt_1", succeeded, "1")
		w.run()
		w.holds("evt_1 waiting")
	})
}

func TestInboxDropsJunkBeforeARejectedEvent(t *testing.T) {
	world := newWorld(t)
	world.env["STORE"] = testdb.Postgres(t)
	w := world.withInbox("").serve()
	w.send(http.StatusBadRequest, "whsec_new", stripeEvent("evt_1", succeeded, "1", w.now()))
	w.wait(time.Minute)
	w.store.MustExec(fmt.Sprintf(`INSERT INTO inbox_events (shop, provider, event_key, event_id, type, payment_id, order_ref, status, lane, occurred_at,
		received_at, signature, state, due_at, last_error, header, body)
		SELECT 'default', 'stripe', n, '', '', '', '', '', 0, 0, %d, 'bad', 'rejected', 0, '', '{}', '' FROM generate_series(1, %d) n`,
		w.now().UnixMicro(), store.KeptRejections))
	w.send(http.StatusBadRequest, "whsec_nobodys", "junk")
	equal(t, "rejected requests", countIn(w.store, "inbox_events"), store.KeptRejections)
	equal(t, "the event", len(w.events("--key", "evt_1")), 1)
}

func TestInboxDemandsAndSendsBasicAuthentication(t *testing.T) {
	const password = "p@ss:w/rd #1"
	w := newWorld(t).withInbox("")
	handler := w.shop.AdyenHandler(fakeadyen.HMACKey)
	shop := w.serving(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if user, given, _ := r.BasicAuth(); user == "adyen" && given == password {
			handler.ServeHTTP(reply, r)
			return
		}
		reply.Header().Set("WWW-Authenticate", `Basic realm="shop"`)
		reply.WriteHeader(http.StatusUnauthorized)
	}))
	configure := func(login string) {
		w.onlyProviders = fmt.Sprintf("adyen: {type: adyen, path: '*.csv', merchant_account: ShopECOM, timezone: %s, fix: {via: replay}, webhook: {url: %q, secret: %q, %s}}",
			fakeadyen.Zone, shop, fakeadyen.HMACKey, login)
	}
	for login, setting := range map[string]string{"username: adyen": "webhook.password", "password: pass": "webhook.username", "username: 'a:b', password: c": "webhook.username"} {
		configure(login)
		contains(t, w.command("inbox", "list").stderr, "providers.adyen."+setting)
	}
	w.order("1", sandbox.AwaitingPayment)
	w.order("2", sandbox.AwaitingPayment, atAdyen(w.ago(2*day)))
	fake := fakeadyen.New(w.now)
	fake.Pay("2", w.ago(2*day), "100.00", "EUR")
	w.write(fake.DailyReport(w.ago(2*day)), string(fake.Report(fake.DailyReport(w.ago(2*day)))))
	configure("")
	contains(t, w.command("doctor").stdout, "asking for basic authentication")

	configure(fmt.Sprintf("username: adyen, password: %q", password))
	omits(t, w.command("doctor").stdout, "HTTP 401")
	w.json(exitComplete, "order", "2", "--fix").finds("2 missed_completion 100.00 fixed")
	post := func(want int, reference, user, password string) {
		request := http.Request{Header: http.Header{}}
		if user != "" {
			request.SetBasicAuth(user, password)
		}
		w.post(want, "adyen", request.Header, `{"live":"true","notificationItems":[`+adyenItem(fakeadyen.HMACKey, reference, "1")+"]}")
	}
	w.serve()
	post(http.StatusUnauthorized, "AAAAAAAAAAAAAAA1", "", "")
	post(http.StatusUnauthorized, "AAAAAAAAAAAAAAA2", "adyen", "another")
	post(http.StatusUnauthorized, "AAAAAAAAAAAAAAA3", "another", password)
	w.told(1, "fail verification")
	// Its signature is right, and must not be enough later either.
	contains(t, w.exits(exitIncomplete, "inbox", "retry", "E-1"), "stays rejected", "webhook.password")
	equal(t, "the order", w.state("1"), sandbox.AwaitingPayment)
	post(http.StatusOK, "AAAAAAAAAAAAAAA1", "adyen", password)
	w.after(0)
	equal(t, "the order", w.state("1"), sandbox.Paid)
	equal(t, "stored credentials", countIn(w.store, "inbox_events WHERE header LIKE '%Basic%'"), 0)

	// If the mistake was in payrecon's password and the provider has given up, a person can vouch for the login, but not for a signature.
	w.order("3", sandbox.AwaitingPayment)
	for _, key := range []string{"00ff", fakeadyen.HMACKey} {
		w.wait(time.Second)
		w.post(http.StatusUnauthorized, "adyen", http.Header{}, `{"live":"true","notificationItems":[`+adyenItem(key, "AAAAAAAAAAAAAAA4", "3")+"]}")
	}
	refused := w.events("--key", "3")
	contains(t, w.exits(exitIncomplete, "inbox", "retry", "--force", refused[0].Event), "stays rejected", "signature")
	w.exits(exitComplete, "inbox", "retry", "--force", refused[1].Event)
	w.after(0)
	equal(t, "the order", w.state("3"), sandbox.Paid)
}

func TestInboxTellsOfEventsThatExpire(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("keep_events: 30d").serve()
		w.answer.Store(http.StatusForbidden)
		w.notify("evt_refused", succeeded, "1")
		w.told(1, "E-1 refused")
		w.answer.Store(http.StatusServiceUnavailable)
		w.notify("evt_waiting", succeeded, "2")
		w.server.stop()

		// Only runs are left, the inbox no longer serves the provider, and Slack is down at first.
		w.stripeSettings, w.moreProviders = "", fmt.Sprintf("other: {type: stripe, api_key: %s, base_url: %q, webhook: {url: %[2]q, secret: whsec_other}}", fakestripe.LiveKey, w.stripe.URL)
		w.wait(31 * day)
		w.slack.SetDown(true)
		w.command("run")
		w.holds("evt_refused expired", "evt_waiting expired")
		w.slack.SetDown(false)
		w.run()
		contains(w, w.lastSummary(), "2 notifications of stripe expired", "pi_1", "pi_2")
		omits(w, w.lastSummary(), buyer)
		w.run()
		omits(w, w.lastSummary(), "expired")
		w.holds()
	})
}

func TestInboxKeepsTextAsText(t *testing.T) {
	test := func(world *world) {
		w := world.withInbox("").serve()
		orders := []string{`'); DELETE FROM inbox_events; --`, `","state":"delivered`, `\`, `\x00`, `\u0000`, "$1 ? %s", "żółć 💶", "<a>&", "a\u2028\u2029b", `\u2028`}
		address := w.address() + "/webhooks/stripe"
		var senders sync.WaitGroup
		for n, order := range orders {
			senders.Go(func() {
				body := fmt.Sprintf(`{"id":"evt_%d","type":%q,"data":{"object":{"object":"payment_intent","id":"pi_%[1]d","metadata":{"order_id":%[3]q}}}}`, n, succeeded, order)
				status, _ := postTo(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, address, signedByStripe(fakestripe.WebhookSecret, w.now(), body), body)
				equal(w, "the answer", status, http.StatusOK)
			})
		}
		senders.Wait()
		for n, order := range orders {
			e := w.events("--key", fmt.Sprint("evt_", n))[0]
			equal(w, "the order", e.OrderID, order)
			contains(w, w.exits(exitComplete, "inbox", "show", "--payload", e.Event), fmt.Sprintf(`{"id":"evt_%d"`, n), fmt.Sprintf("%q}}}}", order))
		}
	}
	onBothStores(t, test)
	t.Run("postgres without an encoding", func(t *testing.T) {
		w := newWorld(t)
		w.env["STORE"] = testdb.PostgresWithoutEncoding(t)
		test(w)
	})
}

func TestInboxThroughPgBouncer(t *testing.T) {
	world := newWorld(t)
	world.env["STORE"] = testdb.Pooled(t, testdb.Postgres(t))
	w := world.withInbox("").serve()
	address, header := w.address()+"/webhooks/stripe", func(body string) http.Header { return signedByStripe(fakestripe.WebhookSecret, w.now(), body) }
	var senders sync.WaitGroup
	for n := range 40 {
		senders.Go(func() {
			body := stripeEvent(fmt.Sprint("evt_", n/2), succeeded, fmt.Sprint(n/2), w.now())
			status, _ := postTo(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, address, header(body), body)
			equal(t, "the answer", status, http.StatusOK)
		})
	}
	senders.Wait()
	w.after(0)
	equal(t, "events delivered once", countIn(w.store, "inbox_events WHERE state = 'delivered' AND attempts = 1"), 20)
}

// Where a signature has no timestamp, each of the provider's retries is the same request.
func TestInboxCountsTheRetriesOfOneRejectedRequest(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("").serve()
		for range 3 {
			w.send(http.StatusBadRequest, "whsec_new", stripeEvent("evt_1", succeeded, "1", w.now()))
		}
		_, metrics := w.server.fetch("serve.listen", "/metrics")
		contains(w, metrics, `payrecon_inbox_rejections_in_a_row{provider="stripe",shop="default"} 3`)
		if !w.Failed() {
			w.told(1, "fail verification", "3 requests in a row")
		}
		w.holds("evt_1 rejected")
	})
}
