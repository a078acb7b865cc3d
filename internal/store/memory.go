package store

import (
	"context"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// keysAtATime bounds a query's parameters. The SQLite driver's cost grows with their square.
const keysAtATime = 200

type memory struct {
	*Store
	provider string
}

// Memory is a provider's own part of the store. It saves only while the lease is held, so that a dry run or a look-up changes nothing.
func (s *Store) Memory(provider string) reconcile.Memory { return memory{s, provider} }

func (m memory) Remember(ctx context.Context, facts []reconcile.Fact) error {
	if ctx.Value(holderKey{}) == nil || len(facts) == 0 {
		return nil
	}
	// PostgreSQL refuses a statement that sets one row twice.
	last := map[[2]string]int{}
	for i, fact := range facts {
		last[[2]string{fact.Key, fact.Name}] = i
	}
	distinct := make([]reconcile.Fact, 0, len(last))
	for i, fact := range facts {
		if last[[2]string{fact.Key, fact.Name}] == i {
			distinct = append(distinct, fact)
		}
	}
	return m.write(ctx, "remember", func(t tx) error { return m.insert(t, distinct) })
}

func (m memory) insert(t tx, facts []reconcile.Fact) error {
	return insertAll(t, `INSERT INTO memory (shop, provider, key, name, value) VALUES %s
		ON CONFLICT (shop, provider, key, name) DO UPDATE SET value = excluded.value`, facts,
		func(args []any, f reconcile.Fact) []any {
			return append(args, m.shop, m.provider, []byte(f.Key), []byte(f.Name), notNull(f.Value))
		})
}

func (m memory) Recall(ctx context.Context, keys []string) (facts []reconcile.Fact, err error) {
	if len(keys) == 0 {
		return nil, nil
	}
	err = m.read(ctx, "recall", func(t tx) error {
		for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(keys))), keysAtATime) {
			args := []any{m.shop, m.provider}
			for _, key := range batch {
				args = append(args, []byte(key))
			}
			var found []reconcile.Fact
			if err := t.all(&found, "SELECT key, name, value FROM memory WHERE shop = ? AND provider = ? AND key IN ("+
				placeholders(len(batch))+") ORDER BY key, name", args...); err != nil {
				return err
			}
			facts = append(facts, found...)
		}
		return nil
	})
	return facts, err
}

// CopyMemory also copies the parts that are named after the provider, such as its payouts. It too needs the lease to have any effect.
func (s *Store) CopyMemory(ctx context.Context, former, name string) error {
	if ctx.Value(holderKey{}) == nil {
		return nil
	}
	return s.write(ctx, "copy a provider's memory", func(t tx) error {
		var parts []string
		if err := t.all(&parts, "SELECT DISTINCT provider FROM memory WHERE shop = ?", s.shop); err != nil {
			return err
		}
		for _, part := range parts {
			rest, named := strings.CutPrefix(part, former)
			if !named || rest != "" && rest[0] != '/' {
				continue
			}
			if err := t.exec(`INSERT INTO memory (shop, provider, key, name, value)
				SELECT shop, CAST(? AS TEXT), key, name, value FROM memory WHERE shop = ? AND provider = ?
				ON CONFLICT (shop, provider, key, name) DO UPDATE SET value = excluded.value`, name+rest, s.shop, part); err != nil {
				return err
			}
		}
		return nil
	})
}
