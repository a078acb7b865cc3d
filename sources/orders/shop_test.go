package orders

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/dev/databasetest"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/secret"
	"payrecon/reconcile"
)

var _ reconcile.Shop = (*Shop)(nil)

var (
	january  = between("2026-01-01T00:00:00Z", "2026-02-01T00:00:00Z")
	accounts = map[string]string{"stripe": "Cards", "cards": "Cards", "adyen": ""}
)

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err)
	}
	return t
}

func between(from, to string) reconcile.Window { return reconcile.Window{From: at(from), To: at(to)} }

type fixture struct {
	*database.DB
	url secret.Value
}

func newFixture(t testing.TB, dialect database.Dialect, schema string) fixture {
	t.Helper()
	var location string
	switch dialect {
	case database.Postgres:
		location = testdb.Postgres(t)
	case database.MySQL:
		location, schema = testdb.MariaDB(t), forMySQL(schema)
	case database.SQLite:
		location = "sqlite:" + filepath.Join(t.TempDir(), "shop.db")
	}
	return fixture{databasetest.Load(t, location, schema), secret.Value(location)}
}

func inEachDialect(t *testing.T, schema string, test func(*testing.T, fixture)) {
	t.Parallel()
	for dialect := range dialects {
		t.Run(string(dialect), func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, dialect, schema))
		})
	}
}

func (f fixture) open(t testing.TB, settings Settings) *Shop {
	t.Helper()
	settings.Database = f.url
	shop, err := Open(settings, Env{Providers: accounts})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = shop.Close() })
	return shop
}

// changed returns the fixture with an edited URL.
func (f fixture) changed(edit func(*url.URL)) fixture {
	u, _ := url.Parse(string(f.url))
	edit(u)
	f.url = secret.Value(u.String())
	return f
}

func collect(t testing.TB, batch *reconcile.Orders, err error) (orders []reconcile.Order) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	for o := range batch.All {
		orders = append(orders, *o)
	}
	return orders
}

func listed(t testing.TB, shop *Shop, w reconcile.Window) []reconcile.Order {
	t.Helper()
	batch, err := shop.List(t.Context(), w)
	return collect(t, batch, err)
}

func found(t testing.TB, shop *Shop, keys reconcile.Keys) []reconcile.Order {
	t.Helper()
	batch, err := shop.Lookup(t.Context(), keys)
	return collect(t, batch, err)
}

func refs(keys ...string) reconcile.Keys { return reconcile.Keys{OrderRefs: keys} }

func wantIDs(t *testing.T, orders []reconcile.Order, want string) {
	t.Helper()
	var ids []string
	for _, o := range orders {
		ids = append(ids, o.ID)
	}
	slices.Sort(ids)
	if got := strings.Join(ids, " "); got != want {
		t.Errorf("got orders %q, want %q", got, want)
	}
}

func wantSetupError(t *testing.T, shop *Shop, parts ...string) {
	t.Helper()
	_, err := shop.List(t.Context(), january)
	if _, ok := errors.AsType[*reconcile.SetupError](err); !ok {
		t.Fatalf("got %v, want a SetupError", err)
	}
	for _, part := range parts {
		if !strings.Contains(err.Error(), part) {
			t.Errorf("%q does not say %q", err, part)
		}
	}
}

// oneRow is a query of a valid row, with the given columns added or put in place of the usual ones.
func oneRow(expressions ...string) string {
	for _, usual := range []string{"'A' AS order_id", "'succeeded' AS status", "10 AS amount", "'EUR' AS currency", "created_at"} {
		name := usual[strings.LastIndex(usual, " ")+1:]
		if !slices.ContainsFunc(expressions, func(e string) bool { return strings.HasSuffix(e, " AS "+name) }) {
			expressions = append(expressions, usual)
		}
	}
	return "SELECT " + strings.Join(expressions, ", ") + " FROM one"
}

const oneRowSchema = `CREATE TABLE one (created_at timestamp); INSERT INTO one VALUES ('2026-01-10 12:00:00')`

func TestQueryFaultsNameTheRemedy(t *testing.T) {
	inEachDialect(t, oneRowSchema, func(t *testing.T, f fixture) {
		for query, want := range map[string]string{
			"SELECT 1 AS order_id, 2 AS amount, created_at FROM one": "does not return status, currency",
			"SELECT 1 AS orderid FROM one":                           `returns "orderid" but no order_id`,
			oneRow("0 AS refnuded"):                                  `returns "refnuded" but no refunded`,
			oneRow("0 AS refund_amount"):                             "but no refunded",
			oneRow("created_at AS updated"):                          "but no updated_at",
			oneRow("'x' AS paymentId"):                               "but no payment_id",
			oneRow("nonesuch AS amount"):                             "nonesuch",
			"SELECT * FROM nowhere":                                  "nowhere",
			"SELECT FROM WHERE":                                      "syntax error",
			"DELETE FROM one":                                        "syntax error",
		} {
			wantSetupError(t, f.open(t, Settings{Query: query}), "orders.query: ", want)
		}
		unrelated := oneRow("'x' AS email", "created_at AS refunded_at", "1 AS id", `'pi_1' AS "Payment_ID"`)
		wantIDs(t, found(t, f.open(t, Settings{Query: unrelated}), reconcile.Keys{PaymentIDs: []string{"pi_1"}}), "A")
	})
}

