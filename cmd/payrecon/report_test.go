package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/database"
	"payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
)

// stored is what `report` adds to the JSON of a run.
type stored struct {
	RunID    string `json:"run_id"`
	Runs     []struct{ Complete bool }
	Accepted []struct{ Case, Acceptance string }
	Flow     struct {
		Opening, New, Reopened, Fixed, Cleared, Accepted, Closing int
		Balances                                                  bool
	} `json:"case_flow"`
}

func (r *result) stored() (s stored) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.stdout), &s); err != nil {
		r.t.Fatal(err)
	}
	return s
}

func (r *result) rolls(want string) *result {
	r.t.Helper()
	f := r.stored().Flow
	equal(r.t, "the roll-forward", fmt.Sprintf("%d + %d new + %d reopened - %d fixed - %d cleared - %d accepted = %d",
		f.Opening, f.New, f.Reopened, f.Fixed, f.Cleared, f.Accepted, f.Closing), want)
	equal(r.t, "whether it balances", f.Balances, true)
	return r
}

func (w *world) report(args ...string) *result {
	w.Helper()
	return w.json(exitComplete, append([]string{"report"}, args...)...)
}

// file runs a command with --out, and returns what it wrote.
func (w *world) file(name string, code int, args ...string) []byte {
	w.Helper()
	path := filepath.Join(w.dir, name)
	if o := w.command(append(args, "--out", path)...); o.code != code {
		w.Fatalf("%q: exit %d, want %d\n%s%s", args, o.code, code, o.stdout, o.stderr)
	}
	return must(os.ReadFile(path))
}

func TestAPastRunIsReportedAsItStood(t *testing.T) {
	onBothStores(t, func(w *world) {
		contains(w, w.command("report").stderr, "no run has finished yet")
		w.order("1", sandbox.Paid)
		w.pay("1", 9000)
		w.order("2", sandbox.Paid)
		w.pay("2", 4000)
		w.order("3", sandbox.Paid)
		w.pay("3", 7000)
		w.order("4", sandbox.AwaitingPayment)
		w.pay("4", 10000)
		then := []string{"1 amount_mismatch -10.00 open", "2 amount_mismatch -60.00 open", "3 amount_mismatch -30.00 open", "4 missed_completion 100.00 fixed"}
		first := w.run().finds(then...).rolls("0 + 4 new + 0 reopened - 1 fixed - 0 cleared - 0 accepted = 3")

		// One is accepted, one is paid in full, one shrinks, and the settings change.
		w.wait(day)
		for _, f := range first.Findings {
			if f.OrderID == "1" {
				w.cases(0, "accept", f.Case, "--reason", "Goodwill", "--by", "finance@shop.example")
			}
		}
		now := w.report().rolls("0 + 4 new + 0 reopened - 1 fixed - 0 cleared - 1 accepted = 2").finds(then[1:]...)
		contains(w, now.stored().Accepted[0].Acceptance, "finance@shop.example", "Goodwill")
		w.pay("2", 6000)
		w.pay("3", 1000)
		w.write("rules.yaml", "rules:\n  - {name: later_rule, kind: amount_mismatch, action: review, severity: low}\n")
		w.settings += "\nrules: rules.yaml\ntimezone: Asia/Tokyo"
		w.query += " WHERE number <> 'later_query'"
		second := w.run("--same-shop").rolls("3 + 0 new + 0 reopened - 0 fixed - 1 cleared - 1 accepted = 1")

		// The accepted one clears, and so must not leave the open cases twice. The cleared one comes back.
		w.wait(day)
		w.pay("1", 1000)
		w.check(w.shop.Update(w.Context(), "2", func(o *sandbox.Order) { o.Total = "120.00" }))
		w.wait(hour)
		w.run().rolls("1 + 0 new + 1 reopened - 0 fixed - 0 cleared - 0 accepted = 2")

		requests := len(w.slack.Posts())
		old := w.report("--run", first.stored().RunID).finds(then...).rolls("0 + 4 new + 0 reopened - 1 fixed - 0 cleared - 0 accepted = 3")
		equal(w, "the first run's totals", fmt.Sprint(old.Totals), fmt.Sprint(first.Totals))
		equal(w, "a later setting in the first run's evidence", strings.Contains(old.stdout, "later_") || strings.Contains(old.stdout, "Tokyo"), false)
		middle := w.report("--run", second.stored().RunID).finds("3 amount_mismatch -20.00 open").rolls("3 + 0 new + 0 reopened - 0 fixed - 1 cleared - 1 accepted = 1")
		contains(w, middle.stdout, "later_rule", "later_query", "Asia/Tokyo")
		period := w.report("--from", "2026-12-16").rolls("3 + 0 new + 1 reopened - 0 fixed - 1 cleared - 1 accepted = 2")
		equal(w, "the period's runs", len(period.stored().Runs), 2)
		contains(w, w.command("report", "--run", "last").stdout, "Needs attention: 2 open cases", "1 opening + 1 new - 0 closed = 2 closing")
		equal(w, "Slack's posts after reporting", len(w.slack.Posts()), requests)
		equal(w, "the exit code for an unknown run", w.command("report", "--run", "nope").code, exitUsage)
		equal(w, "the exit code for a period without runs", w.command("report", "--month", "2026-10").code, exitUsage)

		// The check can fail.
		location := w.env["STORE"]
		if !strings.HasPrefix(location, "postgres") {
			location = "sqlite:" + filepath.Join(w.dir, location)
		}
		db := must(database.Open(secret.Value(location), ""))
		defer db.Close()
		must(db.ExecContext(w.Context(), "DELETE FROM cases WHERE number = (SELECT max(number) FROM cases WHERE state = 'open')"))
		contains(w, reporttest.Sheets(w.T, w.file("edited.xlsx", exitIncomplete, "report"))["Summary"], "DOES NOT BALANCE", "NOT ACCOUNTED FOR|-1")
	})
}

