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
	// The scheduler polls the clock. One long sleep would miss a time after the machine was suspended or its clock corrected.
	clockTick = 200 * time.Millisecond
	// A run that failed is tried again after this long, doubling each time.
	firstRetry, longestRetry = 5 * time.Minute, time.Hour
)

// scheduler runs one schedule at a time. The store says what is done, so replicas and restarts agree.
type scheduler struct {
	*server
	started time.Time
	// failureReported is set once Slack knows that runs leave no report.
	failureReported bool
}

type scheduleState struct {
	name string
	config.Schedule
	lastChecked, nextCheck time.Time
	retryDelay             time.Duration
	// closeSlot is the scheduled time for which a close was last attempted. retryCloseAt is when to try again if that failed.
	closeSlot, retryCloseAt time.Time
}

func serveSchedules(s *server) error {
	if !s.noSchedules {
		s.background((&scheduler{server: s, started: s.engine.Now()}).loop)
	}
	return nil
}

func (s *scheduler) loop(ctx context.Context) error {
	var appointments []*scheduleState
	for _, name := range s.config.ScheduleNames() {
		appointments = append(appointments, &scheduleState{name: name, Schedule: s.config.Schedules[name]})
	}
	for {
		// All are judged by one reading of the clock, so that those due together keep their order.
		// Round(0) drops the monotonic reading, so that comparisons notice a corrected clock.
		now := s.engine.Now().Round(0)
		for _, schedule := range appointments {
			if setBack := now.Before(schedule.lastChecked); ctx.Err() != nil || now.Before(schedule.nextCheck) && !setBack {
				continue
			}
			schedule.lastChecked, schedule.nextCheck = now, now
			if err := s.runIfDue(ctx, schedule, now); err != nil {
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

// runIfDue runs the schedule if it is due, and sets when to look again. It fails only if the process must end.
func (s *scheduler) runIfDue(ctx context.Context, schedule *scheduleState, now time.Time) error {
	log, next := s.engine.Log.With("schedule", schedule.name), schedule.Cron.Next(now, s.config.Location)
	if schedule.Report == config.ReportMonth {
		if err := s.prepareClose(ctx, schedule, now); err != nil {
			return err
		}
	}
	slot, due, err := s.dueSlot(ctx, schedule, now)
	if err == nil && !due {
		schedule.nextCheck, schedule.retryDelay = next, 0
		if schedule.retryCloseAt.After(now) && schedule.retryCloseAt.Before(next) {
			schedule.nextCheck = schedule.retryCloseAt
		}
		log.Info("waiting", "next", next.In(s.config.Location))
		return nil
	}
	var r *reconcile.Report
	if err == nil {
		log.Info("running", "slot", slot.In(s.config.Location))
		r, err = s.runSlot(ctx, schedule, slot)
	} else if !s.failureReported && ctx.Err() == nil {
		s.runAfterTasks(ctx, s.failureNotice(err))
	}
	if errors.Is(err, engine.ErrSlotDone) {
		s.failureReported = false
		log.Info("another replica has done it")
		return nil
	}
	s.failureReported = r == nil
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
		schedule.retryDelay = min(max(2*schedule.retryDelay, firstRetry), longestRetry)
		schedule.nextCheck = s.engine.Now().Add(schedule.retryDelay)
		if next.Before(schedule.nextCheck) {
			schedule.nextCheck = next
		}
		log.Error("failed", "error", err, "retry", schedule.nextCheck.In(s.config.Location))
	}
	return nil
}

// dueSlot returns the scheduled time to run for, if one is due. After downtime one run is enough, since it continues from the checkpoints.
// Only a monthly schedule runs once for each missed time.
func (s *scheduler) dueSlot(ctx context.Context, schedule *scheduleState, now time.Time) (slot time.Time, due bool, err error) {
	ctx, cancel := s.withDeadline(ctx)
	defer cancel()
	progress, err := s.store.Progress(ctx)
	if err != nil {
		return slot, false, withCause(ctx, err)
	}
	state, zone := progress.Routine.SlotsOf(schedule.name, now), s.config.Location
	done := state.Done
	if done.IsZero() && !state.Tried.IsZero() {
		done = state.Tried.Add(-time.Second)
	}
	if !done.IsZero() && schedule.Report == config.ReportMonth {
		slot = schedule.Cron.Next(done, zone)
		return slot, !slot.After(now), nil
	}
	// A schedule that has never run does not make up for times before payrecon was first used.
	if done.IsZero() {
		done = progress.Routine.Began
		if done.IsZero() || s.started.Before(done) {
			done = s.started
		}
	}
	slot, due = schedule.Cron.Latest(done, now, zone)
	return slot, due, nil
}

// runSlot opens a new job, so that the run shares no provider with a request and its memory is freed afterwards.
func (s *scheduler) runSlot(ctx context.Context, schedule *scheduleState, slot time.Time) (r *reconcile.Report, err error) {
	options := engine.RunOptions{Slot: engine.Slot{Schedule: schedule.name, At: slot}, OnlyChanges: schedule.Report == config.ReportChanges}
	if schedule.Report == config.ReportMonth {
		options.Window = monthBefore(slot, s.config.Location)
	}
	err = s.app.withParts(s.config, s.table, func(j *job) error {
		j.progress.finish()
		r, err = j.reconcile(ctx, options, !s.failureReported)
		return err
	})
	return r, err
}

func monthBefore(t time.Time, zone *time.Location) reconcile.Window {
	year, month, _ := t.In(zone).Date()
	return reconcile.Window{From: time.Date(year, month-1, 1, 0, 0, 0, 0, zone), To: time.Date(year, month, 1, 0, 0, 0, 0, zone)}
}
