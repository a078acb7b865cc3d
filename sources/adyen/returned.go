package adyen

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
)

// transferKey is followed by a transfer's id.
const transferKey = "transfer/"

// credit is a row that gives a payout back.
type credit struct {
	reconcile.Money
	reference string
	at        time.Time
}

// asPayout stands for a credit that fits no known payout. As a negative payout that the books lack, it becomes a case.
func (c credit) asPayout(batch, place int) reconcile.Payout {
	return reconcile.Payout{
		ID: fmt.Sprintf("batch %d return %d", batch, place+1), Status: reconcile.Succeeded, RawStatus: returnedPayout,
		Currency: c.Currency, Amount: c.Amount.Neg(), PaidAt: c.at,
	}
}

// transfer is remembered, since a run may read a payout's batch without that of its return, or the reverse.
type transfer struct {
	Batch  int              `json:"batch"`
	Payout reconcile.Payout `json:"payout"`
}

// payoutsOf lists the batches' payouts. One has failed once a later batch credits its whole amount under its transfer's id.
func payoutsOf(ctx context.Context, memory reconcile.Memory, batches map[int]batch) (listing reconcile.PayoutListing, err error) {
	known, err := recallTransfers(ctx, memory, batches)
	if err != nil {
		return listing, err
	}
	changed := map[string]bool{}
	for _, number := range slices.Sorted(maps.Keys(batches)) {
		for i, c := range batches[number].credits {
			id := transferID.FindString(c.reference)
			t, ok := known[id]
			if !ok || t.Batch >= number || c.Money != (reconcile.Money{Currency: t.Payout.Currency, Amount: t.Payout.Amount}) {
				listing.Notes = append(listing.Notes,
					fmt.Sprintf("batch %d credits back a payout of %s (%.80q); check whether the bank returned it", number, c.Money, c.reference))
				listing.Payouts = append(listing.Payouts, c.asPayout(number, i))
				continue
			}
			t.Payout.Status, t.Payout.RawStatus = reconcile.Failed, returnedPayout
			known[id], changed[id] = t, true
			if !slices.ContainsFunc(listing.Payouts, func(p reconcile.Payout) bool { return p.ID == id }) {
				listing.Payouts = append(listing.Payouts, t.Payout)
			}
		}
		for _, p := range batches[number].payouts {
			t := known[p.ID]
			if transferID.MatchString(p.ID) && (t.Batch < number || t.Batch == number && t.Payout.Status != reconcile.Failed) {
				known[p.ID], changed[p.ID] = transfer{number, p}, true
			}
			listing.Payouts = append(listing.Payouts, p)
		}
	}
	for i := range listing.Payouts {
		if p := &listing.Payouts[i]; known[p.ID].Payout.Status == reconcile.Failed {
			p.Status, p.RawStatus = reconcile.Failed, returnedPayout
		}
	}
	var facts []reconcile.Fact
	for id := range changed {
		value, _ := json.Marshal(known[id]) // a payout always encodes
		facts = append(facts, reconcile.Fact{Key: transferKey + id, Value: value})
	}
	return listing, memory.Remember(ctx, facts)
}

func recallTransfers(ctx context.Context, memory reconcile.Memory, batches map[int]batch) (map[string]transfer, error) {
	var keys []string
	for _, b := range batches {
		for _, p := range b.payouts {
			keys = append(keys, transferKey+p.ID)
		}
		for _, c := range b.credits {
			keys = append(keys, transferKey+transferID.FindString(c.reference))
		}
	}
	facts, err := memory.Recall(ctx, keys)
	if err != nil {
		return nil, fmt.Errorf("recall payouts: %w", err)
	}
	known := map[string]transfer{}
	for _, fact := range facts {
		var t transfer
		if err := json.Unmarshal(fact.Value, &t); err != nil {
			return nil, fmt.Errorf("recall %s: %w", fact.Key, err)
		}
		known[t.Payout.ID] = t
	}
	return known, nil
}
