package engine

import (
	"context"
	"time"

	"payrecon/reconcile"
)

type RunOptions struct {
	// Window is zero to continue from the checkpoints. An explicit one leaves them alone.
	Window reconcile.Window
	// DryRun sends nothing and changes nothing.
	DryRun bool
	// Providers narrows which are listed. All are still asked about the orders.
	Providers []string
	// OnlyChanges posts only what is news. The next full report takes in what such runs found.
	OnlyChanges bool
	// Slot is completed once, however many processes try.
	Slot Slot
	// SameShop is a person's word against ErrOtherShop, and that the orders which have gone are really gone.
	SameShop bool
	// NewAccounts are the providers of which a person confirms that the credential is meant to open another account.
	NewAccounts []string
	// Movements asks for the money that moved in the window. Recall and RecallPayouts are read even if no listing has them.
	Movements     bool
	Recall        []reconcile.Keyed
	RecallPayouts []string
	// OpeningKnown has the providers whose balance at the window's start an earlier close gives.
	OpeningKnown map[string]bool
	// Close, if set, has a balance that differs open a case.
	Close *Closing

	// repeats counts how often a dry run has begun again.
	repeats int
}

// Closing is a month that is being closed.
type Closing struct {
	Month string
	// RollForward gives its balances, which also depend on earlier closes.
	RollForward func(*reconcile.MonthDetails) []reconcile.Balance
}

func (o *RunOptions) continues() bool { return o.Window.To.IsZero() }

// Run reconciles, repairs and reports. A source that cannot be read is a Problem of the report.
// A report and an error together mean that the run was stored, but its message is still in the outbox.
func (e *Engine) Run(ctx context.Context, options RunOptions) (*reconcile.Report, error) {
	s, err := e.begin(ctx, !options.DryRun)
	if err != nil {
		return nil, err
	}
	defer s.end()
	started := time.Now()

	start, err := e.loadStart(s, options)
	if err != nil {
		return nil, err
	}
	plan, err := e.backfill(s, start, options)
	if err != nil {
		return nil, err
	}
	checked, err := e.check(s, plan)
	if err != nil {
		return nil, err
	}
	updated, err := e.updateCases(s, plan.run, checked, e.planner(plan))
	if err != nil {
		return nil, err
	}
	repaired, err := e.repair(s, plan, checked, updated)
	if err != nil {
		return nil, err
	}
	progress := e.advance(plan, checked.result)
	report, err := e.report(s, plan, progress, checked, updated, repaired)
	if err != nil {
		return nil, err
	}
	report.Duration = time.Since(started)
	if options.DryRun {
		return e.unlessOvertaken(ctx, s, plan, report.Report)
	}
	if err := e.commit(s, plan, progress, checked.result.Orders, report); err != nil {
		return nil, err
	}
	return report.Report, e.deliver(s.storing)
}
