package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

func (w *world) wouldChange(against, rules string, want ...string) {
	w.Helper()
	args := []string{"rules", "test", "--against", against, "--format", "json"}
	if rules != "" {
		w.write("new.yaml", "rules:\n  - "+rules+"\n")
		args = append(args, "--rules", filepath.Join(w.dir, "new.yaml"))
	}
	type decision struct{ Action, Severity string }
	var trial struct {
		Changes []struct {
			OrderID string `json:"order_id"`
			Was     decision
			WouldBe decision `json:"would_be"`
		}
	}
	o := w.command(args...)
	if err := json.Unmarshal([]byte(o.stdout), &trial); err != nil || o.code != exitComplete {
		w.Fatalf("exit %d: %v\n%s", o.code, err, o.stderr)
	}
	var got []string
	for _, c := range trial.Changes {
		got = append(got, fmt.Sprint(c.OrderID, " ", c.Was, " ", c.WouldBe))
	}
	slices.Sort(got)
	equal(w, "what "+rules+" changes", strings.Join(got, ", "), strings.Join(want, ", "))
}

func TestRulesAreTriedOnPastRuns(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.order("cent", sandbox.Paid)
		w.pay("cent", 9950)
		w.order("large", sandbox.Shipped, total("900.00", "EUR"))
		w.pay("large", 80000)
		w.order("fixed", sandbox.AwaitingPayment)
		w.pay("fixed", 10000)
		first := w.run().stored().RunID

		// No fix can be sent for this one, so it goes to review although the table says auto_fix.
		w.wait(3 * day)
		w.stripeSettings = ""
		w.order("held", sandbox.AwaitingPayment)
		w.pay("held", 10000)
		w.run()
		w.wait(20 * day)

		w.wouldChange("30d", "")
		w.wouldChange("30d", "{name: renamed, kind: amount_mismatch, action: review}")
		w.wouldChange("last", "{name: r, kind: amount_mismatch, currency: EUR, max_difference: 0.50, action: ignore}", "cent {review critical} {ignore critical}")
		w.wouldChange("last", "{name: r, kind: amount_mismatch, currency: EUR, max_amount: 100, method: card, provider: stripe, "+
			"order_status: succeeded, payment_status: succeeded, action: review, severity: low}", "cent {review critical} {review low}")
		w.wouldChange("last", "{name: r, kind: amount_mismatch, method: blik, action: review, severity: low}")
		const byHand = "{name: r, kind: missed_completion, action: review}"
		w.wouldChange("last", byHand, "held {auto_fix high} {review high}")
		w.wouldChange("2026-12", byHand, "fixed {auto_fix high} {review high}", "held {auto_fix high} {review high}")
		// A case has the age that it had at the run.
		const aged = "{name: r, kind: amount_mismatch, min_age: 2d, max_age: 5d, action: review, severity: low}"
		w.wouldChange(first, aged)
		w.wouldChange("2026-12-18", aged, "cent {review critical} {review low}", "large {review critical} {review low}")

		w.settings += "\nrules: new.yaml"
		contains(w, w.command("rules", "test", "--against", "last").stdout, "2 of 3 cases would be classified differently", "2 cases, EUR 100.50", "would be  review, low, finance (rule r)")
		equal(w, "the cases' severity", strings.Contains(w.report().stdout, `"severity":"low"`), false)
		equal(w, "the exit code for an unknown run", w.command("rules", "test", "--against", "nope").code, exitUsage)
	})
}
