package orders

import (
	"testing"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

func TestANumericReadsAsPostgresWritesIt(t *testing.T) {
	t.Parallel()
	var numerics []struct{ Text, Sent string }
	err := newFixture(t, database.Postgres, "").Select(&numerics, `SELECT n::text AS text, numeric_send(n) AS sent FROM (
		SELECT round(digits * 10::numeric ^ power, decimals) AS n
		FROM unnest('{0, 1, -7, 10, 9999, -10001, 100000001, 123456789012345678901234567890}'::numeric[]) digits,
			generate_series(-13, 13) power, generate_series(0, 14) decimals
		UNION ALL VALUES ('NaN'::numeric), ('Infinity'), ('-Infinity'), (1e300), (1e-300)) numerics`)
	if err != nil || len(numerics) < 3000 {
		t.Fatalf("got %d numerics, error %v", len(numerics), err)
	}
	everyday := 0
	for _, n := range numerics {
		if got := string(appendNumeric(nil, n.Sent)); got != n.Text || numericSize(n.Sent) != len(n.Sent) {
			t.Errorf("got %s, want %s", got, n.Text)
		}
		if units, small := tenThousandths(n.Sent); small {
			everyday++
			if want, err := reconcile.ParseAmount(n.Text); err != nil || reconcile.MinorUnits(units, 4) != want {
				t.Errorf("got %d ten-thousandths for %s", units, n.Text)
			}
		}
	}
	if everyday < 500 {
		t.Errorf("only %d numerics were read as prices", everyday)
	}
}
