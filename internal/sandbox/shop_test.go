package sandbox

import (
	"database/sql"
	"errors"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/secret"
)

var (
	noon      = time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	yesterday = noon.AddDate(0, 0, -1)
)

func clock() time.Time { return noon }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openShop(t *testing.T, location string) *Shop {
	t.Helper()
	db, err := database.Open(secret.Value(location), t.TempDir())
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	shop, err := NewShop(t.Context(), db.DB.DB, clock)
	check(t, err)
	return shop
}

func wantOrder(t *testing.T, shop *Shop, want Order) {
	t.Helper()
	got, err := shop.Order(t.Context(), want.Number)
	check(t, err)
	if got != want {
		t.Fatalf("got  %+v\nwant %+v", got, want)
	}
}

func TestAnOrdersLifeOnBothDatabases(t *testing.T) {
	for name, location := range map[string]string{"sqlite": "sqlite:shop.db", "postgres": testdb.Postgres(t)} {
		t.Run(name, func(t *testing.T) {
			shop, ctx := openShop(t, location), t.Context()
			order := Order{
				Number: "'; --", State: AwaitingPayment, Total: "0.123456789012345670", Currency: "ETH", CustomerID: "cus_1",
				CreatedAt: yesterday.In(time.FixedZone("", 3600)),
			}
			check(t, shop.Add(ctx, order))
			order.Refunded, order.CreatedAt, order.UpdatedAt = "0", yesterday, yesterday
			wantOrder(t, shop, order)

			check(t, shop.MarkPaid(ctx, order.Number, "pi_1"))
			check(t, shop.MarkPaid(ctx, order.Number, "pi_2"))
			order.State, order.StripeID, order.UpdatedAt = Paid, "pi_1", noon
			wantOrder(t, shop, order)

			check(t, shop.Update(ctx, order.Number, func(o *Order) { o.Refunded, o.UpdatedAt = "0.10", yesterday }))
			order.Refunded, order.UpdatedAt = "0.10", yesterday
			wantOrder(t, shop, order)

			var status string
			check(t, shop.db.QueryRowContext(ctx, "SELECT status FROM ("+Query+") o WHERE provider IS NULL").Scan(&status))
			if status != Paid {
				t.Errorf("the query gave the status %q", status)
			}

			check(t, shop.Delete(ctx, order.Number))
			if shop.Add(ctx, order, order) == nil {
				t.Error("a number was added twice")
			}
			if _, err := shop.Order(ctx, order.Number); !errors.Is(err, sql.ErrNoRows) {
				t.Errorf("after a delete and a failed add: %v", err)
			}
		})
	}
}
