package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// journal times the journals of a closed month, and of one a tenth its size.
func (b *bench) journal() {
	small, large := b.closedMonth(b.rows/10), b.closedMonth(b.rows)
	for _, by := range []string{"day", "payment"} {
		of := func(j job) func() usage {
			return func() usage { return j.command("journal", "2025-11", "--as", "hledger", "--by", by) }
		}
		took := b.medians(of(small), of(large))
		expect("the euros booked to the clearing account", eurosCleared(string(must(os.ReadFile(b.outputFile())))), 9*b.rows)
		b.show(fmt.Sprintf("%d movements by %s", b.rows, by), took[1].String())
		b.atMost("  times the memory of a tenth as many", took[1].timesTheMemoryOf(took[0]), 1.5)
	}
}

// eurosCleared sums the clearing account's postings, which are all of whole euros.
func eurosCleared(journal string) (sum int) {
	for line := range strings.Lines(journal) {
		if fields := strings.Fields(line); len(fields) > 1 && fields[0] == "assets:clearing:files" {
			sum += must(strconv.Atoi(strings.TrimSuffix(fields[1], ".00")))
		}
	}
	return sum
}

func (b *bench) closedMonth(rows int) job {
	j := once(b, fmt.Sprint("month ", rows), func() job { return b.newMonth(rows) })
	j.emptyStore()
	b.show(fmt.Sprintf("the close of %d movements", rows), j.command("close", "2025-11", "--draft").String())
	expect("the matched orders", b.counts().Matched, rows)
	b.show("  the same again, to find adjustments", j.command("close", "2025-11", "--draft").String())
	again := printed[struct {
		Close struct{ Adjustments json.RawMessage }
	}](b).Close
	expect("the list of adjustments", string(again.Adjustments), "[]")
	return j
}

// newMonth has so many payments of EUR 10.00 with a fee of 1.00, each with its order.
func (b *bench) newMonth(rows int) job {
	url := must(b.postgres.NewDatabase())
	runSQL(url, fmt.Sprintf(`CREATE TABLE orders AS SELECT n + 1 AS order_id, 'succeeded'::text AS status, 10.00 AS amount, 'EUR'::text AS currency,
		timestamptz '2025-11-01 00:00Z' + (n::bigint * 2592000 / %d) * interval '1 second' AS created_at FROM generate_series(0, %[1]d - 1) n`, rows))
	j := b.newJob(fmt.Sprintf(`orders: {database: %q, query: "SELECT *, created_at AS updated_at FROM orders"}
providers: {files: {type: statement, path: month.csv, period: {from: 2025-10-31, to: 2025-12-01}}}
`, url))
	file := must(os.Create(filepath.Join(j.dir, "month.csv")))
	out := bufio.NewWriter(file)
	fmt.Fprintln(out, "payment_id,order_id,status,amount,fee,currency,created_at")
	for n := range rows {
		at := time.Date(2025, 11, 1, 0, 0, n*2592000/rows, 0, time.UTC)
		fmt.Fprintf(out, "pi_%024d,%d,succeeded,10.00,1.00,EUR,%s\n", n, n+1, at.Format(time.RFC3339))
	}
	check(out.Flush())
	check(file.Close())
	return j
}
