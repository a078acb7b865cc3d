package qvard

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// maxAge outlasts Qvard's six minutes of retries, which may keep their first timestamp.
const maxAge = 10 * time.Minute

type webhooks struct {
	layout   Layout
	lookupBy Key
}

type message struct {
	ID     scalar `json:"id"` // what the shop sent at creation
	Status scalar `json:"status"`
}

func (w webhooks) Scheme() sources.Scheme { return w }

func (w webhooks) Sign(n sources.Notification, key secret.Value, at time.Time) (sources.Notification, error) {
	if w.layout == (Layout{}) {
		return n, errNoLayout
	}
	header := http.Header{}
	maps.Copy(header, n.Header)
	header.Set(signatureHeader, w.layout.header(key, w.layout.stamp(at), n.Body))
	return sources.Notification{Header: header, Body: n.Body}, nil
}

func (w webhooks) Verify(_ context.Context, n sources.Notification, key secret.Value, now time.Time) error {
	if w.layout == (Layout{}) {
		return errNoLayout
	}
	at, ok := w.layout.signedAt(n, key)
	if !ok {
		return sources.ErrBadSignature
	}
	if now.Sub(at).Abs() > maxAge {
		return fmt.Errorf("%w: its timestamp is more than %v from now", sources.ErrBadSignature, maxAge)
	}
	return nil
}

func (w webhooks) Read(n sources.Notification) (sources.Event, error) {
	var m message
	if err := json.Unmarshal(n.Body, &m); err != nil || m.ID == "" {
		return sources.Event{}, errors.New("the body is not a Qvard webhook: JSON with id and status")
	}
	event := sources.Event{ID: string(m.ID + ":" + m.Status), Type: string(m.Status), OrderRef: string(m.ID), Status: statuses[m.Status]}
	if w.lookupBy == OrderID {
		event.PaymentID = event.OrderRef
	}
	return event, nil
}

func (webhooks) Delivered(status int) bool { return status == http.StatusOK }

func (webhooks) Sample(orderRef string, _ time.Time) sources.Notification {
	body, _ := json.Marshal(message{scalar(orderRef), "completed"}) // strings always encode
	return sources.Notification{Header: http.Header{"Content-Type": {"application/json"}}, Body: body}
}

// Completion names the order, as Qvard's own message does.
func (w webhooks) Completion(_ context.Context, fix reconcile.Fix) (sources.Notification, error) {
	ref := fix.Payment.OrderRef
	for i := range fix.Orders {
		own := cmp.Or(fix.Payment.OrderRef, fix.Orders[i].Reference, fix.Orders[i].ID)
		ref = cmp.Or(ref, own)
		if ref != own {
			return sources.Notification{}, &reconcile.RefusedError{Reason: "several orders share the payment, and Qvard's message names only one. " + w.ResendSteps()}
		}
	}
	return w.Sample(ref, time.Time{}), nil
}

func (webhooks) ResendSteps() string {
	return "In Qvard's panel, open the payment and resend its webhook"
}
