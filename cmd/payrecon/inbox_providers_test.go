package main

import (
	"crypto/hmac"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakebraintree"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakepayu"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakestripe"
)

// The notifications here are signed from the providers' descriptions, apart from the code that verifies them.

func payuCompletion(key, id, extOrderID string) (http.Header, string) {
	body := fmt.Sprintf(`{"order":{"orderId":%q,"extOrderId":%q,"status":"COMPLETED","totalAmount":"10000","currencyCode":"PLN"}}`, id, extOrderID)
	return signedByPayU(key, body), body
}

func signedByPayU(key, body string) http.Header {
	return http.Header{"Openpayu-Signature": {fmt.Sprintf("sender=checkout;signature=%x;algorithm=MD5;content=DOCUMENT", md5.Sum([]byte(body+key)))}}
}

func adyenItem(key, reference, order string) string {
	return adyenEvent(key, "AUTHORISATION", reference, "", order)
}

func adyenEvent(key, code, reference, original, order string) string {
	mac := hmac.New(sha256.New, must(hex.DecodeString(key)))
	fmt.Fprintf(mac, "%s:%s:Shop:%s:10000:EUR:%s:true", reference, original, order, code)
	return fmt.Sprintf(`{"NotificationRequestItem":{"additionalData":{"hmacSignature":%q},"amount":{"currency":"EUR","value":10000},"eventCode":%q,`+
		`"merchantAccountCode":"Shop","merchantReference":%q,"pspReference":%q,"originalReference":%q,"success":"true"}}`,
		base64.StdEncoding.EncodeToString(mac.Sum(nil)), code, order, reference, original)
}

func (w *world) serving(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.Cleanup(server.Close)
	return server.URL
}

