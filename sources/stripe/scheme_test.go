package stripe

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v85/webhook"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
	"payrecon/sources"
)

func TestSignaturesAgreeWithStripesLibrary(t *testing.T) {
	scheme, at := open(t, start(t).URL, "").Scheme(), time.Now()
	sample := scheme.Sample("żółć 1042", at)
	ours, err := scheme.Sign(sample, fake.WebhookSecret, at)
	if err != nil {
		t.Fatal(err)
	}
	event, err := webhook.ConstructEventWithOptions(ours.Body, ours.Header.Get("Stripe-Signature"), fake.WebhookSecret,
		webhook.ConstructEventOptions{IgnoreAPIVersionMismatch: true})
	if err != nil || event.Type != "payment_intent.succeeded" || event.GetObjectValue("metadata", "order_id") != "żółć 1042" {
		t.Errorf("stripe-go read %+v, %v", event, err)
	}

	theirs := webhook.GenerateTestSignedPayload(&webhook.UnsignedPayload{Payload: sample.Body, Secret: fake.WebhookSecret, Timestamp: at}).Header
	for header, want := range map[string]error{
		theirs: nil,
		strings.Replace(theirs, ",", ",v1=00ff,", 1) + ",v0=00ff": nil,
		strings.Replace(theirs, "v1=", "v0=", 1):                  sources.ErrBadSignature,
		strings.Replace(theirs, "t=", "t=1", 1):                   sources.ErrBadSignature,
	} {
		n := sources.Notification{Header: http.Header{"Stripe-Signature": {header}}, Body: sample.Body}
		if err := scheme.Verify(t.Context(), n, fake.WebhookSecret, at); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", header, err, want)
		}
	}
}

func TestSampleNamesTheOrderWhereTheShopLooks(t *testing.T) {
	server := start(t)
	for _, place := range []string{"metadata.number", "client_reference_id", "description", "payment_details.order_reference"} {
		scheme := open(t, server.URL, "order_id: "+place).Scheme()
		e, err := scheme.Read(scheme.Sample("1042", now))
		if err != nil || e.OrderRef != "1042" || e.Status != reconcile.Succeeded || !strings.HasPrefix(e.PaymentID, "pi_") {
			t.Errorf("%s: got %+v, %v", place, e, err)
		}
	}
}

func TestDeliveredEventsAreRead(t *testing.T) {
	server := start(t)
	scheme := open(t, server.URL, "").Scheme()
	heard := make(chan sources.Event, 100)
	shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n := sources.Notification{Header: r.Header, Body: body}
		e, err := scheme.Read(n)
		if err = errors.Join(err, scheme.Verify(r.Context(), n, fake.WebhookSecret, now)); err != nil {
			t.Error(err)
		}
		heard <- e
	}))
	defer shop.Close()
	server.AddEndpoint(shop.URL, "charge.succeeded", "charge.captured", "charge.refunded", "payment_intent.payment_failed")
	payment := server.Create(today, 10000, "eur", fake.Order("1042")).
		Decline(today).Authorize(today).Capture(today, 10000).Refund(today, 3000).Refund(today, 7000)
	close(heard)
	for _, want := range []reconcile.Status{reconcile.Failed, reconcile.Authorized, reconcile.Succeeded, reconcile.PartiallyRefunded, reconcile.Refunded} {
		if e := <-heard; e.Status != want || e.PaymentID != payment.ID() || e.OrderRef != "1042" || !e.At.Equal(today) {
			t.Errorf("got %+v, want %s of %s", e, want, payment.ID())
		}
	}
}
