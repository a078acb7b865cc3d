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

// loader gathers the sales behind any number of searches, each once. It is safe for concurrent use.
type loader struct {
	*Provider
	mu    sync.Mutex
	batch reconcile.Payments
	// orderless are the sales without an order id. finish asks the XML gateway whether a subscription billed them.
	orderless []reconcile.Payment
	// seen has the global ids that were added. wanted has the sales of which only a refund, dispute or capture was found.
	seen, wanted map[string]bool
	// accounts are the merchant accounts in which a payment was found.
	accounts map[string]bool
}

func (p *Provider) newLoader() *loader {
	return &loader{Provider: p, seen: map[string]bool{}, wanted: map[string]bool{}, accounts: map[string]bool{}}
}

func (r *loader) add(n *node) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen[n.ID] {
		return
	}
	r.seen[n.ID] = true
	if saleID := n.saleID(); saleID != "" {
		r.wanted[saleID] = true
		return
	}
	r.accounts[n.MerchantAccount] = true
	payment := n.payment()
	payment.Excluded = r.isOtherShops(n.MerchantAccount)
	if payment.OrderRef == "" && !payment.Excluded && n.Typename != refundType {
		r.orderless = append(r.orderless, payment)
	} else {
		r.batch.Add(&payment)
	}
	r.env.Progress(1)
}

// readPages visits a search's results from its first page on. It stops with errCapped where some may have been cut.
func (p *Provider) readPages(ctx context.Context, in *collection, input criteria, current page, visit func(*node)) error {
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

// find adds every payment that meets one of the inputs.
func (r *loader) find(ctx context.Context, inputs ...criteria) error {
	pages, err := r.search(ctx, payments, "", inputs...)
	for i := 0; err == nil && i < len(pages); i++ {
		err = r.readPages(ctx, payments, inputs[i], pages[i], r.add)
	}
	return err
}

func (r *loader) findByID(ctx context.Context, ids []string) error {
	return r.find(ctx, criteria{ID: oneOf{ids}})
}

// finish reads the wanted sales, and returns all payments. A refund of a partial capture takes two rounds.
func (r *loader) finish(ctx context.Context) ([]*reconcile.Payments, error) {
	for len(r.wanted) > 0 {
		ids := slices.DeleteFunc(slices.Sorted(maps.Keys(r.wanted)), func(id string) bool { return r.seen[id] })
		clear(r.wanted)
		if err := runAll(ctx, batchTasks(ids, pageSize, r.findByID)); err != nil {
			return nil, err
		}
		for _, id := range ids {
			if !r.seen[id] {
				return nil, fmt.Errorf("transaction %q has a refund, dispute or capture, but Braintree did not return it", id)
			}
		}
	}
	err := runAll(ctx, batchTasks(r.orderless, pageSize, r.nameSubscriptions))
	for i := range r.orderless {
		r.batch.Add(&r.orderless[i])
	}
	return []*reconcile.Payments{&r.batch}, err
}

type task func(context.Context) error

func batchTasks[Key any](keys []Key, size int, read func(context.Context, []Key) error) (tasks []task) {
	for batch := range slices.Chunk(keys, size) {
		tasks = append(tasks, func(ctx context.Context) error { return read(ctx, batch) })
	}
	return tasks
}

// runAll runs the tasks at once.
func runAll(ctx context.Context, tasks ...[]task) error {
	_, err := sources.Each(ctx, slices.Concat(tasks...), func(ctx context.Context, t task) (struct{}, error) { return struct{}{}, t(ctx) })
	return err
}
