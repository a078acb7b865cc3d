package qvard

import (
	"time"

	"payrecon/sources"
)

// Habits say that Qvard's own retries end after about six minutes. Once the last one's signature is too old, a repeat is a person's resend.
func (webhooks) Habits() sources.Habits {
	return sources.Habits{RedeliverAfter: 10*time.Minute + maxAge}
}
