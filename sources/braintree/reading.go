package braintree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	// Braintree silently cuts a search at 50,000 transactions, and others at 10,000. It does not say
	// which holds for GraphQL, so no search that reaches the lower one is trusted.
	resultCap = 10_000
)

var errCapped = errors.New("a search has more results than Braintree is sure to return")

// reading gathers the sales behind any number of searches, each once. It is safe for concurrent use.
type reading struct {
	*Provider
	mu    sync.Mutex
	batch reconcile.Payments
	// orderless wait to be asked about, as only the XML gateway tells which sales a subscription made.
	orderless []reconcile.Payment
	// By global id: what has been taken in, and the sales of which only a part was seen.
	seen, wanted map[string]bool
	// accounts are the merchant accounts in which a payment was found.
	accounts map[string]bool
}

func (p *Provider) newReading() *reading {
	return &reading{Provider: p, seen: map[string]bool{}, wanted: map[string]bool{}, accounts: map[string]bool{}}
}

func (r *reading) take(n *node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[n.ID] {
		return
	}
	r.seen[n.ID] = true
	if owner := n.owner(); owner != "" {
		r.wanted[owner] = true
		return
	}
	r.accounts[n.MerchantAccount] = true
	payment := n.payment()
	payment.Excluded = r.foreign(n.MerchantAccount)
	if payment.OrderRef == "" && !payment.Excluded && n.Typename != refundType {
		r.orderless = append(r.orderless, payment)
	} else {
		r.batch.Add(&payment)
	}
	r.env.Progress(1)
}

// walk visits a search's results from its first page on. It stops with errCapped where some may have been cut.
func (p *Provider) walk(ctx context.Context, in *collection, input criteria, current page, visit func(*node)) error {
	cursors := map[string]bool{}
	for count := 0; ; {
		for _, edge := range current.Edges {
			visit(edge.Node)
		}
		count += len(current.Edges)
		switch {
		case count >= p.resultCap:
			return errCapped
		case !*current.Info.More:
			return nil
		case cursors[current.Info.Cursor]:
			return fmt.Errorf("search %s: the pages repeat", in.field)
		}
		cursors[current.Info.Cursor] = true
		next, err := p.search(ctx, in, current.Info.Cursor, input)
		if err != nil {
			return err
		}
		current = next[0]
	}
}

// find takes in every payment that meets one of the inputs.
func (r *reading) find(ctx context.Context, inputs ...criteria) error {
	pages, err := r.search(ctx, payments, "", inputs...)
	for i := 0; err == nil && i < len(pages); i++ {
		err = r.walk(ctx, payments, inputs[i], pages[i], r.take)
	}
	return err
}

func (r *reading) findByID(ctx context.Context, ids []string) error {
	return r.find(ctx, criteria{ID: oneOf{ids}})
}

// finish reads the sales of which only a part was seen. A refund of a partial capture takes two rounds.
func (r *reading) finish(ctx context.Context) ([]*reconcile.Payments, error) {
	for len(r.wanted) > 0 {
		ids := slices.DeleteFunc(slices.Sorted(maps.Keys(r.wanted)), func(id string) bool { return r.seen[id] })
		clear(r.wanted)
		if err := all(ctx, inBatches(ids, pageSize, r.findByID)); err != nil {
			return nil, err
		}
		for _, id := range ids {
			if !r.seen[id] {
				return nil, fmt.Errorf("transaction %q has a refund, dispute or capture, but Braintree did not return it", id)
			}
		}
	}
	err := all(ctx, inBatches(r.orderless, pageSize, r.nameSubscriptions))
	for i := range r.orderless {
		r.batch.Add(&r.orderless[i])
	}
	return []*reconcile.Payments{&r.batch}, err
}

type task func(context.Context) error

func inBatches[Key any](keys []Key, size int, read func(context.Context, []Key) error) (tasks []task) {
	for batch := range slices.Chunk(keys, size) {
		tasks = append(tasks, func(ctx context.Context) error { return read(ctx, batch) })
	}
	return tasks
}

// all runs the tasks at once.
func all(ctx context.Context, tasks ...[]task) error {
	_, err := sources.Each(ctx, slices.Concat(tasks...), func(ctx context.Context, t task) (struct{}, error) { return struct{}{}, t(ctx) })
	return err
}
