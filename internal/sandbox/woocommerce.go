package sandbox

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"
)

// The gateway puts off an intent's event by this long, in case the buyer's browser completes the order first.
const wooCommerceDelay = 2 * time.Minute

// WooCommerce takes the events of collected payments as WooCommerce's Stripe gateway 10.7 does, on the tables of
// High-Performance Order Storage. The gateway asks Stripe how a payment stands; this takes every payment for collected.
type WooCommerce struct {
	DB     *sql.DB
	Secret string
	Now    func() time.Time

	mu       sync.Mutex
	deferred []deferredEvent
	warns    bool
}

type deferredEvent struct {
	intentID string
	due      time.Time
}

type wooCommerceEvent struct {
	Type string `json:"type"`
	Data struct {
		Object struct {
			ID       string `json:"id"`
			Captured bool   `json:"captured"`
			Method   struct {
				Type string `json:"type"`
			} `json:"payment_method_details"`
		} `json:"object"`
	} `json:"data"`
}

// ServeHTTP answers 204 to a bad signature, and 200 to every other event, also one that it ignores.
func (w *WooCommerce) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	body, err := io.ReadAll(r.Body)
	var event wooCommerceEvent
	err = errors.Join(err, verifyStripe(w.Secret, r.Header.Get("Stripe-Signature"), body, w.Now()), json.Unmarshal(body, &event))
	w.warns = err != nil
	if err != nil {
		reply.WriteHeader(http.StatusNoContent)
		return
	}
	if err := w.apply(r.Context(), &event); err != nil {
		http.Error(reply, err.Error(), http.StatusInternalServerError)
	}
}

// Warns reports whether the gateway's settings would show that the latest webhook failed.
func (w *WooCommerce) Warns() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.warns
}

func (w *WooCommerce) apply(ctx context.Context, event *wooCommerceEvent) error {
	object := &event.Data.Object
	switch event.Type {
	case "payment_intent.succeeded":
		w.deferred = append(w.deferred, deferredEvent{object.ID, w.Now().Add(wooCommerceDelay)})
	case "checkout.session.completed", "checkout.session.async_payment_succeeded":
		return w.complete(ctx, "status IN ('wc-pending', 'wc-failed', 'wc-on-hold') AND "+hasMeta, "_stripe_checkout_session_id", object.ID)
	case "charge.captured":
		return w.complete(ctx, "transaction_id = ? AND "+hasMeta, object.ID, "_stripe_charge_captured", "no")
	case "charge.succeeded":
		if object.Captured && object.Method.Type != "card" {
			return w.complete(ctx, "status = 'wc-on-hold' AND transaction_id = ?", object.ID)
		}
	}
	return nil
}

// RunCron applies the events that were put off and are now due.
func (w *WooCommerce) RunCron(ctx context.Context) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.deferred = slices.DeleteFunc(w.deferred, func(e deferredEvent) bool {
		if e.due.After(w.Now()) {
			return false
		}
		err = errors.Join(err, w.complete(ctx, "status IN ('wc-pending', 'wc-failed') AND "+hasMeta, "_stripe_intent_id", e.intentID))
		return true
	})
	return err
}

const hasMeta = "id IN (SELECT order_id FROM wp_wc_orders_meta WHERE meta_key = ? AND meta_value = ?)"

// complete marks paid the order that meets the condition, if there is one.
func (w *WooCommerce) complete(ctx context.Context, condition string, values ...any) error {
	_, err := w.DB.ExecContext(ctx, "UPDATE wp_wc_orders SET status = 'wc-processing', date_updated_gmt = ? WHERE "+condition,
		append([]any{w.Now().UTC().Format(time.DateTime)}, values...)...)
	return err
}
