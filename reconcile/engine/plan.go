package engine

import (
	"errors"
	"maps"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
)

// A little under a day, so that a nightly run is a daily one although it starts earlier than the night before.
const dailyEvery = 20 * time.Hour

// Slot is one of a schedule's times. The zero value stands for a run from the command line.
type Slot struct {
	Schedule string
	At       time.Time
}

// ErrSlotDone means that another process has completed the slot.
var ErrSlotDone = errors.New("the scheduled run is done already")

// start is where the last run left off.
type start struct {
	run      cases.Run
	progress reconcile.Progress
	// refused has the providers whose account is not the one that the store knows, or could not be told.
	refused map[string]error
}

func (e *Engine) loadStart(s session, options RunOptions) (start, error) {
	number, err := e.Store.NextRun(s.reading)
	if err != nil {
		return start{}, err
	}
	progress, err := e.Store.Progress(s.reading)
	if err != nil {
		return start{}, err
	}
	slot := options.Slot
	if slot.Schedule != "" && !progress.Routine.SlotsOf(slot.Schedule, e.Now()).Done.Before(slot.At) {
		return start{}, ErrSlotDone
	}
	progress, refused, err := e.identifyAccounts(s.reading, progress, options.NewAccounts)
	progress = e.planRechecks(progress, refused)
	return start{cases.Run{Number: number, Now: e.Now()}, progress, refused}, err
}

// plan is what a run is to do.
type plan struct {
	run      cases.Run
	options  RunOptions
	progress reconcile.Progress
	scope    check.Scope
	// firstRun is the first of the runs that the report sums up.
	firstRun int64
	notes    []string
}

func (e *Engine) newPlan(from start, options RunOptions) plan {
	p := plan{run: from.run, options: options, progress: from.progress}
	p.scope = check.Scope{
		Purpose: check.Explicit, Run: p.run.Number, Now: p.run.Now, Window: options.Window, States: from.progress.States,
		Providers: options.Providers, Refused: maps.Clone(from.refused), Writes: !options.DryRun, SameShop: options.SameShop,
		Movements: options.Movements || e.Fees.Month(options.Window) != "", Recall: options.Recall, RecallPayouts: options.RecallPayouts,
		OpeningKnown: options.OpeningKnown, Replaced: replacements(from.progress.Accounts),
		Removed: e.removals(from.progress), WithPayments: withPayments(from.progress.Accounts), NewAccounts: options.NewAccounts,
	}
	if options.continues() {
		p.scope.Purpose = check.Continue
		p.scope.Daily = p.run.Now.Sub(from.progress.SweptAt).Abs() >= dailyEvery
	}
	p.firstRun, p.scope.Coverage = e.startOfReport(p)
	return p
}
