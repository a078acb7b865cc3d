package main

import (
	"fmt"
	"path/filepath"
	"strconv"
)

// One order in ten is paid by transfer, and the others in a way that is not checked. There are 40 prices. One title in fifty
// names no order, which gives two cases. The statement runs from the day of the first order to two days after the last.
const generateTransfers = `
CREATE TABLE orders AS
SELECT 'ORD-' || 10000000 + n AS id, 'paid' AS status, (19.99 + n * 7 / 10 %% 40 * 5)::numeric(12, 2) AS amount, 'EUR' AS currency,
       CASE n %% 10 WHEN 0 THEN 'bank' ELSE 'cash' END AS provider, n / 10 AS transfer,
       date_trunc('second', date_trunc('day', now(), 'UTC') - interval '6 days' + interval '72 hours' * n / %[1]d) AS created_at
FROM generate_series(0, %[1]d - 1) n;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (created_at);

CREATE TEMP VIEW statement AS
SELECT 'B' || transfer AS "Bank reference", to_char(created_at AT TIME ZONE 'UTC' + transfer %% 3 * interval '1 day', 'YYYY-MM-DD') AS "Booking date",
       amount AS "Amount", currency AS "Currency", 'Buyer ' || md5(id) AS "Counterparty",
       CASE WHEN transfer %% 50 = 7 THEN 'my order, thanks'
            WHEN transfer %% 5 = 0 THEN 'shoes ' || substr(id, 5) || ' of 12.03.2026'
            WHEN transfer %% 5 = 1 THEN 'Zamówienie ' || lower(replace(id, '-', ' ')) || ', High Street 17'
            ELSE id END AS "Title"
FROM orders WHERE provider = 'bank' ORDER BY 2, md5(id)`

// transferRun sets up so many orders, and returns a first run over them.
func (b *bench) transferRun(orders int) func() usage {
	url := must(b.postgres.NewDatabase())
	j := b.newJob(fmt.Sprintf(`orders:
  database: %q
  query: SELECT id AS order_id, status, amount, currency, provider, created_at FROM orders
  statuses: {paid: succeeded}
providers:
  bank: {type: bank, path: statement.csv}
`, url))
	unnamed := must(strconv.Atoi(runSQL(url,
		"SET work_mem = '256MB'; SET maintenance_work_mem = '512MB'", fmt.Sprintf(generateTransfers, orders),
		`\copy (SELECT * FROM statement) TO '`+filepath.Join(j.dir, "statement.csv")+`' CSV HEADER`,
		"VACUUM ANALYZE orders", "CHECKPOINT",
		"SELECT count(*) FROM orders WHERE provider = 'bank' AND transfer % 50 = 7")))
	return func() usage {
		u := j.firstRun()
		expect("the transfers that were matched", j.counts().Matched, orders/10-unnamed)
		expect("the count of mismatches", j.counts().Mismatched, 2*unnamed)
		return u
	}
}

func (b *bench) transfers() {
	m := b.medians(b.transferRun(b.rows), b.transferRun(10*b.rows))
	b.show(fmt.Sprintf("%d transfers against %d orders", b.rows/10, b.rows), m[0].String())
	b.show("ten times as many", m[1].String())
	b.atMost("growth in time", m[1].timesAsLongAs(m[0]), 11)
	b.atMost("growth in memory", m[1].timesTheMemoryOf(m[0]), 11)
}
