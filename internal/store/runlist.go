package store

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"payrecon/reconcile"
)

// PastRun is a finished run. Its report has no findings; Changes and AtRisk say what they came to.
type PastRun struct {
	Number  int64
	Report  reconcile.Report
	Changes reconcile.Changes
	AtRisk  reconcile.Sums
}

// PastRuns returns the latest runs with a number below before, the newest first.
func (s *Store) PastRuns(ctx context.Context, before int64, limit int) ([]PastRun, error) {
	return s.pastRuns(ctx, "number < ? ORDER BY number DESC LIMIT ?", before, limit)
}

// FullRuns is PastRuns without the frequent ones, which report only what changed.
func (s *Store) FullRuns(ctx context.Context, before int64, limit int) ([]PastRun, error) {
	return s.pastRuns(ctx, "number < ? AND summary NOT LIKE ? ORDER BY number DESC LIMIT ?", before, `%"only_changes":true%`, limit)
}

// A run every five minutes comes to this many in 30 days.
const runsToLookThrough = "8640"

// DailyRuns returns the last run of each day since the time, the oldest first.
func (s *Store) DailyRuns(ctx context.Context, since time.Time) ([]PastRun, error) {
	return s.pastRuns(ctx, `number IN (SELECT max(number) FROM
		(SELECT number, started_at FROM runs WHERE shop = ? ORDER BY number DESC LIMIT `+runsToLookThrough+`) AS latest
		WHERE started_at >= ? GROUP BY started_at / `+microsPerDay+`) ORDER BY number`, s.shop, micros(since))
}

func (s *Store) pastRuns(ctx context.Context, where string, args ...any) (runs []PastRun, err error) {
	err = s.read(ctx, "list the runs", func(t tx) error {
		var rows []struct {
			Number, Started int64
			ID              string
			Summary         []byte
		}
		if err := t.all(&rows, "SELECT number, id, started_at AS started, summary FROM runs WHERE shop = ? AND "+where, append([]any{s.shop}, args...)...); err != nil {
			return err
		}
		for _, row := range rows {
			var b summary
			if err := json.Unmarshal(row.Summary, &b); err != nil {
				return fmt.Errorf("run %s: %w", row.ID, err)
			}
			runs = append(runs, PastRun{row.Number, b.report(row.ID, row.Started), b.Changes, b.AtRisk})
		}
		return nil
	})
	return runs, err
}
