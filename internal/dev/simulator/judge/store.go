package judge

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

type storedCase struct {
	number, stake         int64
	kind, state, provider string
	openedAt, closedAt    time.Time
	sale                  *History
}

func (c storedCase) id() string { return fmt.Sprintf("C-%d", c.number) }

func (c storedCase) restsOn(source string) bool {
	if source == Payouts {
		return strings.HasPrefix(c.kind, "payout_")
	}
	// Money without an order is judged by the provider that holds it, whichever others the order could have used.
	if c.kind == "missing_order" && c.sale != nil && source != "orders" && c.provider != source {
		return false
	}
	return c.sale == nil || slices.Contains(c.sale.Sources, source)
}

type progress struct {
	run      int64
	id       string
	Coverage map[string]struct{ Reached time.Time }
}

func (p progress) checkpoint(source string) time.Time {
	switch source {
	case "orders":
		return p.Coverage["order/"].Reached
	case Payouts:
		return p.Coverage["payout/stripe"].Reached
	}
	return p.Coverage["order/"+source].Reached
}

// each calls visit after scanning each row of a query.
func (j *Judge) each(query string, into []any, visit func()) {
	rows, err := j.store.Query(query)
	if !j.readable("the store", err) {
		return
	}
	defer rows.Close()
	for rows.Next() && j.readable("the store", rows.Scan(into...)) {
		visit()
	}
	j.readable("the store", rows.Err())
}

// inspectStore judges every case that has opened or closed since the last look, also by a run that died
// before it could report. It returns those that closed.
func (j *Judge) inspectStore() (closed []storedCase) {
	var changed []storedCase
	var c storedCase
	var openedAt, closedAt int64
	count := 0
	j.each("SELECT number, stake, provider, kind, state, opened_at, closed_at FROM cases", []any{&c.number, &c.stake, &c.provider, &c.kind, &c.state, &openedAt, &closedAt}, func() {
		c.openedAt = time.UnixMicro(openedAt)
		c.closedAt = time.UnixMicro(closedAt)
		c.sale = j.cases[c.number].sale
		count++
		if c != j.cases[c.number] {
			changed = append(changed, c)
		} else if c.state == "open" && c.sale != nil {
			// A wrong answer may have had the case opened before its fault came true.
			c.markFound()
		}
	})
	for _, c := range changed {
		j.checkCase(c)
		if c.state == "closed" {
			closed = append(closed, j.cases[c.number])
		}
	}

	var events int64
	var body []byte
	j.progress = progress{}
	j.each("SELECT count(*) FROM case_events", []any{&events}, func() {})
	j.each("SELECT run, id, body FROM progress JOIN runs ON number = run", []any{&j.progress.run, &j.progress.id, &body}, func() {
		j.readable("the checkpoints", json.Unmarshal(body, &j.progress))
	})
	if count < len(j.cases) || events < j.events {
		j.breach(NothingForgotten, "the store had %d cases with %d events, and now has %d with %d", len(j.cases), j.events, count, events)
	}
	j.events = events
	return closed
}

func (j *Judge) checkCase(c storedCase) {
	var details struct {
		Orders, Payments []string
		Outcome          string
	}
	var body []byte
	err := j.store.QueryRow("SELECT details FROM cases WHERE number = $1", c.number).Scan(&body)
	if !j.readable("a case", errors.Join(err, json.Unmarshal(body, &details))) {
		return
	}
	before, known := j.cases[c.number]
	h := j.about(details.Orders, details.Payments)
	c.sale = h
	j.cases[c.number] = c
	switch {
	case h == nil:
		j.breach(NoNoise, "case %d (%s) names nothing that the shop sold: %s", c.number, c.kind, body)
		return
	case known && (before.sale != h || before.kind != c.kind):
		j.breach(NothingForgotten, "case %d was a %s of %v\nand is now a %s of %v", c.number, before.kind, before.sale, c.kind, h)
	case !c.openedAt.Equal(before.openedAt) && !h.deserves(c.kind, c.openedAt) && !j.excusesAt(c.openedAt).Findings:
		j.breach(NoNoise, "case %d (%s) was opened at %s for %v", c.number, c.kind, stamp(c.openedAt), h)
	case c.state != "closed" || j.excusesAt(c.closedAt).Closing:
	case details.Outcome == "fixed" && !h.ever(c.closedAt, func(p phase) bool { return p.agrees() }):
		j.breach(SeenFixed, "case %d was called fixed at %s for %v", c.number, stamp(c.closedAt), h)
	case !h.ever(c.closedAt, func(p phase) bool { return p.Kind != c.kind }):
		j.breach(NothingForgotten, "case %d (%s) was closed at %s for %v", c.number, c.kind, stamp(c.closedAt), h)
	}
	c.markFound()
}

// markFound tells the sale's faults of this kind that they have their case.
func (c storedCase) markFound() {
	for _, f := range c.sale.faults {
		// A case that was still open when the shop lost its order keeps its kind.
		kept := f.Kind == "missing_order" && c.kind == "missed_completion" && c.state != "closed"
		if (f.Kind == c.kind || f.anyKind || kept) && f.Case == "" {
			f.Case = c.id()
			close(f.Found)
		}
	}
}

// checkAgainstStore requires a report to list every open case, and a run that succeeded to have left nothing unsent.
func (j *Judge) checkAgainstStore(run Run, r *report) {
	var stored bool
	if err := j.store.QueryRow("SELECT complete FROM runs WHERE id = $1", r.RunID).Scan(&stored); errors.Is(err, sql.ErrNoRows) || stored != r.Complete {
		j.breach(NothingForgotten, "run %s printed a report that the store does not have", r.RunID)
	}
	// A run that was paused may end long after others have changed the store.
	if run.Disturbed && j.progress.id != r.RunID {
		return
	}
	for _, c := range j.cases {
		id := c.id()
		if c.state == "open" && c.openedAt.Before(r.StartedAt) && !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Case == id }) {
			j.breach(NothingForgotten, "run %s leaves out open case %d of %v", r.RunID, c.number, c.sale)
		}
	}
	var unsent int
	j.each("SELECT count(*) FROM outbox", []any{&unsent}, func() {})
	if run.Failure == nil && unsent > 0 {
		j.breach(NothingForgotten, "run %s succeeded with %d messages unsent", r.RunID, unsent)
	}
}
