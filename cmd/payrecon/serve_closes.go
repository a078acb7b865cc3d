package main

import (
	"context"
	"errors"
	"time"

	"payrecon/internal/desk"
)

// A month that cannot be closed usually waits for a statement, so reading it more often would only spend a provider's limit.
const closeRetry = 12 * time.Hour

// prepareClose drafts the close of the month that a monthly schedule last reconciled, unless that is done. It reads its progress from the
// store, so a restart between the run and the close loses nothing. It fails only if the process must end.
func (s *scheduler) prepareClose(ctx context.Context, schedule *scheduleState, now time.Time) error {
	progress, err := s.store.Progress(ctx)
	done := progress.Routine.SlotsOf(schedule.name, now).Done
	if err != nil || done.IsZero() || done.Equal(schedule.closeSlot) && now.Before(schedule.retryCloseAt) {
		return nil //nolint:nilerr // the schedule itself reports a store that is down
	}
	month, prepared := monthBefore(done, s.config.Location).From.Add(time.Hour), false
	var rechecked []string
	err = s.app.withParts(s.config, s.table, func(j *job) error {
		return j.useDesk(func(d *desk.Desk) (err error) {
			prepared, rechecked, err = d.CloseOnSchedule(ctx, month, done, j.readForClose)
			return err
		})
	})
	log := s.engine.Log.With("schedule", schedule.name, "month", month.Format("2006-01"))
	schedule.closeSlot, schedule.retryCloseAt = done, (time.Time{})
	if prepared {
		log.Info("the close is prepared as a draft, and waits for two signatures")
	}
	if len(rechecked) > 0 {
		log.Info("earlier closes were checked for adjustments", "months", rechecked)
	}
	switch {
	case errors.Is(err, errStuck):
		return err
	case err == nil || ctx.Err() != nil:
	default:
		schedule.retryCloseAt = now.Add(closeRetry)
		log.Error("the close is not prepared, or an earlier one was not read again", "error", err, "retry", schedule.retryCloseAt.In(s.config.Location))
	}
	return nil
}
