package main

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/store"
)

const succeeded, processing = "payment_intent.succeeded", "payment_intent.processing"

func TestInboxDeliversOnceAndNeverBackwards(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("").serve()
		w.order("1042", sandbox.AwaitingPayment)
		w.notify("evt_declined", "payment_intent.payment_failed", "1042")
		w.notify("evt_paid", succeeded, "1042")
		w.notify("evt_paid", succeeded, "1042")
		w.notify("evt_late", processing, "1042")
		equal(w, "the order", w.state("1042"), sandbox.Paid)
		w.notify("evt_part1", "charge.refunded", "1042")
		w.notify("evt_part2", "charge.refunded", "1042")
		w.notify("evt_all", "charge.refunded.all", "1042")
		w.notify("evt_paid_again", succeeded, "1042")
		w.notify("evt_silent", "charge.updated", "1042")
		w.notify("evt_unknown", succeeded, "no-such-order")
		w.got("evt_declined", "evt_paid", "evt_part1", "evt_part2", "evt_all", "evt_silent", "evt_unknown")

		stale := w.events("--state", "stale")
		equal(w, "the stale events", stale[0].EventID+" "+stale[1].EventID, "evt_late evt_paid_again")
		shown := w.exits(exitComplete, "inbox", "show", stale[0].Event)
		contains(w, shown, "pi_1042", "it says pending, and the shop was already sent E-2, which says succeeded")
		omits(w, shown+w.exits(exitComplete, "inbox", "list", "--key", "1042"), buyer, "evt_unknown", "no-such-order")
		contains(w, w.exits(exitComplete, "inbox", "show", "--payload", stale[0].Event), buyer, "Stripe-Signature")
		contains(w, w.exits(exitIncomplete, "inbox", "retry", stale[0].Event), "is stale")
		w.exits(exitComplete, "inbox", "retry", "--force", stale[0].Event)
		w.after(0)
		w.got("evt_late")

		w.send(http.StatusOK, fakestripe.WebhookSecret, "")
		w.after(0)
		w.answer.Store(http.StatusForbidden)
		w.notify("evt_refused", succeeded, "1043")
		w.answer.Store(0)
		w.got("", "evt_refused")

		// The nightly run applies the retention too.
		w.wait(31 * day)
		w.run()
		equal(w, "payloads", countIn(w.store, "inbox_events WHERE length(body) > 0 OR header <> ''"), 0)
		w.notify("evt_paid", succeeded, "1042")
		equal(w, "the expired event", w.events("--state", "expired", "--key", "1043")[0].EventID, "evt_refused")
		w.notify("evt_refused", succeeded, "1043")
		w.got("evt_refused")
		w.wait(401 * day)
		w.serve().until("the events are forgotten", func() bool { return countIn(w.store, "inbox_events") == 0 })
	})
}

func TestInboxOutlastsAnOutage(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("").serve()
		if w.env["STORE"] != "payrecon.db" {
			w.startReplica("serve", "--no-schedules").logs("setting=inbox.listen")
		}
		w.order("1", sandbox.AwaitingPayment)
		w.answer.Store(http.StatusServiceUnavailable)
		w.notify("evt_1", succeeded, "1")
		w.got("evt_1")
		for i, wait := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, hour} {
			w.after(wait - time.Second)
			w.got()
			w.after(time.Second)
			if i == 1 {
				w.told(1, "The shop is not taking the notifications of stripe", "HTTP 503")
			}
			w.got("evt_1")
		}
		w.told(2, "1 notification of stripe did not reach the shop", "E-1 failed")
		w.holds("evt_1 failed")
		_, metrics := w.server.fetch("serve.listen", "/metrics")
		contains(w, metrics, `payrecon_inbox_events{provider="stripe",shop="default",state="failed"} 1`,
			`payrecon_inbox_oldest_undelivered_seconds{provider="stripe",shop="default"} 4860`)
		w.after(hour)
		w.got("evt_1")

		// Another payment's event shows that the shop is back. The failed one is signed anew, hours after Stripe signed it.
		w.answer.Store(0)
		w.notify("evt_2", succeeded, "2")
		w.got("evt_2", "evt_1")
		equal(w, "the order", w.state("1"), sandbox.Paid)
		w.told(3, "taking the notifications of stripe again")
	})
}

func TestInboxKeepsAPaymentsOrderAcrossRetries(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.answer.Store(http.StatusInternalServerError)
	w.notify("evt_paid", succeeded, "1")
	w.notify("evt_refund", "charge.refunded.all", "1")
	w.send(http.StatusOK, fakestripe.WebhookSecret, stripeEvent("evt_earlier", processing, "1", w.ago(hour)))
	w.after(0)
	w.got("evt_paid", "evt_earlier")
	w.answer.Store(0)
	w.after(time.Minute)
	w.got("evt_earlier", "evt_paid", "evt_refund")
}

