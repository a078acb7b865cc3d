package main

import (
	"context"
	"errors"
	"time"

	"payrecon/internal/config"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
)

const (
	// The clock is looked at, not slept on, so that a suspended machine or a corrected clock misses nothing.
	clockTick = 200 * time.Millisecond
	// A run that failed is tried again after this long, doubling each time.
	firstRetry, longestRetry = 5 * time.Minute, time.Hour
)

// scheduler runs one schedule at a time. The store says what is done, so replicas and restarts agree.
type scheduler struct {
	*server
	started time.Time
	// failing is set once Slack knows that runs leave no report.
	failing bool
}

type appointment struct {
	name string
	config.Schedule
	attended, wake time.Time
	retry          time.Duration
	// unclosed is a slot whose month could not be closed, and closeAgain when to try.
	unclosed, closeAgain time.Time
}

func serveSchedules(s *server) error {
	if !s.noSchedules {
		s.background((&scheduler{server: s, started: s.engine.Now()}).loop)
	}
	return nil
}

func (s *scheduler) loop(ctx context.Context) error {
	var appointments []*appointment
	for _, name := range s.config.ScheduleNames() {
		appointments = append(appointments, &appointment{name: name, Schedule: s.config.Schedules[name]})
	}
	for {
		// All are judged by one reading of the clock, so that those due together keep their order.
		now := s.engine.Now().Round(0) // without the monotonic reading, which no correction moves
		for _, a := range appointments {
			if setBack := now.Before(a.attended); ctx.Err() != nil || now.Before(a.wake) && !setBack {
				continue
			}
			a.attended, a.wake = now, now
			if err := s.attend(ctx, a, now); err != nil {
				return err
			}
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(clockTick):
		}
	}
}

// attend runs the schedule if it is due, and sets when to look again. It fails only if the process must end.
func (s *scheduler) attend(ctx context.Context, a *appointment, now time.Time) error {
	log, next := s.engine.Log.With("schedule", a.name), a.Cron.Next(now, s.config.Location)
	if a.Report == config.ReportMonth {
		if err := s.prepareClose(ctx, a, now); err != nil {
			return err
		}
	}
	slot, due, err := s.dueSlot(ctx, a, now)
	if err == nil && !due {
		a.wake, a.retry = next, 0
		if a.closeAgain.After(now) && a.closeAgain.Before(next) {
			a.wake = a.closeAgain
		}
		log.Info("waiting", "next", next.In(s.config.Location))
		return nil
	}
	var r *reconcile.Report
	if err == nil {
		log.Info("running", "slot", slot.In(s.config.Location))
		r, err = s.runSlot(ctx, a, slot)
	} else if !s.failing && ctx.Err() == nil {
		s.afterwards(ctx, s.failureNotice(err))
	}
	if errors.Is(err, engine.ErrSlotDone) {
		s.failing = false
		log.Info("another replica has done it")
		return nil
	}
	s.failing = r == nil
	if r != nil {
		err = errors.Join(incomplete(r), err)
	}
	switch {
	case errors.Is(err, errStuck):
		return err
	case ctx.Err() != nil:
	case r != nil && r.Complete():
		if err != nil {
			log.Warn("not posted", "error", err)
		}
		log.Info("complete", "run", r.RunID, "took", r.Duration.Round(time.Millisecond))
	default:
		a.retry = min(max(2*a.retry, firstRetry), longestRetry)
		a.wake = s.engine.Now().Add(a.retry)
		if next.Before(a.wake) {
			a.wake = next
		}
		log.Error("failed", "error", err, "retry", a.wake.In(s.config.Location))
	}
	return nil
}

// dueSlot makes up for downtime with one run, which continues from the checkpoints. Only months need one each.
func (s *scheduler) dueSlot(ctx context.Context, a *appointment, now time.Time) (slot time.Time, due bool, err error) {
	ctx, cancel := s.withDeadline(ctx)
	defer cancel()
	progress, err := s.store.Progress(ctx)
	if err != nil {
		return slot, false, withCause(ctx, err)
	}
	state, zone := progress.Routine.SlotsOf(a.name, now), s.config.Location
	done := state.Done
	if done.IsZero() && !state.Tried.IsZero() {
		done = state.Tried.Add(-time.Second)
	}
	if !done.IsZero() && a.Report == config.ReportMonth {
		slot = a.Cron.Next(done, zone)
		return slot, !slot.After(now), nil
	}
	// A schedule that has never run owes nothing from before payrecon was first used.
	if done.IsZero() {
		done = progress.Routine.Began
		if done.IsZero() || s.started.Before(done) {
			done = s.started
		}
	}
	slot, due = a.Cron.Latest(done, now, zone)
	return slot, due, nil
}

// runSlot opens the parts afresh, so that a run shares no provider with a request and leaves no memory behind.
func (s *scheduler) runSlot(ctx context.Context, a *appointment, slot time.Time) (r *reconcile.Report, err error) {
	options := engine.RunOptions{Slot: engine.Slot{Schedule: a.name, At: slot}, OnlyChanges: a.Report == config.ReportChanges}
	if a.Report == config.ReportMonth {
		options.Window = monthBefore(slot, s.config.Location)
	}
	err = s.app.withParts(s.config, s.table, func(j *job) error {
		j.progress.finish()
		r, err = j.reconcile(ctx, options, !s.failing)
		return err
	})
	return r, err
}

func monthBefore(t time.Time, zone *time.Location) reconcile.Window {
	year, month, _ := t.In(zone).Date()
	return reconcile.Window{From: time.Date(year, month-1, 1, 0, 0, 0, 0, zone), To: time.Date(year, month, 1, 0, 0, 0, 0, zone)}
}
