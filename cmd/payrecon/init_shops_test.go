package main

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/dev/databasetest"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox/fakestripe"
)

// newcomer has a database, a Stripe and no configuration yet.
type newcomer struct {
	*world
	url string
}

func sqliteFile(t testing.TB) string { return "sqlite:" + filepath.Join(t.TempDir(), "shop.db") }

func newNewcomer(t *testing.T, newDatabase func(testing.TB) string) newcomer {
	t.Parallel()
	w := &world{T: t, dir: t.TempDir()}
	w.clock.Store(time.Date(2026, 12, 15, 2, 0, 0, 0, time.UTC).Unix())
	url := newDatabase(t)
	w.db, w.stripe = databasetest.Load(t, url, ""), fakestripe.Start(fakestripe.Options{Now: w.now})
	t.Cleanup(w.stripe.Close)
	w.env = map[string]string{"PAYRECON_CONFIG": filepath.Join(w.dir, "payrecon.yaml"), "SHOP_DATABASE_URL": url, "STRIPE_API_KEY": fakestripe.LiveKey}
	return newcomer{w, url}
}

// load runs SQL in which DATETIME is the database's time without a zone.
func (n newcomer) load(script string) {
	n.Helper()
	if n.db.Dialect == database.Postgres {
		script = strings.ReplaceAll(script, "DATETIME", "timestamp")
	}
	databasetest.Load(n, n.url, script)
}

func (n newcomer) init(typed string, args ...string) outcome {
	var stdout, stderr bytes.Buffer
	a := app{stdin: strings.NewReader(typed), stdout: &stdout, stderr: &stderr, now: n.now, lookupEnv: func(name string) (string, bool) {
		return n.env[name], n.env[name] != ""
	}}
	code := a.main(n.Context(), append([]string{"init", "--stripe-url", n.stripe.URL}, args...))
	return outcome{code, stdout.String(), stderr.String()}
}

func (n newcomer) succeeds(o outcome) outcome {
	n.Helper()
	if o.code != exitComplete {
		n.Fatalf("exit %d\n%s%s", o.code, o.stdout, o.stderr)
	}
	return o
}

func (n newcomer) file() string { return string(must(os.ReadFile(n.env["PAYRECON_CONFIG"]))) }

func (n newcomer) firstRun() *result {
	n.Helper()
	r := &result{outcome: n.succeeds(n.commandAsConfigured("run", "--format", "json")), t: n.T}
	n.check(json.Unmarshal([]byte(r.stdout), r))
	return r
}

const createPlanted = "CREATE TABLE planted (n integer, state varchar(20), paid integer, refunded integer, credit integer, intent varchar(99), placed DATETIME)"

// plant trades for a day, and fills the table from which each file in testdata/shops makes its own.
// Every order asks Stripe for EUR 100.00.
func (n newcomer) plant(label func(order int) fakestripe.Option) {
	n.load(createPlanted)
	then := n.ago(2 * hour)
	start := func(order int, cents int64) *fakestripe.Payment {
		return n.stripe.Create(then, cents, "eur", label(order))
	}
	pay := func(order int) *fakestripe.Payment { return start(order, 10000).Succeed(then) }
	for order, o := range map[int]struct {
		state                  string
		paid, refunded, credit int
		stored                 *fakestripe.Payment
	}{
		1001: {"paid", 100, 0, 0, pay(1001)},
		1002: {"paid", 100, 30, 0, pay(1002).Refund(then, 3000)},
		1003: {"paid", 100, 100, 0, pay(1003).Refund(then, 10000)},
		1004: {"unpaid", 0, 0, 0, start(1004, 10000).Decline(then)},
		1005: {state: "cart"},
		1006: {state: "cash"},
		1007: {"canceled", 100, 100, 0, pay(1007).Refund(then, 10000)},
		1008: {"paid", 100, 0, 25, start(1008, 10000).Decline(then).Succeed(then)},
		1009: {"authorized", 0, 0, 0, start(1009, 10000).Authorize(then)},
		1010: {"paid", 100, 0, 0, n.stripe.Create(then, 10000, "eur").Succeed(then)},
		1011: {"paid", 100, 0, 25, nil},

		1021: {"unpaid", 0, 0, 0, pay(1021)},
		1022: {"paid", 100, 0, 0, start(1022, 10000).Decline(then)},
		1023: {"paid", 100, 0, 0, start(1023, 9000).Succeed(then)},
		1024: {"paid", 100, 0, 0, pay(1024).Refund(then, 4000)},
		1025: {"paid", 100, 20, 0, pay(1025)},
		1026: {"canceled", 0, 0, 0, pay(1026)},
		1027: {"paid", 100, 0, 0, pay(1027)},
	} {
		var intent *string
		if o.stored != nil {
			intent = new(o.stored.ID())
		}
		n.db.MustExec(n.db.Rebind("INSERT INTO planted VALUES (?, ?, ?, ?, ?, ?, ?)"),
			order, o.state, o.paid, o.refunded, o.credit, intent, n.ago(3*hour).Format(time.DateTime))
	}
	pay(1011) // linked by its label alone, as 1010 is by its id alone
	pay(1027)
	start(1099, 5500).Succeed(then)
}