func TestInboxSpeaksEachProvidersLanguage(t *testing.T) {
	w := newWorld(t).withInbox("")
	var paypalDown atomic.Bool
	paypal, przelewy := fakepaypal.New(fakepaypal.Options{Now: w.now}), p24.New(p24.Options{Now: w.now})
	paypalAPI := w.serving(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if paypalDown.Load() {
			reply.WriteHeader(http.StatusForbidden)
		} else {
			paypal.ServeHTTP(reply, r)
		}
	}))
	p24API, nowhere := w.serving(przelewy), w.serving(http.NotFoundHandler())
	add := func(name, api string, handler http.Handler, key, settings string, values ...any) {
		w.moreProviders += fmt.Sprintf("%s: {type: %[1]s, base_url: %q, webhook: {url: %q, secret: %q}, %s}\n  ",
			name, api, w.serving(handler), key, fmt.Sprintf(settings, values...))
	}
	const braintreeKey = "braintree-private"
	add("paypal", paypalAPI, w.shop.PayPalHandler(fakepaypal.WebhookID), fakepaypal.WebhookID, "client_id: %s, client_secret: %s", fakepaypal.ClientID, fakepaypal.ClientSecret)
	add("payu", nowhere, w.shop.PayUHandler(fakepayu.SecondKey), fakepayu.SecondKey, "pos_id: %s, client_secret: %s", fakepayu.PosID, fakepayu.ClientSecret)
	add("przelewy24", p24API, w.shop.Przelewy24Handler(p24API), p24.CRC, "pos_id: %d, api_key: %s", p24.PosID, p24.APIKey)
	add("qvard", nowhere, w.shop.QvardHandler(fakeqvard.Key), fakeqvard.Key, "api_key: %s, signature: %s", fakeqvard.Key, fakeqvard.Layout)
	add("adyen", nowhere, w.shop.AdyenHandler(fakeadyen.HMACKey), fakeadyen.HMACKey, "merchant_account: Shop, timezone: %s, api_key: adyen-key", fakeadyen.Zone)
	add("braintree", nowhere, w.shop.BraintreeHandler(fakebraintree.PublicKey, braintreeKey), braintreeKey,
		"merchant_id: %s, public_key: %s, private_key: %s", fakebraintree.MerchantID, fakebraintree.PublicKey, braintreeKey)
	w.serve()

	transaction := przelewy.Register(w.ago(hour), "przelewy24", 10000, "PLN").Pay(w.ago(hour))
	notifications := map[string]func(key string) (http.Header, string){
		"paypal": func(key string) (http.Header, string) {
			body := `{ "id": "WH-1", "event_type": "PAYMENT.CAPTURE.COMPLETED", "resource": {"id": "C1", "status": "COMPLETED", "invoice_id": "paypal"} }` + "\n"
			return fakepaypal.Sign(key, w.now(), []byte(body)), body
		},
		"payu": func(key string) (http.Header, string) { return payuCompletion(key, "P1", "payu_a") },
		"przelewy24": func(key string) (http.Header, string) {
			members := fmt.Sprintf(`"merchantId":%d,"posId":%[1]d,"sessionId":"przelewy24","amount":10000,"originAmount":10000,"currency":"PLN",`+
				`"orderId":%d,"methodId":25,"statement":"p24"`, p24.PosID, transaction.OrderID)
			return http.Header{}, fmt.Sprintf(`{%s,"sign":%q}`, members, p24.Sign(members, key))
		},
		"qvard": func(key string) (http.Header, string) {
			body := `{"id":"qvard","status":"completed"}`
			return http.Header{"X-Qvard-Signature": {fakeqvard.Sign(key, w.now(), []byte(body))}}, body
		},
		"adyen": func(key string) (http.Header, string) {
			return http.Header{}, `{"live":"true","notificationItems":[` + adyenItem(fakeadyen.HMACKey, "AAAAAAAAAAAAAAA1", "adyen") + "," + adyenItem(key, "AAAAAAAAAAAAAAA2", "second") + "]}"
		},
		"braintree": func(key string) (http.Header, string) {
			payload := base64.StdEncoding.EncodeToString([]byte(`<notification><kind>transaction_settled</kind><subject><transaction>` +
				`<id>t1</id><type>sale</type><status>settled</status><order-id>braintree</order-id></transaction></subject></notification>`))
			digest := sha1.Sum([]byte(key))
			mac := hmac.New(sha1.New, digest[:])
			mac.Write([]byte(payload))
			return http.Header{}, url.Values{"bt_payload": {payload}, "bt_signature": {fmt.Sprintf("%s|%x", fakebraintree.PublicKey, mac.Sum(nil))}}.Encode()
		},
	}

	// The orders come first, since the unchecked event below may be verified again and delivered at any moment.
	for name := range notifications {
		w.order(name, sandbox.AwaitingPayment, total("100.00", "PLN"))
	}

	// A certificate that cannot be fetched says nothing against the signature.
	paypalDown.Store(true)
	header, body := notifications["paypal"](fakepaypal.WebhookID)
	w.post(http.StatusServiceUnavailable, "paypal", header, body)
	equal(t, "the signature", w.events()[0].Signature, "unchecked")
	paypalDown.Store(false)

	w.order("second", sandbox.AwaitingPayment)
	for name, key := range map[string]string{
		"paypal": fakepaypal.WebhookID, "payu": fakepayu.SecondKey, "przelewy24": p24.CRC, "qvard": fakeqvard.Key, "adyen": fakeadyen.HMACKey, "braintree": braintreeKey,
	} {
		header, body := notifications[name]("00ff")
		w.post(http.StatusBadRequest, name, header, body)
		for range 2 {
			header, body = notifications[name](key)
			equal(t, "the answer to "+name, w.post(http.StatusOK, name, header, body), map[string]string{"adyen": "[accepted]"}[name])
			w.after(0)
		}
		equal(t, "the order at "+name, w.state(name), sandbox.Paid)
	}
	equal(t, "the order of Adyen's second item", w.state("second"), sandbox.Paid)
	equal(t, "events delivered once", countIn(w.store, "inbox_events WHERE state = 'delivered' AND attempts = 1"), 7)

	// Repeats for orders that are paid are dropped.
	w.wait(3 * time.Minute)
	for name, key := range map[string]string{"przelewy24": p24.CRC, "payu": fakepayu.SecondKey} {
		header, body := notifications[name](key)
		w.post(http.StatusOK, name, header, body)
	}
	w.after(0)
	equal(t, "repeated", countIn(w.store, "inbox_events WHERE attempts > 1"), 0)
}

func TestInboxSaysWhyACompletionWasMissed(t *testing.T) {
	w := newWorld(t).withInbox("")
	endpoint := w.behindStripe(succeeded)
	w.sell("before", fakestripe.LostWebhooks())
	w.shop.SetBehaviour(sandbox.Ignores)
	w.sell("ignored")
	w.answer.Store(http.StatusForbidden)
	w.sell("refused")
	w.sell("lost", fakestripe.LostWebhooks())
	w.wait(2 * hour)

	why := map[string]string{
		"before": "neither had any other", "lost": "The inbox says: its notification never arrived.",
		"ignored": "the shop accepted payment_intent.succeeded (E-1) and did not apply it", "refused": "the shop refused payment_intent.succeeded (E-2): webhook.url answered HTTP 403",
	}
	for range 2 {
		r := w.run()
		equal(t, "findings", len(r.Findings), len(why))
		for _, f := range r.Findings {
			contains(t, f.Explanation, why[f.OrderID])
			equal(t, "the reasons in "+f.Explanation, strings.Count(f.Explanation, "The inbox says"), 1)
		}
	}
	contains(t, fmt.Sprint(w.json(exitComplete, "order", "refused").Groups[0].Timeline), "E-2 payment_intent.succeeded received from stripe", "E-2 not delivered: webhook.url answered HTTP 403")

	// A fix by resend passes through the inbox, although the event is known there.
	w.answer.Store(0)
	w.shop.SetBehaviour(sandbox.Works)
	w.stripeSettings += "\n    fix: {via: resend, webhook_endpoint: " + endpoint + "}"
	w.settings = strings.Replace(w.settings, "100ms", "5m", 1)
	equal(t, "fixed", w.run().outcomes()["fixed"], len(why))
}

