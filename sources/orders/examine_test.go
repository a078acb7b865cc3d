package orders

import (
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/indexes"
	"payrecon/internal/secret"
)

// indexCase is a query over tables of one row, where a planner would use no index.
type indexCase struct {
	name, schema, keys, from string
	// want has, for each column that is not served, its name and the statements or the word "computed".
	want []string
}

func (c indexCase) run(t *testing.T, url string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := database.Open(secret.Value(url), "")
	check(err)
	defer db.Close()
	for statement := range strings.SplitSeq(c.schema, ";") {
		db.MustExec(statement)
	}
	shop, err := Open(Settings{Database: secret.Value(url), Query: "SELECT " + c.keys + ", 'paid' AS status, 1 AS amount, 'EUR' AS currency FROM " + c.from}, Env{})
	check(err)
	defer shop.Close()
	unserved := func() (lines []string, found []indexes.Finding) {
		found, err := shop.Indexes(t.Context())
		check(err)
		for _, f := range found {
			if f.Computed {
				lines = append(lines, f.Column+" computed")
			} else if len(f.Create) > 0 {
				lines = append(lines, f.Column+" "+strings.Join(f.Create, " "))
			}
		}
		return lines, found
	}
	lines, found := unserved()
	if got, want := strings.Join(lines, "\n"), strings.Join(c.want, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
	for _, f := range found {
		for _, statement := range f.Create {
			db.MustExec(statement)
		}
	}
	lines, _ = unserved()
	if strings.Contains(strings.Join(lines, ""), "CREATE") {
		t.Errorf("after following the advice: %q", lines)
	}
}

func TestPostgresIndexes(t *testing.T) {
	t.Parallel()
	url := testdb.Postgres(t)
	const create = " CREATE INDEX CONCURRENTLY ON "
	for _, c := range []indexCase{
		{"none", `CREATE TABLE a (id smallint, ref varchar(9), pay uuid, made date, changed timestamptz); INSERT INTO a (id) VALUES (1); ANALYZE a`,
			"id AS order_id, ref AS reference, pay AS payment_id, made AS created_at, changed AS updated_at", "a",
			[]string{"created_at" + create + "a (made);", "updated_at" + create + "a (changed);", "order_id" + create + "a (id);", "reference" + create + "a (ref);", "payment_id" + create + "a (pay);"}},
		{"the wrong ones", `CREATE TABLE b (id int PRIMARY KEY, shop int, pay text, made timestamp); CREATE INDEX ON b (shop, pay); CREATE INDEX ON b (made) WHERE shop = 1`,
			"id::text AS order_id, pay AS payment_id, made AS created_at", "b",
			[]string{"created_at" + create + "b (made);", "order_id" + create + "b (((id)::text));", "payment_id" + create + "b (pay);"}},
		{"fixed by the query", `CREATE TABLE c (id char(8) PRIMARY KEY, shop varchar(9), pay text, ref text, made timestamp, gone date);
			CREATE INDEX ON c (shop, pay); CREATE INDEX ON c (made) WHERE gone IS NULL; CREATE INDEX ON c (ref) WHERE ref IS NOT NULL`,
			"id AS order_id, pay AS payment_id, ref AS reference, made AS created_at", "c WHERE shop = 'a' AND gone IS NULL", nil},
		{"a join and a view", `CREATE SCHEMA "My shop"; CREATE TABLE "My shop"."order" (id bigint PRIMARY KEY, "Made" timestamp); CREATE TABLE d (id bigint, data jsonb);
			CREATE VIEW v AS SELECT o.id, o."Made", p.data->>'id' AS pay FROM "My shop"."order" o LEFT JOIN d p USING (id)`,
			`id AS order_id, pay AS payment_id, "Made" AS created_at, NULL AS reference`, "v",
			[]string{"created_at" + create + `"My shop"."order" ("Made");`, "payment_id" + create + "d (((data ->> 'id'::text)));"}},
		{"partitions", `CREATE TABLE p (id int, made date) PARTITION BY RANGE (made); CREATE INDEX ON p (id);
			CREATE TABLE p26 PARTITION OF p FOR VALUES FROM ('2026-01-01') TO ('2027-01-01')`,
			"id AS order_id, made AS created_at", "p", []string{"created_at" + create + "p26 (made);"}},
		{"aggregates", `CREATE TABLE e (id int PRIMARY KEY, pay text, made timestamp); CREATE INDEX ON e (pay); CREATE INDEX ON e (made)`,
			"id AS order_id, max(pay) AS payment_id, (SELECT min(pay) FROM e x WHERE x.id > e.id) AS reference, made AS created_at", "e GROUP BY id",
			[]string{"reference computed", "payment_id computed"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, url) })
	}
}

func TestMySQLIndexes(t *testing.T) {
	t.Parallel()
	url := testdb.MariaDB(t)
	create := func(table, column, prefix string) string {
		return " CREATE INDEX payrecon_" + table + "_" + column + " ON `" + table + "` (`" + column + "`" + prefix + ");"
	}
	for _, c := range []indexCase{
		{"none", `CREATE TABLE a (id int, ref varchar(9), pay text, made date, changed timestamp NULL); INSERT INTO a (id) VALUES (1)`,
			"id AS order_id, ref AS reference, pay AS payment_id, made AS created_at, changed AS updated_at", "a", []string{
				"created_at" + create("a", "made", ""), "updated_at" + create("a", "changed", ""), "order_id" + create("a", "id", ""),
				"reference" + create("a", "ref", ""), "payment_id" + create("a", "pay", "(191)"),
			}},
		{"a join", `CREATE TABLE b (id bigint PRIMARY KEY, shop int, made datetime, KEY (shop, made));
			CREATE TABLE meta (id bigint, name varchar(50), value text, KEY (name, value(80)))`,
			"o.id AS order_id, m.value AS payment_id, made AS created_at, NULL AS reference", "b o LEFT JOIN meta m ON m.id = o.id AND m.name = 'intent'",
			[]string{"created_at" + create("b", "made", "")}},
		{"aggregates", `CREATE TABLE c (id int PRIMARY KEY, pay varchar(9), made datetime, KEY (pay), KEY (made))`,
			"id AS order_id, max(pay) AS payment_id, made AS created_at", "c GROUP BY id, made", []string{"payment_id computed"}},
		{"an expression", `CREATE TABLE d (id varchar(9) PRIMARY KEY, made datetime, KEY (made))`,
			"id AS order_id, upper(id) AS reference, made AS created_at", "d", []string{"reference computed"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, url) })
	}
}

func TestSQLiteIndexes(t *testing.T) {
	t.Parallel()
	for _, c := range []indexCase{
		{"plain", `CREATE TABLE a (id INTEGER PRIMARY KEY, shop, ref, pay, made); CREATE INDEX r ON a (ref) WHERE ref IS NOT NULL; CREATE INDEX p ON a (shop, pay);
			INSERT INTO a (id) VALUES (1); ANALYZE`,
			"id AS order_id, ref AS reference, pay AS payment_id, made AS created_at", "a", []string{`payment_id CREATE INDEX payrecon_a_pay ON "a" ("pay");`}},
		{"expressions", `CREATE TABLE a (id TEXT PRIMARY KEY, ref, pay, made); CREATE INDEX r ON a (lower(ref))`,
			"id AS order_id, lower(ref) AS reference, trim(pay) AS payment_id, made AS created_at", "a", []string{"payment_id computed"}},
	} {
		t.Run(c.name, func(t *testing.T) { c.run(t, "sqlite:"+filepath.Join(t.TempDir(), "shop.db")) })
	}
}
