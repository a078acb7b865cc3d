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

// keepVersions copies cases that are about to change, so that past runs can be reported as they were.
// Only the first change after a run is of interest.
func (s *Store) keepVersions(t tx, numbers []int64) error {
	for _, list := range inLists(numbers) {
		if err := t.exec(`INSERT INTO case_versions (shop, last_run, `+versionColumns+`) SELECT shop, last_run, `+versionColumns+`
			FROM (SELECT number AS last_run, last_case FROM runs WHERE shop = ? ORDER BY number DESC LIMIT 1) AS latest CROSS JOIN cases
			WHERE shop = ? AND number IN `+list+` AND number + 0 <= last_case ON CONFLICT DO NOTHING`, s.shop, s.shop); err != nil {
			return err
		}
	}
	return nil
}

// mark is where the cases stood at a moment. The zero value is an empty store.
type mark struct {
	Run       int64 `db:"run"` // the last finished one
	At        int64 `db:"at"`
	LastCase  int64 `db:"last_case"`
	LastEvent int64 `db:"last_event"`
	OpenCases int   `db:"open_cases"`
}

// present stands for the cases as they are.
var present = mark{Run: math.MaxInt64, LastCase: math.MaxInt64, LastEvent: math.MaxInt64}

// markNow holds the cases, so that every later event gets a higher id.
func (s *Store) markNow(t tx) (m mark, err error) {
	if err := s.holdCases(t); err != nil {
		return m, err
	}
	err = t.get(&m, `SELECT (SELECT coalesce(max(number), 0) FROM runs WHERE shop = ?) AS run,
		(SELECT coalesce(max(number), 0) FROM cases WHERE shop = ?) AS last_case,
		(SELECT coalesce(max(id), 0) FROM case_events) AS last_event,
		(SELECT coalesce(sum(cases), 0) FROM case_tallies WHERE shop = ?) AS open_cases`, s.shop, s.shop, s.shop)
	return m, err
}

// lastMark is that of the last run which meets the condition.
func (s *Store) lastMark(t tx, where string, args ...any) (mark, error) {
	var marks []mark
	err := t.all(&marks, `SELECT number AS run, started_at AS at, last_case, last_event, open_cases
		FROM runs WHERE shop = ? AND `+where+` ORDER BY number DESC LIMIT 1`, append([]any{s.shop}, args...)...)
	return append(marks, mark{})[0], err
}

// markRun adds to a finished run what its report needs later.
func (s *Store) markRun(t tx, run int64, r *reconcile.Report) error {
	m, err := s.markNow(t)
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
		digest, string(payouts), firstRun, m.LastCase, m.LastEvent, m.OpenCases, s.shop, run)
}

// casesAt is a table of every shop's cases as they stood at the mark.
func casesAt(m mark) string {
	if m == present {
		return "cases"
	}
	return fmt.Sprintf(`(SELECT shop, %[1]s FROM cases c WHERE number <= %[3]d
			AND NOT EXISTS (SELECT 1 FROM case_versions v WHERE v.shop = c.shop AND v.number = c.number AND v.last_run >= %[2]d)
		UNION ALL SELECT shop, %[1]s FROM case_versions c WHERE last_run >= %[2]d AND number <= %[3]d
			AND NOT EXISTS (SELECT 1 FROM case_versions v WHERE v.shop = c.shop AND v.number = c.number AND v.last_run >= %[2]d AND v.last_run < c.last_run))`,
		versionColumns, m.Run, m.LastCase)
}

// An event counts only if it moved the case: one that was accepted and then clears has left the open cases once.
const countMoves = `SELECT type, count(*) AS cases FROM case_events e WHERE id > ? AND id <= ? AND shop = ?
	AND type IN ('reopened', 'accepted', 'fixed', 'cleared') AND (type = 'reopened') <> coalesce((
		SELECT b.type = 'reopened' FROM case_events b WHERE b.case_number = e.case_number AND b.shop = e.shop AND b.id < e.id
		AND b.type IN ('reopened', 'accepted', 'fixed', 'cleared') ORDER BY b.id DESC LIMIT 1), TRUE)
	GROUP BY type`

func (s *Store) flow(t tx, from, to mark) (*reconcile.CaseFlow, error) {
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
	err = s.readStill(ctx, "roll the cases forward", func(t tx) error {
		from, err := s.lastMark(t, "number < ?", firstRun)
		if err == nil {
			flow, err = s.flow(t, from, present)
		}
		return err
	})
	return flow, err
}

// readStill is read for queries that must agree with each other: they all see the store as the first one did.
func (s *Store) readStill(ctx context.Context, doing string, work func(tx) error) error {
	return s.readAfter(ctx, s.holdStill, doing, work)
}
