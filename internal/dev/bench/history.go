package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

// The sales end at the last midnight. One in a hundred is refunded up to 20 days later.
const generateHistory = `
CREATE TABLE sales AS
SELECT day * 1000000 + n AS id, 'ch_' || left(md5(day || '/' || n), 24) AS payment_id, day,
       ((500 + n * 7919 %% 49500) / 100.0)::numeric(12, 2) AS amount,
       date_trunc('second', date_trunc('day', now(), 'UTC') - interval '24 hours' * (day - (n + 0.5) / %[2]d)) AS at,
       CASE WHEN n %% 100 = 50 THEN day - 1 - n / 100 %% 20 END AS refund_day
FROM generate_series(1, %[1]d) day, generate_series(0, %[2]d - 1) n;
CREATE INDEX ON sales (day);
CREATE INDEX ON sales (refund_day);
CREATE VIEW refunds AS SELECT *, at + interval '24 hours' * (day - refund_day) AS refunded_at FROM sales WHERE refund_day > 0;

CREATE TABLE orders AS
SELECT id, 'paid' AS status, amount, 'EUR' AS currency, payment_id, at AS created_at, at AS updated_at FROM sales WHERE day > 1;
UPDATE orders o SET status = 'refunded', updated_at = r.refunded_at FROM refunds r WHERE r.id = o.id AND refund_day > 1;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (payment_id);
CREATE INDEX ON orders (created_at);
CREATE INDEX ON orders (updated_at)`

const lastDaysTrade = `
INSERT INTO orders SELECT id, 'paid', amount, 'EUR', payment_id, at, at FROM sales WHERE day = 1;
UPDATE orders o SET status = 'refunded', updated_at = r.refunded_at FROM refunds r WHERE r.id = o.id AND refund_day = 1`

const undoLastDaysTrade = `
DELETE FROM orders WHERE id IN (SELECT id FROM sales WHERE day = 1);
UPDATE orders o SET status = 'paid', updated_at = r.at FROM refunds r WHERE r.id = o.id AND refund_day = 1`

// dailyExports are the queries for one day's file.
var dailyExports = []struct{ kind, query string }{
	{"a row for each payment", `SELECT payment_id, id AS order_id, 'succeeded' AS status, amount, 'EUR' AS currency, at AS created_at, at AS updated_at ` +
		`FROM sales WHERE day = %[1]d UNION ALL SELECT payment_id, id, 'refunded', amount, 'EUR', at, refunded_at FROM refunds WHERE refund_day = %[1]d`},
	{"a ledger", `SELECT 'txn_' || id AS balance_transaction_id, at AS created, 'eur' AS currency, amount AS gross, 'charge' AS reporting_category, ` +
		`payment_id AS charge_id, id AS "payment_metadata[order_id]" FROM sales WHERE day = %[1]d ` +
		`UNION ALL SELECT 'txn_r' || id, refunded_at, 'eur', -amount, 'refund', payment_id, NULL FROM refunds WHERE refund_day = %[1]d`},
}

// history compares CPU times, which show a night's own cost better than the clock does.
func (b *bench) history() {
	const shortHistory, longHistory = 36, 360
	perDay := max(b.rows/longHistory, 100)
	for _, export := range dailyExports {
		short, long := b.historyBeforeItsNight(shortHistory, perDay, export.query), b.historyBeforeItsNight(longHistory, perDay, export.query)
		m := b.medians(short.night, long.night, short.order, long.order)
		b.show(fmt.Sprintf("%s, %d a day", export.kind, perDay), "CPU time")
		for i, what := range []string{"a night", "one order"} {
			b.show(fmt.Sprintf("  %s, %d files", what, shortHistory), fmt.Sprintf("%.3f s", m[2*i].Wall.Seconds()))
			b.show(fmt.Sprintf("  %s, %d files", what, longHistory), fmt.Sprintf("%.3f s", m[2*i+1].Wall.Seconds()))
			b.atMost("    growth", m[2*i+1].timesAsLongAs(m[2*i]), 2)
		}
	}
}

// fileHistory is a folder of daily files, with the store as it was before the last one came.
type fileHistory struct {
	job
	url, lastFile string
	store         []byte
	perDay        int
}

func (b *bench) newHistory(days, perDay int, query string) *fileHistory {
	h := &fileHistory{perDay: perDay, url: must(b.postgres.NewDatabase())}
	h.job = b.newJob(fmt.Sprintf(`orders: {database: %q, query: %q, statuses: {paid: succeeded}}
providers:
  files: {type: statement, path: day-*.csv}
`, h.url, ordersQuery))
	commands := []string{fmt.Sprintf(generateHistory, days, perDay), "VACUUM ANALYZE"}
	for day := days; day > 0; day-- {
		h.lastFile = filepath.Join(h.dir, fmt.Sprintf("day-%03d.csv", days-day))
		commands = append(commands, fmt.Sprintf(`\copy (`+query+`) TO '%[2]s' CSV HEADER`, day, h.lastFile))
	}
	runSQL(h.url, commands...)
	return h
}

// historyBeforeItsNight makes the store with the build that is measured, from all but the last day.
func (b *bench) historyBeforeItsNight(days, perDay int, query string) *fileHistory {
	h := once(b, fmt.Sprint("history ", days, query), func() *fileHistory { return b.newHistory(days, perDay, query) })
	lastDay := must(os.ReadFile(h.lastFile))
	check(os.Remove(h.lastFile))
	runSQL(h.url, undoLastDaysTrade)
	h.firstRun()
	expect("payrecon's count of mismatches", b.counts().Mismatched, 0)
	h.store = must(os.ReadFile(h.storeFile()))
	runSQL(h.url, lastDaysTrade)
	check(os.WriteFile(h.lastFile, lastDay, 0o600))
	return h
}

func (h *fileHistory) storeFile() string { return filepath.Join(h.dir, "payrecon.db") }

func (h *fileHistory) night() usage {
	check(os.WriteFile(h.storeFile(), h.store, 0o600))
	u := h.cpuTime("run")
	counts := h.counts()
	expect("payrecon's count of mismatches", counts.Mismatched, 0)
	expect("that the day's sales are matched", counts.Matched >= h.perDay*9/10, true)
	return u
}

// order asks about a sale of ten days ago, which was refunded the day after.
func (h *fileHistory) order() usage { return h.cpuTime("order", strconv.Itoa(10*1_000_000+50)) }

// cpuTime gives a command's CPU time in place of the wall time.
func (h *fileHistory) cpuTime(args ...string) usage { return usage{Wall: h.command(args...).CPU} }
