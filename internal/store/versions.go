package store

import (
	"context"
	"encoding/json"
	"fmt"
	"math"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// versionColumns are what a report needs of a case.
const versionColumns = `number, kind, state, severity, provider, currency, at_risk, opened_at, opened_run, closed_at, closed_run,
	explanation, details, assignee, urgency, size`

// saveCaseVersions copies cases that are about to change, so that past runs can be reported as they were. A case is copied only before its
// first change after a run.
func (s *Store) saveCaseVersions(t tx, numbers []int64) error {
	for _, list := range inLists(numbers) {
		if err := t.exec(`INSERT INTO case_versions (shop, last_run, `+versionColumns+`) SELECT shop, last_run, `+versionColumns+`
			FROM (SELECT number AS last_run, last_case FROM runs WHERE shop = ? ORDER BY number DESC LIMIT 1) AS latest CROSS JOIN cases
			WHERE shop = ? AND number IN `+list+` AND number + 0 <= last_case ON CONFLICT DO NOTHING`, s.shop, s.shop); err != nil {
			return err
		}
	}
	return nil
}

// historyPosition is a point in the history of the cases. The zero value is an empty store.
type historyPosition struct {
	Run       int64 `db:"run"` // the last finished one
	At        int64 `db:"at"`
	LastCase  int64 `db:"last_case"`
	LastEvent int64 `db:"last_event"`
	OpenCases int   `db:"open_cases"`
}

// latestPosition stands for the cases as they are.
var latestPosition = historyPosition{Run: math.MaxInt64, LastCase: math.MaxInt64, LastEvent: math.MaxInt64}

// currentPosition locks the cases first, so that every later event gets a higher id.
func (s *Store) currentPosition(t tx) (position historyPosition, err error) {
	if err := s.lockCaseWrites(t); err != nil {
		return position, err
	}
	err = t.get(&position, `SELECT (SELECT coalesce(max(number), 0) FROM runs WHERE shop = ?) AS run,
		(SELECT coalesce(max(number), 0) FROM cases WHERE shop = ?) AS last_case,
		(SELECT coalesce(max(id), 0) FROM case_events) AS last_event,
		(SELECT coalesce(sum(cases), 0) FROM case_tallies WHERE shop = ?) AS open_cases`, s.shop, s.shop, s.shop)
	return position, err
}

// lastRunPosition is the position at the end of the last run that meets the condition.
func (s *Store) lastRunPosition(t tx, where string, args ...any) (historyPosition, error) {
	var marks []historyPosition
	err := t.all(&marks, `SELECT number AS run, started_at AS at, last_case, last_event, open_cases
		FROM runs WHERE shop = ? AND `+where+` ORDER BY number DESC LIMIT 1`, append([]any{s.shop}, args...)...)
	return append(marks, historyPosition{})[0], err
}

// saveRunPosition stores with a finished run its position, its settings and its payouts, which a later report of it needs.
func (s *Store) saveRunPosition(t tx, run int64, r *reconcile.Report) error {
	position, err := s.currentPosition(t)
	if err != nil {
		return err
	}
	basis, err := json.Marshal(r.Basis)
	if err != nil {
		return err
	}
	payouts, err := json.Marshal(r.Payouts)
	if err != nil {
		return err
	}
	digest, firstRun := int64(xxhash.Sum64(basis)), run
	if r.Flow != nil {
		firstRun = r.Flow.FirstRun
	}
	if err := t.exec("INSERT INTO bases (shop, digest, body) VALUES (?, ?, ?) ON CONFLICT DO NOTHING", s.shop, digest, string(basis)); err != nil {
		return err
	}
	return t.exec("UPDATE runs SET basis = ?, payouts = ?, first_run = ?, last_case = ?, last_event = ?, open_cases = ? WHERE shop = ? AND number = ?",
		digest, string(payouts), firstRun, position.LastCase, position.LastEvent, position.OpenCases, s.shop, run)
}

// casesAt is a subquery of every shop's cases as they stood at the position.
func casesAt(position historyPosition) string {
	if position == latestPosition {
		return "cases"
	}
	return fmt.Sprintf(`(SELECT shop, %[1]s FROM cases c WHERE number <= %[3]d
			AND NOT EXISTS (SELECT 1 FROM case_versions v WHERE v.shop = c.shop AND v.number = c.number AND v.last_run >= %[2]d)
		UNION ALL SELECT shop, %[1]s FROM case_versions c WHERE last_run >= %[2]d AND number <= %[3]d
			AND NOT EXISTS (SELECT 1 FROM case_versions v WHERE v.shop = c.shop AND v.number = c.number AND v.last_run >= %[2]d AND v.last_run < c.last_run))`,
		versionColumns, position.Run, position.LastCase)
}

// An event counts only if it moved the case: one that was accepted and then clears has left the open cases once.
const countMoves = `SELECT type, count(*) AS cases FROM case_events e WHERE id > ? AND id <= ? AND shop = ?
	AND type IN ('reopened', 'accepted', 'fixed', 'cleared') AND (type = 'reopened') <> coalesce((
		SELECT b.type = 'reopened' FROM case_events b WHERE b.case_number = e.case_number AND b.shop = e.shop AND b.id < e.id
		AND b.type IN ('reopened', 'accepted', 'fixed', 'cleared') ORDER BY b.id DESC LIMIT 1), TRUE)
	GROUP BY type`

func (s *Store) flow(t tx, from, to historyPosition) (*reconcile.CaseFlow, error) {
	var moves []struct {
		Type  reconcile.EventType
		Cases int
	}
	if err := t.all(&moves, countMoves, from.LastEvent, to.LastEvent, s.shop); err != nil {
		return nil, err
	}
	n := map[reconcile.EventType]int{}
	for _, move := range moves {
		n[move.Type] = move.Cases
	}
	f := &reconcile.CaseFlow{
		FirstRun: from.Run + 1, Since: fromMicros(from.At), Opening: from.OpenCases, Reopened: n[reconcile.EventReopened],
		Fixed: n[reconcile.EventFixed], Cleared: n[reconcile.EventCleared], Accepted: n[reconcile.EventAccepted],
	}
	if err := t.get(&f.New, "SELECT coalesce(max(number), 0) - ? FROM cases WHERE shop = ? AND number <= ?", from.LastCase, s.shop, to.LastCase); err != nil {
		return nil, err
	}
	return f, t.get(&f.Closing, "SELECT count(*) FROM "+casesAt(to)+" AS c WHERE shop = ? AND state = 'open'", s.shop)
}

func (s *Store) CaseFlow(ctx context.Context, firstRun int64) (flow *reconcile.CaseFlow, err error) {
	err = s.readSnapshot(ctx, "roll the cases forward", func(t tx) error {
		from, err := s.lastRunPosition(t, "number < ?", firstRun)
		if err == nil {
			flow, err = s.flow(t, from, latestPosition)
		}
		return err
	})
	return flow, err
}

// readSnapshot is read for queries that must agree with each other: they all see the store as the first one did.
func (s *Store) readSnapshot(ctx context.Context, doing string, work func(tx) error) error {
	return s.readAfter(ctx, s.repeatableRead, doing, work)
}
