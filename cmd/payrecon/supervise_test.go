package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
)

// monitor stands for a heartbeat service and a Pushgateway.
type monitor struct {
	mu       sync.Mutex
	requests []string
	pushed   string
	refuses  atomic.Bool
}

func (w *world) watchWithMonitor() (*monitor, *httptest.Server) {
	m := &monitor{}
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if m.refuses.Load() {
			reply.WriteHeader(http.StatusNotFound)
		}
		body := must(io.ReadAll(r.Body))
		m.mu.Lock()
		defer m.mu.Unlock()
		if r.Method == http.MethodGet {
			m.requests = append([]string{"ping " + r.URL.Path}, m.requests...)
		} else {
			m.requests, m.pushed = append(m.requests, r.Method+" "+r.URL.Path), string(body)
		}
	}))
	w.Cleanup(server.Close)
	w.settings += "\nname: books\nmonitoring: {heartbeat_url: " + server.URL + "/ping/s3cret, pushgateway_url: " + server.URL + ", textfile: payrecon.prom}"
	return m, server
}

func (m *monitor) take() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := strings.Join(m.requests, ", ")
	m.requests = nil
	return taken
}

func (w *world) textfile() string {
	return string(must(os.ReadFile(filepath.Join(w.dir, "payrecon.prom"))))
}

func TestHeartbeatAndMetricsOfOneShotRuns(t *testing.T) {
	w := newWorld(t)
	m, server := w.watchWithMonitor()
	const push = " /metrics/job/payrecon/shop/books"
	w.run("--dry-run")
	equal(w, "a dry run's requests", m.take(), "")
	w.run()
	equal(w, "a complete run's requests", m.take(), "ping /ping/s3cret, PUT"+push)
	contains(w, m.pushed, "payrecon_last_run_complete")
	contains(w, w.lastSummary(), "Shop: ", "books")
	const lastComplete = `payrecon_last_complete_run_timestamp_seconds{shop="books"} 1.7973e+09`
	contains(w, w.textfile(), `payrecon_last_run_complete{shop="books"} 1`, lastComplete)

	w.wait(hour)
	w.failStripe("/")
	w.incompleteRun("stripe")
	equal(w, "an incomplete run's requests", m.take(), "PUT"+push)
	contains(w, w.textfile(), `payrecon_last_run_complete{shop="books"} 0`, `payrecon_source_up{shop="books",source="stripe"} 0`, lastComplete)

	w.stripe.SetHook(nil)
	w.slack.SetDown(true)
	w.json(exitIncomplete, "run")
	equal(w, "the requests of a run that could not post", m.take(), "PUT"+push)
	contains(w, w.textfile(), `payrecon_unsent_messages{shop="books"} 1`)
	w.slack.SetDown(false)

	w.env["STORE"] = regexp.MustCompile(`/\w+\?`).ReplaceAllString(w.env["SHOP_URL"], "/absent?")
	equal(w, "the exit code without a store", w.command("run").code, exitUsage)
	contains(w, w.lastSummary(), "FAILED", "books", `"absent" does not exist`)
	equal(w, "the requests without a store", m.take(), "POST"+push)

	w.env["STORE"] = "payrecon.db"
	m.refuses.Store(true)
	out := w.run()
	contains(w, out.stderr, "monitoring.heartbeat_url: the answer was HTTP 404", "monitoring.pushgateway_url")
	omits(w, out.stderr, "s3cret", server.URL)
}

func TestExampleAlertRulesUseMetricsThatExist(t *testing.T) {
	w := newWorld(t)
	w.watchWithMonitor()
	w.pay("404", 5000)
	for range 2 {
		w.trade(20, 0)
		w.run()
	}
	for _, name := range regexp.MustCompile(`payrecon_\w+`).FindAllString(string(must(os.ReadFile("../../deploy/prometheus/alerts.yaml"))), -1) {
		// Only a server has the inbox's, and its tests ask for them.
		if !strings.HasPrefix(name, "payrecon_inbox_") {
			contains(w, w.textfile(), "\n"+name+"{")
		}
	}
}

// trade lets a day pass, in which payments fail, or succeed and are refunded, so that none is a finding.
func (w *world) trade(succeeded, failed int) {
	w.wait(day)
	for i := range succeeded + failed {
		if p := w.start("", w.ago(hour), 100); i < failed {
			p.Decline(w.ago(hour))
		} else {
			p.Succeed(w.ago(hour)).Refund(w.ago(hour), 100)
		}
	}
}

func TestJumpInFailedPayments(t *testing.T) {
	w := newWorld(t)
	for _, step := range []struct {
		succeeded, failed int
		want              string
	}{
		{90, 10, ""},
		{15, 5, ""}, // could be chance
		{2, 10, ""}, // too few to tell
		{2, 10, "Payments are failing at stripe: 83% failed in the latest sample of 24, against the usual 13%."},
		{18, 2, ""},
	} {
		w.trade(step.succeeded, step.failed)
		got, _, _ := strings.Cut(strings.Join(w.run("--only-changes").Incidents, ""), " Check")
		equal(w, "the incident", got, step.want)
	}
	w.summaries(1)
	contains(w, w.lastSummary(), "⚠️", "Payments are failing")
}

