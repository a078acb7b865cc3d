// Package orders checks a shop's orders against its providers' payments.
//
// A check reads both sides into a snapshot, looks up whatever lacks its counterpart, and assesses every group
// that does not plainly agree. window.go does that for a span of time, and keys.go for some ids.
package orders

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

const topic = reconcile.OrderTopic

var shopSource = reconcile.Source{Topic: topic}

type Checker struct {
	Settings check.Settings
	Shop     reconcile.Shop
	Accounts []reconcile.Account
	// Source digests the settings that say which orders are the shop's; see identity.
	Source uint32
	// Memory keeps the orders that the shop has lost or overwritten.
	Memory reconcile.Memory
	// Links has those that people have made.
	Links reconcile.Memory
	Store Store
}

// Store is what the checker reads of the store, and only when it needs it.
type Store interface {
	ClosedCases(ctx context.Context, fromRun, beforeRun int64) ([]*reconcile.Case, error)
	OrderLists(ctx context.Context) ([]reconcile.OrderList, error)
	CasesAt(ctx context.Context, anchors []int64, onlyClosed bool) ([]*reconcile.Case, error)
}

// state is what the checker keeps between runs. It is stored as JSON.
type state struct {
	// Run is the one that stored it.
	Run      int64    `json:"run,omitzero"`
	Watches  []watch  `json:"watches,omitempty"`
	Identity identity `json:"identity,omitzero"`
	// Reading is the sum of the providers' Abilities.Reading.
	Reading uint32     `json:"reading,omitzero"`
	Sweep   sweep      `json:"sweep,omitzero"`
	Census  census     `json:"census,omitzero"`
	Stall   stall      `json:"stall,omitzero"`
	Words   knownWords `json:"words,omitzero"`
	// Earliest is the start of all the windows that runs have judged.
	Earliest time.Time `json:"earliest,omitzero"`
	// LinksSeen is the latest change of a link whose records a run has judged.
	LinksSeen int64 `json:"links_seen,omitzero"`
	// FixesFrom is the first run whose fixed orders no check has read again.
	FixesFrom int64 `json:"fixes_from,omitzero"`
	// HasHistory is set once the memory has any earlier order. Until then nothing needs to be recalled.
	HasHistory bool `json:"has_history,omitzero"`
}

func (*Checker) Topic() reconcile.Topic { return topic }

func (c *Checker) Sources() []reconcile.Source {
	sources := check.SourcesOf(topic, c.Accounts)
	for _, account := range c.Accounts {
		if needsInbox(&account) {
			sources = append(sources, inboxSource(account.Name))
		}
	}
	return sources
}

func (c *Checker) Check(ctx context.Context, scope check.Scope, open []*reconcile.Case) (check.Result, error) {
	before, err := check.State[state](&scope, topic)
	if err != nil {
		return check.Result{}, err
	}
	if scope.ByKeys() {
		return c.checkKeys(ctx, &scope, before, check.CasesOf(open, topic))
	}
	return c.checkWindow(ctx, &scope, before, open)
}

// Applied reports whose orders now all read paid or, for a payment that had none, whether a paid order now has its keys.
func (c *Checker) Applied(ctx context.Context, completions []check.Completion) ([]bool, error) {
	var keys reconcile.Keys
	for _, completion := range completions {
		fix := completion.Order
		for _, o := range fix.Orders {
			keys.OrderRefs = append(keys.OrderRefs, o.ID)
		}
		if len(fix.Orders) == 0 {
			keys.OrderRefs = append(keys.OrderRefs, fix.Payment.OrderRef)
			keys.PaymentIDs = slices.Concat(keys.PaymentIDs, []string{fix.Payment.ID}, fix.Payment.AltIDs)
		}
	}
	orders, err := c.Shop.Lookup(ctx, keys)
	if err != nil {
		return nil, err
	}
	paid := map[string]bool{}
	var paidRows []reconcile.Order
	for o := range orders.All {
		if o.Status.Paid() {
			paid[o.ID] = true
			paidRows = append(paidRows, *o)
		}
	}
	applied := make([]bool, len(completions))
	for i, completion := range completions {
		fix := completion.Order
		if len(fix.Orders) > 0 {
			applied[i] = !slices.ContainsFunc(fix.Orders, func(o reconcile.Order) bool { return !paid[o.ID] })
			continue
		}
		applied[i] = slices.ContainsFunc(paidRows, func(o reconcile.Order) bool {
			ref := fix.Payment.OrderRef
			return fix.Payment.HasID(o.PaymentID) || reconcile.IsKey(ref) && (o.ID == ref || o.Reference == ref)
		})
	}
	return applied, nil
}
