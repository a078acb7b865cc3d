package main

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/store"
	"payrecon/internal/testdb"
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
