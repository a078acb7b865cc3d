package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

// Selection names runs: one by its id, the last one, or those that started in a period.
// The zero value is the last run with the cases as they stand now.
type Selection struct {
	RunID  string
	Last   bool
	Period reconcile.Window
}

var ErrNoSuchRun = errors.New("no such run")

// Snapshot is the store as it stood at the end of some runs. It is valid until the function that was given it returns.
type Snapshot struct {
	// Report is the last run's, without findings. Its Flow and Payouts span all the runs.
	Report reconcile.Report
	Runs   []PastRun // oldest first
	// NewBasis has the ids of the runs whose settings differ from those of the run before.
	NewBasis []string
	// Open has the worst first. Ended has the cases that these runs closed, and all that stood accepted.
	Open, Ended iter.Seq2[*ReportedCase, error]
}

// ReportedCase is a case without its evidence.
type ReportedCase struct {
	reconcile.Case
	// Acceptance says who accepted the case, and why.
	Acceptance string
}

func (s *Store) WithSnapshot(ctx context.Context, selection Selection, use func(*Snapshot) error) error {
	where, args := "number = (SELECT max(number) FROM runs WHERE shop = ?)", []any{s.shop}
	switch {
	case selection.RunID != "":
		where = "id = ?"
		args = []any{storable(selection.RunID)}
	case !selection.Period.Empty():
		where = "started_at >= ? AND started_at < ?"
		args = []any{micros(selection.Period.From), micros(selection.Period.To)}
	}
	runs, err := s.pastRuns(ctx, where+" ORDER BY number", args...)
	if err != nil || len(runs) == 0 {
		return cmp.Or(err, ErrNoSuchRun)
	}
	var useErr error
	err = s.stream(ctx, "read the report", func(t tx) error {
		snapshot := &Snapshot{Report: runs[len(runs)-1].Report, Runs: runs}
		firstRun, err := s.describeRuns(t, snapshot)
		if err != nil {
			return err
		}
		if !selection.Period.Empty() {
			firstRun = runs[0].Number
		}
		from, err := s.lastRunPosition(t, "number < ?", firstRun)
		to := latestPosition
		if err == nil && selection != (Selection{}) {
			to, err = s.lastRunPosition(t, "number = ?", runs[len(runs)-1].Number)
		}
		if err == nil {
			snapshot.Report.Flow, err = s.flow(t, from, to)
		}
		if err == nil {
			s.listCases(t, snapshot, casesAt(to), from.Run+1, to.LastEvent)
			useErr = use(snapshot)
		}
		return err
	})
	return cmp.Or(useErr, err)
}

// stream is readSnapshot for reading many rows once. It limits SQLite's cache, which the rows would otherwise fill, with as much again to
// sort them.
func (s *Store) stream(ctx context.Context, doing string, work func(tx) error) error {
	return s.readSnapshot(ctx, doing, func(t tx) error {
		if s.db.Dialect != database.SQLite {
			return work(t)
		}
		var usual int
		if err := cmp.Or(t.get(&usual, "PRAGMA cache_size"), t.exec("PRAGMA cache_size = -8000")); err != nil {
			return err
		}
		return cmp.Or(work(t), t.exec(fmt.Sprint("PRAGMA cache_size = ", usual)))
	})
}

