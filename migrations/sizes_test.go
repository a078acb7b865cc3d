package migrations_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/secret"
	"payrecon/reconcile"
)

func TestStoredCasesAreRankedAsNewOnesAre(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	files, err := filepath.Glob("0002_*.sql")
	check(err)
	text, err := os.ReadFile(files[0])
	check(err)
	ranking := regexp.MustCompile(`(?s)CREATE TEMPORARY TABLE rough_rates.*DROP TABLE rough_rates;`).FindString(string(text))

	for _, url := range []string{"sqlite:store.db", testdb.Postgres(t)} {
		db, err := database.Open(secret.Value(url), t.TempDir())
		check(err)
		defer db.Close()
		_, err = db.Exec(`CREATE TABLE cases (currency TEXT, at_risk TEXT, size BIGINT);
			INSERT INTO cases VALUES ('JPY', '1200', 120000), ('EUR', '448.9', 44890), ('BTC', '0.001', 0), ('PLN', '99.99', 9999), ('', '0', 0);
			CREATE TABLE case_versions AS SELECT * FROM cases;` + ranking)
		check(err)
		var rows []struct {
			Currency reconcile.Currency
			Amount   string
			Size     int64
		}
		check(db.Select(&rows, "SELECT currency, at_risk AS amount, size FROM cases UNION ALL SELECT * FROM case_versions"))
		for _, row := range rows {
			amount, err := reconcile.ParseAmount(row.Amount)
			check(err)
			if m := (reconcile.Money{Currency: row.Currency, Amount: amount}); m.Size() != row.Size {
				t.Errorf("%v: %s has the size %d, want %d", db.Dialect, m, row.Size, m.Size())
			}
		}
	}
}
