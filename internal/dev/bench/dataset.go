package main

import (
	"fmt"
	"path/filepath"

	"payrecon/internal/dev/testdb"
)

// shape describes orders in PostgreSQL and a statement of their payments.
type shape struct {
	rows     int
	percent  int  // mismatched
	sorted   bool // the statement is in the orders' own sequence, and not shuffled
	uuids    bool
	attempts int // declined, all for one order
}

type dataset struct {
	job
	url, statement       string
	mismatches, payments int
	euros                string // the sum of the statement's rows in EUR
}

const ordersQuery = "SELECT id AS order_id, status, amount, currency, payment_id, created_at, updated_at FROM orders"

// The rows span six days, so that a first run's window holds them all. Faults are spread over five kinds,
// and spare the first and last rows, which the file's coverage does not reach past.
const generate = `
CREATE TEMP TABLE sales AS
SELECT n, %[3]s AS id, 'pi_' || left(md5(n::text), 24) AS payment_id,
       ((500 + n::bigint * 7919 %% 49500) / 100.0)::numeric(12, 2) AS amount,
       (ARRAY['EUR', 'EUR', 'USD', 'PLN'])[n %% 4 + 1] AS currency,
       date_trunc('second', now() - interval '150 hours' + interval '144 hours' * n / %[1]d) AS at,
       CASE WHEN n %% 100 < %[2]d AND n >= %[1]d / 10000 AND n < %[1]d * 0.995 THEN n / 100 %% 5 + 1 ELSE 0 END AS fault
FROM generate_series(0, %[1]d - 1) n;

CREATE TABLE orders AS
SELECT id, CASE fault WHEN 1 THEN 'pending' ELSE 'paid' END AS status, amount, currency,
       CASE WHEN fault <> 1 THEN payment_id END AS payment_id, at AS created_at, at + interval '1 minute' AS updated_at
FROM sales WHERE fault <> 2 ORDER BY n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (payment_id);
CREATE INDEX ON orders (created_at);
CREATE INDEX ON orders (updated_at);

CREATE TEMP VIEW statement AS
SELECT payment_id, id AS order_id, status, amount, currency, to_char(at AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"') AS created_at
FROM (SELECT n, payment_id, id, CASE fault WHEN 4 THEN 'refunded' ELSE 'succeeded' END AS status,
             amount - CASE fault WHEN 5 THEN 1 ELSE 0 END AS amount, currency, at + interval '20 seconds' AS at
      FROM sales WHERE fault <> 3
      UNION ALL
      SELECT n, 'pi_declined' || try, id, 'failed', amount, currency, at FROM sales, generate_series(1, %[4]d) try WHERE n = 99) rows
ORDER BY %[5]s`

func psql(url string, commands ...string) []string {
	// The one on the PATH may be a wrapper, whose start-up would count against the baselines.
	args := []string{filepath.Join(filepath.Dir(must(testdb.Find("postgres"))), "psql"), "-XqAt", "-v", "ON_ERROR_STOP=1", url}
	for _, command := range commands {
		args = append(args, "-c", command)
	}
	return args
}

func runSQL(url string, commands ...string) string { return run(psql(url, commands...)...) }

func statementConfiguration(database, statement string) string {
	return fmt.Sprintf(`orders: {database: %q, query: %q, statuses: {paid: succeeded}}
providers:
  bank: {type: statement, path: %q}
`, database, ordersQuery, statement)
}

func (b *bench) dataset(s shape) *dataset {
	return once(b, fmt.Sprint("dataset ", s), func() *dataset { return b.newDataset(s) })
}

func (b *bench) newDataset(s shape) *dataset {
	id, order := "(1000000 + n)::bigint", "md5(payment_id)"
	if s.uuids {
		id = "md5('order' || n)::uuid"
	}
	if s.sorted {
		order = "n"
	}
	d := &dataset{url: must(b.postgres.NewDatabase())}
	d.job = b.newJob(statementConfiguration(d.url, "statement.csv"))
	d.statement = filepath.Join(d.dir, "statement.csv")
	facts := runSQL(d.url,
		"SET work_mem = '256MB'; SET maintenance_work_mem = '512MB'",
		fmt.Sprintf(generate, s.rows, s.percent, id, s.attempts, order),
		`\copy (SELECT * FROM statement) TO '`+d.statement+`' CSV HEADER`,
		"VACUUM ANALYZE orders", "CHECKPOINT",
		"SELECT count(*) FROM sales WHERE fault > 0",
		"SELECT count(*) || ' ' || sum(amount) FILTER (WHERE currency = 'EUR') FROM statement")
	must(fmt.Sscan(facts, &d.mismatches, &d.payments, &d.euros))
	return d
}

func (d *dataset) reconcile() usage { return d.checked(d.firstRun()) }

func (d *dataset) checked(u usage) usage {
	expect("payrecon's count of mismatches", d.counts().Mismatched, d.mismatches)
	return u
}
