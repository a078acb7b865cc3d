package store

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"time"

	"golang.org/x/sync/errgroup"

	"payrecon/reconcile"
)

// ErrCloseChanged means that someone prepared, approved or read the month since the caller looked.
var ErrCloseChanged = errors.New("the close has changed")

// closeBody is the part of a close that no query filters by.
type closeBody struct {
	RunID   string              `json:"run_id"`
	Summary summary             `json:"summary"`
	Payouts []reconcile.Payout  `json:"payouts,omitempty"`
	Basis   *reconcile.Basis    `json:"basis"`
	Flow    *reconcile.CaseFlow `json:"flow"`
	Figures []reconcile.Figure  `json:"figures,omitempty"`
	// SignedAt is when a person signed a draft, whose prepared_at stays the time of its reading.
	SignedAt time.Time `json:"signed_at,omitzero"`
	// SignedIn is set when the preparer had signed in, and did not just type a name.
	SignedIn    bool                   `json:"signed_in,omitzero"`
	PayoutCases []reconcile.PayoutCase `json:"payout_cases,omitempty"`
	// OfTheMonth is set when the summary's totals and the payouts are the month's own.
	OfTheMonth bool `json:"of_the_month,omitzero"`

	HasBalances bool                `json:"has_balances,omitzero"`
	Balances    []reconcile.Balance `json:"balances,omitempty"`
	Ties        []reconcile.TermTie `json:"ties,omitempty"`
	LineParts   int                 `json:"line_parts,omitzero"`
	// Latest is the one part that a later reading replaces.
	Latest []reconcile.Balance `json:"latest,omitempty"`
}

// storedAdjustment is a change to a figure or, if it has one, to a balance line.
type storedAdjustment struct {
	reconcile.Movement
	lateLine
}

type lateLine struct {
	BalanceLine *reconcile.BalanceLine `json:"balance_line,omitempty"`
}

type storedClose struct {
	*reconcile.Close
	id, firstRun int64
	position     historyPosition
	body         closeBody
}

// closes returns the last revision of each month that meets the condition, the latest month first.
func (s *Store) closes(t tx, where string, args ...any) (closes []storedClose, err error) {
	var rows []struct {
		historyPosition
		ID, Revision, First, Approved, Checked int64
		Month, Preparer, Approver              string
		Body                                   []byte
	}
	if err := t.all(&rows, `SELECT id, month, revision, prepared_by AS preparer, prepared_at AS at, approved_by AS approver, approved_at AS approved,
		checked_at AS checked, first_run AS first, last_run AS run, last_case, last_event, open_cases, body FROM closes c WHERE shop = ? AND `+where+`
		AND revision = (SELECT max(revision) FROM closes WHERE shop = c.shop AND month = c.month) ORDER BY month DESC`, append([]any{s.shop}, args...)...); err != nil {
		return nil, err
	}
	for _, row := range rows {
		var f closeBody
		if err := json.Unmarshal(row.Body, &f); err != nil {
			return nil, fmt.Errorf("%s: %w", row.Month, err)
		}
		c := &reconcile.Close{
			Month: row.Month, Revision: row.Revision, CheckedAt: fromMicros(row.Checked), Figures: f.Figures, Report: f.Summary.report(f.RunID, row.At),
			Prepared:    reconcile.Signature{By: row.Preparer, At: cmp.Or(f.SignedAt, fromMicros(row.At)), SignedIn: f.SignedIn},
			Approved:    reconcile.Signature{By: row.Approver, At: fromMicros(row.Approved)},
			PayoutCases: f.PayoutCases, WholeLives: !f.OfTheMonth,
			HasBalances: f.HasBalances, Balances: f.Balances, Latest: f.Latest, Ties: f.Ties,
		}
		c.Report.Payouts, c.Report.Basis, c.Report.Flow = f.Payouts, f.Basis, f.Flow
		if c.Adjustments, c.LateLines, err = adjustments(t, row.ID); err != nil {
			return nil, err
		}
		closes = append(closes, storedClose{c, row.ID, row.First, row.historyPosition, f})
	}
	return closes, nil
}

// closeOf has a nil Close if the month was never prepared.
func (s *Store) closeOf(t tx, month string) (storedClose, error) {
	closes, err := s.closes(t, "month = ?", month)
	return append(closes, storedClose{})[0], err
}

