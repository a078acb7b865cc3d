package engine

import (
	"encoding/json"
	"maps"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/health"
)

// advance returns the progress after a check. It is stored only together with the report.
func (e *Engine) advance(p plan, result check.Result) reconcile.Progress {
	ahead, _ := check.Clock(e.Accounts)
	now := p.run.Now.Add(-ahead)
	progress := p.progress
	progress.Coverage = check.Advance(progress.Coverage, result.Reads, check.Advancing{Scope: &p.scope, Settle: e.Settle, Now: now, SweptAt: progress.SweptAt})
	progress.States = withStates(progress.States, result.States)
	progress.Accounts = withSamples(progress.Accounts, result.Samples)
	if !p.scope.Continues() {
		return progress
	}
	if p.scope.Daily && result.Halt == nil {
		progress.SweptAt = now.Truncate(time.Second)
	}
	progress.Newcomers = e.dateNewcomers(p)
	for name, listing := range result.Listings {
		progress.Health = with(progress.Health, name, health.Observe(progress.Health[name], &listing, now, e.Settle))
	}
	return progress
}

func withStates(before, changed map[reconcile.Topic]json.RawMessage) map[reconcile.Topic]json.RawMessage {
	after := map[reconcile.Topic]json.RawMessage{}
	maps.Copy(after, before)
	maps.Copy(after, changed)
	return after
}

// with returns a copy of the map that has the value.
func with[K comparable, V any](m map[K]V, key K, value V) map[K]V {
	copied := make(map[K]V, len(m)+1)
	maps.Copy(copied, m)
	copied[key] = value
	return copied
}

// without returns a copy of the map that lacks the key.
func without[K comparable, V any](m map[K]V, key K) map[K]V {
	copied := maps.Clone(m)
	delete(copied, key)
	return copied
}
