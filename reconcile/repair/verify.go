package repair

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
)

// reread checks the fixes' records by their keys, and returns an assessment for each fix.
func (r *Repairer) reread(ctx context.Context, route route, fixes []*fix) ([]check.Assessment, []reconcile.Problem) {
	if len(fixes) == 0 {
		return nil, nil
	}
	scope := check.Scope{Purpose: check.Reread, Now: r.Now(), Coverage: r.Scope.Coverage, States: r.Scope.States, Refused: r.Scope.Refused, WithPayments: r.Scope.WithPayments}
	var open []*reconcile.Case
	for _, f := range fixes {
		scope.Keys = append(scope.Keys, f.mismatch.Case.OrderIDs...)
		open = append(open, f.mismatch.Case)
	}
	result, err := route.checker.Check(ctx, scope, open)
	problems := result.Problems(r.Redact)
	if err != nil {
		problems = []reconcile.Problem{{Source: "store", Error: r.Redact(err.Error())}}
	}
	fresh := make([]check.Assessment, len(fixes))
	for i, f := range fixes {
		fresh[i].Blind = true
		at := slices.IndexFunc(result.Assessments, func(a check.Assessment) bool { return slices.Contains(a.Cases, f.mismatch.Case) })
		if at >= 0 {
			fresh[i] = result.Assessments[at]
		}
	}
	return fresh, problems
}

// verify watches the shop until the fixes have worked, enough have, or VerifyWithin has passed.
// A send that seemed to fail is watched too, unless it was refused: it may have arrived.
func (r *Repairer) verify(ctx context.Context, route route, fixes []*fix, enough func() bool) (problems []reconcile.Problem) {
	deadline := time.Now().Add(r.VerifyWithin)
	for pause := 20 * time.Millisecond; ; pause = min(2*pause, 2*time.Second) {
		fixes = slices.DeleteFunc(slices.Clone(fixes), func(f *fix) bool {
			c := f.mismatch.Case
			return c.State == reconcile.CaseClosed || c.AwaitsFollowUp || c.Refusal != ""
		})
		if len(fixes) == 0 || enough() {
			return problems
		}
		applied := r.applied(ctx, route, fixes)
		fresh, unread := r.reread(ctx, route, applied)
		problems = append(problems, unread...)
		progressed := false
		for i, a := range fresh {
			if a.Standing == reconcile.Matched && !a.Blind {
				r.Run.Agree(applied[i].mismatch.Case, a.Applied)
				progressed = true
			}
		}
		left := time.Until(deadline)
		if left <= 0 || !progressed && !sleep(ctx, min(pause, left)) {
			return problems
		}
	}
}

// applied are the fixes that the shop alone shows to have worked.
func (r *Repairer) applied(ctx context.Context, route route, fixes []*fix) (applied []*fix) {
	completions := make([]check.Completion, len(fixes))
	for i, f := range fixes {
		completions[i] = *f.completion()
	}
	shown, err := route.checker.(check.Watcher).Applied(ctx, completions)
	if err != nil {
		// Nothing is called fixed, and the next run sees what became of the sends.
		r.Log.Warn("could not read the "+string(route.checker.Topic())+"s to verify fixes", "error", r.Redact(err.Error()))
		return nil
	}
	for i, f := range fixes {
		if shown[i] {
			applied = append(applied, f)
		}
	}
	return applied
}

// sleep returns false if the context ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
