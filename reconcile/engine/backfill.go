package engine

import (
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

const (
	// A window longer than longWindow is read in steps, each of which is stored. A month never is.
	longWindow   = 35 * times.Day
	backfillStep = 30 * times.Day
	// After this long, an interrupted explicit window starts afresh.
	backfillLife = 2 * times.Day
)

// backfill works through all but the end of a long window, and returns the plan for the run. That run judges everything once
// more from the steps' listings, so its counts and totals are those of a window read in one piece, and only it sends fixes.
// A step that cannot be read ends the backfill, and leaves it to the run to say why.
func (e *Engine) backfill(s session, from start, options RunOptions) (plan, error) {
	p := e.newPlan(from, options)
	whole := e.longWindowOf(p)
	if whole.Empty() {
		return p, nil
	}
	first := whole.From
	if b := from.progress.Backfill; !options.continues() && b.Checked.Contains(first) && b.Checked.To.Before(whole.To) && p.run.Now.Sub(b.At) < backfillLife {
		first = b.Checked.To
		options.Window.From = first
		p.notes = []string{fmt.Sprintf("An interrupted run had checked the time before %s. Its cases are included, but the counts and totals are only of what this run read.",
			first.UTC().Format(time.RFC3339))}
	}
	listed := map[string]reconcile.Listing{}
	before := from.progress.Coverage
	for ; whole.To.Sub(first) > longWindow; first = first.Add(backfillStep) {
		step := e.planStep(from, reconcile.Window{From: first, To: first.Add(backfillStep)}, options)
		c, err := e.check(s, step)
		if err != nil {
			return p, err
		}
		if len(c.result.Errors()) > 0 {
			break
		}
		if _, err := e.updateCases(s, step.run, c, e.planner(step)); err != nil {
			return p, err
		}
		from.progress = e.advance(step, c.result)
		if !options.continues() {
			from.progress.Backfill = reconcile.Backfill{Checked: reconcile.Window{From: whole.From, To: step.scope.Window.To}, At: step.run.Now}
		}
		if err := e.Store.SaveProgress(s.storing, from.progress); err != nil {
			return p, err
		}
		listed = e.withListings(listed, c.result.Listings)
		e.Log.Info("backfill stored", "until", step.scope.Window.To)
	}
	from.run.Now = e.Now()
	last := e.newPlan(from, options)
	last.notes = p.notes
	last.scope.Coverage = before
	last.scope.Listed = listed
	return last, nil
}

// longWindowOf is empty unless the run has more to list of live providers than one piece should hold.
func (e *Engine) longWindowOf(p plan) reconcile.Window {
	whole := p.options.Window
	if p.options.continues() {
		whole = reconcile.Window{From: check.Start(p.progress.Coverage[reconcile.Source{Topic: reconcile.OrderTopic}]), To: p.run.Now}
	}
	live := false
	for _, account := range e.Accounts {
		abilities := account.Provider.Abilities()
		live = live || !abilities.FromFiles
		if p.options.continues() && abilities.Lists && !abilities.FromFiles {
			whole.From = times.Earlier(whole.From, startOfPayments(p.progress, account))
		}
	}
	if p.options.DryRun || len(p.options.Providers) > 0 || !live || whole.From.IsZero() || whole.To.Sub(whole.From) <= longWindow {
		return reconcile.Window{}
	}
	return whole
}

func startOfPayments(p reconcile.Progress, account reconcile.Account) time.Time {
	return check.Start(p.Coverage[reconcile.Source{Topic: reconcile.OrderTopic, Provider: account.Name}])
}

func (e *Engine) planStep(from start, window reconcile.Window, whole RunOptions) plan {
	from.run.Now = e.Now()
	p := e.newPlan(from, RunOptions{Window: window, SameShop: whole.SameShop})
	p.scope.Purpose = check.Step
	if !whole.continues() {
		return p
	}
	p.scope.CatchingUp = true
	p.scope.Window.From = window.From.Add(-e.Settle)
	// Where one provider alone is behind, the orders of the step were read long ago.
	p.scope.WithoutOrders = !check.Start(from.progress.Coverage[reconcile.Source{Topic: reconcile.OrderTopic}]).Before(window.To)
	for _, account := range e.Accounts {
		if start := startOfPayments(from.progress, account); p.scope.WithoutOrders && !start.IsZero() && start.Before(window.To) {
			p.scope.Providers = append(p.scope.Providers, account.Name)
		}
	}
	return p
}

// withListings joins a step's listings to those before it. Files are read again instead.
func (e *Engine) withListings(all, step map[string]reconcile.Listing) map[string]reconcile.Listing {
	for _, account := range e.Accounts {
		listing, listed := step[account.Name]
		if !listed || account.Provider.Abilities().FromFiles {
			continue
		}
		if before, found := all[account.Name]; found {
			listing.Covered.From = before.Covered.From
			listing.Payments = slices.Concat(before.Payments, listing.Payments)
			listing.Notes = slices.Concat(before.Notes, listing.Notes)
		}
		all = with(all, account.Name, listing)
	}
	return all
}
