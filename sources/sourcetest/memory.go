package sourcetest

import (
	"context"
	"slices"
	"sync"

	"payrecon/reconcile"
)

// Memory is a reconcile.Memory without a store. The zero value is empty.
type Memory struct {
	mu    sync.Mutex
	facts map[string]map[string][]byte
}

func (m *Memory) Remember(_ context.Context, facts []reconcile.Fact) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.facts == nil {
		m.facts = map[string]map[string][]byte{}
	}
	for _, f := range facts {
		if m.facts[f.Key] == nil {
			m.facts[f.Key] = map[string][]byte{}
		}
		m.facts[f.Key][f.Name] = slices.Clone(f.Value)
	}
	return nil
}

func (m *Memory) Recall(_ context.Context, keys []string) (facts []reconcile.Fact, _ error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, key := range keys {
		for name, value := range m.facts[key] {
			facts = append(facts, reconcile.Fact{Key: key, Name: name, Value: value})
		}
	}
	return facts, nil
}
