package engine

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// Runs that post only changes may come every few minutes. The next full report sums them up, as a recap.

// recaps is true of a run whose report takes in the runs since the last full one.
func (p *plan) recaps() bool {
	return p.options.continues() && !p.options.OnlyChanges && len(p.options.Providers) == 0
}

// startOfReport returns the first run that the report sums up, and the coverage to continue from.
// A full report reads orders and payments from where the last one ended, as if the runs in between had read nothing.
func (e *Engine) startOfReport(p plan) (int64, reconcile.Coverage) {
	coverage := p.progress.Coverage
	recap, found := p.progress.Routine.Recaps[p.options.Slot.Schedule]
	if !found {
		recap, found = p.progress.Routine.Recaps[""]
	}
	if !found || !p.recaps() {
		return p.run.Number, coverage
	}
	if p.run.Now.Sub(recap.Coverage[reconcile.Source{Topic: reconcile.OrderTopic}].Reached) > longWindow {
		return recap.Run, coverage
	}
	for source, checkpoint := range coverage {
		if source.Topic != reconcile.OrderTopic {
			continue
		}
		then, had := recap.Coverage[source]
		if !had {
			// A provider that came since has been listed from a first window ago.
			then.Reached = p.scope.FirstCheckpoint(e.Settle)
		}
		if !checkpoint.Reached.Before(then.Reached) {
			checkpoint.Reached = then.Reached
			if !e.samples(source.Provider) {
				checkpoint.Cursor = then.Cursor
			}
		}
		coverage = with(coverage, source, checkpoint)
	}
	return recap.Run, coverage
}

// samples reports whether the provider is a Sampler, whose cursor holds for a window that begins earlier too.
func (e *Engine) samples(provider string) bool {
	return slices.ContainsFunc(check.AccountsThat[reconcile.Sampler](e.Accounts), func(a reconcile.Account) bool { return a.Name == provider })
}

// newRecap is where the orders and payments stand. A source without a checkpoint stands where this run's first window begins.
func (e *Engine) newRecap(run int64, coverage reconcile.Coverage, scope *check.Scope) reconcile.Recap {
	recap := reconcile.Recap{Run: run, Coverage: reconcile.Coverage{}}
	for _, source := range check.SourcesOf(reconcile.OrderTopic, e.Accounts) {
		checkpoint := coverage[source]
		if checkpoint.Reached.IsZero() {
			checkpoint.Reached = times.Earlier(check.Start(checkpoint), scope.FirstCheckpoint(e.Settle))
		}
		recap.Coverage[source] = reconcile.Checkpoint{Reached: checkpoint.Reached, Cursor: checkpoint.Cursor}
	}
	return recap
}

// withRecaps begins a period for the first run that posts only changes, and the next period after a complete full report.
func (e *Engine) withRecaps(p plan, progress reconcile.Progress, complete bool) reconcile.Progress {
	recaps := progress.Routine.Recaps
	if _, found := recaps[""]; p.options.OnlyChanges && !found {
		recaps = with(recaps, "", e.newRecap(p.run.Number, p.progress.Coverage, &p.scope))
	}
	if p.recaps() && complete {
		recaps = without(recaps, "")
		progress.Newcomers = nil
		if name := p.options.Slot.Schedule; name != "" {
			recaps = with(recaps, name, e.newRecap(p.run.Number+1, progress.Coverage, &p.scope))
		}
	}
	progress.Routine.Recaps = recaps
	return progress
}

// condition is the part of a case whose change is news.
type condition struct {
	action   reconcile.Action
	severity reconcile.Severity
	stake    int64
}

func conditionOf(c *reconcile.Case) condition { return condition{c.Action, c.Severity, c.Stake} }

func conditions(all []*reconcile.Case) map[*reconcile.Case]condition {
	conditions := make(map[*reconcile.Case]condition, len(all))
	for _, c := range all {
		conditions[c] = conditionOf(c)
	}
	return conditions
}

// markChanges sets what changed in this run, and what is new since the report's first.
func markChanges(p plan, before map[*reconcile.Case]condition, current []*reconcile.Case) {
	for _, c := range current {
		was, known := before[c]
		c.Changed = c.OpenedRun == p.run.Number || c.State == reconcile.CaseClosed || known && was != conditionOf(c)
		c.New = c.OpenedRun >= p.firstRun
	}
}

// addEarlierRuns adds the cases that the runs since the report's first have closed.
func (e *Engine) addEarlierRuns(ctx context.Context, p plan, current []*reconcile.Case, r *reconcile.Report) error {
	if p.firstRun == p.run.Number {
		return nil
	}
	closed, err := e.Store.ClosedCases(ctx, p.firstRun, p.run.Number)
	// A dry run leaves a case that it reopens closed in the store.
	listed := make(map[int64]bool, len(current))
	for _, c := range current {
		listed[c.Number] = true
	}
	for _, c := range slices.DeleteFunc(closed, func(c *reconcile.Case) bool { return listed[c.Number] }) {
		c.New = c.OpenedRun >= p.firstRun
		addFinding(r, c)
	}
	return err
}
