package sandbox

import (
	"cmp"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

const stripeTolerance = 5 * time.Minute

// StripeHandler returns the shop's endpoint for events signed with the secret, usually fakestripe.WebhookSecret.
// It finds the order by metadata.order_id or client_reference_id.
func (s *Shop) StripeHandler(secret string) http.Handler {
	return s.handler(func(header http.Header, body []byte) (completion, error) {
		if err := verifyStripe(secret, header.Get("Stripe-Signature"), body, s.now()); err != nil {
			return completion{}, err
		}
		return readStripeEvent(body)
	})
}

func verifyStripe(secret, signature string, body []byte, now time.Time) error {
	stamp, signatures, _ := strings.Cut(signature, ",")
	seconds, err := strconv.ParseInt(strings.TrimPrefix(stamp, "t="), 10, 64)
	signedAt := time.Unix(seconds, 0)
	if err != nil || now.Sub(signedAt) > stripeTolerance {
		return errors.New("the signature has no timestamp, or an old one")
	}
	want := []byte(fakestripe.Sign(secret, signedAt, body))
	for candidate := range strings.SplitSeq(signatures, ",") {
		if hmac.Equal([]byte(stamp+","+candidate), want) {
			return nil
		}
	}
	return errors.New("the signature does not match")
}

func readStripeEvent(body []byte) (completion, error) {
	var event struct {
		Type string `json:"type"`
		Data struct {
			Object struct {
				ID                string `json:"id"`
				PaymentIntent     string `json:"payment_intent"`
				PaymentStatus     string `json:"payment_status"`
				Captured          bool   `json:"captured"`
				ClientReferenceID string `json:"client_reference_id"`
				Metadata          struct {
					OrderID string `json:"order_id"`
				} `json:"metadata"`
			} `json:"object"`
		} `json:"data"`
	}
	if err := json.Unmarshal(body, &event); err != nil {
		return completion{}, fmt.Errorf("read the event: %w", err)
	}
	object := event.Data.Object
	var isPaid bool
	switch event.Type {
	case "payment_intent.succeeded":
		isPaid = true
	case "charge.succeeded", "charge.captured":
		isPaid = object.Captured
	case "checkout.session.completed", "checkout.session.async_payment_succeeded":
		isPaid = object.PaymentStatus == "paid"
	}
	if !isPaid {
		return completion{}, nil
	}
	return completion{
		orderNumber: cmp.Or(object.Metadata.OrderID, object.ClientReferenceID),
		paymentID:   cmp.Or(object.PaymentIntent, object.ID),
	}, nil
}
