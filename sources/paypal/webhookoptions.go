package paypal

import "payrecon/sources"

// WebhookOptions say that PayPal's own retries end after 3 days. Once the last one's signature is too old, a repeat is a person's resend.
func (*scheme) WebhookOptions() sources.WebhookOptions {
	return sources.WebhookOptions{RedeliverAfter: 4*day + maxSignatureAge}
}
