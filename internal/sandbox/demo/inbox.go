package demo

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

const refusedEvent = "evt_demo_refused"

// refusingOnce makes the shop turn one event down the first time, so that there is one to retry.
func refusingOnce(shop http.Handler) http.Handler {
	var refused atomic.Bool
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // the handler refuses a body that was cut short
		if bytes.Contains(body, []byte(refusedEvent)) && !refused.Swap(true) {
			w.WriteHeader(http.StatusUnprocessableEntity)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		shop.ServeHTTP(w, r)
	})
}

// Notify makes three sales and tells the inbox of them: one gets through, the shop refuses one, and one has a wrong signature.
func (w *World) Notify(ctx context.Context, inbox http.Handler, now time.Time) error {
	for _, n := range []struct {
		order, event, secret string
		status               int
	}{
		{"2001", "evt_demo_delivered", fakestripe.WebhookSecret, http.StatusOK},
		{"2002", refusedEvent, fakestripe.WebhookSecret, http.StatusOK},
		{"2003", "evt_demo_rejected", "whsec_of_another_endpoint", http.StatusBadRequest},
	} {
		order := sandbox.Order{Number: n.order, State: sandbox.AwaitingPayment, Total: "39.00", Currency: "eur", Provider: "stripe", CreatedAt: now}
		if err := w.shop.Add(ctx, order); err != nil {
			return err
		}
		payment := w.stripe.Create(now, 3900, "eur", fakestripe.Order(n.order), fakestripe.LostWebhooks()).Succeed(now)
		body := fmt.Sprintf(`{"id":%q,"object":"event","type":"payment_intent.succeeded","created":%d,`+
			`"data":{"object":{"object":"payment_intent","id":%q,"metadata":{"order_id":%q}}}}`, n.event, now.Unix(), payment.ID(), n.order)
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/webhooks/stripe", strings.NewReader(body))
		request.Header.Set("Content-Type", "application/json")
		request.Header.Set("Stripe-Signature", fakestripe.Sign(n.secret, now, []byte(body)))
		answer := httptest.NewRecorder()
		inbox.ServeHTTP(answer, request)
		if answer.Code != n.status {
			return fmt.Errorf("the inbox answered %s with HTTP %d", n.event, answer.Code)
		}
	}
	return nil
}
