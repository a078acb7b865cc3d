package orders

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"payrecon/internal/database"
	"payrecon/reconcile"
)

var zonedTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T][\d:.]+(Z|\+\d\d:\d\d)`)

// forMySQL translates a schema that is written for PostgreSQL. One that names its engine is MySQL's already.
func forMySQL(schema string) string {
	if strings.Contains(schema, "ENGINE") {
		return schema
	}
	schema = zonedTime.ReplaceAllStringFunc(schema, func(text string) string {
		return at(strings.Replace(text, " ", "T", 1)).UTC().Format(time.DateTime + ".999999")
	})
	return strings.NewReplacer("timestamptz", "timestamp(6) NULL", "timestamp", "datetime(6)", "numeric(", "decimal(", "numeric", "decimal(20,6)", `\`, `\\`).Replace(schema)
}

func TestMySQLKeysMatchExactly(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.MySQL, oneRowSchema)
	strangers := []string{"007", "+7", "7 ", "7.0", "7abc", "-0", "pi_1", "AB", "ab ", "E", "18446744073709551614", "9007199254740992", "?", `\`, "') OR ('1"}
	for i, c := range []struct{ idType, id string }{
		{"int", "7"}, {"int", "0"}, {"int unsigned", "4294967295"}, {"bigint", "9007199254740993"}, {"bigint unsigned", "18446744073709551615"},
		{"decimal(30)", "7"}, {"varchar(9)", "7"}, {"varchar(9)", "ab"}, {"char(9)", "ab"}, {"varchar(9) CHARSET latin1", "é"},
		{"varchar(9) CHARSET utf8mb3", "ab"}, {"varbinary(9)", "ab"}, {"text", "🙂"}, {"enum('ab')", "ab"},
	} {
		f.MustExec(fmt.Sprintf("CREATE TABLE t%d (id %s, KEY (id%s)) SELECT ? AS id", i, c.idType, map[string]string{"text": "(9)"}[c.idType]), c.id)
		shop := f.open(t, Settings{Query: fmt.Sprintf("%s, t%d", oneRow("id AS order_id"), i)})
		for _, others := range [][]string{strangers, append([]string{"😀", "É"}, strangers...)} {
			wantIDs(t, found(t, shop, refs(append([]string{c.id}, others...)...)), c.id)
			wantIDs(t, found(t, shop, refs(others...)), "")
		}
	}
}

func TestMySQLTypes(t *testing.T) {
	t.Parallel()
	// MySQL's default mode would not store the date that has no day.
	f := newFixture(t, database.MySQL, `CREATE TABLE one (created_at datetime, stamped timestamp NULL, never datetime, half datetime,
			single float, exact decimal(26,8), paid bit(1)) ENGINE InnoDB;
		SET sql_mode = '';
		INSERT INTO one VALUES ('2026-01-10 12:00:00', FROM_UNIXTIME(1768046400), '0000-00-00', '2026-01-00', 12345.67, 9007199254740.99, 1)`)
	settings := Settings{Timezone: "Asia/Tokyo", Statuses: map[string]string{"true": "succeeded"}}
	o := onlyOrder(t, f, settings, "stamped AS updated_at", "exact AS amount", "single AS refunded", "paid AS status")
	if !o.CreatedAt.Equal(at("2026-01-10T03:00:00Z")) || !o.UpdatedAt.Equal(at("2026-01-10T12:00:00Z")) ||
		o.Amount.String() != "9007199254740.99" || o.Refunded.String() != "12345.67" || o.Status != reconcile.Succeeded {
		t.Errorf("got %+v", o)
	}
	wantIDs(t, listed(t, f.open(t, Settings{Query: oneRow("stamped AS created_at")}), reconcile.AllTime), "A")
	wantIDs(t, listed(t, f.open(t, Settings{Query: oneRow("stamped AS created_at")}), between("2025-01-01T00:00:00Z", "2026-01-10T12:00:00Z")), "")
	for expression, want := range map[string]string{
		"never AS updated_at": "",
		"never AS created_at": "created_at NULL: a value is required",
		"half AS updated_at":  `updated_at "2026-01-00 00:00:00": not a time such as 2026-01-31 14:05:00`,
	} {
		if o := onlyOrder(t, f, settings, expression); o.Invalid != want || !o.UpdatedAt.IsZero() {
			t.Errorf("%s: got %+v, want Invalid %q", expression, o, want)
		}
	}
	for query, id := range map[string]string{
		oneRow(`'a\';?' AS order_id`, "1 AS `a;'?`") + "; # it's ours; ?": "a';?",
		oneRow(`"$x$;" AS order_id`, "1--1 AS two") + " /* /* ? */;":      "$x$;",
	} {
		wantIDs(t, found(t, f.open(t, Settings{Query: query}), refs(id)), id)
	}
}

