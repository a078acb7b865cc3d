package paypal

import "payrecon/sources"

// Habits say that PayPal's own retries end after 3 days. Once the last one's signature is too old, a repeat is a person's resend.
func (*scheme) Habits() sources.Habits {
	return sources.Habits{RedeliverAfter: 4*day + maxSignatureAge}
}
