package orders

import "testing"

func TestSubscriptionsAndPayoutsInEachDialect(t *testing.T) {
	const schema = `CREATE TABLE ledger (id text, amount numeric(9,2), day date, until timestamptz);
		INSERT INTO ledger VALUES ('a', -12.50, '2026-01-10', '2026-02-01 01:00:00+01:00'), ('A', 1, '2026-01-11', NULL)`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		subscribers, err := OpenSubscribers(Settings{Database: f.url, Query: "SELECT id AS subscription_id, until AS access_until FROM ledger"}, Env{})
		if err != nil {
			t.Fatal(err)
		}
		defer subscribers.Close()
		if rows, err := subscribers.Accesses(t.Context(), []string{"a"}); err != nil || len(rows) != 1 || !rows[0].Until.Equal(january.To) {
			t.Errorf("got %+v, %v", rows, err)
		}

		books, err := OpenBooks(Settings{Database: f.url, Query: "SELECT id AS payout_id, amount, 'EUR' AS currency, day AS paid_at FROM ledger"}, Env{})
		if err != nil {
			t.Fatal(err)
		}
		defer books.Close()
		rows, _, err := books.Entries(t.Context())
		if err != nil || len(rows) != 2 || rows[0].Amount.String() != "-12.5" || !rows[0].PaidAt.Equal(at("2026-01-10T00:00:00Z")) {
			t.Errorf("got %+v, %v", rows, err)
		}
	})
}
