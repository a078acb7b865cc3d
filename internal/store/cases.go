package store

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"payrecon/reconcile"
)

// details is the part of a case that no query filters by.
type details struct {
	About      reconcile.Topic   `json:"about,omitempty"`
	Rule       string            `json:"rule"`
	Action     reconcile.Action  `json:"action"`
	Teams      []string          `json:"teams,omitempty"`
	Outcome    reconcile.Outcome `json:"outcome"`
	OrderIDs   []string          `json:"orders,omitempty"`
	PaymentIDs []string          `json:"payments,omitempty"`
	Difference reconcile.Amount  `json:"difference,omitzero"`
	Unmeasured bool              `json:"unmeasured,omitzero"`
	Elsewhere  reconcile.Sums    `json:"elsewhere,omitempty"`
	NextStep   string            `json:"next_step"`
	Invalid    string            `json:"invalid,omitempty"`
	Link       string            `json:"link,omitempty"`
	Digest     int64             `json:"digest"`
	Repair     reconcile.Repair  `json:"repair,omitzero"`
}

func encodeDetails(c *reconcile.Case) string {
	// These types always encode.
	encoded, _ := json.Marshal(&details{
		c.About, c.Rule, c.Action, c.Teams, c.Outcome, c.OrderIDs, c.PaymentIDs, c.Difference, c.Unmeasured, c.Elsewhere,
		c.NextStep, c.Invalid, c.Link, c.Digest, c.Repair,
	})
	return string(encoded)
}

func decodeDetails(encoded []byte, c *reconcile.Case) error {
	var d details
	err := json.Unmarshal(encoded, &d)
	c.Rule, c.Action, c.Teams, c.Outcome, c.OrderIDs, c.PaymentIDs = d.Rule, d.Action, d.Teams, d.Outcome, d.OrderIDs, d.PaymentIDs
	c.About, c.Difference, c.Unmeasured, c.Elsewhere = d.About, d.Difference, d.Unmeasured, d.Elsewhere
	c.NextStep, c.Invalid, c.Link, c.Digest, c.Repair = d.NextStep, d.Invalid, d.Link, d.Digest, d.Repair
	return err
}

const caseColumns = `number, kind, state, severity, provider, currency, at_risk, opened_at, opened_run, closed_at, closed_run,
	stake, explanation, details, evidence`

// cases appends the cases that meet a condition.
func (s *Store) cases(t tx, cases []*reconcile.Case, where string, args ...any) ([]*reconcile.Case, error) {
	rows, err := t.QueryContext(t.ctx, t.Rebind("SELECT "+caseColumns+", snoozed_until, approved FROM cases WHERE shop = ? AND "+where),
		append([]any{s.shop}, args...)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var (
		c                           reconcile.Case
		atRisk, encoded             []byte
		opened, closed, snoozedTill int64
	)
	into := []any{
		&c.Number, (*string)(&c.Kind), (*string)(&c.State), (*string)(&c.Severity), &c.Provider, (*string)(&c.Currency), &atRisk,
		&opened, &c.OpenedRun, &closed, &c.ClosedRun, &c.Stake, &c.Explanation, &encoded, &c.Evidence, &snoozedTill, &c.Approved,
	}
	for rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		c.Case, c.OpenedAt, c.ClosedAt, c.SnoozedUntil = reconcile.CaseID(c.Number), fromMicros(opened), fromMicros(closed), fromMicros(snoozedTill)
		if err := c.AtRisk.UnmarshalText(atRisk); err != nil {
			return nil, fmt.Errorf("case %s: %w", c.Case, err)
		}
		if err := decodeDetails(encoded, &c); err != nil {
			return nil, fmt.Errorf("case %s: %w", c.Case, err)
		}
		cases = append(cases, new(c))
	}
	return cases, rows.Err()
}

func byNumber(a, b *reconcile.Case) int { return int(a.Number - b.Number) }

func (s *Store) CurrentCases(ctx context.Context, run int64) (cases []*reconcile.Case, err error) {
	err = s.read(ctx, "read the cases", func(t tx) (err error) {
		cases, err = s.cases(t, nil, "closed_run IN (0, ?)", run)
		return err
	})
	slices.SortFunc(cases, byNumber)
	return cases, err
}

