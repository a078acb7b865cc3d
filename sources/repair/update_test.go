package repair

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"payrecon/internal/dev/databasetest"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

func deliver(t *testing.T, route reconcile.Fixer, fix reconcile.Fix) error {
	delivery, err := route.Prepare(t.Context(), fix)
	if err != nil {
		return err
	}
	return delivery.Send(t.Context(), "")
}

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
				err = deliver(t, route, fix)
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

func TestUpdateInMySQL(t *testing.T) {
	t.Parallel()
	location := testdb.MariaDB(t)
	db := databasetest.Load(t, location, `CREATE TABLE orders (id bigint unsigned, number varchar(9), stamped timestamp NULL, dated datetime, note text);
		INSERT INTO orders (id, number) VALUES (9007199254740992, 'ab'), (9007199254740993, 'AB')`)
	env := env
	env.ShopZone = time.FixedZone("+02", 2*3600)
	run := func(key, id string) error {
		fixer, err := openUpdate(sources.Fix{Database: secret.Value(location), Statement: "# it's :ours?\n" +
			"UPDATE `orders` SET stamped = :paid_at, dated = :paid_at, note = CONCAT('\\':a?', :payment_id) WHERE `note` IS NULL AND " + key + " = :order_id"}, env)
		if err != nil {
			t.Fatal(err)
		}
		defer fixer.(*update).Close()
		return deliver(t, fixer, reconcile.Fix{Orders: []reconcile.Order{{ID: id}}, Payment: reconcile.Payment{ID: `\'; --`, CreatedAt: env.Now()}})
	}
	if err := run("number", "ab"); !is[*reconcile.RefusedError](err) {
		t.Errorf("with two numbers that differ only in case: %v", err)
	}
	if err := run("id", "9007199254740993"); err != nil {
		t.Fatal(err)
	}
	var changed []string
	err := db.Select(&changed, "SELECT CONCAT_WS(' ', number, stamped, dated, note) FROM orders WHERE note IS NOT NULL")
	if want := `AB 2021-02-25 15:02:10 2021-02-25 17:02:10 ':a?\'; --`; err != nil || !slices.Equal(changed, []string{want}) {
		t.Errorf("got %q, %v", changed, err)
	}
}
