package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/duration"
	"payrecon/internal/sandbox/demo"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

// serveDemo sets the clock back, plays a month of real runs and decisions, and serves the result.
func (a *app) serveDemo(ctx context.Context, dir string) error {
	var behind atomic.Int64
	present := a.now
	a.now = func() time.Time { return present().Add(-time.Duration(behind.Load())) }
	world, err := demo.Start(ctx, dir, a.now)
	if err != nil {
		return fmt.Errorf("set up the demo: %w", err)
	}
	defer world.Close()
	if err := world.ConfigurePages(); err != nil {
		return err
	}
	a.configPath = world.ConfigPath
	fmt.Fprintln(a.stderr, "Playing a month of trade, nightly runs and decisions against fakes on loopback. Press Ctrl-C to end the demo.")
	return a.withJob(ctx, func(j *job) error {
		j.progress.finish()
		d, err := j.desk()
		if err != nil {
			return err
		}
		for day := range demo.MonthDays + 1 {
			daysLeft := demo.MonthDays - day
			behind.Store(int64(daysLeft) * int64(duration.Day))
			if err := world.PlayDay(ctx, day, a.now()); err != nil {
				return err
			}
			if _, err := j.engine.Run(ctx, engine.RunOptions{}); err != nil {
				return err
			}
			if daysLeft == 0 {
				break
			}
			behind.Add(int64(-5 * time.Hour))
			if err := workDemoCases(ctx, d, world); err != nil {
				return err
			}
		}
		// In a month's first hours the fake PayPal lags, as the real one does, and the demo goes without a close.
		_, _, err = d.CloseOnSchedule(ctx, monthBefore(a.now(), d.Zone).From.Add(time.Hour), a.now(), j.engine.Run)
		if _, refused := errors.AsType[*desk.Refusal](err); err != nil && !refused {
			return err
		}
		if err := world.Notify(ctx, j.inbox.Handler(), a.now()); err != nil {
			return err
		}
		fmt.Fprintf(a.stderr, "Order %s has a fix to approve, and the inbox an event to retry.\n", demo.OrderToApprove)
		s := &server{job: j, app: a, mux: http.NewServeMux(), noSchedules: true}
		s.secondPerson = desk.Person{Name: "controller@shop.example", Role: desk.Approver}
		s.background(func(ctx context.Context) error { return a.runOnApproval(ctx, j, d) })
		return s.serve(ctx)
	})
}

// runOnApproval stands in for the schedule, so that whoever approves a fix sees it sent.
func (a *app) runOnApproval(ctx context.Context, j *job, d *desk.Desk) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(time.Second):
		}
		listing, err := d.List(ctx, desk.Filter{Kind: string(reconcile.MissedCompletion), Page: 1, Size: desk.PageSize})
		if slices.ContainsFunc(listing.Cases, func(c *store.Case) bool { return c.Approved && !c.ApprovalSeen }) {
			err = a.withParts(j.config, j.table, func(own *job) error {
				own.progress.finish()
				_, err := own.engine.Run(ctx, engine.RunOptions{})
				return err
			})
		}
		if err != nil && ctx.Err() == nil {
			return err
		}
	}
}

// workDemoCases plays a day of support and finance working their cases. It leaves some open, so that the demo has old cases.
func workDemoCases(ctx context.Context, d *desk.Desk, world *demo.World) error {
	listing, err := d.List(ctx, desk.Filter{Page: 1, Size: desk.MaxCases})
	if err != nil {
		return err
	}
	for _, c := range listing.Cases {
		if c.Kind == reconcile.PaidAfterCancel && d.Age(c) == 2 {
			if err := world.Ship(ctx, c.OrderID()); err != nil {
				return err
			}
		}
		by, change := demoDecision(c, d.Age(c))
		change.Cases = []string{desk.RefOf(c).String()}
		if change.Verb != "" {
			if _, err := d.Apply(ctx, desk.Person{Name: by + "@shop.example", Role: desk.Approver}, change); err != nil {
				return err
			}
		}
	}
	return nil
}

func demoDecision(c *store.Case, age int) (by string, change desk.Change) {
	switch team := c.Teams[0]; {
	case c.ProposedBy != "":
		if age >= 9 {
			return "controller", desk.Change{Verb: desk.Accept, Reason: "Checked against the ledger."}
		}
	case c.Assignee == "" && age >= 1:
		return team, desk.Change{Verb: desk.Assign, To: team + "@shop.example"}
	case age == 2 && c.Number%2 == 0:
		return team, desk.Change{Verb: desk.Note, Reason: "Wrote to the customer, and am waiting for an answer."}
	case age == 3 && c.Number%9 == 0:
		return team, desk.Change{Verb: desk.Snooze, Until: "14d", Reason: "The customer is away."}
	case age >= 2+int(c.Number%3) && c.Number%7 != 0:
		return "finance", desk.Change{Verb: desk.Accept, Reason: "Settled with the customer by bank transfer, and booked by hand."}
	}
	return "", change
}
