package stripe

import (
	"time"

	"payrecon/sources"
)

// WebhookOptions say that Stripe's own retries end after 3 days, so a later repeat is a person's resend.
func (scheme) WebhookOptions() sources.WebhookOptions {
	return sources.WebhookOptions{RedeliverAfter: 4 * 24 * time.Hour}
}
