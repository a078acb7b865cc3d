package sources

import (
	"context"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
)

const (
	earlyIDsKey = "early ids"
	// A shop's code changes, so the proof has to be renewed.
	earlyIDsLife = 90 * 24 * time.Hour
)

// EarlyIDs is for a provider that can be asked only by its own id. It learns whether the shop stores that id as a payment
// begins. One that stores it with the notification lacks it for just the orders whose notification was lost.
type EarlyIDs struct {
	Env  Env
	seen time.Time // a dry run's memory keeps nothing
}

// Mark sets EarlyIDs on the doubts, if an order has lately stored the id of a payment that no notification had told of.
func (e *EarlyIDs) Mark(ctx context.Context, queries []reconcile.Query, unannounced map[string]bool, doubts []reconcile.Doubt) error {
	proves := func(q reconcile.Query) bool {
		return len(q.OrderRefs) > 0 && slices.ContainsFunc(q.PaymentIDs, func(id string) bool { return unannounced[id] })
	}
	now := e.Env.Now()
	if slices.ContainsFunc(queries, proves) {
		e.seen = now
		if err := e.Env.Memory.Remember(ctx, []reconcile.Fact{{Key: earlyIDsKey, Value: now.AppendFormat(nil, time.RFC3339)}}); err != nil {
			return fmt.Errorf("remember when ids are stored: %w", err)
		}
	} else if len(doubts) > 0 {
		facts, err := e.Env.Memory.Recall(ctx, []string{earlyIDsKey})
		if err == nil && len(facts) > 0 && now.Sub(e.seen) >= earlyIDsLife {
			err = e.seen.UnmarshalText(facts[0].Value)
		}
		if err != nil {
			return fmt.Errorf("recall when ids are stored: %w", err)
		}
	}
	for i := range doubts {
		doubts[i].EarlyIDs = now.Sub(e.seen) < earlyIDsLife
	}
	return nil
}
