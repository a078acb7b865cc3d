package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

const stripeFix = "providers.stripe.fix"

func TestDoctorTriesStripesPermissionToResend(t *testing.T) {
	w := newWorld(t)
	answerWrites := func(status int) {
		w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
			return r.Method == http.MethodPost && fakestripe.Fail(reply, status)
		})
	}
	w.doctor().says(stripeFix, "passed", "resend")
	w.resends(0)
	answerWrites(http.StatusForbidden)
	w.doctor(stripeFix).says(stripeFix, "failed", "403", "let it resend")
	answerWrites(http.StatusBadRequest)
	w.doctor().says(stripeFix, "warned", "could not be checked")
	w.env["STRIPE_KEY"] = "rk_live_revoked"
	w.doctor("providers.stripe.credential").says(stripeFix, "skipped", "not checked")
}

func TestDoctorTriesPayPalsPermissionToResend(t *testing.T) {
	w := newPayPalWorld(t)
	const fix = "providers.paypal.fix"
	w.doctor().says(fix, "passed", "resend")
	w.resent()
	for _, forbidden := range []string{"/resend", "/webhooks-events"} {
		api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, forbidden) {
				answering(http.StatusForbidden, `{"name":"NOT_AUTHORIZED"}`)(reply, r)
			} else {
				w.paypal.ServeHTTP(reply, r)
			}
		}))
		t.Cleanup(api.Close)
		w.moreProviders = regexp.MustCompile(`http://[\d.:]+`).ReplaceAllString(w.moreProviders, api.URL)
		w.doctor(fix).says(fix, "failed", forbidden, "NOT_AUTHORIZED")
	}
}

func TestDoctorProbesTheHook(t *testing.T) {
	w := newWorld(t)
	const forged = stripeFix + ".bad_signature"
	hook := func(handler http.Handler) route {
		r := w.postingRoute(hookSettings, handler)
		w.stripeSettings = r.settings
		return r
	}
	w.order("lost", sandbox.AwaitingPayment)
	w.pay("lost", 10000)
	sound := w.shop.HookHandler(sandbox.HookSecret)
	shop := hook(sound)
	w.doctor().says(stripeFix, "passed").says(forged, "passed")
	equal(t, "requests to the hook", shop.sends(), 2)
	equal(t, "the order", w.state("lost"), sandbox.AwaitingPayment)

	hook(answeringOnceVerified(sound, 404))
	w.doctor().says(stripeFix, "passed")
	hook(answeringOnceVerified(sound, 500))
	w.doctor().says(stripeFix, "warned", "then failed")
	hook(answering(200, ""))
	w.doctor().says(forged, "warned", "fix.url answered HTTP 200 to a bad signature")
	hook(w.shop.HookHandler("whsec_" + strings.Repeat("A", 32)))
	w.doctor(stripeFix).says(stripeFix, "failed", "fix.url", "same secret")
	hook(http.NotFoundHandler())
	w.doctor(stripeFix).says(stripeFix, "failed", "path may be wrong")
}

func TestDoctorTriesSlacksWebhookWithoutPosting(t *testing.T) {
	w := newWorld(t)
	const name = "slack.webhook_url"
	doctor := func(url string) *doctorReport {
		w.write("payrecon.yaml", regexp.MustCompile(`slack: .*`).ReplaceAllString(w.configuration(), fmt.Sprintf("slack: {webhook_url: %q}", url)))
		c := w.decodeCheckup(w.commandAsConfigured("doctor", "--format", "json"))
		equal(t, "shows the webhook's secret", strings.Contains(c.stdout+c.stderr, "fakewebhooksecret"), false)
		return c
	}
	doctor(w.slack.WebhookURL).says(name, "passed")
	doctor(w.slack.WebhookURL+"x").says(name, "failed", "no_service", "create a new incoming webhook")
	doctor(strings.Replace(w.slack.WebhookURL, "/services/", "/triggers/", 1)).says(name, "skipped", "not checked")
	equal(t, "requests to Slack", w.slack.Requests(), 2)
	equal(t, "Slack's posts", len(w.slack.Posts()), 0)
	w.slack.SetDown(true)
	doctor(w.slack.WebhookURL).says(name, "failed", "503")
}

func TestDoctorSaysWhatItLeavesAlone(t *testing.T) {
	w := newWorld(t)
	monitor := w.postingRoute("monitoring: {heartbeat_url: %q, pushgateway_url: %[1]q}", answering(200, ""))
	w.settings = monitor.settings
	w.doctor().says("monitoring.heartbeat_url", "skipped", "not checked").says("monitoring.pushgateway_url", "skipped", "not checked")
	equal(t, "requests to the monitor", monitor.sends(), 0)
}