func TestMySQLRefusalsNameTheRemedy(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.MySQL, oneRowSchema+"; CREATE TABLE other (n int)")
	for query, want := range map[string]string{
		"SELECT 1,\n2 2\nFROM one":         `line 2: syntax error near "2"`,
		oneRow("1767225600 AS created_at"): "FROM_UNIXTIME()",
		oneRow() + " FOR UPDATE":           "changes and locks nothing",
		oneRow() + ", one AS two":          "ambiguous",
	} {
		wantSetupError(t, f.open(t, Settings{Query: query}), "orders.query: ", want)
	}
	settings := Settings{Query: oneRow()}
	var user string
	if err := f.Get(&user, "SELECT DATABASE()"); err != nil {
		t.Fatal(err)
	}
	f.MustExec("CREATE USER " + user + " IDENTIFIED BY 'r@ght/'")
	f.MustExec("GRANT SELECT ON other TO " + user)
	t.Cleanup(func() { f.MustExec("DROP USER " + user) })
	as := func(password string) *Shop {
		return f.changed(func(u *url.URL) { u.Scheme, u.User = "mariadb", url.UserPassword(user, password) }).open(t, settings)
	}
	wantSetupError(t, as("r@ght/"), "orders.query: SELECT command denied", "GRANT")
	wantSetupError(t, as("wrong"), "orders.database: ", "Access denied")
	wantSetupError(t, f.changed(func(u *url.URL) { u.Path = "/nonesuch" }).open(t, settings), "orders.database: ", "nonesuch")
}

func TestMySQLFiltersUseTheShopsIndexes(t *testing.T) {
	t.Parallel()
	f := newFixture(t, database.MySQL, `CREATE TABLE orders (id bigint unsigned PRIMARY KEY, number varchar(20) CHARSET latin1, intent char(20),
			created_at datetime, updated_at timestamp NULL, note text, KEY (number), KEY (intent), KEY (created_at), KEY (updated_at)) ENGINE InnoDB;
		INSERT INTO orders WITH RECURSIVE numbers AS (SELECT 1 AS seq UNION ALL SELECT seq + 1 FROM numbers WHERE seq < 900)
			SELECT seq, CONCAT('R', seq), CONCAT('pi_', seq), '2020-01-01' + INTERVAL seq DAY, '2020-01-02' + INTERVAL seq DAY, '' FROM numbers;
		ANALYZE TABLE orders`)
	shop := f.open(t, Settings{Query: "SELECT id AS order_id, number AS reference, intent AS payment_id, created_at, updated_at, " + paidTenEuros +
		", (SELECT count(*) FROM orders r WHERE r.id = o.id) AS refunded FROM orders o"})
	shop.db.SetMaxOpenConns(1)
	wantIDs(t, found(t, shop, reconcile.Keys{OrderRefs: []string{"7", "R8"}, PaymentIDs: []string{"pi_9"}}), "7 8 9")
	wantIDs(t, listed(t, shop, between("2020-01-11T00:00:00Z", "2020-01-12T00:00:00Z")), "10 9")
	wantReads(t, shop, "Handler_read%", 50)
}

// wantReads needs a shop with one connection, on which the server counts its reads of tables.
func wantReads(t *testing.T, shop *Shop, like string, atMost int) {
	t.Helper()
	var counters []struct {
		Name string `db:"Variable_name"`
		Rows int    `db:"Value"`
	}
	if err := shop.db.Select(&counters, "SHOW SESSION STATUS LIKE ?", like); err != nil || len(counters) == 0 {
		t.Fatal(err)
	}
	for _, c := range counters {
		if c.Rows > atMost {
			t.Errorf("%s is %d, want at most %d", c.Name, c.Rows, atMost)
		}
	}
}

// As in WordPress, no index has the values.
func TestMySQLLooksForAKeyAmongMetaValuesFirst(t *testing.T) {
	t.Parallel()
	const orders = 300
	f := newFixture(t, database.MySQL, fmt.Sprintf(`CREATE TABLE posts (id int PRIMARY KEY, kind varchar(9), created_at datetime, KEY (kind)) ENGINE InnoDB;
		CREATE TABLE meta (id int AUTO_INCREMENT PRIMARY KEY, post int, name varchar(9), value text, KEY (post), KEY (name));
		INSERT INTO posts WITH RECURSIVE numbers AS (SELECT 1 AS seq UNION ALL SELECT seq + 1 FROM numbers WHERE seq < %d)
			SELECT seq, 'order', '2020-01-01' FROM numbers;
		INSERT INTO meta (post, name, value) SELECT p.id, CONCAT('m', k.id), CONCAT('m', k.id, '_', p.id) FROM posts p, posts k WHERE k.id <= 20 ORDER BY p.id;
		ANALYZE TABLE posts, meta`, orders))
	query := "SELECT o.id AS order_id, m1.value AS payment_id, m2.value AS reference, m3.value AS customer_id, created_at, " + paidTenEuros + " FROM posts o"
	for _, name := range []string{"m1", "m2", "m3"} {
		query += fmt.Sprintf(" LEFT JOIN meta %s ON %[1]s.post = o.id AND %[1]s.name = '%[1]s'", name)
	}
	shop := f.open(t, Settings{Query: query + " WHERE o.kind = 'order'"})
	shop.db.SetMaxOpenConns(1)
	wantIDs(t, found(t, shop, reconcile.Keys{OrderRefs: []string{"m2_8"}, PaymentIDs: []string{"m1_9"}}), "8 9")
	wantReads(t, shop, "Handler_read_key", orders/3)
}