// describeRuns adds the payouts and the basis. It returns the first run of those that the last one sums up.
func (s *Store) describeRuns(t tx, snapshot *Snapshot) (firstRun int64, err error) {
	var rows []struct {
		ID           string
		Basis, First int64
		Payouts      []byte
	}
	if err := t.all(&rows, "SELECT id, basis, first_run AS first, payouts FROM runs WHERE shop = ? AND number BETWEEN ? AND ? ORDER BY number",
		s.shop, snapshot.Runs[0].Number, snapshot.Runs[len(snapshot.Runs)-1].Number); err != nil || len(rows) == 0 {
		return 0, cmp.Or(err, ErrNoSuchRun)
	}
	r, places := &snapshot.Report, map[reconcile.Keyed]int{}
	for i, row := range rows {
		if i > 0 && row.Basis != rows[i-1].Basis {
			snapshot.NewBasis = append(snapshot.NewBasis, row.ID)
		}
		var payouts []reconcile.Payout
		if err := json.Unmarshal(row.Payouts, &payouts); err != nil {
			return 0, fmt.Errorf("run %s: %w", row.ID, err)
		}
		for _, p := range payouts {
			key := reconcile.Keyed{Provider: p.Provider, ID: p.ID}
			if at, seen := places[key]; seen {
				r.Payouts[at] = p
			} else {
				places[key] = len(r.Payouts)
				r.Payouts = append(r.Payouts, p)
			}
		}
	}
	slices.SortStableFunc(r.Payouts, func(a, b reconcile.Payout) int { return a.PaidAt.Compare(b.PaidAt) })
	last := rows[len(rows)-1]
	var basis []byte
	if err := t.get(&basis, "SELECT coalesce(max(body), 'null') FROM bases WHERE shop = ? AND digest = ?", s.shop, last.Basis); err != nil {
		return 0, err
	}
	return last.First, json.Unmarshal(basis, &r.Basis)
}

func (s *Store) listCases(t tx, snapshot *Snapshot, table string, firstRun, lastEvent int64) {
	const order = " ORDER BY state DESC, urgency, size DESC, number"
	snapshot.Open = reportedCases(t, firstRun, "SELECT "+versionColumns+", '' FROM "+table+" AS c WHERE shop = ? AND state = 'open'"+order, s.shop)
	snapshot.Ended = reportedCases(t, firstRun, "SELECT "+versionColumns+`, CASE state WHEN 'accepted' THEN coalesce((
			SELECT actor || ': ' || detail FROM case_events e WHERE e.case_number = c.number AND e.shop = c.shop
			AND e.type = 'accepted' AND e.id <= ? ORDER BY e.id DESC LIMIT 1), '') ELSE '' END
		FROM `+table+" AS c WHERE shop = ? AND (state = 'accepted' OR closed_run >= ?)"+order, lastEvent, s.shop, firstRun)
}

// reportedCases runs the query each time that it is ranged over, and holds one case at a time.
func reportedCases(t tx, firstRun int64, query string, args ...any) iter.Seq2[*ReportedCase, error] {
	return func(yield func(*ReportedCase, error) bool) {
		// The transaction's context still ends the query, and this one spares the SQLite driver a goroutine.
		rows, err := t.QueryContext(context.WithoutCancel(t.ctx), t.Rebind(query), args...)
		if err == nil {
			defer rows.Close()
			for err == nil && rows.Next() {
				var c *ReportedCase
				if c, err = scanReported(rows); err == nil {
					c.New = c.OpenedRun >= firstRun
					if !yield(c, nil) {
						return
					}
				}
			}
			err = cmp.Or(err, rows.Err())
		}
		if err != nil {
			yield(nil, fmt.Errorf("store: read the cases: %w", err))
		}
	}
}

func scanReported(rows *sql.Rows) (*ReportedCase, error) {
	var (
		c                      ReportedCase
		atRisk, details        sql.RawBytes
		opened, closed, unused int64
	)
	if err := rows.Scan(&c.Number, (*string)(&c.Kind), (*string)(&c.State), (*string)(&c.Severity), &c.Provider, (*string)(&c.Currency), &atRisk,
		&opened, &c.OpenedRun, &closed, &c.ClosedRun, &c.Explanation, &details, &c.Assignee, &unused, &unused, &c.Acceptance); err != nil {
		return nil, err
	}
	c.Finding.Case = reconcile.CaseID(c.Number)
	c.OpenedAt = fromMicros(opened)
	c.ClosedAt = fromMicros(closed)
	if err := errors.Join(c.AtRisk.UnmarshalText(atRisk), decodeDetails(details, &c.Case)); err != nil {
		return nil, fmt.Errorf("case %s: %w", c.Finding.Case, err)
	}
	return &c, nil
}
