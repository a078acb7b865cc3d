package paypal

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/reconcile"
	"payrecon/sources"
)

func schemeAt(t *testing.T, api http.Handler) sources.Scheme {
	t.Helper()
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	provider, err := open(server.URL, sources.Env{Now: time.Now})
	if err != nil {
		t.Fatal(err)
	}
	return provider.(sources.Notifying).Scheme()
}

func TestWrongSignatures(t *testing.T) {
	scheme, now := schemeAt(t, fakepaypal.New(fakepaypal.Options{})), time.Now()
	body := scheme.Sample("1001", now).Body
	signed := func() sources.Notification {
		return sources.Notification{Header: fakepaypal.Sign(fakepaypal.WebhookID, now, body), Body: body}
	}
	if err := scheme.Verify(t.Context(), signed(), fakepaypal.WebhookID, now); err != nil {
		t.Fatal(err)
	}
	certificateAt := func(old, new string) func(*sources.Notification) {
		return func(n *sources.Notification) {
			n.Header.Set("Paypal-Cert-Url", strings.Replace(n.Header.Get("Paypal-Cert-Url"), old, new, 1))
		}
	}
	for name, spoil := range map[string]func(*sources.Notification){
		"another body":         func(n *sources.Notification) { n.Body = scheme.Sample("1002", now).Body },
		"another webhook":      func(n *sources.Notification) { n.Header = fakepaypal.Sign("OTHER", now, body) },
		"five days old":        func(n *sources.Notification) { n.Header = fakepaypal.Sign(fakepaypal.WebhookID, now.Add(-5*day), body) },
		"unsigned":             func(n *sources.Notification) { n.Header = http.Header{} },
		"a foreign host":       certificateAt("api.paypal.com", "127.0.0.1"),
		"an unknown certifier": certificateAt("CERT-fake", "CERT-none"),
	} {
		n := signed()
		spoil(&n)
		if err := scheme.Verify(t.Context(), n, fakepaypal.WebhookID, now); !errors.Is(err, sources.ErrBadSignature) {
			t.Errorf("%s: got %v, want ErrBadSignature", name, err)
		}
	}
}

func TestEventsNameTheirPayment(t *testing.T) {
	scheme := schemeAt(t, http.NotFoundHandler())
	for eventType, resource := range map[string]string{
		"PAYMENT.CAPTURE.REFUNDED": `{"id":"R","status":"COMPLETED","links":[{"rel":"up","href":"https://api.paypal.com/v2/payments/captures/PAID"}]}`,
		"PAYMENT.SALE.REFUNDED":    `{"id":"R","state":"completed","sale_id":"PAID"}`,
		"CUSTOMER.DISPUTE.CREATED": `{"status":"OPEN","disputed_transactions":[{"seller_transaction_id":"PAID"}]}`,
		"CHECKOUT.ORDER.APPROVED":  `{"id":"PAID","status":"APPROVED"}`,
	} {
		event, err := scheme.Read(sources.Notification{Body: []byte(`{"id":"WH-1","event_type":"` + eventType + `","resource":` + resource + `}`)})
		want := map[bool]reconcile.Status{true: reconcile.PartiallyRefunded}[strings.HasSuffix(eventType, ".REFUNDED")]
		if err != nil || event.PaymentID != "PAID" || event.Status != want {
			t.Errorf("%s reads as %+v, %v", eventType, event, err)
		}
	}
}
