package sources

import "time"

// WebhookOptions are where a provider's webhooks depart from one event a request, acknowledged by the status alone.
type WebhookOptions struct {
	// Acknowledgement is the body of a 200.
	Acknowledgement string
	// Split gives each event of a verified request a notification of its own.
	Split func(Notification) []Notification
	// RedeliverAfter, if set, is how long after a delivery a repeat stops being a duplicate, and is meant for the handler.
	RedeliverAfter time.Duration
}

// SchemeWithOptions is a Scheme that has WebhookOptions.
type SchemeWithOptions interface {
	WebhookOptions() WebhookOptions
}
