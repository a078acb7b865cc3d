package payouts

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// A payout is remembered under each of its ids, and its share of each payment under the payment's.
const payoutKey, carriedKey = "payout/", "carried/"

// Its id is also remembered under its day, and its lines at the bank under its id.
const dayKey, receivedKey = "day/", "received/"

func factsOf(p *reconcile.Payout) (facts []reconcile.Fact) {
	encoded, _ := json.Marshal(p) // these types always encode
	for _, id := range p.IDs() {
		facts = append(facts, reconcile.Fact{Key: payoutKey + id, Value: encoded})
	}
	facts = append(facts, reconcile.Fact{Key: dayKey + dayName(p.PaidAt), Name: p.ID})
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
		receipts, err := recallReceipts(ctx, account.Memory, []string{fact.Name})
		if err != nil {
			return nil, err
		}
		c.Payout.Received = receipts[fact.Name]
		if err := c.Net.UnmarshalText(fact.Value); err != nil {
			return nil, err
		}
		carried = append(carried, c)
	}
	return carried, nil
}

func dayName(at time.Time) string { return at.UTC().Format(time.DateOnly) }

// Remembered returns the accounts' payouts that earlier runs saw paid on the days of a time.
func Remembered(ctx context.Context, accounts []reconcile.Account, paid reconcile.Window) (payouts []reconcile.Payout, err error) {
	var days []string
	for at := paid.From; at.Before(paid.To.Add(times.Day)); at = at.Add(times.Day) {
		days = append(days, dayName(at))
	}
	for _, account := range check.AccountsThat[reconcile.Payer](accounts) {
		facts, err := recall(ctx, account.Memory, dayKey, days)
		if err != nil {
			return nil, err
		}
		ids := make([]string, len(facts))
		for i, fact := range facts {
			ids[i] = fact.Name
		}
		known, err := recallPayouts(ctx, &account, ids)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if known[id] != nil {
				payouts = append(payouts, *known[id])
			}
		}
	}
	return payouts, nil
}

func factOfReceipts(p *reconcile.Payout) reconcile.Fact {
	encoded, _ := json.Marshal(p.Received) // these types always encode
	return reconcile.Fact{Key: receivedKey + p.ID, Value: encoded}
}

// recallReceipts returns them by the payout's id.
func recallReceipts(ctx context.Context, memory reconcile.Memory, ids []string) (map[string][]reconcile.Receipt, error) {
	facts, err := recall(ctx, memory, receivedKey, ids)
	receipts := map[string][]reconcile.Receipt{}
	for _, fact := range facts {
		var some []reconcile.Receipt
		if err := json.Unmarshal(fact.Value, &some); err != nil {
			return nil, fmt.Errorf("read the stored %s: %w", fact.Key, err)
		}
		receipts[strings.TrimPrefix(fact.Key, receivedKey)] = some
	}
	return receipts, err
}
