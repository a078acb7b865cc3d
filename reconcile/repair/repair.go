package repair

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
)

const (
	// A wave is re-read and then sent at once. It is small, so that each re-read is fresh.
	waveSize = 10
)

// Repairer sends the fixes that a Planner found due.
type Repairer struct {
	Run      cases.Run
	Accounts []reconcile.Account
	// Checkers read the cases' records again. Those of the topics with fixes are also check.Watchers.
	Checkers []check.Checker
	// Scope is the run's, from which those of the re-reads are made.
	Scope check.Scope
	// SaveAttempt stores a case whose fix is about to be sent. It returns false if a person has accepted or snoozed it meanwhile.
	SaveAttempt func(*reconcile.Case) (bool, error)

	MaxFixes     int
	VerifyWithin time.Duration
	// DryRun sends nothing, and only marks what would be sent.
	DryRun bool

	Now    func() time.Time
	Redact func(string) string
	Log    *slog.Logger
}

// Result is what the run's report must say beyond the cases.
type Result struct {
	// Incidents say why a provider's fixes were withheld.
	Incidents []reconcile.Incident
	// Problems name the sources that could not be read again. The run's own reading of them stands.
	Problems []reconcile.Problem
}

// route is one account's fixes of one kind. A handler may apply orders and not renewals, so each has its own trial.
type route struct {
	account *reconcile.Account
	checker check.Checker
	queue   []cases.Mismatch
	// proven is set when a fix that an earlier run sent this way has just been seen to work.
	proven bool
	// overdue counts the fixes that earlier runs sent this way, and that should have worked by now.
	overdue int
}

// routeResult is what came of one route.
type routeResult struct {
	tried    []*fix
	incident string
	problems []reconcile.Problem
}

// Repair sends the fixes and verifies them. current are all the run's cases. An error is the store's.
func (r *Repairer) Repair(ctx context.Context, due []cases.Mismatch, current []*reconcile.Case) (result Result, err error) {
	budget := r.MaxFixes
	for _, route := range r.routes(due, current) {
		done, err := r.repairRoute(ctx, route, budget)
		if err != nil {
			return result, err
		}
		budget -= len(done.tried)
		if done.incident != "" {
			result.Incidents = append(result.Incidents, reconcile.Incident{Subject: route.account.Name, Text: done.incident})
		}
		for _, p := range done.problems {
			if !slices.ContainsFunc(result.Problems, func(other reconcile.Problem) bool { return other.Source == p.Source }) {
				result.Problems = append(result.Problems, reconcile.Problem{Source: p.Source, Error: "read again for a fix: " + p.Error})
			}
		}
	}
	return result, nil
}

func (r *Repairer) routes(due []cases.Mismatch, current []*reconcile.Case) (routes []route) {
	for i := range r.Accounts {
		for _, checker := range r.Checkers {
			route := route{account: &r.Accounts[i], checker: checker}
			takes := func(c *reconcile.Case) bool { return c.Provider == route.account.Name && c.Topic() == checker.Topic() }
			for _, m := range due {
				if takes(m.Case) {
					route.queue = append(route.queue, m)
				}
			}
			if len(route.queue) == 0 {
				continue
			}
			slices.SortStableFunc(route.queue, func(a, b cases.Mismatch) int { return a.Case.Attempts - b.Case.Attempts })
			route.proven = slices.ContainsFunc(current, func(c *reconcile.Case) bool { return takes(c) && c.Outcome == reconcile.Fixed })
			for _, c := range current {
				if takes(c) && isOverdue(c, r.Run.Now) {
					route.overdue++
				}
			}
			routes = append(routes, route)
		}
	}
	return routes
}

func (r *Repairer) repairRoute(ctx context.Context, route route, budget int) (done routeResult, err error) {
	queue := route.queue
	sendUpTo := func(limit int) error {
		for len(queue) > 0 && len(done.tried) < limit && ctx.Err() == nil {
			size := min(len(queue), limit-len(done.tried), waveSize)
			tried, problems, err := r.sendWave(ctx, route, queue[:size])
			if err != nil {
				return err
			}
			queue = queue[size:]
			done.tried = append(done.tried, tried...)
			done.problems = append(done.problems, problems...)
		}
		return nil
	}
	withhold := func(nextStep string) {
		for _, m := range queue {
			r.Run.SetOutcome(m.Case, cmp.Or(m.Case.LastOutcome, reconcile.Withheld), nextStep)
		}
	}
	anyWorked := func() bool { return route.proven || slices.ContainsFunc(done.tried, (*fix).worked) }

	if err := sendUpTo(min(trialFixes, budget)); err != nil {
		return done, err
	}
	first := trial{fixes: done.tried, overdue: route.overdue}
	if len(queue) > 0 && len(done.tried) == trialFixes && !r.DryRun && !first.needsNoWait() {
		done.problems = append(done.problems, r.verify(ctx, route, done.tried, anyWorked)...)
		if !anyWorked() {
			nextStep, incident := first.withoutEffect(receiver(route.account), len(queue), r.VerifyWithin)
			withhold(nextStep)
			done.incident = incident
			return done, nil
		}
	}
	if err := sendUpTo(budget); err != nil {
		return done, err
	}
	if len(done.tried) < budget {
		withhold("The run was stopped first. The next run sends the fix.")
	} else if len(queue) > 0 {
		withhold("The run reached fixes.max_per_run. The next run goes on.")
		done.incident = fmt.Sprintf("%d fixes were withheld, because the run reached fixes.max_per_run (%d).", len(queue), r.MaxFixes)
	}
	if !r.DryRun {
		done.problems = append(done.problems, r.verify(ctx, route, done.tried, func() bool { return false })...)
	}
	return done, nil
}
