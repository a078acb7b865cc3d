package store

import (
	"context"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// CaseFilter selects cases. A zero field selects all. Every field is in the index cases_by_urgency.
type CaseFilter struct {
	State    reconcile.CaseState
	Kind     reconcile.Kind
	Severity reconcile.Severity
	Currency reconcile.Currency
	Provider string
	Team     string
	Assignee *string // blank for nobody's
	Proposed bool
	// AwakeAt and SnoozedAt select by whether a case is snoozed at that time.
	AwakeAt, SnoozedAt time.Time
	Opened             reconcile.Window
}

// conditions is a WHERE clause with its parameters.
type conditions struct {
	sql  string
	args []any
}

func (c *conditions) addIf(applies bool, sql string, args ...any) {
	if applies {
		c.sql = c.sql + " AND " + sql
		c.args = append(c.args, args...)
	}
}

var likeEscaper = strings.NewReplacer(`!`, `!!`, `%`, `!%`, `_`, `!_`)

func (f CaseFilter) conditions() (c conditions) {
	c.addIf(f.State != "", "state = ?", string(f.State))
	c.addIf(f.Severity != "", "urgency = ?", slices.Index(reconcile.Severities, f.Severity))
	c.addIf(f.Kind != "", "kind = ?", string(f.Kind))
	c.addIf(f.Currency != "", "currency = ?", string(f.Currency))
	c.addIf(f.Provider != "", "provider = ?", storable(f.Provider))
	c.addIf(f.Proposed, "proposed_by > ''")
	if f.Assignee != nil {
		c.addIf(true, "assignee = ?", storable(*f.Assignee))
	}
	c.addIf(!f.AwakeAt.IsZero(), "snoozed_until <= ?", micros(f.AwakeAt))
	c.addIf(!f.SnoozedAt.IsZero(), "snoozed_until > 0 AND snoozed_until > ?", micros(f.SnoozedAt))
	c.addIf(!f.Opened.From.IsZero(), "opened_at >= ?", micros(f.Opened.From))
	c.addIf(!f.Opened.To.IsZero(), "opened_at < ?", micros(f.Opened.To))
	c.addIf(f.Team != "", "teams LIKE ? ESCAPE '!'", "%"+likeEscaper.Replace(teamList(f.Team))+"%")
	return c
}

func teamList(teams string) string { return "," + strings.ToLower(storable(teams)) + "," }

// idBits is a 64-bit Bloom filter of the ids, with seven bits for each. Stores hold the result, so the function must never change.
func idBits(ids ...string) (all int64) {
	for _, id := range ids {
		var set uint64
		for random := rand.NewPCG(xxhash.Sum64String(id), 0); bits.OnesCount64(set) < 7; {
			set |= 1 << (random.Uint64() % 64)
		}
		all |= int64(set)
	}
	return all
}

// matchingNumbers returns the numbers of the cases that meet the conditions, in the queue's order: open ones first, then the worst.
func (s *Store) matchingNumbers(t tx, c conditions, offset, limit int) (numbers []int64, err error) {
	err = t.all(&numbers, "SELECT number FROM cases WHERE shop = ?"+c.sql+" ORDER BY state DESC, urgency, size DESC, number LIMIT ? OFFSET ?",
		slices.Concat([]any{s.shop}, c.args, []any{limit, offset})...)
	return numbers, err
}

// casesByNumber returns the cases that exist, each once, in the order of the numbers.
func (s *Store) casesByNumber(t tx, numbers []int64) (cases []*Case, err error) {
	found := make(map[int64]*Case, len(numbers))
	for _, list := range inLists(numbers) {
		some, err := s.readCases(t, "number IN "+list)
		if err != nil {
			return nil, err
		}
		for _, c := range some {
			found[c.Number] = c
		}
	}
	for _, n := range numbers {
		if c := found[n]; c != nil {
			cases = append(cases, c)
			delete(found, n)
		}
	}
	return cases, nil
}

// ListCases returns a page of the cases that pass the filter.
func (s *Store) ListCases(ctx context.Context, f CaseFilter, offset, limit int) ([]*Case, error) {
	return s.list(ctx, f.conditions(), offset, limit)
}

func (s *Store) list(ctx context.Context, c conditions, offset, limit int) (cases []*Case, err error) {
	err = s.readAfter(ctx, s.noParallelScan, "list the cases", func(t tx) error {
		numbers, err := s.matchingNumbers(t, c, offset, limit)
		if err == nil {
			cases, err = s.casesByNumber(t, numbers)
		}
		return err
	})
	return cases, err
}

func (s *Store) CountCases(ctx context.Context, f CaseFilter) (total int, err error) {
	c := f.conditions()
	err = s.readAfter(ctx, s.noParallelScan, "count the cases", func(t tx) error {
		// The whole queue is asked for most often, and needs no scan.
		if f == (CaseFilter{State: reconcile.CaseOpen, AwakeAt: f.AwakeAt}) && !f.AwakeAt.IsZero() {
			c = CaseFilter{State: f.State, SnoozedAt: f.AwakeAt}.conditions()
			return t.get(&total, "SELECT (SELECT coalesce(sum(cases), 0) FROM case_tallies WHERE shop = ?) - count(*) FROM cases WHERE shop = ?"+c.sql,
				append([]any{s.shop, s.shop}, c.args...)...)
		}
		return t.get(&total, "SELECT count(*) FROM cases WHERE shop = ?"+c.sql, append([]any{s.shop}, c.args...)...)
	})
	return total, err
}

// Case returns nil if there is none with the number.
func (s *Store) Case(ctx context.Context, number int64) (c *Case, err error) {
	err = s.read(ctx, "read a case", func(t tx) error {
		found, err := s.readCases(t, "number = ?", number)
		if len(found) > 0 {
			c = found[0]
		}
		return err
	})
	return c, err
}

// CasesWithID returns up to limit cases, in any state, that name the order or payment.
func (s *Store) CasesWithID(ctx context.Context, id string, limit int) (cases []*Case, err error) {
	err = s.readAfter(ctx, s.noParallelScan, "search the cases", func(t tx) error {
		wanted := idBits(id)
		candidates, err := s.matchingNumbers(t, conditions{" AND id_bits & ? = ?", []any{wanted, wanted}}, 0, math.MaxInt32)
		if err != nil {
			return err
		}
		for batch := range slices.Chunk(candidates, 1000) {
			found, err := s.casesByNumber(t, batch)
			cases = append(cases, slices.DeleteFunc(found, func(c *Case) bool {
				return !slices.Contains(c.OrderIDs, id) && !slices.Contains(c.PaymentIDs, id)
			})...)
			if err != nil || len(cases) >= limit {
				return err
			}
		}
		return nil
	})
	return cases[:min(len(cases), limit)], err
}

// CasesCharged returns up to limit cases, in any state, whose charge has the amount and lies in the window. The currency may be blank.
func (s *Store) CasesCharged(ctx context.Context, m reconcile.Money, w reconcile.Window, limit int) ([]*Case, error) {
	c := conditions{" AND charged = ? AND charged_at >= ? AND charged_at < ?", []any{m.Amount.String(), micros(w.From), micros(w.To)}}
	c.addIf(m.Currency != "", "currency = ?", string(m.Currency))
	return s.list(ctx, c, 0, limit)
}
