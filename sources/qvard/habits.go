package qvard

import (
	"time"

	"payrecon/sources"
)

// Habits say that Qvard's own retries end after about six minutes, so a later repeat is a person's resend.
func (webhooks) Habits() sources.Habits { return sources.Habits{RedeliverAfter: 15 * time.Minute} }
