package stripe

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
)

// Up to this many objects are asked for one by one, without trying a list.
const maxSingleReads = 10

var errTooLong = errors.New("the list has more pages than it would save requests")

// pageBudget is how many more pages a list may take. Stripe does not tell a list's length, so the only way
// to learn whether listing beats asking one by one is to list until it has cost as many requests.
type pageBudget struct{ atomic.Int64 }

func budgetOf(pages int) *pageBudget {
	var b pageBudget
	b.Store(int64(pages))
	return &b
}

// listWithin is listCreated, and reports false if the budget ran out first.
func listWithin[T listed](ctx context.Context, p *Provider, path string, query url.Values, created span, budget *pageBudget) ([]T, bool, error) {
	fetch := createdPages[T](p, path, query)
	all, err := scan(ctx, []span{created}, p.width(path), func(ctx context.Context, c cursor) (page[T], error) {
		if budget.Add(-1) < 0 {
			return page[T]{}, errTooLong
		}
		return fetch(ctx, c)
	})
	if errors.Is(err, errTooLong) {
		return nil, false, nil
	}
	return all, err == nil, err
}

// forEach joins the results of a read for each id, in no order.
func forEach[T any](ctx context.Context, ids []string, read func(ctx context.Context, id string) ([]T, error)) (all []T, err error) {
	var mu sync.Mutex
	steps := make([]step, len(ids))
	for i, id := range ids {
		steps[i] = func(ctx context.Context) error {
			items, err := read(ctx, id)
			mu.Lock()
			defer mu.Unlock()
			all = append(all, items...)
			return err
		}
	}
	err = runAll(ctx, steps...)
	return all, err
}

func with(query url.Values, name, value string) url.Values {
	joined := url.Values{name: {value}}
	maps.Copy(joined, query)
	return joined
}

// listFor returns at least the objects whose filter has one of the ids. They were all created in the span.
func listFor[T listed](ctx context.Context, p *Provider, path string, query url.Values, created span, filter string, ids []string) ([]T, error) {
	if len(ids) > maxSingleReads {
		if all, complete, err := listWithin[T](ctx, p, path, query, created, budgetOf(len(ids))); complete || err != nil {
			return all, err
		}
	}
	return forEach(ctx, ids, func(ctx context.Context, id string) ([]T, error) {
		return listAll[T](ctx, p, path, with(query, filter, id))
	})
}

// into makes a step that keeps a read's result.
func into[T any](result *[]T, read func(context.Context) ([]T, error)) step {
	return func(ctx context.Context) (err error) {
		*result, err = read(ctx)
		return err
	}
}

func createdInto[T listed](p *Provider, result *[]T, path string, query url.Values, created span) step {
	return into(result, func(ctx context.Context) ([]T, error) { return listCreated[T](ctx, p, path, query, created) })
}

// distinct returns the ids that have the prefix and could be Stripe's, each once.
func distinct(ids []string, prefix string) []string {
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool {
		return len(id) <= len(prefix) || len(id) > maxIDLen || id[:len(prefix)] != prefix
	})
}
