package store

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"payrecon/reconcile"
)

func (s *Store) SaveProgress(ctx context.Context, progress reconcile.Progress) error {
	return s.write(ctx, "store the backfill's progress", func(t tx) error {
		body, err := json.Marshal(progress)
		if err != nil {
			return err
		}
		return t.exec(`INSERT INTO progress (shop, run, body) VALUES (?, 0, ?)
			ON CONFLICT (shop) DO UPDATE SET body = excluded.body`, s.shop, string(body))
	})
}

func (s *Store) ClosedCases(ctx context.Context, fromRun, beforeRun int64) (cases []*reconcile.Case, err error) {
	err = s.read(ctx, "read the closed cases", func(t tx) (err error) {
		cases, err = s.cases(t, nil, "closed_run > 0 AND closed_run >= ? AND closed_run < ?", fromRun, beforeRun)
		return err
	})
	slices.SortFunc(cases, byNumber)
	return cases, err
}

// PruneRuns forgets the summaries of old runs, but never the last complete one or any after it.
func (s *Store) PruneRuns(ctx context.Context, before time.Time) error {
	return s.transact(ctx, "prune old runs", false, func(t tx) error {
		if err := t.exec(`DELETE FROM runs WHERE shop = ? AND started_at < ?
			AND number < (SELECT max(number) FROM runs WHERE shop = ? AND complete)`, s.shop, micros(before), s.shop); err != nil {
			return err
		}
		return t.exec("DELETE FROM case_versions WHERE shop = ? AND last_run < (SELECT min(number) FROM runs WHERE shop = ?)", s.shop, s.shop)
	})
}
