package engine

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/repair"
)

// LookUp checks one order, subscription or payout, by its id or any payment's id, of any age. It changes nothing and
// needs no lease, unless fix is set: that stands for a person's approval, and sends the fix if it is safe.
func (e *Engine) LookUp(ctx context.Context, key string, fix bool) (*reconcile.Inquiry, error) {
	s, err := e.begin(ctx, fix)
	if err != nil {
		return nil, err
	}
	defer s.end()
	started := time.Now()

	start, err := e.loadStart(s, RunOptions{})
	if err != nil {
		return nil, err
	}
	plan := e.planLookUp(start, key, fix)
	checked, err := e.checkKey(s, plan)
	if err != nil {
		return nil, err
	}
	planner := repair.Planner{Run: plan.run, Accounts: e.Accounts, Approved: fix, RetryRefused: true}
	updated, err := e.updateCases(s, plan.run, checked, planner)
	if err != nil {
		return nil, err
	}
	repaired, err := e.repairOrAdvise(s, plan, checked, updated)
	if err != nil {
		return nil, err
	}
	inquiry := &reconcile.Inquiry{Key: key, Report: e.lookUpReport(s, plan, checked, updated, repaired)}
	if inquiry.Groups, err = e.dossiers(s.storing, checked.result.Assessments, updated.mismatches); err != nil {
		return nil, err
	}
	for i, note := range inquiry.Notes {
		inquiry.Notes[i] = reconcile.InZone(note, e.zone())
	}
	inquiry.Found = len(inquiry.Groups) > 0
	inquiry.Duration = time.Since(started)
	return inquiry, nil
}

func (e *Engine) planLookUp(from start, key string, fix bool) plan {
	return plan{run: from.run, progress: from.progress, scope: check.Scope{
		Purpose: check.LookUp, Now: from.run.Now, Keys: []string{key},
		Coverage: from.progress.Coverage, States: from.progress.States, Refused: from.refused, Writes: fix,
		Replaced: replacements(from.progress.Accounts), Removed: e.removals(from.progress), WithPayments: withPayments(from.progress.Accounts),
	}}
}

// checkKey asks each checker about the keys that the orders lead to, or else about the key itself until one knows it.
func (e *Engine) checkKey(s session, p plan) (checked, error) {
	checkers := e.checkers()
	result, err := checkers[0].Check(s.reading, p.scope, nil)
	if err != nil {
		return checked{}, err
	}
	for _, checker := range checkers[1:] {
		scope := p.scope
		scope.Refused = withFailed(scope.Refused, result.Reads)
		if slices.ContainsFunc(result.Assessments, func(a check.Assessment) bool { return a.Dossier != nil }) {
			scope.Keys = result.Related[checker.Topic()]
		}
		if len(scope.Keys) == 0 || !reconcile.IsKey(scope.Keys[0]) || result.Halt != nil {
			continue
		}
		anchors := make([]int64, len(scope.Keys))
		for i, key := range scope.Keys {
			anchors[i] = reconcile.OrderAnchor(key)
		}
		open, err := e.Store.CasesAt(s.reading, anchors, false)
		if err != nil {
			return checked{}, err
		}
		next, err := checker.Check(s.reading, scope, open)
		if err != nil {
			return checked{}, err
		}
		result = check.Merge(result, next)
	}
	c := checked{result: result}
	for _, a := range result.Assessments {
		c.current = append(c.current, a.Cases...)
	}
	return c, nil
}

// repairOrAdvise sends the fixes if a person has asked for that, and otherwise says who will.
func (e *Engine) repairOrAdvise(s session, p plan, c checked, u updated) (repair.Result, error) {
	if s.writes {
		return e.repair(s, p, c, u)
	}
	for _, m := range u.due {
		p.run.SetOutcome(m.Case, reconcile.Open, "The next run sends the fix; to send it now, run `payrecon order KEY --fix`.")
	}
	return repair.Result{}, nil
}

func (e *Engine) lookUpReport(s session, p plan, c checked, u updated, repaired repair.Result) reconcile.Report {
	r := e.newReport(s, p.run, c.result, u.current, repaired)
	r.Window = reconcile.Window{From: p.run.Now, To: p.run.Now}
	if !s.writes {
		// Only a run closes cases.
		r.Cleared = nil
		r.Findings = slices.DeleteFunc(r.Findings, func(f *reconcile.Finding) bool { return f.Outcome == reconcile.Fixed })
	}
	return r
}
