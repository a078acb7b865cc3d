package main

import (
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakepayu"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/sources"
)

func TestDoctorChecksPayPal(t *testing.T) {
	w := newPayPalWorld(t)
	w.sell("1001", sandbox.Paid, 5*hour)
	const endpoint = "providers.paypal.webhook.endpoint"
	w.moreProviders = strings.TrimSuffix(w.moreProviders, "}") + `webhook: {url: "` + w.handlerURL + `"}}`
	w.doctor().says("providers.paypal.links", "passed", "1 of 1").says(endpoint, "passed").
		says("providers.paypal.webhook.handler", "skipped").says("providers.paypal.webhook.bad_signature", "passed")

	w.paypal.SetWebhook(w.handlerURL, "CHECKOUT.ORDER.APPROVED")
	w.doctor(endpoint).says(endpoint, "failed", "PAYMENT.CAPTURE.COMPLETED")
	w.paypal.SetWebhook(w.handlerURL, "PAYMENT.CAPTURE.COMPLETED")
	w.moreProviders = strings.Replace(w.moreProviders, "fix: {via: resend, webhook_endpoint: "+fakepaypal.WebhookID+"},", "", 1)
	w.doctor().says(endpoint, "warned", "PAYMENT.CAPTURE.REFUNDED")
	w.env["PAYPAL_SECRET"] = "another secret"
	w.doctor("providers.paypal.credential")
}

func TestDoctorChecksBraintree(t *testing.T) {
	w := newBraintreeWorld(t)
	w.order("1001", sandbox.Paid)
	w.sell("1001", w.ago(2*hour), "100.00")
	w.doctor().says("providers.braintree.credential", "passed").says("providers.braintree.links", "passed", "1 of 1")
	w.env["BRAINTREE_KEY"] = "another-key"
	w.doctor("providers.braintree.credential")
}

func TestDoctorChecksPayU(t *testing.T) {
	w, payu := withPayU(t, "")
	w.order("1001", sandbox.Paid, atPayU, storing(payu.Pay(w.ago(2*hour), "1001_a", 10000, "PLN").ID))
	w.doctor().says("providers.payu.links", "passed", "1 of 1").says("providers.payu.webhook.handler", "passed")
	w.order("1002", sandbox.Paid, atPayU)
	w.doctor().says("providers.payu.links", "warned", "1 of 2", "the order stores none")
	w.moreProviders = strings.Replace(w.moreProviders, fakepayu.ClientSecret, "another-secret", 1)
	w.doctor("providers.payu.credential")
}

func TestDoctorChecksPrzelewy24(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "history: true")
	w.checkout("1001", sandbox.Paid).Pay(w.ago(hour)).Verify(w.ago(hour))
	w.doctor().says("providers.p24.credential", "passed", "Refunds").says("providers.p24.links", "passed", "1 of 1")
	w.moreProviders = strings.Replace(w.moreProviders, p24.APIKey, "another-key", 1)
	w.doctor("providers.p24.credential")
}

func TestDoctorChecksAdyen(t *testing.T) {
	w := newWorld(t)
	fake, _ := w.withAdyen("")
	w.order("1001", sandbox.Paid, atAdyen(w.ago(2*day)))
	fake.Receive("1001", w.ago(2*day), "100.00", "EUR").Authorise(w.ago(2 * day)).Capture(w.ago(day))
	w.doctor().says("providers.adyen.files", "passed").says("providers.adyen.links", "passed", "1 of 1").says("providers.adyen.webhook.handler", "passed")
	w.env["ADYEN_KEY"] = "not-" + fakeadyen.Key
	w.doctor("providers.adyen.files").says("providers.adyen.files", "failed", "api_key was refused")
}

func TestDoctorConfirmsQvardsSignature(t *testing.T) {
	w := newWorld(t)
	const signature, body = "providers.crypto.signature", `{"id":"1001","status":"completed"}`
	flags := []string{"--captured", filepath.Join(w.dir, "webhook.txt")}
	capture := func(key string) {
		w.write("webhook.txt", "POST /qvard HTTP/1.1\r\nx-qvard-signature: "+fakeqvard.Sign(key, w.ago(40*day), []byte(body))+"\r\n\r\n"+body+"\n")
	}
	capture(fakeqvard.Key)
	equal(t, "the exit code without Qvard", w.command(append(flags, "doctor")...).code, exitUsage)

	fake, _ := w.withQvard("", nil)
	w.order("1001", sandbox.Paid, atQvard("q1"))
	fake.Pay("q1", w.ago(2*hour), "100", "EUR")
	w.doctor().says(signature, "skipped", "--captured").says("providers.crypto.links", "passed", "1 of 1")
	w.doctorWith(flags).says(signature, "passed")

	w.moreProviders = strings.Replace(w.moreProviders, "signature: "+fakeqvard.Layout+",", "", 1)
	w.doctorWith(flags, signature, "providers.crypto").says(signature, "failed", "write signature: "+fakeqvard.Layout)
	capture("qvard_sk_another")
	w.doctorWith(flags, signature, "providers.crypto").says(signature, "failed", "webhook.secret")
	w.write("webhook.txt", body)
	contains(t, w.command(append(flags, "doctor")...).stderr, "is not a saved request")
}

func TestEveryProviderWithASandboxKnowsItsMode(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"adyen", "braintree", "paypal", "payu", "przelewy24"} {
		equal(t, name+"'s default mode", providerTypes[name]().(sources.Moded).Mode(), sources.Live)
	}
}

func TestDoctorFindsAProviderWhoseOrdersAreAllExcluded(t *testing.T) {
	w := newWorld(t)
	w.withQvard("", nil)
	through := func(provider string) func(*sandbox.Order) { return func(o *sandbox.Order) { o.Provider = provider } }
	w.order("1", sandbox.Paid, through("stripe"))
	w.order("2", sandbox.Paid, through("qvard_gateway"))
	w.order("3", sandbox.AwaitingPayment)
	w.doctor().says("orders.providers", "warned", "no order names crypto", "orders.providers")
	w.order("4", sandbox.AwaitingPayment, through("crypto"))
	w.doctor().says("orders.providers", "passed", "1 row")
}