func adjustments(t tx, closeID int64) (figures []reconcile.Adjustment, lines []reconcile.LateLine, err error) {
	var rows []struct {
		Finder   string
		At       int64
		Movement []byte
	}
	err = t.all(&rows, "SELECT found_by AS finder, found_at AS at, movement FROM close_adjustments WHERE close_id = ? ORDER BY id", closeID)
	for _, row := range rows {
		var stored storedAdjustment
		err = cmp.Or(err, json.Unmarshal(row.Movement, &stored))
		found := reconcile.Signature{By: row.Finder, At: fromMicros(row.At)}
		if stored.BalanceLine != nil {
			lines = append(lines, reconcile.LateLine{BalanceLine: *stored.BalanceLine, Found: found})
		} else {
			figures = append(figures, reconcile.Adjustment{Movement: stored.Movement, Found: found})
		}
	}
	return figures, lines, err
}

// Closes has the latest month first.
func (s *Store) Closes(ctx context.Context) (closes []*reconcile.Close, err error) {
	err = s.readSnapshot(ctx, "list the closes", func(t tx) error {
		stored, err := s.closes(t, "TRUE")
		for _, c := range stored {
			closes = append(closes, c.Close)
		}
		return err
	})
	return closes, err
}

// Frozen are the long lists of a close. Each can be ranged over more than once.
type Frozen struct {
	Cases     *Snapshot
	Movements iter.Seq2[reconcile.Movement, error]
	Lines     iter.Seq2[reconcile.BalanceLine, error]
}

// WithClose is WithSnapshot for a month's close. It does not call use if there is none.
func (s *Store) WithClose(ctx context.Context, month string, use func(*reconcile.Close, Frozen) error) error {
	var useErr error
	err := s.stream(ctx, "read the close", func(t tx) error {
		c, err := s.closeOf(t, month)
		if err != nil || c.Close == nil {
			return err
		}
		snapshot := &Snapshot{Report: c.Report}
		s.listCases(t, snapshot, fmt.Sprintf("(SELECT * FROM close_cases WHERE close_id = %d)", c.id), c.firstRun, c.position.LastEvent)
		useErr = use(c.Close, Frozen{snapshot, frozenMovements(t, c.id), s.frozenLines(t, c.id, c.body.LineParts)})
		return nil
	})
	return cmp.Or(useErr, err)
}

// editClose keeps other writers out. It fails with ErrCloseChanged unless the month's last revision is the given one, or 0 for none.
func (s *Store) editClose(ctx context.Context, month string, revision int64, edit func(tx, storedClose) error) error {
	return s.transact(ctx, "close "+month, false, func(t tx) error {
		if err := s.lockCaseWrites(t); err != nil {
			return err
		}
		c, err := s.closeOf(t, month)
		if err != nil {
			return err
		}
		if cmp.Or(c.Close, &reconcile.Close{}).Revision != revision {
			return ErrCloseChanged
		}
		return edit(t, c)
	})
}

// Preparation is a month's reading, with what was worked out from it.
type Preparation struct {
	By       string
	Report   *reconcile.Report
	Balances []reconcile.Balance
	Ties     []reconcile.TermTie
}

