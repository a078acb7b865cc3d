package store

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/internal/database"
	"payrecon/reconcile"
	"payrecon/reconcile/cases"
)

// lockCaseWrites blocks other writers of the shop's cases until the transaction ends. In SQLite every write transaction does so already.
func (s *Store) lockCaseWrites(t tx) error {
	if s.lockCases == "" {
		return nil
	}
	return t.exec(s.lockCases, int64(xxhash.Sum64String("payrecon cases "+s.shop)))
}

func (s *Store) SaveCases(ctx context.Context, cases []*reconcile.Case) error {
	return s.writeMany(ctx, "save the cases", len(cases), func(t tx) error {
		if err := s.lockCaseWrites(t); err != nil {
			return err
		}
		return s.saveCases(t, cases)
	})
}

func (s *Store) SaveAttempt(ctx context.Context, c *reconcile.Case) (saved bool, err error) {
	err = s.write(ctx, "record the attempt", func(t tx) error {
		if err := s.lockCaseWrites(t); err != nil {
			return err
		}
		// A fix that rests on an approval uses it up, and is not sent if it was withdrawn.
		free, err := t.execCount(`UPDATE cases SET approved = FALSE
			WHERE shop = ? AND number = ? AND state = 'open' AND snoozed_until <= ? AND (approved OR NOT ?)`,
			s.shop, c.Number, micros(c.LastAttempt), c.Approved)
		saved = free == 1
		if err != nil || !saved {
			return err
		}
		return s.saveCases(t, []*reconcile.Case{c})
	})
	return saved, err
}

// A new case takes the table's defaults for the rest, since binding values is much of its cost.
const newCaseColumns = `shop, anchor, number, kind, severity, provider, currency, at_risk, opened_at, opened_run, stake,
	explanation, details, evidence, charged, charged_at, urgency, size, teams, id_bits`

func (s *Store) newCaseValues(args []any, c *reconcile.Case) []any {
	atRisk, charge := c.AtRisk.String(), cmp.Or(c.Charge, reconcile.Charge{Amount: c.AtRisk, At: c.OpenedAt})
	return append(args, s.shop, c.Anchor(), c.Number, string(c.Kind), string(c.Severity), c.Provider, string(c.Currency), atRisk,
		micros(c.OpenedAt), c.OpenedRun, c.Stake, storable(c.Explanation), encodeDetails(c), database.Borrow(c.Evidence.JSON()),
		charge.Amount.String(), micros(charge.At), int64(slices.Index(reconcile.Severities, c.Severity)), c.Size(),
		teamList(strings.Join(c.Teams, ",")), idBits(c.OrderIDs...)|idBits(c.PaymentIDs...))
}

const upsertCase = `INSERT INTO cases (` + newCaseColumns + `, closed_at, closed_run, state, revision, approved, proposed_by) VALUES %s
	ON CONFLICT (shop, number) DO UPDATE SET
		anchor = excluded.anchor, state = excluded.state, severity = excluded.severity, provider = excluded.provider,
		currency = excluded.currency, at_risk = excluded.at_risk, opened_at = excluded.opened_at, opened_run = excluded.opened_run,
		closed_at = excluded.closed_at, closed_run = excluded.closed_run, stake = excluded.stake,
		explanation = excluded.explanation, details = excluded.details, evidence = excluded.evidence,
		charged = excluded.charged, charged_at = excluded.charged_at,
		revision = excluded.revision, approved = excluded.approved, proposed_by = excluded.proposed_by,
		urgency = excluded.urgency, size = excluded.size, teams = excluded.teams, id_bits = excluded.id_bits`

// storedCaseRow is the part of a stored case that a run needs in order to update it.
type storedCaseRow struct {
	Number, Stake int64
	AtRisk        string `db:"at_risk"`
	State         reconcile.CaseState
	Revision      int64
	Approved      bool
	ProposedBy    string `db:"proposed_by"`
	TallyKey
}

func (old storedCaseRow) stored() (cases.Stored, error) {
	stored := cases.Stored{
		Decided: cases.Decided{State: old.State, Revision: old.Revision, Approved: old.Approved, ProposedBy: old.ProposedBy}, Stake: old.Stake,
	}
	err := stored.AtRisk.UnmarshalText([]byte(cmp.Or(old.AtRisk, "0")))
	return stored, err
}

func (s *Store) storedCaseRows(t tx, cases []*reconcile.Case) (map[int64]storedCaseRow, error) {
	var numbers []int64
	for _, c := range cases {
		if c.Number != 0 {
			numbers = append(numbers, c.Number)
		}
	}
	standings := make(map[int64]storedCaseRow, len(numbers))
	for _, list := range inLists(numbers) {
		var rows []storedCaseRow
		if err := t.all(&rows, `SELECT number, stake, at_risk, state, revision, approved, proposed_by,
			opened_at / `+microsPerDay+` AS day, kind, severity, currency FROM cases WHERE shop = ? AND number IN `+list, s.shop); err != nil {
			return nil, err
		}
		for _, row := range rows {
			standings[row.Number] = row
		}
	}
	return standings, nil
}

