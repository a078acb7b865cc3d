package orders

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

const paidTenEuros = "'succeeded' AS status, 10 AS amount, 'EUR' AS currency"

func TestLookupReturnsEachRowOnce(t *testing.T) {
	const schema = `CREATE TABLE orders (order_id bigint, reference text, payment_id text, created_at timestamp);
		INSERT INTO orders (order_id, reference, payment_id) VALUES
			(1, 'R1', 'pi_1'), (1, 'R1', 'pi_2'), (2, '2', NULL), (2, '2', NULL), (3, 'pi_1', 'R1'), (4, 'a"b\,{''}', '')`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		shop := f.open(t, Settings{Query: "SELECT *, " + paidTenEuros + " FROM orders"})
		wantIDs(t, found(t, shop, reconcile.Keys{OrderRefs: []string{"1", "R1", "1", "2"}, PaymentIDs: []string{"pi_1"}}), "1 1 2 2")
		wantIDs(t, found(t, shop, reconcile.Keys{PaymentIDs: []string{"pi_2", "2", ""}}), "1")
		wantIDs(t, found(t, shop, refs(`a"b\,{'}`, "NULL", "nul\x00", "\xff", "' OR true --", "99999999999999999999")), "4")
		wantIDs(t, found(t, shop, reconcile.Keys{}), "")

		if f.Dialect == database.SQLite {
			return // batching is the same for all, and SQLite is slow under the race detector
		}
		batch := shop.dialect.keysAtATime
		many := make([]string, batch+2)
		for i := range many {
			many[i] = strconv.Itoa(-i)
		}
		many[0], many[batch], many[batch+1] = "1", "R1", "3"
		wantIDs(t, found(t, shop, refs(many...)), "1 1 3")
	})
}

func TestLookupByEachTypeOfID(t *testing.T) {
	t.Parallel()
	const uuid = "0b0e7c1a-5d1f-4a5e-9c3b-2f6d8e9a1b2c"
	strangers := []string{"007", "+7", "7 ", "7.0.0", "40000", "3000000000", "1e400000", "pi_1", "zb0e7c1a-5d1f-4a5e-9c3b-2f6d8e9a1b2c"}
	f := newFixture(t, database.Postgres, oneRowSchema+"; CREATE TYPE code AS ENUM ('X')")
	for idType, id := range map[string]string{
		"smallint": "7", "int": "7", "bigint": "7", "numeric(30)": "7", "uuid": uuid, "varchar(9)": "7", "char(9)": "AB", "code": "X",
	} {
		shop := f.open(t, Settings{Query: oneRow(fmt.Sprintf("'%s'::%s AS order_id", id, idType))})
		wantIDs(t, found(t, shop, refs(append(strangers, id)...)), id)
		wantIDs(t, found(t, shop, refs(strangers...)), "")
	}
	for _, expression := range []string{"3 + 4", "'7'"} {
		wantIDs(t, found(t, newFixture(t, database.SQLite, oneRowSchema).open(t, Settings{Query: oneRow(expression + " AS order_id")}), refs("7")), "7")
	}
}

func TestFiltersUseTheShopsIndexes(t *testing.T) {
	t.Parallel()
	for _, types := range []struct{ id, value, reference, time string }{
		{"int", "n", "varchar(20)", "timestamptz"},
		{"uuid", "md5(n::text)", "char(12)", "timestamp"},
		{"text", "n", "numeric(20)", "date"},
	} {
		t.Run(types.id, func(t *testing.T) {
			t.Parallel()
			f := newFixture(t, database.Postgres, fmt.Sprintf(`
				CREATE TABLE orders AS SELECT %s::%s AS id, n::%s AS number, (day)::%s AS created_at, (day + interval '1 day')::%[4]s AS updated_at
					FROM generate_series(1, 20000) n, LATERAL (SELECT timestamp '2020-01-01' + n * interval '6 hours' AS day) d;
				CREATE TABLE payments AS SELECT id AS order_id, 'pi_' || number AS intent FROM orders;
				CREATE INDEX ON orders (id); CREATE INDEX ON orders (number); CREATE INDEX ON orders (created_at); CREATE INDEX ON orders (updated_at);
				CREATE INDEX ON payments (order_id); CREATE INDEX ON payments (intent); ANALYZE`, types.value, types.id, types.reference, types.time))
			shop := f.open(t, Settings{Timezone: "Europe/Warsaw", Query: `WITH shop AS (SELECT * FROM orders)
				SELECT id AS order_id, number AS reference, intent AS payment_id, created_at, updated_at, ` + paidTenEuros + `
				FROM shop LEFT JOIN payments ON order_id = id;`})
			tx := f.MustBegin()
			defer func() { _ = tx.Rollback() }()
			cs, err := shop.describe(t.Context(), tx)
			if err != nil {
				t.Fatal(err)
			}
			filters := keyFilters(shop.dialect, cs, reconcile.Keys{OrderRefs: []string{"7", "8f14e45f-ceea-167a-5a36-dedd4bea2543"}, PaymentIDs: []string{"pi_7"}})
			filters = append(filters, windowFilter(shop.dialect, cs, newWindow(between("2026-01-01T00:00:00Z", "2026-01-02T00:00:00Z"), shop.conventions.zone)))
			for i, index := range []string{"orders_id_idx", "orders_number_idx", "payments_intent_idx", "orders_updated_at_idx"} {
				var args []any
				for _, arg := range filters[i].args {
					args = append(args, arg.Value)
				}
				var lines []string
				if err := tx.Select(&lines, "EXPLAIN "+shop.filtered(cs, filters[i]), args...); err != nil {
					t.Fatal(err)
				}
				if plan := strings.Join(lines, "\n"); !strings.Contains(plan, index) || strings.Contains(plan, "Seq Scan") {
					t.Errorf("%s does not search %s:\n%s", filters[i].condition, index, plan)
				}
			}
		})
	}
}
