package fakestripe

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"
)

func TestEventsAreFrozenAndKept30Days(t *testing.T) {
	now := noon
	s := New(Options{Now: func() time.Time { return now }})
	s.Pay(noon, 100, "eur").Refund(noon.Add(time.Hour), 30)
	charges := get(s, "events?type=charge.*")
	same(t, "amounts refunded", charges.column("data.object.amount_refunded"), "30 0")
	same(t, "by types", get(s, "events?types[]=refund.created&types[]=charge.succeeded").column("type"), "refund.created charge.succeeded")

	now = noon.Add(30*24*time.Hour + time.Second)
	same(t, "kept", get(s, "events").column("type"), "charge.refunded refund.created")
	same(t, "old event", get(s, "events/"+charges.at("data.1.id")).status, http.StatusNotFound)
}

func TestRetryDeliversALostEventSigned(t *testing.T) {
	s := New(Options{Now: atNoon})
	shop := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		same(t, "signature", r.Header.Get("Stripe-Signature"), Sign(WebhookSecret, noon, body))
		get(s, "payment_intents/"+reply{body: body}.at("data.object.id")).want(t, "status=succeeded")
		w.WriteHeader(http.StatusAccepted)
	}))
	defer shop.Close()
	endpoint := s.AddEndpoint(shop.URL, "payment_intent.succeeded")
	p := s.Pay(noon, 100, "eur", LostWebhooks())
	same(t, "deliveries", len(s.Deliveries()), 0)
	lost := get(s, "events?delivery_success=false").column("id")
	resend := func(eventID, endpointID string) reply {
		return call(s, http.MethodPost, "/v1/events/"+eventID+"/retry?webhook_endpoint="+endpointID, LiveKey, "")
	}

	resend(lost, "we_none").want(t, "error.code=resource_missing")
	same(t, "not subscribed", resend(get(s, "events?type=charge.*").column("id"), endpoint.ID).status, http.StatusBadRequest)
	resend(lost, endpoint.ID).want(t, "id="+lost, "pending_webhooks=0")
	s.DisableEndpoint(endpoint)
	same(t, "disabled", resend(lost, endpoint.ID).status, http.StatusBadRequest)

	same(t, "resends", len(s.Resends()), 1)
	same(t, "resend", s.Resends()[0], Delivery{lost, "payment_intent.succeeded", p.ID(), endpoint.ID, true, http.StatusAccepted})
}

func TestSignAgreesWithOpenSSL(t *testing.T) {
	// printf '1.{}' | openssl dgst -sha256 -hmac whsec_a
	same(t, "header", Sign("whsec_a", time.Unix(1, 0), []byte("{}")), "t=1,v1=7aaed73a0f45f657eacd5c9b580562745d6023b1e3e6d17dce076b81940aa046")
}