func TestEveryFormatTellsTheSameAndKeepsSecrets(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.env["TENANT"] = "a-private-tenant"
		w.query += " WHERE number NOT IN ('${TENANT}', 'password=hunter22', 'postgres://u:hunter22@db', 'test@shop.example')"
		w.order(reporttest.Hostile, sandbox.Paid)
		w.pay(reporttest.Hostile, 9000)
		w.order("007", sandbox.Paid)
		w.pay("007", 4000)
		for _, command := range []string{"run", "report"} {
			sheets := reporttest.Sheets(w.T, w.file("out.xlsx", exitComplete, command))
			contains(w, sheets["Summary"], "Needs attention: 2 open cases", "EUR|130|200|-70|0|2|70", "Opening|0\nNew|2\n", "Closing|2\nNot accounted for|0")
			contains(w, sheets["Bridge"], "Orders net|200\nAmount mismatch|-70\nProvider net|130")
			contains(w, sheets["Cases by age"], "EUR|70|0|0|0|0|70")
			contains(w, sheets["Open cases"], "|007|", "|"+reporttest.Hostile+"|")
			contains(w, sheets["Evidence"], "FROM orders", "${TENANT}", "Time zone|UTC", "stripe|base_url|"+w.stripe.URL, "From 2026-12-08 02:00:01 +00:00")
			contains(w, sheets["Rules"], "amount_mismatch")
			shown := fmt.Sprint(sheets)
			if command == "report" {
				page := string(w.file("out.html", exitComplete, command))
				contains(w, page, "Needs attention: 2 open cases", "&lt;script&gt;", "-70.00", "FROM orders")
				shown += page + string(w.file("out.json", exitComplete, command))
			}
			for _, private := range []string{fakestripe.LiveKey, fakeslack.Token, w.env["SHOP_URL"], w.env["TENANT"], "hunter22"} {
				equal(w, private+" is shown", strings.Contains(shown, private), false)
			}
		}

		files := w.slack.Files()
		equal(w, "the files in Slack", len(files), 2)
		equal(w, "the workbook's thread", files[1].ThreadTS, w.slack.Summaries()[0].TS)
		posted := reporttest.Sheets(w.T, files[1].Content)
		contains(w, posted["Summary"], "Opening|0\nNew|2\n", "Closing|2\nNot accounted for|0")
		contains(w, posted["Evidence"], "[email hidden]")
		equal(w, "the CSV from the store is the run's", bytes.Equal(w.file("out.csv", exitComplete, "report"), files[0].Content), true)

		// A report on an incomplete run is no all-clear either.
		w.wait(day)
		w.env["STRIPE_KEY"] = "sk_live_revoked"
		w.json(exitIncomplete, "run")
		contains(w, reporttest.Sheets(w.T, w.file("out.xlsx", exitIncomplete, "report"))["Summary"], "INCOMPLETE", "Problems")
		contains(w, string(w.file("out.html", exitIncomplete, "report")), "INCOMPLETE")
	})
}
