package engine

import (
	"context"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// Coverage says what the runs have read, by the rule that a run's verdict follows. It reads only the store.
func (e *Engine) Coverage(ctx context.Context) (reconcile.CoverageNow, error) {
	progress, err := e.Store.Progress(ctx)
	if err != nil {
		return reconcile.CoverageNow{}, err
	}
	next, err := e.Store.NextRun(ctx)
	if err != nil {
		return reconcile.CoverageNow{}, err
	}
	now := reconcile.CoverageNow{Sources: e.sources(), Coverage: progress.Coverage}
	if next == 1 {
		now.Gaps = []string{"no run has finished yet; start with `payrecon run`"}
	}
	for _, gap := range check.Missing(progress.Coverage, now.Sources, e.Now()) {
		now.Gaps = append(now.Gaps, gap.Source.String()+": "+e.Redact(gap.Lack))
	}
	return now, nil
}