func TestInboxHandsARefusalToAPerson(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.answer.Store(http.StatusForbidden)
	w.notify("evt_1", succeeded, "<!channel>")
	w.told(1, "E-1 refused", "HTTP 403")
	w.answer.Store(0)
	w.after(day)
	w.got("evt_1")
	contains(t, w.exits(exitComplete, "inbox", "retry", "--state", "refused"), "Queued 1 event")
	w.after(0)
	w.got("evt_1")
	contains(t, w.exits(exitComplete, "inbox", "show", "e-1"), "not delivered: webhook.url answered HTTP 403", "delivered: the shop answered HTTP 200")
	for _, args := range []string{"retry", "retry --state delivered", "retry --state failed --force", "show E-9", "show evt_1", "list --state lost", "list --provider x"} {
		w.exits(exitUsage, append([]string{"inbox"}, strings.Fields(args)...)...)
	}
}

func TestInboxVerifiesAgainOnceTheSecretIsRight(t *testing.T) {
	onBothStores(t, func(world *world) {
		w := world.withInbox("secrets: {stripe: [whsec_old, whsec_typo]}").serve()
		event := func(id string) string { return stripeEvent(id, succeeded, id, w.now()) }
		w.send(http.StatusOK, "whsec_old", event("evt_1"))
		w.after(time.Second)
		w.post(http.StatusBadRequest, "stripe", signedByStripe("whsec_old", w.ago(6*time.Minute), event("evt_old")), event("evt_old"))
		w.send(http.StatusBadRequest, "whsec_new", event("evt_2"))
		w.send(http.StatusBadRequest, "whsec_nobodys", event("evt_3"))
		w.told(1, "fail verification", "3 requests in a row")
		contains(w, w.exits(exitIncomplete, "inbox", "retry", "--state", "rejected"), "3 events could not be queued")

		w.settings = strings.Replace(w.settings, "whsec_typo", "whsec_new", 1)
		w.wait(hour)
		w.serve().until("the request is admitted", func() bool { return countIn(w.store, "inbox_events WHERE state = 'rejected'") == 2 })
		w.after(0)
		// A rejected request has not taken the real event's place.
		w.send(http.StatusOK, "whsec_new", event("evt_3"))
		w.after(0)
		w.got("evt_1", "evt_2", "evt_3")
		w.holds("evt_1 delivered", "evt_old rejected", "evt_3 rejected", "evt_2 delivered", "evt_3 delivered")
		w.told(2, "verify again")
	})
}

