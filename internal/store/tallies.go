package store

import (
	"context"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
)

const (
	secondsPerDay = 24 * 60 * 60
	microsPerDay  = "86400000000"
)

// Day counts days since 1970 in UTC. Cases age by it.
type Day int64

func DayOf(t time.Time) Day    { return Day(micros(t) / 1e6 / secondsPerDay) }
func (d Day) Start() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// TallyKey is what the open cases of one tally share.
type TallyKey struct {
	Day      Day // of opening
	Kind     reconcile.Kind
	Severity reconcile.Severity
	Currency reconcile.Currency
}

type Tally struct {
	TallyKey
	Cases  int
	AtRisk reconcile.Amount
}

func tallyKey(c *reconcile.Case) TallyKey {
	return TallyKey{DayOf(c.OpenedAt), c.Kind, c.Severity, c.Currency}
}

// Tallies sum up the open cases, snoozed ones included.
func (s *Store) Tallies(ctx context.Context) (tallies []Tally, err error) {
	err = s.read(ctx, "sum up the cases", func(t tx) (err error) {
		tallies, err = s.tallies(t, "TRUE")
		return err
	})
	return tallies, err
}

func (s *Store) tallies(t tx, where string) ([]Tally, error) {
	var rows []struct {
		TallyKey
		Cases  int
		AtRisk []byte `db:"at_risk"`
	}
	if err := t.all(&rows, "SELECT day, kind, severity, currency, cases, at_risk FROM case_tallies WHERE shop = ? AND "+where, s.shop); err != nil {
		return nil, err
	}
	tallies := make([]Tally, len(rows))
	for i, row := range rows {
		tallies[i] = Tally{TallyKey: row.TallyKey, Cases: row.Cases}
		if err := tallies[i].AtRisk.UnmarshalText(row.AtRisk); err != nil {
			return nil, err
		}
	}
	return tallies, nil
}

// tallyChanges is what a transaction adds to the tallies.
type tallyChanges map[TallyKey]Tally

func (changes tallyChanges) add(key TallyKey, cases int, atRisk reconcile.Amount) {
	if sum := (Tally{key, changes[key].Cases + cases, changes[key].AtRisk.Add(atRisk)}); sum.Cases == 0 && sum.AtRisk.IsZero() {
		delete(changes, key)
	} else {
		changes[key] = sum
	}
}

// saveTallies rewrites the days that changed. The sums are made here, because SQLite cannot add exactly.
func (s *Store) saveTallies(t tx, changes tallyChanges) error {
	var days []int64
	for key := range changes {
		days = append(days, int64(key.Day))
	}
	for _, list := range inLists(days) {
		stored, err := s.tallies(t, "day IN "+list)
		if err != nil {
			return err
		}
		for _, tally := range stored {
			changes.add(tally.TallyKey, tally.Cases, tally.AtRisk)
		}
		if err := t.exec("DELETE FROM case_tallies WHERE shop = ? AND day IN "+list, s.shop); err != nil {
			return err
		}
	}
	return insertAll(t, "INSERT INTO case_tallies (shop, day, kind, severity, currency, cases, at_risk) VALUES %s",
		slices.Collect(maps.Values(changes)), func(args []any, sum Tally) []any {
			return append(args, s.shop, int64(sum.Day), string(sum.Kind), string(sum.Severity), string(sum.Currency), sum.Cases, sum.AtRisk.String())
		})
}
