package repair

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"payrecon/internal/secret"
	"payrecon/internal/testdb"
	"payrecon/reconcile"
	"payrecon/sources"
)

func TestUpdateChangesEveryOrderOfAPaymentOrNone(t *testing.T) {
	t.Parallel()
	for name, location := range map[string]string{"postgres": testdb.Postgres(t), "sqlite": "sqlite:" + filepath.Join(t.TempDir(), "shop.db")} {
		t.Run(name, func(t *testing.T) {
			env := env
			env.ShopZone = time.FixedZone("+02", 2*3600)
			fixer, err := openUpdate(sources.Fix{Database: secret.Value(location), Statement: `
				UPDATE orders SET state = 'paid', paid_at = :paid_at, note = :case || ' ' || :provider || ' ' || :payment_id || ' ' || :currency
				WHERE id = :order_id AND state = :order_status AND total = :amount;`}, env)
			if err != nil {
				t.Fatal(err)
			}
			route := fixer.(*update)
			defer route.Close()
			route.db.MustExec(`CREATE TABLE orders (id INTEGER, state TEXT, total NUMERIC, paid_at TIMESTAMP, note TEXT)`)
			route.db.MustExec(`INSERT INTO orders (id, state, total) VALUES (1, 'new', 19.9), (2, 'new', 19.9), (3, 'canceled', 19.9)`)
			run := func(ids ...string) (paid []string, err error) {
				fix := reconcile.Fix{Case: "C-7", Payment: reconcile.Payment{ID: "'; --", CreatedAt: env.Now()}}
				for _, id := range ids {
					fix.Orders = append(fix.Orders, reconcile.Order{ID: id, RawStatus: "new", Currency: "EUR", Amount: reconcile.MinorUnits(1990, 2)})
				}
				err = route.run(t.Context(), &fix)
				if err := route.db.Select(&paid, `SELECT id || ' ' || paid_at || ' ' || note FROM orders WHERE state = 'paid' ORDER BY id`); err != nil {
					t.Fatal(err)
				}
				return paid, err
			}

			if paid, err := run("1", "3"); !is[*reconcile.RefusedError](err) || len(paid) > 0 {
				t.Errorf("with a canceled order: %q, %v", paid, err)
			}
			const rest = " 2021-02-25 17:02:10 C-7 cards '; -- EUR"
			if paid, err := run("1", "2"); err != nil || !slices.Equal(paid, []string{"1" + rest, "2" + rest}) {
				t.Errorf("got %q, %v", paid, err)
			}
		})
	}
}
