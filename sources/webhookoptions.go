package sources

import "time"

// WebhookOptions describe how a provider's webhooks differ from the usual: one event in each request, acknowledged by the HTTP status
// alone.
type WebhookOptions struct {
	// Acknowledgement is the body of a 200.
	Acknowledgement string
	// Split gives each event of a verified request a notification of its own.
	Split func(Notification) []Notification
	// RedeliverAfter, if set, is how long after a delivery a repeat counts as a duplicate. A later repeat is passed to the handler again.
	RedeliverAfter time.Duration
}

// SchemeWithOptions is a Scheme that has WebhookOptions.
type SchemeWithOptions interface {
	WebhookOptions() WebhookOptions
}
