package orders

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// history is the rows that runs have seen and the shop no longer shows: lost orders, and payment ids and statuses that were overwritten.
// Each is remembered under its order's id and under its payment's.
type history struct {
	memory reconcile.Memory
	// exists is false until anything was remembered.
	exists   bool
	rows     map[string][]match.KnownOrder
	recalled map[string]bool
}

const orderKey, paymentKey = "order/", "payment/"

func newHistory(memory reconcile.Memory, exists bool) *history {
	return &history{memory: memory, exists: exists, rows: map[string][]match.KnownOrder{}, recalled: map[string]bool{}}
}

// remember also holds the rows for this check, since a dry run stores nothing.
func (h *history) remember(ctx context.Context, rows []match.KnownOrder) error {
	if len(rows) == 0 {
		return nil
	}
	var facts []reconcile.Fact
	for _, k := range rows {
		value, err := json.Marshal(k)
		if err != nil {
			return err
		}
		keys := []string{orderKey + k.ID}
		if reconcile.IsKey(k.PaymentID) {
			keys = append(keys, paymentKey+k.PaymentID)
		}
		for _, key := range keys {
			facts = append(facts, reconcile.Fact{Key: key, Name: factName(&k), Value: value})
			h.rows[key] = append(h.rows[key], k)
		}
		h.exists = true
	}
	return h.memory.Remember(ctx, facts)
}

// factName keeps a later row of an order from replacing one that tells more.
func factName(k *match.KnownOrder) string {
	name := k.ID + "/" + strconv.FormatInt(k.CreatedAt.Unix(), 10) + "/" + k.PaymentID
	switch {
	case k.Restored:
		return name + "/restored/" + strconv.FormatInt(k.ChangedAt.Unix(), 10)
	case k.Charged || k.Paid && !k.Partly:
		return name
	case k.Canceled:
		return name + "/canceled"
	case k.Partly:
		return name + "/partly"
	}
	return name + "/unpaid"
}

// recallHistory reads what is remembered of the groups' orders and payments.
func (s *snapshot) recallHistory(ctx context.Context, roots []match.Node) {
	h := s.history
	if !h.exists {
		return
	}
	var keys []string
	var g match.Group
	for _, root := range roots {
		s.records.Load(root, &g)
		for i := range g.Orders {
			addOnce(&h.recalled, &keys, orderKey+g.Orders[i].ID)
		}
		for i := range g.Payments {
			for _, id := range append([]string{g.Payments[i].ID}, g.Payments[i].AltIDs...) {
				addOnce(&h.recalled, &keys, paymentKey+id)
			}
		}
	}
	if err := h.recall(ctx, keys); err != nil {
		s.storeErr = err
	}
}

func (h *history) recall(ctx context.Context, keys []string) error {
	facts, err := h.memory.Recall(ctx, keys)
	if err != nil {
		return err
	}
	for _, fact := range facts {
		var k match.KnownOrder
		if err := json.Unmarshal(fact.Value, &k); err != nil {
			return fmt.Errorf("read the stored %s: %w", fact.Key, err)
		}
		h.rows[fact.Key] = append(h.rows[fact.Key], k)
		h.exists = true
	}
	return nil
}

// formerPaymentIDs are the ids that the group's orders once stored for the provider.
func (h *history) formerPaymentIDs(g *match.Group, p *provider) (ids []string) {
	if len(h.rows) == 0 {
		return nil
	}
	for i := range g.Orders {
		o := &g.Orders[i]
		for _, k := range h.rows[orderKey+o.ID] {
			if k.Is(o) && k.PaymentID != o.PaymentID && reconcile.IsKey(k.PaymentID) && p.mayBe(k.Provider) {
				ids = append(ids, k.PaymentID)
			}
		}
	}
	return ids
}

// ordersThatStored are the earlier rows with an id of the payment.
func (h *history) ordersThatStored(p *reconcile.Payment) (rows []match.KnownOrder) {
	if len(h.rows) == 0 {
		return nil
	}
	for _, id := range append([]string{p.ID}, p.AltIDs...) {
		rows = append(rows, h.rows[paymentKey+id]...)
	}
	return rows
}

// earlierOrderOf returns the id of an order outside the group that a run has seen the payment pay, or blank.
func (h *history) earlierOrderOf(g *match.Group, p *reconcile.Payment, claimed bool) string {
	if len(h.rows) == 0 {
		return ""
	}
	// An order keeps its time of creation when the query takes its id from another column.
	inGroup := func(k match.KnownOrder) bool {
		return slices.ContainsFunc(slices.Concat(g.Orders, g.Rows), func(o reconcile.Order) bool {
			return k.Is(&o) || o.CreatedAt.Equal(k.CreatedAt) && o.Status.Paid()
		})
	}
	// An order that claims the money was most likely entered again after a run reported it lost.
	// That is not so of one that took over the number unseen, well after the payment.
	counts := func(k match.KnownOrder) bool {
		created, _ := g.Life()
		return (k.Paid || k.Charged) && !inGroup(k) && (!claimed || k.NumberReused && created.Sub(p.CreatedAt) > time.Hour && !g.Stores(p))
	}
	for _, k := range h.ordersThatStored(p) {
		// A payment that names an order of the group was only stored with the other by mistake.
		namesOwn := slices.ContainsFunc(g.Orders, func(o reconcile.Order) bool {
			return o.ID != k.ID && reconcile.IsKey(p.OrderRef) && (p.OrderRef == o.ID || p.OrderRef == o.Reference && o.Reference != k.Reference)
		})
		if counts(k) && !namesOwn {
			return k.ID
		}
	}
	for i := range g.Orders {
		o := &g.Orders[i]
		for _, k := range h.rows[orderKey+o.ID] {
			if counts(k) && p.CreatedAt.Before(o.CreatedAt) && !g.Stores(p) {
				return k.ID
			}
		}
	}
	return ""
}
