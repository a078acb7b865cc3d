package main

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox/fakestripe"
)

const murkyShop = `
	CREATE TABLE bookings (id integer PRIMARY KEY, state varchar(20), status varchar(20), amount integer, created DATETIME, gateway text);
	CREATE TABLE invoices (id integer PRIMARY KEY, total decimal(9,2), created_at DATETIME);
	INSERT INTO bookings (id, state, status, amount, created) VALUES (1, 'CA', 'completed', 100, '2026-12-15 08:00:00'), (2, 'NY', 'completed', 100, '2026-12-15 08:00:00'),
		(3, 'NY', 'new', 100, '2026-12-15 08:00:00'), (4, 'NY', 'cancelled', 100, '2026-12-15 08:00:00')`

func TestInitMarksItsDoubtsAndTakesNoStatusForPaid(t *testing.T) {
	n := newNewcomer(t, testdb.Postgres)
	n.load(murkyShop)
	contains(t, n.succeeds(n.init("", "--currency", "eur")).stdout, `may be in "invoices"`, `could be in "state"`, "taken for cents", "taken for UTC",
		`not mapped: "completed", "new";`, "no column holds Stripe's ids", `"gateway" AS provider`)
	contains(t, n.file(), `# "completed": ? # 2 seen`, `"cancelled": canceled`, "'EUR' AS currency", "# CHECK: not mapped")
	if strings.Contains(n.file(), ": succeeded\n") || strings.Contains(n.file(), ": succeeded #") {
		t.Errorf("a status was taken for paid:\n%s", n.file())
	}
	n.wait(day)
	n.firstRun().finds("1 invalid_record 0.00 open", "2 invalid_record 0.00 open", "3 invalid_record 0.00 open")
}

func TestInitAsks(t *testing.T) {
	n := newNewcomer(t, testdb.MariaDB)
	n.load(murkyShop)
	delete(n.env, "SHOP_DATABASE_URL")
	typed := []string{n.url, "bookings", "status", "major", "euro", "eur", "Mars", "Asia/Tokyo", "paid", "succeeded", "pending"}
	o := n.succeeds(n.init(strings.Join(typed, "\n"), "--prompt"))
	contains(t, o.stderr, "not an ISO 4217 code", "not the name of a time zone", `"paid" is not a common status`)
	contains(t, o.stdout, "export SHOP_DATABASE_URL=")
	password, _ := must(url.Parse(n.url)).User.Password()
	if all := n.file() + o.stdout + o.stderr; strings.Contains(all, password) || strings.Contains(all, fakestripe.LiveKey) {
		t.Errorf("a secret is shown:\n%s", all)
	}
	n.env["SHOP_DATABASE_URL"] = n.url
	n.pay("1", 10000)
	n.pay("3", 10000)
	n.firstRun().finds("2 paid_without_payment -100.00 open", "3 missed_completion 100.00 open")
}

func TestInitQuotesWhatItFinds(t *testing.T) {
	t.Parallel()
	const odd = "it's: \"a\" `b` #? ${HOME};\n- x"
	for name, newDatabase := range map[string]func(testing.TB) string{"postgres": testdb.Postgres, "mariadb": testdb.MariaDB, "sqlite": sqliteFile} {
		t.Run(name, func(t *testing.T) {
			n := newNewcomer(t, newDatabase)
			quote := map[bool]string{true: "`", false: `"`}[n.db.Dialect == database.MySQL]
			quoted := func(name string) string { return quote + strings.ReplaceAll(name, quote, quote+quote) + quote }
			table, key := quoted(odd+" orders"), quoted("select\t"+odd)
			n.load(fmt.Sprintf("CREATE TABLE %s (%s integer PRIMARY KEY, %s varchar(99), total decimal(9,2), currency char(3), %s integer)",
				table, key, quoted("Order Status"), quoted("createdAt")))
			for i, status := range []string{odd, "null", "\x1b[2J\u2028rules: x"} {
				n.load(fmt.Sprintf("INSERT INTO %s VALUES (%d, '%s', 100, 'EUR', %d)", table, i+1, strings.ReplaceAll(status, "'", "''"), n.ago(3*hour).Unix()))
			}
			o := n.succeeds(n.init("\nsucceeded\n", "--prompt", "--paid", "null"))
			if strings.ContainsAny(o.stdout+o.stderr+n.file(), "\x1b\u2028") {
				t.Errorf("control characters got through:\n%s%s", o.stdout, n.file())
			}
			n.pay("1", 10000)
			n.firstRun().finds("2 paid_without_payment -100.00 open", "3 invalid_record 0.00 open").counts(1, 0, 0)
		})
	}
}

