package main

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
)

// replica is a command in the background, with its log.
type replica struct {
	w    *world
	stop func() (code int)

	mu  sync.Mutex
	log bytes.Buffer
}

func (r *replica) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(p)
}

func (r *replica) logged() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String()
}

func (w *world) startReplica(args ...string) *replica {
	r, exit := &replica{w: w}, make(chan int)
	ctx, cancel := context.WithCancel(w.Context())
	a := app{stdout: io.Discard, stderr: r, now: w.now, lookupEnv: func(name string) (string, bool) { return w.env[name], w.env[name] != "" }}
	go func() { exit <- a.main(ctx, args) }()
	r.stop = sync.OnceValue(func() int {
		cancel()
		return <-exit
	})
	w.Cleanup(func() { r.stop() })
	return r
}

// logs waits for a line that matches, and returns the pattern's last group.
func (r *replica) logs(pattern string) string {
	r.w.Helper()
	form := regexp.MustCompile(pattern)
	for giveUp := time.Now().Add(2 * time.Minute); time.Now().Before(giveUp); time.Sleep(20 * time.Millisecond) {
		if found := form.FindStringSubmatch(r.logged()); found != nil {
			return found[len(found)-1]
		}
	}
	r.w.Fatalf("%s was never logged:\n%s", pattern, r.logged())
	return ""
}

// waitsFor returns once the schedule has done all that is due before the time.
func (r *replica) waitsFor(schedule, next string) {
	r.w.Helper()
	r.logs("msg=waiting schedule=" + schedule + " next=" + next)
}

func (r *replica) fetch(setting, path string) (status int, body string) {
	r.w.Helper()
	response, err := http.Get(r.logs("setting="+setting+` url=(\S+)`) + path)
	r.w.check(err)
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (w *world) schedule(settings string) {
	w.settings += "\nserve: {listen: \"127.0.0.1:0\", metrics_listen: \"127.0.0.1:0\"}\n" + settings
	w.write("payrecon.yaml", w.configuration())
}

func (w *world) setClock(text string) { w.clock.Store(must(time.Parse(time.RFC3339, text)).Unix()) }

func (w *world) summaries(want int) {
	w.Helper()
	if got := w.slack.Summaries(); len(got) != want {
		for _, post := range got {
			w.Log(post.Render())
		}
		w.Fatalf("Slack has %d summaries, want %d", len(got), want)
	}
}

func omits(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q must not be in:\n%s", part, text)
		}
	}
}

func TestTwoReplicasRunEachDayOnceAcrossBothChangesOfTheClocks(t *testing.T) {
	w := newWorld(t)
	w.env["STORE"] = testdb.Postgres(t)
	w.schedule("timezone: Europe/Warsaw\nschedules: {nightly: {cron: \"30 2 * * *\"}}")
	w.setClock("2027-03-27T12:00:00Z")
	replicas := []*replica{w.startReplica("serve"), w.startReplica("serve")}
	for _, step := range []struct {
		now, next string
		posts     int
	}{
		{"2027-03-27T12:00:00Z", "2027-03-28T03:00", 0},
		{"2027-03-28T01:00:00Z", "2027-03-29T02:30", 1}, // 2:30 does not exist
		{"2027-10-30T12:00:00Z", "2027-10-31T02:30", 2}, // one run makes up for the summer
		{"2027-10-31T00:30:00Z", "2027-11-01T02:30", 3},
	} {
		w.setClock(step.now)
		for _, r := range replicas {
			r.waitsFor("nightly", step.next)
		}
		w.summaries(step.posts)
	}
	w.setClock("2027-10-31T01:30:00Z") // 2:30 again
	w.startReplica("serve").waitsFor("nightly", "2027-11-01T02:30")
	w.summaries(3)
	equal(w, "the exit code", replicas[0].stop(), exitComplete)
}

