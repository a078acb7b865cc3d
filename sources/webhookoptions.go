package sources

import (
	"context"
	"time"

	"payrecon/reconcile"
)

// WebhookOptions describe how a provider's webhooks differ from the usual: one event in each request, acknowledged by the HTTP status
// alone.
type WebhookOptions struct {
	// Acknowledgement is the body of a 200.
	Acknowledgement string
	// Split gives each event of a verified request a notification of its own.
	Split func(Notification) []Notification
	// RedeliverAfter, if set, is how long after a delivery a repeat counts as a duplicate. A later repeat is passed to the handler again.
	RedeliverAfter time.Duration
	// PresentStatus, if set, reads the status that a notification's payment has now. It is for a provider that repeats
	// a notification until the handler has confirmed the payment, which is Authorized until then.
	PresentStatus func(context.Context, Event) (reconcile.Status, error)
}

// SchemeWithOptions is a Scheme that has WebhookOptions.
type SchemeWithOptions interface {
	WebhookOptions() WebhookOptions
}
