package sources

import (
	"context"
	"fmt"

	"payrecon/reconcile"
)

// Link ties a payment to its order where the provider cannot be searched by order.
type Link struct {
	OrderRef, PaymentID string
	// Via is the provider's id of the checkout that made the payment, if there was one.
	Via string
}

// Links remembers links in both directions.
type Links struct{ Memory reconcile.Memory }

// The prefixes keep order references and payment ids in separate namespaces.
const (
	orderPrefix   = "order:"
	paymentPrefix = "payment:"
)

func (l Links) Remember(ctx context.Context, links []Link) error {
	if len(links) == 0 {
		return nil
	}
	facts := make([]reconcile.Fact, 0, 2*len(links))
	for _, link := range links {
		facts = append(facts,
			reconcile.Fact{Key: orderPrefix + link.OrderRef, Name: link.PaymentID, Value: []byte(link.Via)},
			reconcile.Fact{Key: paymentPrefix + link.PaymentID, Name: link.OrderRef, Value: []byte(link.Via)})
	}
	if err := l.Memory.Remember(ctx, facts); err != nil {
		return fmt.Errorf("remember links: %w", err)
	}
	return nil
}

// OfOrders returns the links that have one of the order references.
func (l Links) OfOrders(ctx context.Context, refs []string) ([]Link, error) {
	return l.recall(ctx, orderPrefix, refs, func(ref, id, via string) Link { return Link{ref, id, via} })
}

// OfPayments returns the links that have one of the payment ids.
func (l Links) OfPayments(ctx context.Context, ids []string) ([]Link, error) {
	return l.recall(ctx, paymentPrefix, ids, func(id, ref, via string) Link { return Link{ref, id, via} })
}

func (l Links) recall(ctx context.Context, prefix string, keys []string, link func(key, name, via string) Link) ([]Link, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	prefixed := make([]string, len(keys))
	for i, key := range keys {
		prefixed[i] = prefix + key
	}
	facts, err := l.Memory.Recall(ctx, prefixed)
	if err != nil {
		return nil, fmt.Errorf("recall links: %w", err)
	}
	links := make([]Link, len(facts))
	for i, fact := range facts {
		links[i] = link(fact.Key[len(prefix):], fact.Name, string(fact.Value))
	}
	return links, nil
}
