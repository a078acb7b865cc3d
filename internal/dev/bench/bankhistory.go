package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/sandbox/fakebank"
)

// One order in ten is paid by transfer. Days count back from today. One transfer in twenty is 10 to 59 days late,
// and one in a hundred is refunded within 20 days. In the last week, one title in fifty names no order.
const generateBankHistory = `
CREATE TABLE sales AS
SELECT 'ORD-' || 10000000 + n AS id, (19.99 + n * 7 / 10 %% 40 * 5)::numeric(12, 2) AS amount, n %% 10 = 0 AS by_transfer, n / 10 AS transfer,
       date_trunc('second', date_trunc('day', now(), 'UTC') - interval '24 hours' * (%[1]d - (n + 0.5) / %[2]d)) AS at,
       %[1]d - n / %[2]d - CASE WHEN n %% 200 = 30 THEN 10 + n / 200 %% 50 ELSE n / 10 %% 3 END AS paid_day
FROM generate_series(0, %[1]d * %[2]d - 1) n;
CREATE VIEW transfers AS
SELECT *, CASE WHEN transfer %% 100 = 55 THEN paid_day - 1 - transfer / 100 %% 20 ELSE 0 END AS refund_day FROM sales WHERE by_transfer;
CREATE TABLE orders AS
SELECT id, CASE WHEN by_transfer THEN 'pending' ELSE 'paid' END AS status, amount, 'EUR' AS currency,
       CASE WHEN by_transfer THEN 'bank' ELSE 'cash' END AS provider, at AS created_at, at AS updated_at FROM sales;
ALTER TABLE orders ADD PRIMARY KEY (id);
CREATE INDEX ON orders (created_at);
CREATE INDEX ON orders (updated_at)`

const bankLines = `
SELECT concat_ws('|', paid_day, (amount * 100)::int, md5(id), CASE WHEN transfer % 50 = 7 AND paid_day <= 7 THEN 'my order, thanks'
       WHEN transfer % 5 = 1 THEN 'shoes ' || substr(id, 5) ELSE id END) FROM transfers WHERE paid_day > 0
UNION ALL SELECT concat_ws('|', refund_day, (-amount * 100)::int, md5(id), 'Refund ' || id) FROM transfers WHERE refund_day > 0`

// bookTransfers has the shop hear of the transfers and refunds up to a day.
const bookTransfers = `
UPDATE orders o SET status = 'paid', updated_at = now() - interval '24 hours' * paid_day FROM transfers t
WHERE t.id = o.id AND paid_day >= %[1]d AND status = 'pending';
UPDATE orders o SET status = 'refunded', updated_at = now() - interval '24 hours' * refund_day FROM transfers t
WHERE t.id = o.id AND refund_day >= %[1]d AND status = 'paid'`

// bankHistory compares CPU times, as history does.
func (b *bench) bankHistory() {
	const shortHistory, longHistory = 36, 360
	perDay := max(b.rows/longHistory/10, 50) * 10
	short, long := b.newStatementHistory(shortHistory, perDay), b.newStatementHistory(longHistory, perDay)
	m := b.medians(short.night, long.night, short.order, long.order)
	b.show(fmt.Sprintf("%d orders and %d transfers a day", perDay, perDay/10), fmt.Sprintf("CPU time with %d and with %d statements", shortHistory, longHistory))
	for i, what := range []string{"a night", "one order"} {
		b.show("  "+what, fmt.Sprintf("%.3f s, %.3f s", m[2*i].Wall.Seconds(), m[2*i+1].Wall.Seconds()))
		b.atMost("    growth", m[2*i+1].timesAsLongAs(m[2*i]), 2)
	}
}

// statementHistory is a folder of daily camt.053 files, with the store as it was before the last one came.
type statementHistory struct {
	fileHistory
	// unnamed counts the transfers that name no order, and asked is an order that was paid ten days ago.
	unnamed int
	asked   string
}

func (b *bench) newStatementHistory(days, perDay int) *statementHistory {
	url := must(b.postgres.NewDatabase())
	h := &statementHistory{fileHistory: fileHistory{perDay: perDay, job: b.newJob(fmt.Sprintf(`orders:
  database: %q
  query: SELECT id AS order_id, status, amount, currency, provider, created_at, updated_at FROM orders
  statuses: {paid: succeeded}
providers:
  bank: {type: bank, path: day-*.xml}
`, url))}}
	runSQL(url, fmt.Sprintf(generateBankHistory, days, perDay), fmt.Sprintf(bookTransfers, 2), "VACUUM ANALYZE")
	h.asked = runSQL(url, "SELECT min(id) FROM transfers WHERE paid_day = 10 AND transfer % 5 = 2 AND transfer % 3 = 1")
	lines := map[int][]fakebank.Line{}
	for i, row := range strings.Split(runSQL(url, bankLines), "\n") {
		cells := strings.Split(row, "|")
		day := must(strconv.Atoi(cells[0]))
		lines[day] = append(lines[day], fakebank.Line{
			Reference: fmt.Sprint("R", i+1), AmountMinor: int64(must(strconv.Atoi(cells[1]))), Name: "Buyer " + cells[2], Title: cells[3],
		})
		if !strings.ContainsAny(cells[3], "0123456789") {
			h.unnamed++
		}
	}
	var balance int64
	for day := days; day > 0; day-- {
		if day == 1 {
			h.firstRun()
			h.store = must(os.ReadFile(h.storeFile()))
			runSQL(url, fmt.Sprintf(bookTransfers, 1))
		}
		balance = h.deliver(time.Now().AddDate(0, 0, -day), balance, lines[day])
	}
	return h
}

// deliver adds the bank's fee, and returns the closing balance.
func (h *statementHistory) deliver(day time.Time, opening int64, lines []fakebank.Line) int64 {
	name := day.UTC().Format(time.DateOnly)
	account := fakebank.Account{OpeningMinor: opening}
	for _, line := range append(lines, fakebank.Line{Reference: "F" + name, AmountMinor: -250, Name: "The bank", Title: "Fees"}) {
		line.At = day
		account.Book(line)
	}
	statement := account.Statement(day, day)
	check(os.WriteFile(filepath.Join(h.dir, "day-"+name+".xml"), statement.Camt053(), 0o600))
	return statement.ClosingMinor
}

func (h *statementHistory) night() usage {
	check(os.WriteFile(h.storeFile(), h.store, 0o600))
	u := h.cpuTime("run")
	counts := h.counts()
	// Each gives a case of its own and, unless that is too recent, one of its order.
	expect("that only the unnamed transfers are mismatched", counts.Mismatched >= h.unnamed && counts.Mismatched <= 2*h.unnamed, true)
	expect("that the day's transfers are matched", counts.Matched >= h.perDay/10*8/10, true)
	return u
}

func (h *statementHistory) order() usage {
	u := h.cpuTime("order", h.asked)
	expect("that the order is found with its transfer", strings.Contains(string(must(os.ReadFile(h.outputFile()))), `"transfer"`), true)
	return u
}
