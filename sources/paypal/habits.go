package paypal

import (
	"time"

	"payrecon/sources"
)

// Habits say that PayPal's own retries end after 3 days, so a later repeat is a person's resend.
func (*scheme) Habits() sources.Habits { return sources.Habits{RedeliverAfter: 4 * 24 * time.Hour} }
