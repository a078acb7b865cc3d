package qvard

import (
	"time"

	"payrecon/sources"
)

// WebhookOptions say that Qvard's own retries end after about six minutes. Once the last one's signature is too old, a repeat is a person's resend.
func (webhooks) WebhookOptions() sources.WebhookOptions {
	return sources.WebhookOptions{RedeliverAfter: 10*time.Minute + maxAge}
}
