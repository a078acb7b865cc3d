package przelewy24

import (
	"time"

	"payrecon/sources"
)

// Habits say that a notification comes again until the handler has verified the transaction.
func (scheme) Habits() sources.Habits { return sources.Habits{RedeliverAfter: 2 * time.Minute} }