func TestInboxRevealsPaymentsWithoutAnOrder(t *testing.T) {
	world, payu := withPayU(t, "")
	w := world.withInbox("").serve()
	announce := func(key, id, extOrderID string, status int) {
		header, body := payuCompletion(key, id, extOrderID)
		w.post(status, "payu", header, body)
		w.after(0)
	}
	w.run().finds()
	w.wait(hour)
	announce(fakepayu.SecondKey, payu.Pay(w.now(), "ghost_a", 10000, "PLN").ID, "ghost_a", http.StatusOK)
	announce("forged", payu.Pay(w.now(), "unverified_a", 10000, "PLN").ID, "unverified_a", http.StatusBadRequest)
	w.wait(day)

	// An inbox that cannot be read is no all-clear, and what it holds is not skipped afterwards.
	w.store.MustExec("ALTER TABLE inbox_events RENAME TO away")
	equal(t, "the source that failed", w.json(exitIncomplete, "run").finds().Problems[0].Source, "payu inbox")
	w.store.MustExec("ALTER TABLE away RENAME TO inbox_events")
	w.wait(day)
	w.run().finds("missing_order 100.00 open").explains("ghost")
}

func TestInboxHoldsBackACompletionAfterAnyProvidersRefund(t *testing.T) {
	w := newWorld(t).withInbox("")
	shop, paypal := w.serving(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})), w.serving(fakepaypal.New(fakepaypal.Options{Now: w.now}))
	w.moreProviders = fmt.Sprintf(`paypal: {type: paypal, base_url: %q, client_id: %s, client_secret: %s, webhook: {url: %[4]q, secret: %s}}
  payu: {type: payu, base_url: %[4]q, pos_id: %[6]s, client_secret: %s, webhook: {url: %[4]q, secret: %[8]s}}
  adyen: {type: adyen, base_url: %[4]q, merchant_account: Shop, timezone: UTC, api_key: adyen-key, webhook: {url: %[4]q, secret: %[9]q}}`,
		paypal, fakepaypal.ClientID, fakepaypal.ClientSecret, shop, fakepaypal.WebhookID, fakepayu.PosID, fakepayu.ClientSecret, fakepayu.SecondKey, fakeadyen.HMACKey)
	w.serve()
	for provider, bodies := range map[string][]string{
		"paypal": {
			`{"id":"WH-2","event_type":"PAYMENT.CAPTURE.REFUNDED","resource":{"id":"R1","status":"COMPLETED","links":[{"rel":"up","href":"/v2/payments/captures/C1"}]}}`,
			`{"id":"WH-1","event_type":"PAYMENT.CAPTURE.COMPLETED","resource":{"id":"C1","status":"COMPLETED"}}`,
		},
		"payu":  {`{"orderId":"P1","refund":{"refundId":"1","status":"FINALIZED"}}`, `{"order":{"orderId":"P1","status":"COMPLETED"}}`},
		"adyen": {adyenEvent(fakeadyen.HMACKey, "REFUND", "AAAAAAAAAAAAAAA2", "AAAAAAAAAAAAAAA1", "1"), adyenItem(fakeadyen.HMACKey, "AAAAAAAAAAAAAAA1", "1")},
	} {
		for _, body := range bodies {
			header := http.Header{}
			switch provider {
			case "paypal":
				header = fakepaypal.Sign(fakepaypal.WebhookID, w.now(), []byte(body))
			case "payu":
				header = signedByPayU(fakepayu.SecondKey, body)
			case "adyen":
				body = `{"live":"true","notificationItems":[` + body + "]}"
			}
			w.post(http.StatusOK, provider, header, body)
			w.after(0)
		}
		events := w.events("--provider", provider)
		equal(t, "the events of "+provider, events[0].State+" "+events[1].State, "delivered stale")
	}
}