// PrepareClose freezes a report's movements, and the cases as they stand, as the revision after the given one.
// The cases roll forward from the close of the month before or, without one, from the month's start.
func (s *Store) PrepareClose(ctx context.Context, month, monthBefore string, revision int64, p Preparation) error {
	r := p.Report
	var (
		packing   errgroup.Group
		lines     [][]byte
		movements []byte
	)
	packing.Go(func() (err error) {
		lines, err = packLines(r.Month.Lines)
		return err
	})
	packing.Go(func() (err error) {
		movements, err = packMovements(r.Movements)
		return err
	})
	if err := packing.Wait(); err != nil {
		return err
	}
	return s.editClose(ctx, month, revision, func(t tx, last storedClose) error {
		if last.Close != nil && last.Approved.By != "" {
			return ErrCloseChanged
		}
		before, err := s.closeOf(t, monthBefore)
		if err == nil && before.Close == nil {
			before.position, err = s.lastRunPosition(t, "started_at < ?", micros(r.Window.From))
		}
		if err != nil {
			return err
		}
		now, err := s.currentPosition(t)
		if err != nil {
			return err
		}
		flow, err := s.flow(t, before.position, latestPosition)
		if err != nil {
			return err
		}
		body, err := json.Marshal(closeBody{
			RunID: r.RunID, Summary: summarize(r), Payouts: r.Payouts, Basis: r.Basis, Flow: flow, Figures: reconcile.Figures(r.Movements),
			PayoutCases: reconcile.PayoutCases(r.Findings), OfTheMonth: true,
			HasBalances: true, Balances: p.Balances, Latest: p.Balances, Ties: p.Ties, LineParts: len(lines),
		})
		if err != nil {
			return err
		}
		var id int64
		if err := t.get(&id, `INSERT INTO closes (shop, month, revision, prepared_by, prepared_at, approved_by, approved_at, checked_at,
			first_run, last_run, last_case, last_event, open_cases, body, movements) VALUES (?, ?, ?, ?, ?, '', 0, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			s.shop, month, revision+1, p.By, micros(r.StartedAt), micros(r.StartedAt),
			flow.FirstRun, now.Run, now.LastCase, now.LastEvent, now.OpenCases, string(body), movements); err != nil {
			return err
		}
		if err := s.saveLines(t, id, lines); err != nil {
			return err
		}
		return t.exec(fmt.Sprintf(`INSERT INTO close_cases (shop, close_id, %[1]s) SELECT shop, %[2]d, %[1]s FROM cases
			WHERE shop = ? AND (closed_run = 0 OR closed_run >= ?)`, versionColumns, id), s.shop, flow.FirstRun)
	})
}

// SignClose makes a person the preparer of a draft, or of figures whose preparer had not signed in.
func (s *Store) SignClose(ctx context.Context, month string, revision int64, prepared reconcile.Signature) error {
	return s.editClose(ctx, month, revision, func(t tx, c storedClose) error {
		replacesName := prepared.SignedIn && !c.Prepared.SignedIn && c.Approved.By == ""
		if !c.IsDraft() && !replacesName {
			return ErrCloseChanged
		}
		c.body.SignedAt = prepared.At.UTC()
		c.body.SignedIn = prepared.SignedIn
		body, err := json.Marshal(c.body)
		if err != nil {
			return err
		}
		return t.exec("UPDATE closes SET prepared_by = ?, body = ? WHERE id = ?", prepared.By, string(body), c.id)
	})
}

func (s *Store) ApproveClose(ctx context.Context, month string, revision int64, approved reconcile.Signature) error {
	return s.editClose(ctx, month, revision, func(t tx, c storedClose) error {
		if c.Approved.By != "" {
			return ErrCloseChanged
		}
		return t.exec("UPDATE closes SET approved_by = ?, approved_at = ? WHERE id = ?", approved.By, micros(approved.At), c.id)
	})
}

// CloseChanges are what a later reading of a month found.
type CloseChanges struct {
	Found     reconcile.Signature
	Movements []reconcile.Movement
	Lines     []reconcile.BalanceLine
	// Balances are the new balances in full, not differences.
	Balances []reconcile.Balance
	// Unread is set if the changes come from the reading of another month, so that this one does not count as read again.
	Unread bool
}

// AdjustClose adds what a reading found, unless the close has been adjusted or read later since the caller saw it.
func (s *Store) AdjustClose(ctx context.Context, seen *reconcile.Close, changes CloseChanges) error {
	var rows [][]byte
	// These types always encode.
	for _, m := range changes.Movements {
		encoded, _ := json.Marshal(m)
		rows = append(rows, encoded)
	}
	for _, l := range changes.Lines {
		encoded, _ := json.Marshal(lateLine{&l})
		rows = append(rows, encoded)
	}
	found := changes.Found
	return s.editClose(ctx, seen.Month, seen.Revision, func(t tx, c storedClose) error {
		if len(c.Adjustments) != len(seen.Adjustments) || len(c.LateLines) != len(seen.LateLines) || c.CheckedAt.After(found.At) {
			return ErrCloseChanged
		}
		c.body.Latest = changes.Balances
		body, err := json.Marshal(c.body)
		if err != nil {
			return err
		}
		checkedAt := found.At
		if changes.Unread {
			checkedAt = c.CheckedAt
		}
		if err := t.exec("UPDATE closes SET checked_at = ?, body = ? WHERE id = ?", micros(checkedAt), string(body), c.id); err != nil {
			return err
		}
		return insertAll(t, "INSERT INTO close_adjustments (close_id, found_by, found_at, movement) VALUES %s", rows,
			func(args []any, row []byte) []any { return append(args, c.id, found.By, micros(found.At), string(row)) })
	})
}

func packMovements(movements []reconcile.Movement) ([]byte, error) {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	encoder := json.NewEncoder(w)
	for i := 0; i < len(movements) && err == nil; i++ {
		err = encoder.Encode(&movements[i])
	}
	err = cmp.Or(err, w.Close())
	return packed.Bytes(), err
}

func frozenMovements(t tx, closeID int64) iter.Seq2[reconcile.Movement, error] {
	return func(yield func(reconcile.Movement, error) bool) {
		var packed []byte
		var r io.Reader
		err := t.get(&packed, "SELECT movements FROM closes WHERE id = ?", closeID)
		if err == nil {
			r, err = gzip.NewReader(bytes.NewReader(packed))
		}
		for decoder := json.NewDecoder(r); err == nil; {
			var m reconcile.Movement
			err = decoder.Decode(&m)
			if errors.Is(err, io.EOF) || err == nil && !yield(m, nil) {
				return
			}
		}
		yield(reconcile.Movement{}, fmt.Errorf("store: read a close's movements: %w", err))
	}
}
