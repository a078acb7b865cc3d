package main

import (
	"context"
	"time"

	"payrecon/alerts"
	"payrecon/internal/store"
)

const (
	// A command spends at most this long on events. What is left waits for the next run, or for `payrecon serve`.
	eventsAfterRun, eventsAfterChange = 5 * time.Minute, 10 * time.Second
	// `payrecon serve` looks for events this often. After a failure it waits twice as long each time, up to the longest.
	eventsEvery, longestEventPause = time.Second, time.Minute
)

// events is nil in a job without `events:`.
type events struct {
	hook   *alerts.EventHook
	outbox *store.Events
}

func (j *job) openEvents() error {
	if j.config.Events == nil {
		return nil
	}
	hook, err := alerts.NewEventHook(*j.config.Events, j.config.Name, j.engine.Now)
	if err != nil {
		return j.config.Locate("", err)
	}
	j.events = &events{hook, j.store.RecordEvents(hook.Compose)}
	return nil
}

// sendEvents only logs a failure, since the command's own work is done and the events stay in the outbox.
func (j *job) sendEvents(ctx context.Context, within time.Duration) {
	if j.events == nil || ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	if err := j.events.hook.Deliver(ctx, j.events.outbox); err != nil {
		j.engine.Log.Warn("events wait in the outbox", "error", err)
	}
}

// sendOwnEvents sends events only if this command changed a case.
func (j *job) sendOwnEvents(ctx context.Context) {
	if j.events != nil && j.events.outbox.Added() {
		j.sendEvents(ctx, eventsAfterChange)
	}
}

func serveEvents(s *server) error {
	if s.events == nil {
		return nil
	}
	s.background(func(ctx context.Context) error {
		pause := eventsEvery
		for {
			err := s.events.hook.Deliver(ctx, s.events.outbox)
			if err != nil && ctx.Err() == nil {
				pause = min(2*pause, longestEventPause)
				s.engine.Log.Warn("events wait in the outbox", "error", err, "retry_in", pause)
			} else {
				pause = eventsEvery
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(pause):
			}
		}
	})
	return nil
}
