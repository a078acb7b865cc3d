package payouts

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"payrecon/reconcile"
)

// A payout is remembered under each of its ids, and its share of each payment under the payment's.
const payoutKey, carriedKey = "payout/", "carried/"

func factsOf(p *reconcile.Payout) (facts []reconcile.Fact) {
	encoded, _ := json.Marshal(p) // these types always encode
	for _, id := range p.IDs() {
		facts = append(facts, reconcile.Fact{Key: payoutKey + id, Value: encoded})
	}
	nets := map[string]reconcile.Amount{}
	for _, item := range p.Items {
		if item.PaymentID != "" {
			nets[item.PaymentID] = nets[item.PaymentID].Add(item.Gross).Sub(item.Fee)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(nets)) {
		facts = append(facts, reconcile.Fact{Key: carriedKey + id, Name: p.ID, Value: []byte(nets[id].String())})
	}
	return facts
}

func recall(ctx context.Context, memory reconcile.Memory, prefix string, ids []string) ([]reconcile.Fact, error) {
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = prefix + id
	}
	return memory.Recall(ctx, keys)
}

// recallPayouts returns them by each of their ids.
func recallPayouts(ctx context.Context, account *reconcile.Account, ids []string) (map[string]*reconcile.Payout, error) {
	facts, err := recall(ctx, account.Memory, payoutKey, ids)
	known := map[string]*reconcile.Payout{}
	for _, fact := range facts {
		var p reconcile.Payout
		if err := json.Unmarshal(fact.Value, &p); err != nil {
			return nil, fmt.Errorf("read the stored %s: %w", fact.Key, err)
		}
		p.Provider = account.Name // It may have been remembered under a former name.
		for _, id := range p.IDs() {
			known[id] = &p
		}
	}
	return known, err
}

// Carriers are the payouts that earlier runs saw carry a payment's money.
func Carriers(ctx context.Context, account *reconcile.Account, p *reconcile.Payment) (carried []reconcile.Carriage, err error) {
	facts, err := recall(ctx, account.Memory, carriedKey, append([]string{p.ID}, p.AltIDs...))
	if err != nil {
		return nil, err
	}
	for _, fact := range facts {
		known, err := recallPayouts(ctx, account, []string{fact.Name})
		if err != nil || known[fact.Name] == nil {
			return nil, err
		}
		c := reconcile.Carriage{PaymentID: p.ID, Payout: *known[fact.Name]}
		if err := c.Net.UnmarshalText(fact.Value); err != nil {
			return nil, err
		}
		carried = append(carried, c)
	}
	return carried, nil
}