func TestDefaultSchedulesPostChangesAndThenTheWholeDay(t *testing.T) {
	w := newWorld(t)
	w.schedule("")
	w.setClock("2026-12-15T05:59:00Z")
	r := w.startReplica("serve")
	at := func(now, next string) {
		t.Helper()
		w.setClock("2026-12-" + now + ":00Z")
		r.waitsFor("recent", "2026-12-"+next)
	}
	at("15T05:59", "15T06:00")
	at("15T06:00", "15T06:15")
	w.summaries(1)

	w.setClock("2026-12-15T12:00:00Z")
	r.waitsFor("recent", "2026-12-15T12:15")
	w.summaries(1)
	w.loseWebhooks("fixed")
	for _, number := range []string{"stays", "clears", "fine"} {
		w.order(number, sandbox.Paid, createdAt(w.now()))
	}
	w.start("stays", w.now(), 9000).Succeed(w.now())
	w.start("clears", w.now(), 9000).Succeed(w.now())
	w.start("fine", w.now(), 10000).Succeed(w.now())
	w.db.MustExec("UPDATE orders SET updated_at = $1 WHERE number = 'fixed'", w.now())
	at("15T12:30", "15T12:45")
	w.summaries(2)
	contains(w, w.lastSummary(), "2 new, 1 fixed", "stays", "clears")

	w.db.MustExec("UPDATE orders SET total = 90 WHERE number = 'clears'")
	at("15T13:00", "15T13:15")
	w.summaries(3)
	contains(w, w.lastSummary(), "1 open case", "1 cleared", "Only what changed")
	omits(w, w.lastSummary(), "stays")

	w.run() // A person's run takes nothing from the daily report.
	at("16T06:00", "16T06:15")
	w.summaries(5)
	contains(w, w.lastSummary(), "1 new, 1 fixed, 0 still open, 1 cleared", "stays", "4 orders and 4 payments", "2026-12-15 05:45 UTC to 2026-12-16 06:00")
	at("17T06:00", "17T06:15")
	contains(w, w.lastSummary(), "0 new, 0 fixed, 1 still open, 0 cleared")
	w.resends(1)

	status, metrics := r.fetch("serve.metrics_listen", "/metrics")
	equal(w, "the status", status, http.StatusOK)
	contains(w, metrics, `payrecon_open_cases{kind="amount_mismatch",provider="stripe",severity="critical",shop="default"} 1`,
		`payrecon_last_complete_run_timestamp_seconds{shop="default"} 1.7974872e+09`, `payrecon_schedule_done_timestamp_seconds{schedule="daily"`)
	omits(w, metrics, "stays", "pi_", w.env["STRIPE_KEY"])
	for path, want := range map[string]int{"/healthz": http.StatusOK, "/": http.StatusNotFound, "/cases": http.StatusNotFound} {
		status, _ := r.fetch("serve.metrics_listen", path)
		equal(w, path, status, want)
	}
}

func TestEachMonthMissedInDowntimeIsReconciled(t *testing.T) {
	w := newWorld(t)
	w.schedule("timezone: Europe/Warsaw\nschedules: {close: {cron: \"0 7 3 * *\", report: month}}")
	w.run()
	w.setClock("2027-01-20T12:00:00Z")
	first := w.startReplica("serve")
	first.waitsFor("close", "2027-02-03T07:00")
	first.stop()
	w.order("january", sandbox.Paid)
	w.pay("january", 9000)
	w.setClock("2027-03-10T12:00:00Z")
	w.startReplica("serve").waitsFor("close", "2027-04-03T07:00")
	w.summaries(4)
	posts := w.slack.Summaries()
	contains(w, posts[1].Render(), "2026-12-01 00:00 CET to 2027-01-01 00:00 CET", "No open cases, but not all the time")
	contains(w, posts[2].Render(), "2027-01-01 00:00 CET to 2027-02-01 00:00 CET", "1 new", "january")
	contains(w, posts[3].Render(), "2027-02-01 00:00 CET to 2027-03-01 00:00 CET")
}

func TestSchedulesGoOnAfterAClockThatWasAheadIsCorrected(t *testing.T) {
	w := newWorld(t)
	w.schedule("schedules: {daily: {cron: \"0 6 * * *\"}}")
	r := w.startReplica("serve")
	r.waitsFor("daily", "2026-12-15T06:00")
	w.setClock("2037-01-01T12:00:00Z")
	r.waitsFor("daily", "2037-01-02T06:00")
	w.setClock("2026-12-16T06:00:00Z")
	r.waitsFor("daily", "2026-12-17T06:00")
	w.summaries(2)
}

func TestIncompleteSlotIsTriedAgainButToldOnce(t *testing.T) {
	w := newWorld(t)
	w.schedule("schedules: {daily: {cron: \"0 6 * * *\"}}")
	r := w.startReplica("serve")
	r.waitsFor("daily", "2026-12-15T06:00")
	w.failStripe("/")
	w.setClock("2026-12-15T06:00:00Z")
	r.logs("retry=2026-12-15T06:05")
	w.setClock("2026-12-15T06:05:00Z")
	r.logs("retry=2026-12-15T06:15")
	w.summaries(1)
	contains(w, w.lastSummary(), "INCOMPLETE")

	r.stop()
	w.stripe.SetHook(nil)
	w.startReplica("serve").waitsFor("daily", "2026-12-16T06:00")
	w.summaries(2)
	contains(w, w.lastSummary(), "All clear")
}

