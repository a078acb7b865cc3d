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
	// A shop's code can change, so what was learnt about it expires.
	earlyIDsTTL = 90 * 24 * time.Hour
)

// EarlyIDs learns whether the shop stores a payment's id when the checkout begins, or only when the webhook arrives. That matters for a
// provider that can be asked only by its own id: in a shop that stores it late, an order without an id may be one whose webhook was lost.
type EarlyIDs struct {
	Env Env
	// seen is when the shop last stored an id early. It is kept here too, because a dry run cannot write to Memory.
	seen time.Time
}

// Mark sets EarlyIDs on the doubts if the shop was recently seen to store ids early. The evidence is an order that stores the id of a
// payment in unannounced, which are those that no webhook has reported as paid.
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
		if err == nil && len(facts) > 0 && now.Sub(e.seen) >= earlyIDsTTL {
			err = e.seen.UnmarshalText(facts[0].Value)
		}
		if err != nil {
			return fmt.Errorf("recall when ids are stored: %w", err)
		}
	}
	for i := range doubts {
		doubts[i].EarlyIDs = now.Sub(e.seen) < earlyIDsTTL
	}
	return nil
}