func TestInboxLimits(t *testing.T) {
	world := newWorld(t)
	world.env["STORE"] = testdb.Postgres(t)
	w := world.withInbox("").serve()
	body := stripeEvent("evt_1", succeeded, "1", w.now())
	w.post(http.StatusNotFound, "other", nil, body)
	w.send(http.StatusBadRequest, "whsec_wrong", body+strings.Repeat(" ", 64<<10))
	w.holds()

	dial := func() net.Conn {
		conn := must(net.Dial("tcp", strings.TrimPrefix(w.address(), "http://")))
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	for request, status := range map[string]string{
		"Content-Length: 1048577\r\n\r\n":                                                      "413",
		"Padding: " + strings.Repeat("x", 24<<10) + "\r\n\r\n":                                 "431",
		"Transfer-Encoding: chunked\r\n\r\n100001\r\n" + strings.Repeat("x", 1<<20+1) + "\r\n": "413",
	} {
		conn := dial()
		must(io.WriteString(conn, "POST /webhooks/stripe HTTP/1.1\r\nHost: inbox\r\n"+request))
		contains(t, must(bufio.NewReader(conn).ReadString('\n')), status)
	}

	// Only the newest rejected requests are kept.
	w.store.MustExec(fmt.Sprintf(`INSERT INTO inbox_events (shop, provider, event_key, event_id, type, payment_id, order_ref, status, lane, occurred_at,
		received_at, signature, state, due_at, last_error, header, body)
		SELECT 'default', 'stripe', n, '', '', '', '', '', 0, 0, %d - n, 'bad', 'rejected', 0, '', '{}', '' FROM generate_series(1, %d) n`,
		w.now().UnixMicro(), store.KeptRejections))
	w.send(http.StatusBadRequest, "whsec_wrong", body)
	equal(t, "rejected requests", countIn(w.store, "inbox_events"), store.KeptRejections)
	equal(t, "the newest", len(w.events("--key", "evt_1")), 1)

	// Credentials are not stored, and what cannot be read or stored as text is delivered all the same.
	header := signedByStripe(fakestripe.WebhookSecret, w.now(), "\x00\xff")
	header.Set("Authorization", "Basic c2VjcmV0")
	w.post(http.StatusOK, "stripe/", header, "\x00\xff")
	w.send(http.StatusOK, fakestripe.WebhookSecret, `{"id":"evt_\u0000","type":"ping"}`)
	w.after(0)
	equal(t, "attempts", countIn(w.store, "inbox_events WHERE attempts = 1 AND header NOT LIKE '%c2VjcmV0%'"), 2)

	// What cannot be stored is not acknowledged.
	w.store.MustExec("ALTER TABLE inbox_events ADD CHECK (event_id <> 'evt_1') NOT VALID")
	w.send(http.StatusServiceUnavailable, fakestripe.WebhookSecret, body)
	omits(t, w.server.logged(), buyer)

	w.until("a connection is turned away", func() bool {
		for range 256 {
			dial()
		}
		answer, _ := bufio.NewReader(dial()).ReadString('\n')
		return strings.Contains(answer, "503")
	})
}

func TestInboxNeverAnswersForTheShop(t *testing.T) {
	w := newWorld(t).withInbox("")
	address := freeAddress()
	w.stripeSettings = fmt.Sprintf("webhook: {url: \"http://%s/webhooks/stripe\", secret: %s}", address, fakestripe.WebhookSecret)
	w.settings = strings.Replace(w.settings, `inbox: {listen: "127.0.0.1:0"`, `inbox: {listen: "`+address+`"`, 1)
	w.serve().notify("evt_1", succeeded, "1")
	w.holds("evt_1 refused")
	w.server.logs("leads back to the inbox")
}

func TestInboxSettings(t *testing.T) {
	w := newWorld(t)
	webhook := `webhook: {url: "http://127.0.0.1:1/", secret: whsec_one}`
	for _, c := range [][3]string{
		{webhook, "{workers: 2}", "inbox.listen: missing"},
		{"", "{listen: x}", "has nowhere to deliver"},
		{`webhook: {url: "http://127.0.0.1:1/"}`, "{listen: x}", "providers.stripe.webhook.secret"},
		{webhook, "{listen: x, secrets: {paypal: [a]}}", "is not the name of a provider"},
		{webhook, "{listen: x, secrets: {stripe: [sk_live_mistake]}}", "inbox.secrets.stripe: give the endpoint's signing secret"},
		{webhook, "{listen: x, keep_payloads: 1h}", "at least 1d"},
		{webhook, "{listen: x}", "inbox.listen: write a host and a port"},
	} {
		w.stripeSettings, w.settings = c[0], "serve: {listen: \"127.0.0.1:0\"}\ninbox: "+c[1]
		out := w.command("serve", "--no-schedules")
		equal(t, "the exit code for "+c[1], out.code, exitUsage)
		contains(t, out.stderr, c[2])
	}
}

func TestInboxPages(t *testing.T) {
	w := newWorld(t).withInbox("").serve()
	w.answer.Store(http.StatusNotFound)
	w.notify("evt_1", succeeded, "<b>1")
	w.notify("evt_2", succeeded, "2")
	w.answer.Store(0)
	w.got("evt_1", "evt_2")

	w.settings = `inbox: {listen: "127.0.0.1:0"}`
	site, issuer := w.behindSignIn()
	viewer, approver := w.signIn(site, issuer, "support@shop.example"), w.signIn(site, issuer, "controller@shop.example")
	page := viewer.get(200, "/inbox?state=refused") + viewer.get(200, "/inbox?event=E-1")
	contains(t, page, "E-2", "order &lt;b&gt;1", "HTTP 404")
	omits(t, page, buyer, "<b>1", "Retry")
	viewer.get(403, "/inbox?event=E-1&payload=1")
	viewer.get(404, "/inbox?event=E-9")
	contains(t, approver.get(200, "/inbox?event=E-1&payload=1"), buyer, "Retry now")

	approver.post(200, "/inbox", "event=E-1")
	w.after(0)
	contains(t, approver.get(200, "/inbox?event=E-1&queued=1"), "Delivered.")
	contains(t, approver.post(200, "/inbox", "state=refused"), "1 event queued")
	w.after(0)
	approver.post(409, "/inbox", "event=E-1")
	approver.post(200, "/inbox", "event=E-1&force=on")
	w.after(0)
	w.got("evt_1", "evt_2", "evt_1")
}