const anchorsAtATime = 1000

func (s *Store) CasesAt(ctx context.Context, anchors []int64, onlyClosed bool) (cases []*reconcile.Case, err error) {
	if len(anchors) == 0 {
		return nil, nil
	}
	err = s.read(ctx, "find earlier cases", func(t tx) error {
		where := ""
		if onlyClosed {
			where = " AND state = 'closed'"
			var exist bool
			if err := t.get(&exist, "SELECT EXISTS (SELECT 1 FROM cases WHERE shop = ? AND closed_run > 0)", s.shop); err != nil || !exist {
				return err
			}
		}
		for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(anchors))), anchorsAtATime) {
			numbers := make([]string, len(batch))
			for i, anchor := range batch {
				numbers[i] = strconv.FormatInt(anchor, 10)
			}
			if cases, err = s.cases(t, cases, "anchor IN ("+strings.Join(numbers, ",")+")"+where); err != nil {
				return err
			}
		}
		return nil
	})
	slices.SortFunc(cases, byNumber)
	return cases, err
}

func (s *Store) SaveCases(ctx context.Context, cases []*reconcile.Case) error {
	return s.write(ctx, "save the cases", func(t tx) error { return s.saveCases(t, cases) })
}

func (s *Store) SaveAttempt(ctx context.Context, c *reconcile.Case) (saved bool, err error) {
	err = s.write(ctx, "record the attempt", func(t tx) error {
		free, err := t.affect("UPDATE cases SET approved = FALSE WHERE shop = ? AND number = ? AND state = 'open' AND snoozed_until <= ?",
			s.shop, c.Number, micros(c.LastAttempt))
		if saved = free == 1; err != nil || !saved {
			return err
		}
		return s.saveCases(t, []*reconcile.Case{c})
	})
	return saved, err
}

// Only a person accepts a case or takes that back, so between those two states the stored one stands while the stake does.
const upsertCase = `INSERT INTO cases (shop, anchor, ` + caseColumns + `) VALUES %s
	ON CONFLICT (shop, number) DO UPDATE SET
		state = CASE WHEN excluded.state = 'closed' THEN 'closed'
			WHEN cases.state = 'accepted' AND cases.stake = excluded.stake THEN 'accepted' ELSE 'open' END,
		approved = cases.approved AND cases.stake = excluded.stake AND excluded.state <> 'closed',
		anchor = excluded.anchor, severity = excluded.severity, provider = excluded.provider, currency = excluded.currency,
		at_risk = excluded.at_risk, opened_at = excluded.opened_at, opened_run = excluded.opened_run,
		closed_at = excluded.closed_at, closed_run = excluded.closed_run, stake = excluded.stake,
		explanation = excluded.explanation, details = excluded.details, evidence = excluded.evidence`

func (s *Store) saveCases(t tx, cases []*reconcile.Case) error {
	var highest int64
	if err := t.get(&highest, "SELECT coalesce(max(number), 0) FROM cases WHERE shop = ?", s.shop); err != nil {
		return err
	}
	next := highest
	for _, c := range cases {
		if c.Number == 0 {
			next++
			c.Number, c.Case = next, reconcile.CaseID(next)
		}
	}
	err := insertAll(t, upsertCase, cases, func(args []any, c *reconcile.Case) []any {
		return append(args, s.shop, c.Anchor(), c.Number, string(c.Kind), string(c.State), string(c.Severity), c.Provider,
			string(c.Currency), c.AtRisk.String(), micros(c.OpenedAt), c.OpenedRun, micros(c.ClosedAt), c.ClosedRun,
			c.Stake, storable(c.Explanation), encodeDetails(c), string(c.Evidence))
	})
	if err != nil {
		return err
	}
	if err := t.exec(`INSERT INTO case_events (shop, case_number, at, actor, type, detail)
		SELECT shop, number, opened_at, ?, ?, explanation FROM cases WHERE shop = ? AND number > ?`,
		reconcile.SystemActor, string(reconcile.EventOpened), s.shop, highest); err != nil {
		return err
	}
	var events []caseEvent
	for _, c := range cases {
		for _, e := range c.Unsaved {
			events = append(events, caseEvent{c.Number, e})
		}
	}
	return s.addEvents(t, events)
}
