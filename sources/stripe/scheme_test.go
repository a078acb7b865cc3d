package stripe

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
	"payrecon/sources"
)

func TestSignaturesAgreeWithStripesLibrary(t *testing.T) {
	// stripe-go v85.2.0 (webhook.GenerateTestSignedPayload) and OpenSSL both sign this body so.
	const key, theirs = "whsec_vector", "t=1781524800,v1=22814eecdf331511deebfeb905e3688e93a36a4f6bf37200aeca2cbb6a57c86d"
	sample, at := notification([]byte(`{"id":"evt_1","note":"żółć 1042"}`)), time.Unix(1781524800, 0)
	scheme := open(t, start(t).URL, "").Scheme()
	if ours, err := scheme.Sign(sample, key, at); err != nil || ours.Header.Get("Stripe-Signature") != theirs {
		t.Errorf("signed as %v, %v", ours.Header, err)
	}
	for header, want := range map[string]error{
		theirs: nil,
		strings.Replace(theirs, ",", ",v1=00ff,", 1) + ",v0=00ff": nil,
		strings.Replace(theirs, "v1=", "v0=", 1):                  sources.ErrBadSignature,
		strings.Replace(theirs, "t=", "t=1", 1):                   sources.ErrBadSignature,
	} {
		n := sources.Notification{Header: http.Header{"Stripe-Signature": {header}}, Body: sample.Body}
		if err := scheme.Verify(t.Context(), n, key, at); !errors.Is(err, want) {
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
	subscribed := make(chan sources.Event, 100)
	shop := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		n := sources.Notification{Header: r.Header, Body: body}
		e, err := scheme.Read(n)
		if err = errors.Join(err, scheme.Verify(r.Context(), n, fake.WebhookSecret, now)); err != nil {
			t.Error(err)
		}
		subscribed <- e
	}))
	defer shop.Close()
	server.AddEndpoint(shop.URL, "charge.succeeded", "charge.captured", "charge.refunded", "payment_intent.payment_failed")
	payment := server.Create(today, 10000, "eur", fake.Order("1042")).
		Decline(today).Authorize(today).Capture(today, 10000).Refund(today, 3000).Refund(today, 7000)
	close(subscribed)
	for _, want := range []reconcile.Status{reconcile.Failed, reconcile.Authorized, reconcile.Succeeded, reconcile.PartiallyRefunded, reconcile.Refunded} {
		if e := <-subscribed; e.Status != want || e.PaymentID != payment.ID() || e.OrderRef != "1042" || !e.At.Equal(today) {
			t.Errorf("got %+v, want %s of %s", e, want, payment.ID())
		}
	}
}