func TestInitTellsWordPressSitesApart(t *testing.T) {
	n := newNewcomer(t, testdb.MariaDB)
	n.plant(func(int) fakestripe.Option { return fakestripe.Description("") })
	for _, prefix := range []string{"wp_", "wp_2_", "blog_"} {
		n.load(strings.ReplaceAll(shopFile("wordpress"), "wp_", prefix))
	}
	n.load("DELETE FROM blog_options; UPDATE wp_2_wc_orders SET status = 'wc-shipped' WHERE id = 1001")
	contains(t, n.init("").stderr, `choose one with --table, from "wp_2_wc_orders", "wp_wc_orders"`+"\n")
	contains(t, n.succeeds(n.init("wp_2_wc_orders\n", "--prompt")).stdout, "WooCommerce (HPOS)", "set `only`", `not mapped: "wc-shipped";`)
	contains(t, n.file(), "FROM `wp_2_wc_orders` o")

	n.load("DROP TABLE wp_options, wp_2_posts, wp_2_wc_orders")
	other := filepath.Join(n.dir, "it's.yaml")
	contains(t, n.succeeds(n.init("", "--config", other, "--format", "json")).stdout, `"table": "wp_wc_orders"`, "could not confirm", `doctor --config '`)
}

func TestInitOutsideTheSearchPath(t *testing.T) {
	n := newNewcomer(t, testdb.Postgres)
	n.load(`CREATE SCHEMA "Shop"; CREATE TABLE "Shop".stuff (a integer); CREATE VIEW "Shop".things AS SELECT 1 AS n`)
	contains(t, n.init("").stderr, "none of the 2 tables", "--table")
	contains(t, n.succeeds(n.init("", "--table", "Shop.things")).stdout, "no column looks like order_id", "no column looks like created_at")
	contains(t, n.file(), `FROM "Shop"."things" o`)
	n.firstRun().finds("invalid_record 0 open")
}

func TestInitRefusals(t *testing.T) {
	n := newNewcomer(t, testdb.Postgres)
	n.load(murkyShop)
	delete(n.env, "SHOP_DATABASE_URL")
	wrong := must(url.Parse(n.url))
	wrong.User = url.UserPassword("postgres", "hunter2")
	for want, args := range map[string][]string{
		"set SHOP_DATABASE_URL":    {},
		"takes no argument":        {wrong.String()},
		"not a database URL":       {"--database", "u:hunter2@127.0.0.1/shop"},
		"check the database's URL": {"--database", wrong.String()},
		"no such table":            {"--database", n.url, "--table", "Bookings"},
		"--currency":               {"--database", n.url, "--currency", "euro"},
		"no password":              {"--database", n.url, "--stripe-url", "http://u:hunter2@127.0.0.1"},
	} {
		if o := n.init("", args...); o.code != exitUsage || !strings.Contains(o.stderr, want) || strings.Contains(o.stderr, "hunter2") {
			t.Errorf("%q: exit %d, want %q in: %s", args, o.code, want, o.stderr)
		}
	}
	equal(t, "the number of files written", len(must(os.ReadDir(n.dir))), 0)

	n.write("payrecon.yaml", "mine")
	o := n.init("", "--database", n.url)
	contains(t, o.stderr, "overwrites nothing")
	equal(t, "the exit code", o.code, exitUsage)
	equal(t, "the file", n.file(), "mine")
}
