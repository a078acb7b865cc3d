package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

// The baselines only list the rows that differ. They keep no cases, apply no rules and prove no totals.
const (
	differing = `SELECT * FROM %s o FULL JOIN %s s ON o.order_id = s.order_id WHERE o.payment_id <> s.payment_id OR ` + moneyDiffers
	// leanest spares DuckDB reading the times and the orders' payment ids, and so misses a wrong id.
	leanest = `SELECT o.order_id, s.payment_id, o.amount, s.amount, o.status, s.status
FROM %s o FULL JOIN %s s ON o.order_id = s.order_id WHERE ` + moneyDiffers
	moneyDiffers = `o.order_id IS NULL OR s.order_id IS NULL OR o.amount <> s.amount OR o.currency <> s.currency
   OR (o.status = 'paid') <> (s.status = 'succeeded')`
)

func (d *dataset) checkedBaseline(u usage) usage {
	expect("the baseline's count of mismatches", bytes.Count(must(os.ReadFile(d.outputFile())), []byte("\n")), d.mismatches)
	return u
}

func (d *dataset) duckDB(query string) usage {
	exported := filepath.Join(d.dir, "orders.csv")
	export := d.measure(d.dir, psql(d.url, `\copy (`+ordersQuery+`) TO '`+exported+`' CSV HEADER`)...)
	return d.joinInDuckDB(query, exported, export)
}

// joinInDuckDB adds the cost of the join to that of the orders' export.
func (d *dataset) joinInDuckDB(query, exported string, export usage) usage {
	join := d.measure(d.dir, duckDBPath(), "-csv", "-noheader", "-c", fmt.Sprintf(query, duckDBTable(exported), duckDBTable(d.statement)))
	return d.checkedBaseline(usage{Wall: export.Wall + join.Wall, CPU: export.CPU + join.CPU, MiB: join.MiB})
}

func duckDBPath() string {
	path, err := exec.LookPath("duckdb")
	if err != nil {
		panic("the baseline needs DuckDB's command line, duckdb, on the PATH")
	}
	return path
}

// duckDBTable gives the amount's type, which spares DuckDB guessing it and keeps money exact.
func duckDBTable(path string) string {
	return "read_csv('" + path + "', types = {amount: 'DECIMAL(12, 2)'})"
}

func (d *dataset) inPostgres() usage {
	return d.checkedBaseline(d.measure(d.dir, psql(d.url, "SET work_mem = '256MB'",
		"CREATE TEMP TABLE statement (payment_id text, order_id bigint, status text, amount numeric, currency text, created_at timestamptz)",
		`\copy statement FROM '`+d.statement+`' CSV HEADER`,
		fmt.Sprintf(differing, "("+ordersQuery+")", "statement"))...))
}

func (b *bench) usual() *dataset           { return b.usualOf(b.rows) }
func (b *bench) usualOf(rows int) *dataset { return b.dataset(shape{rows: rows, percent: 1}) }

func (b *bench) files() {
	d := b.usual()
	m := b.medians(d.reconcile,
		b.baseline(func() usage { return d.duckDB(differing) }),
		b.baseline(d.inPostgres),
		b.baseline(func() usage { return d.duckDB(leanest) }))
	b.show(fmt.Sprintf("payrecon run, %d a side, shuffled, 1%% mismatched", b.rows), m[0].String())
	b.show(`psql \copy, then a DuckDB full join`, m[1].String())
	b.show("  the same, without payment ids and times", m[3].String())
	b.show("COPY and FULL JOIN in PostgreSQL", fmt.Sprintf("%.3f s", m[2].Wall.Seconds()))
	b.atMost("time against the leaner DuckDB", m[0].timesAsLongAs(m[3]), 0.5)
	b.atMost("memory against the leaner DuckDB", m[0].timesTheMemoryOf(m[3]), 1)
	b.atMost("time against PostgreSQL", m[0].timesAsLongAs(m[2]), 1)
	small := b.medians(b.usualOf(smallRows).reconcile)[0]
	b.atMost("milliseconds for 100 a side", small.Wall.Seconds()*1000, 50)
}

func (b *bench) badNight() {
	bad := b.dataset(shape{rows: b.rows, percent: 20})
	m := b.medians(b.usual().reconcile, bad.reconcile, func() usage { return bad.checked(bad.command("run")) })
	b.againstUsual(m, "20% mismatched", "a second run over those open cases")
}

func (b *bench) shapes() {
	b.againstUsual(b.medians(b.usual().reconcile,
		b.dataset(shape{rows: b.rows, percent: 1, sorted: true}).reconcile,
		b.dataset(shape{rows: b.rows, percent: 1, uuids: true}).reconcile,
		b.dataset(shape{rows: b.rows, percent: 1, attempts: 50_000}).reconcile,
	), "rows in the orders' sequence", "UUID ids", "one order with 50,000 attempts")
}

func (b *bench) againstUsual(m []usage, names ...string) {
	b.show("the usual night", m[0].String())
	for i, name := range names {
		b.show(name, m[i+1].String())
		b.atMost("  time against the usual night", m[i+1].timesAsLongAs(m[0]), 5)
	}
}

func (b *bench) scale() {
	m := b.medians(b.usual().reconcile, b.usualOf(10*b.rows).reconcile)
	b.show(fmt.Sprintf("%d a side", b.rows), m[0].String())
	b.show(fmt.Sprintf("%d a side", 10*b.rows), m[1].String())
	b.atMost("growth in time", m[1].timesAsLongAs(m[0]), 11)
	b.atMost("growth in memory", m[1].timesTheMemoryOf(m[0]), 11)
}
