package store

import (
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
)

// Without statistics SQLite readily picks another index that starts with the shop, and reads every case.
func TestCasesAreFoundThroughTheirIndexes(t *testing.T) {
	s, err := Open(secret.Value("sqlite:"+filepath.Join(t.TempDir(), "store.db")), "shop", slog.New(slog.DiscardHandler))
	if err == nil {
		defer s.Close()
		err = s.Migrate(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	numbers := make([]int64, 1000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	now := time.Now()
	every := CaseFilter{
		reconcile.CaseOpen, reconcile.DisputeKind, reconcile.High, "EUR", "stripe", "finance", new(""), false, now, time.Time{}, reconcile.Window{From: now, To: now},
	}.conditions()
	for want, c := range map[string]conditions{
		"(shop=? AND anchor=?)":           {sql: " AND anchor IN " + inLists(numbers)[0]},
		"(shop=? AND number=?)":           {sql: " AND number IN " + inLists(numbers)[0]},
		"COVERING INDEX cases_by_urgency": every,
		"cases_by_snooze":                 CaseFilter{State: reconcile.CaseOpen, SnoozedAt: now}.conditions(),
		"cases_proposed":                  CaseFilter{State: reconcile.CaseOpen, Proposed: true}.conditions(),
		"cases_by_closing":                {sql: " AND closed_run > 0 AND closed_run = 7"},
	} {
		var plan string
		err := s.db.QueryRow("EXPLAIN QUERY PLAN SELECT number FROM cases WHERE shop = 'shop'"+c.sql, c.args...).Scan(new(int), new(int), new(int), &plan)
		if err != nil || !strings.Contains(plan, want) {
			t.Errorf("the plan is %q (%v), want %s", plan, err, want)
		}
	}
}