func TestFailingRefundsAndStuckPayments(t *testing.T) {
	w := newWorld(t)
	add := func(numbers ...string) {
		for _, number := range numbers {
			w.order("r"+number, sandbox.Paid)
			w.pay("r"+number, 10000).StartRefund(w.ago(hour), 10000).FailRefund(w.now())
			w.order("s"+number, sandbox.AwaitingPayment, createdAt(w.ago(2*day)))
			w.start("s"+number, w.ago(2*day), 10000).Process(w.ago(2 * day))
		}
		w.wait(time.Minute)
	}
	w.settings += "\nmonitoring: {stuck_payments: 3}"
	add("1", "2")
	w.run()
	equal(w, "the incidents after reading two twice", len(w.run().Incidents), 0)
	add("3")
	w.db.MustExec("UPDATE orders SET updated_at = $1 WHERE number = 's3'", w.ago(10*time.Minute))
	w.wait(hour)
	contains(w, strings.Join(w.run().Incidents, "\n"), "Refunds are failing at stripe: 3 failed", "Payments are stuck at stripe: 3 have")
	w.wait(day)
	omits(w, strings.Join(w.run().Incidents, "\n"), "Refunds")
}

func (w *world) hangStripe() (reached <-chan struct{}) {
	hanging := make(chan struct{})
	once := sync.OnceFunc(func() { close(hanging) })
	w.stripe.SetHook(func(_ http.ResponseWriter, r *http.Request) bool {
		once()
		<-r.Context().Done()
		return true
	})
	return hanging
}

func TestDeadlineEndsARunThatHangs(t *testing.T) {
	w := newWorld(t)
	w.env["STORE"] = w.env["SHOP_URL"]
	w.run()
	w.settings += "\ndeadline: 5s"
	w.hangStripe()
	lock := w.db.MustBegin()
	defer func() { w.check(lock.Rollback()) }()
	lock.MustExec("LOCK TABLE orders")
	contains(w, w.json(exitIncomplete, "run").stderr, "the deadline of 5s passed")
	contains(w, w.lastSummary(), "INCOMPLETE", "the deadline of 5s passed", "Problem with orders", "Problem with stripe")

	w.settings = "deadline: 200ms"
	lock.MustExec("LOCK TABLE leases")
	equal(w, "the exit code when the store hangs", w.command("run").code, exitIncomplete)
	contains(w, w.lastSummary(), "FAILED", "the deadline of 200ms passed", "store")
}

func TestStoppedServerLeavesItsSlotToTheNext(t *testing.T) {
	w := newWorld(t)
	w.schedule("schedules: {daily: {cron: \"0 6 * * *\"}}")
	w.run()
	w.wait(5 * hour)
	reached := w.hangStripe()
	r := w.startReplica("serve")
	<-reached
	equal(w, "the exit code", r.stop(), exitComplete)
	w.summaries(1)

	w.stripe.SetHook(nil)
	next := w.startReplica("serve")
	next.waitsFor("daily", "2026-12-16T06:00")
	omits(w, next.logged(), "another run is working")
	w.summaries(2)
}

func TestOldRunsArePrunedAndCaseHistoryIsNot(t *testing.T) {
	w := newWorld(t)
	w.env["STORE"] = w.env["SHOP_URL"]
	w.settings += "\nkeep_runs: 3d"
	w.loseWebhooks("1")
	count := func(table string) (n int) {
		w.check(w.db.Get(&n, "SELECT count(*) FROM "+table))
		return n
	}
	w.run().finds("1 missed_completion 100.00 fixed")
	events := count("case_events")
	for range 3 {
		w.wait(2 * day)
		w.run()
	}
	equal(w, "the runs", count("runs"), 2)
	equal(w, "the events", count("case_events"), events)
	contains(w, w.command("cases", "show", "C-1").stdout, "fixed")
}

func TestShopsInOneStoreNeverMix(t *testing.T) {
	books := newWorld(t)
	books.env["STORE"] = testdb.Postgres(t)
	books.order("1", sandbox.Paid)
	books.pay("1", 9000)
	books.run().finds("1 amount_mismatch -10.00 open")
	// A run of this shop holds its lease for as long as the other shop works.
	reached := books.hangStripe()
	held := books.startReplica("run")
	<-reached

	t.Run("toys", func(t *testing.T) {
		toys := newWorld(t)
		toys.env["STORE"] = books.env["STORE"]
		toys.wait(day + time.Second)
		toys.order("1", sandbox.Paid, createdAt(toys.ago(3*day)))
		toys.start("1", toys.ago(3*day), 7000).Succeed(toys.ago(3 * day))
		unnamed := toys.settings
		toys.settings += "\nname: toys"
		equal(t, "the case", toys.run().finds("1 amount_mismatch -30.00 open").Findings[0].Case, "C-1")
		toys.summaries(1)
		held.stop()

		toys.settings = unnamed
		out := toys.command("run")
		equal(t, "the exit code under the other shop's name", out.code, exitUsage)
		contains(t, out.stderr, "its own `name`")
		contains(t, toys.lastSummary(), "another shop's records")

		// An edited query is still the same shop.
		books.T, books.query = t, books.query+" WHERE number <> ''"
		books.stripe.SetHook(nil)
		r := books.run().finds("1 amount_mismatch -10.00 open")
		equal(t, "the window's start", r.Window.From.UTC(), books.ago(15*time.Minute))
		books.query += " AND number <> '1'"
		equal(t, "the exit code without the known orders", books.command("run").code, exitUsage)
		books.run("--same-shop")
		books.run()
	})
}

func TestVersionAndCompletion(t *testing.T) {
	w := newWorld(t)
	contains(w, w.commandAsConfigured("version").stdout, "payrecon ", "go1.")
	contains(w, w.commandAsConfigured("completion", "zsh").stdout, "#compdef payrecon")
	contains(w, w.commandAsConfigured("__complete", "run", "--format", "").stdout, "json")
}
