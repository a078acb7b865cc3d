package main

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"os"
	"strings"
	"time"
)

// cases times the review pages and `cases list` on the open cases of a bad night, in both stores.
func (b *bench) cases() {
	d := b.dataset(shape{rows: b.rows, percent: 20})
	configuration := statementConfiguration(d.url, d.statement) + "serve: {listen: \"127.0.0.1:0\"}\n"
	postgres := must(b.postgres.NewDatabase())
	for _, store := range [][2]string{{"SQLite", "payrecon.db"}, {"PostgreSQL", postgres}} {
		j := b.newJob(fmt.Sprintf("%sstore: %q\n", configuration, store[1]))
		b.show(fmt.Sprintf("%s: the run that opens %d cases", store[0], d.mismatches), d.checked(j.firstRun()).String())
		if store[1] == postgres {
			var slowest time.Duration
			b.pages(j, d, func(_ string, took time.Duration) { slowest = max(slowest, took) })
			b.show("  the slowest page, without waiting for a vacuum", fmt.Sprintf("%d ms", slowest.Milliseconds()))
			vacuumCases(postgres)
		}
		list := b.medians(func() usage { return j.command("cases", "list") })[0]
		expect("the list's total", strings.Contains(string(must(os.ReadFile(b.outputFile()))), fmt.Sprintf(`"total": %d,`, d.mismatches)), true)
		b.atMost("  milliseconds for cases list", list.Wall.Seconds()*1000, 100)
		b.pages(j, d, func(page string, took time.Duration) { b.atMost("  milliseconds for "+page, took.Seconds()*1000, 100) })
	}
}

// vacuumCases does what autovacuum does within a minute. One pass may leave the newest rows unmarked, and the index of no use.
func vacuumCases(url string) {
	for try := 1; runSQL(url, "VACUUM ANALYZE", "SELECT relallvisible = relpages FROM pg_class WHERE relname = 'cases'") != "t"; try++ {
		expect("whether the cases can be vacuumed", try < 30, true)
		time.Sleep(time.Second)
	}
}

func (b *bench) pages(j job, d *dataset, timed func(page string, took time.Duration)) {
	entrance, stop := j.serve()
	defer stop()
	client := &http.Client{Jar: must(cookiejar.New(nil))}
	get := func(path, want string) usage {
		return timeRequest(client, must(http.NewRequest(http.MethodGet, must(entrance.Parse(path)).String(), nil)), want)
	}
	get(entrance.String(), "Overview")

	// The order is one that the dataset leaves pending, although it was paid.
	order := strings.Split(runSQL(d.url, "SELECT id, 'pi_' || left(md5((id - 1000000)::text), 24), amount, (created_at AT TIME ZONE 'UTC')::date FROM orders WHERE status = 'pending' ORDER BY id LIMIT 1"), "|")
	for _, page := range [][3]string{
		{"the overview", "/", "At risk in EUR"},
		{"the queue", "/cases", "Next"},
		{"the queue's last page", fmt.Sprintf("/cases?page=%d", (d.mismatches+49)/50), "Previous"},
		{"the queue with four filters", "/cases?kind=refund_not_recorded&currency=PLN&team=finance&assignee=nobody", "Refund not recorded</a>"},
		{"a filter that nothing passes", "/cases?kind=refund_not_recorded&team=support", "No cases here"},
		{"a case", "/cases/C-1", "Timeline"},
		{"a search by order id", "/search?q=" + order[0], "Order " + order[0]},
		{"a search by payment id", "/search?q=" + order[1], "Order " + order[0]},
		{"a search by amount and date", "/search?q=" + order[2] + "+" + order[3], "Order " + order[0]},
		{"the runs", "/runs", "Providers hold"},
	} {
		timed(page[0], b.medians(func() usage { return get(page[1], page[2]) })[0].Wall)
	}
}
