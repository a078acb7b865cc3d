package main

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

const (
	stripeEndpoint = "providers.stripe.webhook.endpoint"
	stripeHandler  = "providers.stripe.webhook.handler"
	badSignature   = "providers.stripe.webhook.bad_signature"
)

// answering gives every request the same answer. The header is a name and a value.
func answering(status int, body string, header ...string) http.HandlerFunc {
	return func(reply http.ResponseWriter, _ *http.Request) {
		if len(header) > 0 {
			reply.Header().Set(header[0], header[1])
		}
		reply.WriteHeader(status)
		_, _ = io.WriteString(reply, body)
	}
}

// answeringOnceVerified gives the status where the sound handler takes the request.
func answeringOnceVerified(sound http.Handler, status int) http.HandlerFunc {
	return func(reply http.ResponseWriter, r *http.Request) {
		verified := httptest.NewRecorder()
		sound.ServeHTTP(verified, r)
		reply.WriteHeader(map[int]int{200: status, 400: 400}[verified.Code])
	}
}

func redirecting(to func(host, path string) string) http.HandlerFunc {
	return func(reply http.ResponseWriter, r *http.Request) {
		http.Redirect(reply, r, to(r.Host, r.URL.Path), http.StatusMovedPermanently)
	}
}

func TestDoctorDiagnosesABrokenHandler(t *testing.T) {
	w := newWorld(t)
	sound := w.shop.StripeHandler(fakestripe.WebhookSecret)
	for _, c := range []struct {
		fault, says string
		handler     http.HandlerFunc
	}{
		{"redirect", "from http to https", redirecting(func(host, path string) string { return "https://" + host + path })},
		{"redirect", "with www", redirecting(func(host, path string) string { return "http://www." + host + path })},
		{"redirect", "trailing slash", redirecting(func(_, path string) string { return path + "/" })},
		{"firewall", "bot protection", answering(403, "<title>Just a moment...</title>")},
		{"maintenance", "HTTP 200 with a maintenance page", answering(200, "We are under maintenance")},
		{"maintenance", "down or in maintenance", answering(503, "")},
		{"cached", "from a cache", answering(200, "", "X-Cache", "HIT")},
		{"slow", "gave up waiting", answering(504, "")},
		{"server_error", "HTTP 500", answering(500, "")},
		{"wrong_path", "path may be wrong", http.NotFound},
		{"throttled", "rate limit", answering(429, "")},
		{"rejected", "same secret", w.shop.StripeHandler("whsec_another").ServeHTTP},
		{"unknown_order", "answer 200 for unknown orders", answeringOnceVerified(sound, 404)},
	} {
		shop := w.postingRoute(replaySettings, c.handler)
		w.stripeSettings = shop.settings
		equal(t, "the fault", w.doctor(stripeHandler).says(stripeHandler, "failed", c.says).named(stripeHandler).Fault, c.fault)
		equal(t, "requests to the handler", shop.sends(), 2)
	}

	w.stripeSettings = w.postingRoute(replaySettings, answering(200, "")).settings
	equal(t, "the fault", w.doctor().says(stripeHandler, "warned", "cannot tell").says(badSignature, "warned", "cannot tell").named(badSignature).Fault, "takes_bad_signature")

	w.stripeSettings = w.postingRoute(replaySettings, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })).settings
	equal(t, "the fault", w.doctor(stripeHandler).named(stripeHandler).Fault, "unreachable")

	selfSigned := httptest.NewUnstartedServer(sound)
	selfSigned.Config.ErrorLog = log.New(io.Discard, "", 0)
	selfSigned.StartTLS()
	defer selfSigned.Close()
	w.stripeSettings = fmt.Sprintf(replaySettings, selfSigned.URL)
	equal(t, "the fault", w.doctor(stripeHandler).named(stripeHandler).Fault, "bad_certificate")

	w.stripeSettings = "webhook: {url: " + w.endpoint.URL + "}"
	w.doctor().says(stripeHandler, "warned", "webhook.secret")
}

func TestDoctorDiagnosesASlowHandler(t *testing.T) {
	w := newWorld(t)
	sound, requests := w.shop.StripeHandler(fakestripe.WebhookSecret), new(atomic.Int32)
	w.stripeSettings = w.postingRoute(replaySettings, http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 2 { // the signed event
			time.Sleep(5100 * time.Millisecond)
		}
		sound.ServeHTTP(reply, r)
	})).settings
	equal(t, "the fault", w.doctor(stripeHandler).says(stripeHandler, "failed", "HTTP 200 only after").named(stripeHandler).Fault, "slow")
}

func TestDoctorDiagnosesASuccessThatIsNot200(t *testing.T) {
	w := newWorld(t)
	const handler = "providers.crypto.webhook.handler"
	for _, status := range []int{201, 202, 204} {
		w.withQvard("", answering(status, ""))
		equal(t, "the fault", w.doctor(handler).says(handler, "failed", fmt.Sprint(status), "exactly 200").named(handler).Fault, "wrong_success")
	}
}

