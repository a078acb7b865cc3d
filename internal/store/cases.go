package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"payrecon/internal/database"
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
	Asked      reconcile.Asked   `json:"asked"`

	Stale          bool     `json:"stale,omitzero"`
	AwaitsFollowUp bool     `json:"awaits_follow_up,omitzero"`
	Lookalikes     []string `json:"lookalikes,omitempty"`
	Cause          string   `json:"cause,omitempty"`
}

func encodeDetails(c *reconcile.Case) string {
	// These types always encode.
	encoded, _ := json.Marshal(&details{
		c.About, c.Rule, c.Action, c.Teams, c.Outcome, c.OrderIDs, c.PaymentIDs, c.Difference, c.Unmeasured, c.Elsewhere,
		c.NextStep, c.Invalid, c.Link, c.Digest, c.Repair, c.Asked, c.Stale, c.AwaitsFollowUp, c.Lookalikes, c.Cause,
	})
	return database.Borrow(encoded)
}

func decodeDetails(encoded []byte, c *reconcile.Case) error {
	var d details
	err := json.Unmarshal(encoded, &d)
	c.Rule = d.Rule
	c.Action = d.Action
	c.Teams = d.Teams
	c.Outcome = d.Outcome
	c.OrderIDs = d.OrderIDs
	c.PaymentIDs = d.PaymentIDs
	c.About = d.About
	c.Difference = d.Difference
	c.Unmeasured = d.Unmeasured
	c.Elsewhere = d.Elsewhere
	c.NextStep = d.NextStep
	c.Invalid = d.Invalid
	c.Link = d.Link
	c.Digest = d.Digest
	c.Repair = d.Repair
	c.Asked = d.Asked
	c.Stale = d.Stale
	// Format 1 marked it by a digest of zero.
	c.AwaitsFollowUp = d.AwaitsFollowUp || d.Digest == 0 && d.Repair.FollowUp != ""
	c.Lookalikes = d.Lookalikes
	c.Cause = d.Cause
	return err
}

// Case is a stored case.
type Case struct{ reconcile.Case }

// ID is the name by which people know the case.
func (c *Case) ID() string { return c.Finding.Case }

const caseColumns = `number, kind, state, severity, provider, currency, at_risk, opened_at, opened_run, closed_at, closed_run,
	stake, explanation, details, evidence, charged, charged_at, revision, approved, proposed_by`

// readCases returns the cases that meet a condition. Decoding their details takes as long as reading them, so it goes on meanwhile.
func (s *Store) readCases(t tx, where string, args ...any) ([]*Case, error) {
	const casesAtATime = 512
	rows, err := t.QueryContext(t.ctx, t.Rebind("SELECT "+caseColumns+", snoozed_until, assignee FROM cases WHERE shop = ? AND "+where),
		append([]any{s.shop}, args...)...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var cases []*Case
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	for more := true; more && err == nil; {
		var some []encodedCase
		some, err = scanCases(rows, casesAtATime)
		more = len(some) == casesAtATime
		for _, row := range some {
			cases = append(cases, row.Case)
		}
		decoders.Go(func() error { return decodeCases(some) })
	}
	if err := errors.Join(err, decoders.Wait()); err != nil {
		return nil, err
	}
	return cases, nil
}

// encodedCase is a case with the columns that are still to be decoded.
type encodedCase struct {
	*Case
	atRisk, charged, details []byte
}

// scanCases reads up to most rows.
func scanCases(rows *sql.Rows, most int) ([]encodedCase, error) {
	var (
		some                                   []encodedCase
		c                                      Case
		row                                    encodedCase
		opened, closed, chargedAt, snoozedTill int64
	)
	into := []any{
		&c.Number, (*string)(&c.Kind), (*string)(&c.State), (*string)(&c.Severity), &c.Provider, (*string)(&c.Currency), &row.atRisk,
		&opened, &c.OpenedRun, &closed, &c.ClosedRun, &c.Stake, &c.Explanation, &row.details, &c.Evidence.Stored, &row.charged, &chargedAt,
		&c.Revision, &c.Approved, &c.ProposedBy, &snoozedTill, &c.Assignee,
	}
	for len(some) < most && rows.Next() {
		if err := rows.Scan(into...); err != nil {
			return nil, err
		}
		c.Finding.Case = reconcile.CaseID(c.Number)
		c.OpenedAt = fromMicros(opened)
		c.ClosedAt = fromMicros(closed)
		c.Charge.At = fromMicros(chargedAt)
		c.SnoozedUntil = fromMicros(snoozedTill)
		row.Case = new(c)
		some = append(some, row)
	}
	return some, rows.Err()
}

func decodeCases(rows []encodedCase) error {
	for _, row := range rows {
		c := &row.Case.Case
		if err := errors.Join(c.AtRisk.UnmarshalText(row.atRisk), c.Charge.Amount.UnmarshalText(row.charged), decodeDetails(row.details, c)); err != nil {
			return fmt.Errorf("case %s: %w", row.ID(), err)
		}
	}
	return nil
}

// cases appends the cases that meet a condition.
func (s *Store) cases(t tx, cases []*reconcile.Case, where string, args ...any) ([]*reconcile.Case, error) {
	found, err := s.readCases(t, where, args...)
	for _, c := range found {
		cases = append(cases, &c.Case)
	}
	return cases, err
}

// inLists writes numbers as lists for IN, each number once.
func inLists(numbers []int64) (lists []string) {
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(numbers))), 1000) {
		var list []byte
		for _, n := range batch {
			list = strconv.AppendInt(append(list, ','), n, 10)
		}
		lists = append(lists, "("+string(list[1:])+")")
	}
	return lists
}

func byNumber(a, b *reconcile.Case) int { return int(a.Number - b.Number) }

func (s *Store) CurrentCases(ctx context.Context, run int64) (cases []*reconcile.Case, err error) {
	err = s.read(ctx, "read the cases", func(t tx) (err error) {
		if cases, err = s.cases(t, nil, "state IN ('open', 'accepted')"); err == nil {
			cases, err = s.cases(t, cases, "closed_run > 0 AND closed_run = ?", run)
		}
		return err
	})
	slices.SortFunc(cases, byNumber)
	return cases, err
}

func (s *Store) CasesAt(ctx context.Context, anchors []int64, onlyClosed bool) (cases []*reconcile.Case, err error) {
	if len(anchors) == 0 {
		return nil, nil
	}
	err = s.read(ctx, "find earlier cases", func(t tx) error {
		if onlyClosed {
			var exist bool
			if err := t.get(&exist, "SELECT EXISTS (SELECT 1 FROM cases WHERE shop = ? AND closed_run > 0)", s.shop); err != nil || !exist {
				return err
			}
		}
		for _, list := range inLists(anchors) {
			if cases, err = s.cases(t, cases, "anchor IN "+list); err != nil {
				return err
			}
		}
		return nil
	})
	// The state is filtered here and not in SQL, where SQLite would scan every closed case for each list of anchors.
	cases = slices.DeleteFunc(cases, func(c *reconcile.Case) bool { return onlyClosed && c.State != reconcile.CaseClosed })
	slices.SortFunc(cases, byNumber)
	return cases, err
}
