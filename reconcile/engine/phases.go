package engine

import (
	"errors"
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/balances"
	"payrecon/reconcile/repair"
)

// checked is what the checkers found, and the cases that they were given.
type checked struct {
	result  check.Result
	current []*reconcile.Case
	// before is how the cases stood, for a run that posts only changes or closes a month.
	before map[*reconcile.Case]condition
}

// check asks every checker in turn.
func (e *Engine) check(s session, p plan) (checked, error) {
	current, err := e.Store.CurrentCases(s.reading, p.run.Number)
	if err != nil {
		return checked{}, err
	}
	var result check.Result
	scope := p.scope
	reading := balances.Read(s.reading, e.Accounts, &scope)
	scope.Recall = slices.Concat(scope.Recall, reading.Payments())
	for i, checker := range e.checkers() {
		if i > 0 && scope.Purpose == check.Step {
			// The other topics are read once, by the run that ends the backfill.
			break
		}
		next := unread(checker, &scope)
		if result.Halt == nil {
			if next, err = checker.Check(s.reading, scope, current); err != nil {
				return checked{}, err
			}
		}
		if i == 0 {
			result = next
		} else {
			result = check.Merge(result, next)
		}
		scope.Refused = withFailed(scope.Refused, next.Reads)
	}
	result = e.withBalances(result, reading, current, p)
	if _, halt := check.Clock(e.Accounts); halt != nil && result.Halt == nil {
		result = result.Halted(halt, e.Redact)
	}
	if p.run.Number == 1 {
		err = e.setupError(s, result)
	}
	result.Samples = e.withOldSamples(s.reading, p, result)
	c := checked{result: result, current: current}
	if p.options.OnlyChanges || p.options.Close != nil {
		c.before = conditions(current)
	}
	return c, err
}

// unread is the result of a checker that was not asked.
func unread(checker check.Checker, scope *check.Scope) (result check.Result) {
	for _, source := range checker.Sources() {
		result.Reads = append(result.Reads, check.Read{Source: source, Asked: scope.WindowOf(source, 0), Void: true})
	}
	return result
}

// withFailed keeps the next checker from asking a provider whose payments could not be read.
func withFailed(refused map[string]error, reads []check.Read) map[string]error {
	all := map[string]error{}
	maps.Copy(all, refused)
	for _, read := range reads {
		if read.Err != nil && read.Source.Topic == reconcile.OrderTopic {
			all[read.Source.Provider] = read.Err
		}
	}
	return all
}

// setupError ends a first run before it sends or stores anything. Once payrecon has worked, the same
// fault is a revoked key or a changed schema, which Slack must hear about.
func (e *Engine) setupError(s session, result check.Result) error {
	errs := result.Errors()
	if e.Notifier != nil && s.writes {
		errs = append(errs, e.Notifier.Check(s.reading))
	}
	if setup, ok := errors.AsType[*reconcile.SetupError](errors.Join(errs...)); ok {
		return setup
	}
	return nil
}

// updated is the cases after a check.
type updated struct {
	current    []*reconcile.Case
	mismatches []cases.Mismatch
	// due are the mismatches whose fix is to be sent now.
	due []cases.Mismatch
}

func (e *Engine) planner(p plan) repair.Planner {
	return repair.Planner{Run: p.run, Accounts: e.Accounts, RetryRefused: !p.scope.TrustsEvidence()}
}

// updateCases opens, revises and closes cases, advises each, and stores them.
func (e *Engine) updateCases(s session, run cases.Run, c checked, planner repair.Planner) (updated, error) {
	if err := cases.Rename(c.result.Renamed); err != nil {
		return updated{}, err
	}
	known, unknown := run.Update(c.result.Assessments)
	closed, err := e.Store.CasesAt(s.storing, cases.Anchors(unknown), true)
	if err != nil {
		return updated{}, err
	}
	opened := run.Open(unknown, closed)
	u := updated{current: cases.WithOpened(c.current, opened), mismatches: append(known, opened...)}
	u.due = planner.Plan(u.mismatches)
	return u, e.saveCases(s, u.current)
}

func (e *Engine) saveCases(s session, current []*reconcile.Case) error {
	changed := cases.Unsaved(current)
	if !s.writes || len(changed) == 0 {
		return nil
	}
	if err := e.Store.SaveCases(s.storing, changed); err != nil {
		return err
	}
	cases.MarkSaved(changed...)
	return nil
}

// repair sends the fixes that are due, verifies them, and stores their cases.
func (e *Engine) repair(s session, p plan, c checked, u updated) (repair.Result, error) {
	// A re-read must know what this check has just learnt, such as that an order number was used again.
	scope := p.scope
	scope.States = withStates(scope.States, c.result.States)
	repairer := repair.Repairer{
		Run: p.run, Accounts: e.Accounts, Checkers: e.checkers(), Scope: scope,
		SaveAttempt: func(c *reconcile.Case) (bool, error) { return e.Store.SaveAttempt(s.storing, c) },
		MaxFixes:    e.MaxFixes, VerifyWithin: e.VerifyWithin, DryRun: !s.writes,
		Now: e.Now, Redact: e.Redact, Log: e.Log,
	}
	result, err := repairer.Repair(s.reading, u.due, u.current)
	if err != nil {
		return result, err
	}
	return result, e.saveCases(s, u.current)
}
