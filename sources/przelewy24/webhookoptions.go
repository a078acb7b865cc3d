package przelewy24

import (
	"time"

	"payrecon/sources"
)

// WebhookOptions say that a notification comes again until the handler has verified the transaction.
func (scheme) WebhookOptions() sources.WebhookOptions {
	return sources.WebhookOptions{RedeliverAfter: 2 * time.Minute}
}