func TestDoctorChecksStripesEndpoint(t *testing.T) {
	w := newWorld(t, "checkout.session.completed")
	w.doctor().says(stripeEndpoint, "warned", "checkout.session.async_payment_succeeded, charge.refunded, charge.dispute.created")
	w.settings = `subscriptions: {query: "SELECT number AS subscription_id, updated_at AS access_until FROM orders"}`
	w.doctor().says(stripeEndpoint, "warned", "invoice.paid")
	w.stripeSettings = strings.Replace(w.stripeSettings, "}", ", event: payment_intent.succeeded}", 1)
	w.doctor(stripeEndpoint).says(stripeEndpoint, "failed", "completed payments", "payment_intent.succeeded")
	w.stripeSettings = "fix: {via: resend, webhook_endpoint: we_absent}"
	w.doctor(stripeEndpoint).says(stripeEndpoint, "failed", "no endpoint we_absent")

	w.stripe.DisableEndpoint(w.endpoint)
	other := w.stripe.AddEndpoint(w.endpoint.URL + "/other")
	w.stripeSettings = ""
	w.doctor().says(stripeEndpoint, "passed", other.ID)
	w.stripeSettings = fmt.Sprintf("webhook: {url: %q, secret: %s}", w.endpoint.URL, fakestripe.WebhookSecret)
	w.doctor(stripeEndpoint).says(stripeEndpoint, "failed", w.endpoint.ID+" is disabled")
}

func TestASuccessFromInFrontOfTheHandlerIsDiagnosedInTheCase(t *testing.T) {
	t.Parallel()
	for diagnosis, handler := range map[string]http.Handler{
		"from a cache":       answering(200, "", "Cf-Cache-Status", "HIT"),
		"a maintenance page": answering(200, "<title>Maintenance</title>"),
	} {
		t.Run(diagnosis, func(t *testing.T) {
			w := newWorld(t)
			shop := w.postingRoute(replaySettings, handler)
			w.stripeSettings = shop.settings
			w.order("1042", sandbox.AwaitingPayment)
			w.pay("1042", 10000)
			// The second run waits, and the last comes after the third attempt.
			for _, pause := range []time.Duration{time.Minute, 2 * hour, 2 * hour, 2 * hour, 0} {
				w.run().finds("1042 missed_completion 100.00 failed").explains(diagnosis)
				w.wait(pause)
			}
			equal(t, "sends", shop.sends(), 3)
		})
	}
}

// The probe passes at the final address, while the provider posts to one that redirects there.
func TestDoctorSeesThatTheProviderPostsElsewhere(t *testing.T) {
	w := newWorld(t)
	fix := w.stripeSettings
	webhook := fmt.Sprintf("webhook: {url: %q, secret: %s}", w.endpoint.URL+"/"+pathToken, fakestripe.WebhookSecret)
	for _, w.stripeSettings = range []string{webhook, fix + "\n    " + webhook} {
		w.doctor().says(stripeHandler, "passed").says(stripeEndpoint, "warned", w.endpoint.ID, "not at webhook.url")
	}
	w.stripeSettings, w.settings = strings.Replace(webhook, "/"+pathToken, "", 1), `inbox: {listen: "127.0.0.1:0"}`
	w.doctor().says(stripeEndpoint, "warned", "/webhooks/stripe")
	w.stripe.AddEndpoint(w.endpoint.URL + "/webhooks/stripe")
	w.doctor().says(stripeEndpoint, "passed")
}

func TestDoctorTellsTheInboxFromTheShopsHandler(t *testing.T) {
	for _, c := range []struct{ name, inbox, path, verdict string }{
		{"a login in the provider's address", "", "/webhooks/stripe", "passed"},
		{"the handler, whose path is like the inbox's", `inbox: {listen: "127.0.0.1:0"}`, "/webhooks/stripe", "warned"},
		{"the inbox, with a slash and a query", `inbox: {listen: "127.0.0.1:0"}`, "/inbox/webhooks/stripe/?shop=1", "passed"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorld(t)
			w.stripe.DisableEndpoint(w.endpoint)
			endpoint := w.stripe.AddEndpoint(strings.Replace(w.endpoint.URL, "//", "//hook:"+pathToken+"@", 1) + c.path)
			w.settings, w.stripeSettings = c.inbox, fmt.Sprintf("webhook: {url: %q, secret: %s, username: hook, password: %s}\n    fix: {via: resend, webhook_endpoint: %s}",
				w.endpoint.URL+"/webhooks/stripe", fakestripe.WebhookSecret, pathToken, endpoint.ID)
			omits(t, w.doctor().says(stripeEndpoint, c.verdict).stdout, pathToken)
		})
	}
}
