package orders

import (
	"testing"

	"payrecon/reconcile"
)

func TestCountsOfAdjoiningWindowsAddUp(t *testing.T) {
	const schema = `CREATE TABLE orders (order_id bigint, status text, amount numeric(12,2), currency char(3), moment timestamptz, day date);
		INSERT INTO orders VALUES
			(1, 'pending', 1, 'EUR', '2026-01-09T23:59:59Z', '2026-01-09'),
			(2, 'pending', 1, 'EUR', '2026-01-10T11:59:59Z', '2026-01-10'),
			(3, 'pending', 1, 'EUR', '2026-01-10T12:00:00Z', '2026-01-10'),
			(4, 'pending', 1, 'EUR', '2026-02-01T00:00:00Z', '2026-02-01')`
	inEachDialect(t, schema, func(t *testing.T, f fixture) {
		noon := at("2026-01-10T12:00:00Z")
		windows := [3]reconcile.Window{{From: january.From, To: noon}, {From: noon, To: january.To}, january}
		for column, want := range map[string][3]int{"moment": {2, 1, 3}, "day": {1, 2, 3}} {
			shop := f.open(t, Settings{Query: "SELECT order_id, status, amount, currency, " + column + " AS created_at FROM orders"})
			for i, w := range windows {
				if got, err := shop.Count(t.Context(), w); err != nil || got != want[i] {
					t.Errorf("by %s, %v has %d rows (%v), want %d", column, w, got, err, want[i])
				}
			}
		}
	})
}