func TestPostgresRefusalsNameTheRemedy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.Postgres, oneRowSchema+"; CREATE SEQUENCE numbers")
	for query, want := range map[string]string{
		"SELECT 'żółć',\n  created_at,\ncreatd_at FROM one": `line 3: column "creatd_at" does not exist. Perhaps`,
		"SELECT (1,\n2\n":                        "line 2: syntax error",
		oneRow("1 AS amount", "2 AS amount"):     "two columns named amount",
		oneRow("1767225600 AS created_at"):       "to_timestamp()",
		oneRow("nextval('numbers') AS order_id"): "changes and locks nothing",
		oneRow() + " WHERE created_at > $1":      "no parameter $1",
	} {
		wantSetupError(t, f.open(t, Settings{Query: query}), "orders.query: ", want)
	}

	settings := Settings{Query: oneRow()}
	var role string
	if err := f.Get(&role, "SELECT current_database()"); err != nil {
		t.Fatal(err)
	}
	f.MustExec("CREATE ROLE " + role + " LOGIN PASSWORD 'right'")
	t.Cleanup(func() { f.MustExec("DROP ROLE " + role) })
	as := func(password string) *Shop {
		return f.changed(func(u *url.URL) { u.User = url.UserPassword(role, password) }).open(t, settings)
	}
	wantSetupError(t, as("right"), "orders.query: permission denied for table one", "GRANT")
	wantSetupError(t, as("wrong"), "orders.database: ", "password authentication failed")
	wantSetupError(t, f.changed(func(u *url.URL) { u.Path = "/nonesuch" }).open(t, settings), "orders.database: ", "nonesuch")
}

func TestAbsentSQLiteFileIsNotCreated(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	wantSetupError(t, fixture{url: secret.Value("sqlite:" + dir + "/shop.db")}.open(t, Settings{Query: oneRow()}), "orders.database: ", "path")
	if files, _ := filepath.Glob(dir + "/*"); len(files) > 0 {
		t.Errorf("created %v", files)
	}
}

// failing has 30,000 orders, and runs the statement at the 20,000th on as many reads as given.
// The reads are counted through Progress, as none may write.
func failing(t *testing.T, statement string, reads int) *Shop {
	f := newFixture(t, database.Postgres, fmt.Sprintf(`%s; CREATE TABLE numbers AS SELECT generate_series(1, 30000) AS n;
		CREATE FUNCTION trip(n int) RETURNS int STABLE LANGUAGE plpgsql AS $$ BEGIN
			IF n = 20000 AND (SELECT count(*) FROM attempts) < %d THEN %s; END IF;
			RETURN n;
		END $$; CREATE TABLE attempts ()`, oneRowSchema, reads, statement))
	shop := f.open(t, Settings{Query: oneRow("trip(n) AS order_id") + ", numbers"})
	shop.progress = func(int) { f.MustExec("INSERT INTO attempts DEFAULT VALUES") }
	return shop
}

func TestBrokenReadStartsAgainOrFails(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"standby cancels":  "RAISE serialization_failure",
		"connection ended": "PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60)",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := len(listed(t, failing(t, statement, 2), january)); got != 30000 {
				t.Errorf("got %d orders after two broken reads, want 30000", got)
			}
			orders, err := failing(t, statement, maxAttempts).List(t.Context(), january)
			if _, setup := errors.AsType[*reconcile.SetupError](err); orders != nil || err == nil || setup {
				t.Errorf("got orders: %t, error %v; want only a plain error", orders != nil, err)
			}
		})
	}
	t.Run("other errors are final", func(t *testing.T) {
		t.Parallel()
		if _, err := failing(t, "RAISE division_by_zero", 1).List(t.Context(), january); err == nil {
			t.Error("the read succeeded")
		}
	})
}

func TestReadEndsWithItsContext(t *testing.T) {
	t.Parallel()
	shop := failing(t, "PERFORM pg_sleep(600)", 1)
	ctx, cancel := context.WithCancel(t.Context())
	count := shop.progress
	shop.progress = func(rows int) { count(rows); time.AfterFunc(100*time.Millisecond, cancel) }
	if _, err := shop.List(ctx, january); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the context's error", err)
	}
	wantIDs(t, found(t, shop, refs("7")), "7")
}

func TestProgressCountsEveryRow(t *testing.T) {
	t.Parallel()
	shop, total := failing(t, "NULL", 0), 0
	shop.progress = func(rows int) { total += rows }
	listed(t, shop, january)
	found(t, shop, refs("1", "2"))
	if total != 30002 {
		t.Errorf("progress came to %d, want 30002", total)
	}
}

func TestThroughPgBouncer(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.Postgres, oneRowSchema)
	f.url = secret.Value(testdb.Pooled(t, string(f.url)))
	settings := Settings{Query: oneRow()}
	shop := f.open(t, settings)
	t.Run("more clients than server connections", func(t *testing.T) {
		for range 6 {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				for range 20 {
					wantIDs(t, listed(t, shop, january), "A")
					wantIDs(t, found(t, shop, refs("A")), "A")
				}
			})
		}
	})
	wantSetupError(t, f.changed(func(u *url.URL) { u.User = url.UserPassword("postgres", "wrong") }).open(t, settings), "orders.database: ")
	wantSetupError(t, f.changed(func(u *url.URL) { u.Path = "/nonesuch" }).open(t, settings), "orders.database: ")
}