func TestServeTellsOnceThatItsStoreIsGone(t *testing.T) {
	w := newWorld(t)
	w.env["STORE"] = w.env["SHOP_URL"]
	w.schedule("schedules: {often: {cron: \"* * * * *\", report: changes}}")
	r := w.startReplica("serve")
	r.waitsFor("often", "2026-12-15T02:01")
	w.db.MustExec("ALTER TABLE progress RENAME TO gone")
	for _, retry := range []string{"02:02", "02:03"} {
		w.wait(time.Minute)
		r.logs("retry=2026-12-15T" + retry)
	}
	w.summaries(1)
	contains(w, w.lastSummary(), "FAILED", "store: read the checkpoints")
	_, metrics := r.fetch("serve.listen", "/metrics")
	contains(w, metrics, `payrecon_store_up{shop="default"} 0`)
}

func TestOnlyChangesFromCron(t *testing.T) {
	onBothStores(t, func(w *world) {
		frequent := func(code, posts int) {
			w.Helper()
			w.wait(15 * time.Minute)
			w.json(code, "run", "--only-changes")
			w.summaries(posts)
		}
		w.order("1", sandbox.Paid)
		w.pay("1", 9000)
		frequent(exitComplete, 1)
		frequent(exitComplete, 1)
		w.db.MustExec("UPDATE orders SET total = 120")
		frequent(exitComplete, 2)
		contains(w, w.lastSummary(), "EUR 30.00")

		w.failStripe("/")
		frequent(exitIncomplete, 3)
		frequent(exitIncomplete, 3)
		w.stripe.SetHook(nil)
		frequent(exitComplete, 4)

		config := strings.Replace(w.configuration(), "channel:", "mention: here, channel:", 1)
		w.write("payrecon.yaml", config)
		equal(w, "the exit code", w.commandAsConfigured("run").code, exitComplete)
		contains(w, w.lastSummary(), "1 new")
		equal(w, "the mentions of a case that was told before", len(w.slack.Summaries()[4].Mentions()), 0)
		w.run()
		contains(w, w.lastSummary(), "0 new")
	})
}

func TestFirstFullReportTakesInTheFirstFrequentRuns(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid, createdAt(w.ago(6*day)))
	w.start("1", w.ago(6*day), 10000).Succeed(w.ago(6 * day))
	w.run("--only-changes")
	w.summaries(0)
	w.wait(2 * day)
	w.run().counts(1, 0, 0)
	w.run().counts(0, 0, 0)
}

func TestBadSettingsForUnattendedRunsAreRefused(t *testing.T) {
	w := newWorld(t)
	good := w.configuration()
	for config, want := range map[string]string{
		good + `schedules: {daily: {cron: "0 0 30 2 *"}}`:                   "schedules.daily.cron: this time never comes",
		good + `schedules: {daily: {cron: "CRON_TZ=UTC"}}`:                  "schedules.daily.cron: remove the time zone",
		good + `schedules: {daily: {report: full}}`:                         "schedules.daily.cron: missing",
		good + `schedules: {daily: {cron: "@daily", report: some}}`:         "use full, changes or month",
		good + `serve: {listen: "8080"}`:                                    "serve.listen",
		good + `monitoring: {heartbeat_url: ping.example/abc}`:              "monitoring.heartbeat_url: give a whole URL",
		good + `deadline: 0s`:                                               "deadline: must be longer",
		strings.Replace(good, "api_url", "teams: {supporT: s}, api_url", 1): "slack.teams.supporT: no rule names this team; did you mean support?",
	} {
		w.write("payrecon.yaml", config)
		out := w.commandAsConfigured("serve")
		equal(w, "the exit code for "+want, out.code, exitUsage)
		contains(w, out.stderr, want)
	}

	w.env["KUBERNETES_SERVICE_HOST"] = "127.0.0.1"
	w.write("payrecon.yaml", strings.TrimPrefix(good, "store: ${STORE}\n"))
	out := w.commandAsConfigured("run")
	equal(w, "the exit code without a store", out.code, exitUsage)
	contains(w, out.stderr, "store: missing; in Kubernetes")
	w.summaries(0)
	w.run()
}