func (s *Store) saveCases(t tx, changed []*reconcile.Case) error {
	var highest int64
	if err := t.get(&highest, "SELECT coalesce(max(number), 0) FROM cases WHERE shop = ?", s.shop); err != nil {
		return err
	}
	stored, err := s.storedCaseRows(t, changed)
	if err == nil {
		numbers := slices.Collect(maps.Keys(stored))
		err = cmp.Or(s.saveCaseVersions(t, numbers), s.writeOpeningEvents(t, numbers))
	}
	if err != nil {
		return err
	}
	type row struct {
		*reconcile.Case
		decided cases.Decided
	}
	var (
		fresh   []*reconcile.Case
		rows    []row
		events  []caseEvent
		told    []reconcile.CaseChange
		changes = tallyChanges{}
		next    = highest
		now     = time.Now()
	)
	for _, c := range changed {
		if c.Number == 0 {
			next++
			c.Number = next
			c.Case = reconcile.CaseID(next)
		}
		old, err := stored[c.Number].stored()
		if err != nil {
			return err
		}
		decided, lapsed := old.After(c)
		if old.State == reconcile.CaseOpen {
			changes.add(stored[c.Number].TallyKey, -1, old.AtRisk.Neg())
		}
		if decided.State == reconcile.CaseOpen {
			changes.add(tallyKey(c), 1, c.AtRisk)
		}
		if c.Number > highest && decided.State == reconcile.CaseOpen {
			fresh = append(fresh, c)
		} else {
			rows = append(rows, row{c, decided})
		}
		lapsed.At, lapsed.Actor = now, reconcile.SystemActor
		for _, e := range c.Unsaved {
			lapsed.At = e.At
		}
		history := c.Unsaved
		if lapsed.Type != "" {
			history = append(slices.Clip(history), lapsed)
		}
		for _, e := range history {
			events = append(events, caseEvent{c.Number, e})
		}
		told = s.events.appendChange(told, reconcile.CaseChange{Case: c, Was: old.State, State: decided.State, History: history})
	}
	if err := insertAll(t, "INSERT INTO cases ("+newCaseColumns+") VALUES %s", fresh, s.newCaseValues); err != nil {
		return err
	}
	err = insertAll(t, upsertCase, rows, func(args []any, c row) []any {
		return append(s.newCaseValues(args, c.Case), micros(c.ClosedAt), c.ClosedRun,
			string(c.decided.State), c.decided.Revision, c.decided.Approved, c.decided.ProposedBy)
	})
	if err != nil {
		return err
	}
	if err := s.addEvents(t, events); err != nil {
		return err
	}
	if err := s.events.add(t, told); err != nil {
		return err
	}
	return s.saveTallies(t, changes)
}

// EditCases applies a person's change to all of the cases, or on any error to none. It needs no lease. While other writers are blocked,
// edit is given the cases that exist, and people's events on each from the id since onwards (see NextEvent). It may set State,
// SnoozedUntil, Approved, Assignee, ProposedBy and Unsaved.
func (s *Store) EditCases(ctx context.Context, numbers []int64, since int64, edit func([]*Case, map[int64][]reconcile.Event) error) error {
	return s.transact(ctx, "change the cases", false, func(t tx) error {
		if err := s.lockCaseWrites(t); err != nil {
			return err
		}
		cases, err := s.casesByNumber(t, numbers)
		if err == nil {
			err = s.saveCaseVersions(t, numbers)
		}
		if err != nil {
			return err
		}
		changes := tallyChanges{}
		was := make([]reconcile.CaseState, len(cases))
		for i, c := range cases {
			was[i] = c.State
			if c.State == reconcile.CaseOpen {
				changes.add(tallyKey(&c.Case), -1, c.AtRisk.Neg())
			}
		}
		meanwhile, err := s.userEventsSince(t, numbers, since)
		if err != nil {
			return err
		}
		if err := edit(cases, meanwhile); err != nil {
			return err
		}
		var events []caseEvent
		var told []reconcile.CaseChange
		for i, c := range cases {
			told = s.events.appendChange(told, reconcile.CaseChange{Case: &c.Case, Was: was[i], State: c.State, History: c.Unsaved})
			if c.State == reconcile.CaseOpen {
				changes.add(tallyKey(&c.Case), 1, c.AtRisk)
			}
			for _, e := range c.Unsaved {
				events = append(events, caseEvent{c.Number, e})
			}
			if err := t.exec("UPDATE cases SET state = ?, snoozed_until = ?, approved = ?, assignee = ?, proposed_by = ? WHERE shop = ? AND number = ?",
				string(c.State), micros(c.SnoozedUntil), c.Approved, storable(c.Assignee), storable(c.ProposedBy), s.shop, c.Number); err != nil {
				return err
			}
		}
		if err := s.addEvents(t, events); err != nil {
			return err
		}
		if err := s.events.add(t, told); err != nil {
			return err
		}
		return s.saveTallies(t, changes)
	})
}