var createIndex = regexp.MustCompile(`CREATE INDEX .*`)

func TestInitThenDoctorThenRunOnEachPlatform(t *testing.T) {
	t.Parallel()
	labelled := func(key, format string) func(int) fakestripe.Option {
		return func(order int) fakestripe.Option { return fakestripe.Metadata(key, fmt.Sprintf(format, order)) }
	}
	saleor := func(order int) fakestripe.Option {
		return fakestripe.Metadata("saleor_transaction_id", base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "TransactionItem:00000000-0000-4000-8000-%012d", order)))
	}
	woo := func(order int) fakestripe.Option { return fakestripe.Order(strconv.Itoa(order + 2*(order%2))) }
	solidus, plain := labelled("solidus_order_number", "R%d"), labelled("order_id", "A-%d")
	for name, c := range map[string]struct {
		database        func(testing.TB) string
		files, platform string
		label           func(int) fakestripe.Option
		idPrefix        string
	}{
		"saleor":            {testdb.Postgres, "saleor", "Saleor", saleor, ""},
		"medusa":            {testdb.Postgres, "medusa", "Medusa v2", labelled("session_id", "payses_%d"), ""},
		"solidus postgres":  {testdb.Postgres, "solidus", "Solidus", solidus, "R"},
		"solidus mariadb":   {testdb.MariaDB, "solidus", "Solidus", solidus, "R"},
		"solidus sqlite":    {sqliteFile, "solidus", "Solidus", solidus, "R"},
		"woocommerce hpos":  {testdb.MariaDB, "wordpress", "WooCommerce (HPOS)", woo, ""},
		"woocommerce posts": {testdb.MariaDB, "wordpress wordpress_posts", "WooCommerce (posts)", woo, ""},
		"plain postgres":    {testdb.Postgres, "plain", "a schema of your own", plain, ""},
		"plain mariadb":     {testdb.MariaDB, "plain", "a schema of your own", plain, ""},
		"plain sqlite":      {sqliteFile, "plain", "a schema of your own", plain, ""},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNewcomer(t, c.database)
			n.plant(c.label)
			for file := range strings.FieldsSeq(c.files) {
				n.load(strings.ReplaceAll(shopFile(file), "wp_", "x7_"))
			}
			n.load("DROP TABLE planted")

			args, doubts := []string{}, 0
			if c.files == "plain" {
				args, doubts = []string{"--paid", "shipped"}, 1 // the zone
			}
			contains(t, n.succeeds(n.init("", args...)).stdout, " for "+c.platform+",", "payrecon doctor\n")
			if got := strings.Count(n.file(), "CHECK"); got != doubts {
				t.Errorf("%d doubts, want %d:\n%s", got, doubts, n.file())
			}
			diagnosis := n.succeeds(n.commandAsConfigured("doctor")).stdout
			contains(t, diagnosis, "none unreadable", "all are mapped", "14 of 15 recent payments link")
			if name == "woocommerce hpos" {
				omits(t, diagnosis, "CREATE INDEX")
			}
			for _, statement := range createIndex.FindAllString(diagnosis, -1) {
				n.load(statement)
			}
			want := []string{"missing_order 55.00 open"}
			for _, fault := range []string{
				"1021 missed_completion 100.00", "1022 paid_without_payment -100.00", "1023 amount_mismatch -10.00", "1024 refund_not_recorded -40.00",
				"1025 refund_not_sent 20.00", "1026 paid_after_cancel 100.00", "1027 duplicate_charge 100.00",
			} {
				want = append(want, c.idPrefix+fault+" open")
			}
			n.firstRun().finds(want...).counts(8, 1, 0)
		})
	}
}

func shopFile(name string) string {
	return string(must(os.ReadFile(filepath.Join("testdata", "shops", name+".sql"))))
}
