package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// commit stores the report, the progress and the messages at once.
func (e *Engine) commit(s session, p plan, progress reconcile.Progress, orders reconcile.OrderLists, r reported) (err error) {
	if r.Flow, err = e.Store.CaseFlow(s.storing, p.firstRun); err != nil {
		return err
	}
	done := r.OwnProblem() == nil
	progress = e.withRecaps(p, progress, done)
	if w, checked := p.options.Window, progress.Backfill.Checked; done && !w.From.After(checked.To) && w.To.After(checked.To) {
		progress.Backfill = reconcile.Backfill{}
	}
	var post bool
	progress.Routine, post = nextRoutine(progress.Routine, p, r, errors.Is(s.reading.Err(), context.Canceled))
	if e.Notifier != nil && post && r.Complete() && p.recaps() {
		progress.Routine.Notes = noteDigests(r.Notes)
	}
	conclusion := reconcile.Conclusion{Run: p.run.Number, Report: r.Report, Progress: progress, Orders: orders}
	if e.Notifier != nil && post {
		if conclusion.Messages, err = e.Notifier.Compose(r.Report); err != nil {
			return fmt.Errorf("compose the report: %w", err)
		}
	}
	return e.Store.Finish(s.storing, conclusion)
}

// nextRoutine notes the run, and reports whether it is worth a message.
func nextRoutine(routine reconcile.Routine, p plan, r reported, stopped bool) (next reconcile.Routine, post bool) {
	routine.Began = cmp.Or(routine.Began, p.run.Now)
	slot := p.options.Slot
	changed := func(f *reconcile.Finding) bool { return f.Changed }
	news := slices.ContainsFunc(r.Findings, changed) || slices.ContainsFunc(r.Cleared, changed)
	done := r.OwnProblem() == nil
	if stopped && !done {
		// A restart is no outage, and the next run makes up for it.
		return routine, news || !p.options.OnlyChanges && slot.Schedule == ""
	}

	// It is also news when a source fails or recovers, and when an incident begins.
	var failing, incidents []string
	for _, problem := range r.Problems {
		failing = append(failing, problem.Source)
	}
	for _, incident := range r.incidents {
		incidents = append(incidents, incident.Subject)
		news = news || !slices.Contains(routine.Incidents, incident.Subject)
	}
	news = news || !slices.Equal(failing, routine.Failing)
	routine.Failing, routine.Incidents = failing, incidents
	if slot.Schedule == "" {
		return routine, news || !p.options.OnlyChanges
	}

	// A slot is tried until it is done, but says only once that it is not.
	state := routine.SlotsOf(slot.Schedule, p.run.Now)
	repeats := state.Tried.Equal(slot.At) && !done
	state.Tried = slot.At
	if done {
		state.Done = slot.At
	}
	routine.Slots = with(routine.Slots, slot.Schedule, state)
	return routine, news || !p.options.OnlyChanges && !repeats
}

// deliver sends the outbox, oldest first. One message that is refused does not hold up the others.
// A store that cannot record a post does, since each further post would be made again by the next run.
func (e *Engine) deliver(ctx context.Context) error {
	if e.Notifier == nil {
		return nil
	}
	messages, err := e.Store.Outbox(ctx)
	if err != nil {
		return err
	}
	var firstErr error
	failures := 0
	for i, m := range messages {
		var unsaved error
		save := func(rest []byte) error {
			unsaved = e.Store.SaveMessage(ctx, reconcile.Message{ID: m.ID, Body: rest})
			return unsaved
		}
		err := e.Notifier.Send(ctx, m.Body, save)
		if err == nil {
			err = save(nil)
		}
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			failures++
		}
		if unsaved != nil {
			failures += len(messages) - i - 1
			break
		}
	}
	if firstErr != nil {
		return fmt.Errorf("%d of %d messages stay in the outbox for the next run: %w", failures, len(messages), firstErr)
	}
	return nil
}
