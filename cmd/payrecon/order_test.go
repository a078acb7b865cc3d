package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

// verdict checks support's answer about a key, given as "standing charged safe_to_ship".
func (w *world) verdict(code int, key, want string) *result {
	w.Helper()
	r := w.json(code, "order", key)
	if !r.Found || len(r.Groups) != 1 {
		w.Fatalf("want one group:\n%s", r.stdout)
	}
	g := r.Groups[0]
	equal(w, "the verdict on "+key, g.Standing+" "+g.Charged+" "+g.SafeToShip, want)
	return r
}

func TestOrderVerdicts(t *testing.T) {
	w := newWorld(t)
	old := w.ago(400 * day)
	payment := w.start("1", old, 10000).Decline(old).Succeed(old)
	w.order("1", sandbox.Shipped, createdAt(old))
	for _, key := range []string{"1", payment.ID(), payment.ChargeID()} {
		w.verdict(0, key, "matched yes yes")
	}

	w.order("2", sandbox.AwaitingPayment)
	w.verdict(0, "2", "matched no no")
	w.order("3", sandbox.Paid)
	w.verdict(0, "3", "mismatched no no").finds("3 paid_without_payment -100.00 open")
	w.loseWebhooks("4")
	w.verdict(0, "4", "mismatched yes yes").finds("4 missed_completion 100.00 open").explains("--fix")
	w.order("5", sandbox.Refunded)
	w.pay("5", 10000).Refund(w.ago(hour), 10000)
	w.verdict(0, "5", "matched yes no")
	w.order("6", sandbox.Paid)
	w.start("6", w.ago(2*hour), 10000).Process(w.ago(2 * hour))
	w.verdict(0, "6", "in_flight not_yet not_yet")
	w.order("7", sandbox.Paid)
	w.pay("7", 10000).Dispute(w.ago(hour), 10000, w.now().Add(day))
	w.verdict(0, "7", "mismatched yes no")
	w.order("9", sandbox.Paid, createdAt(w.ago(hour/2)))
	w.verdict(exitIncomplete, "9", "in_flight could_not_check could_not_check")
	w.pay("8", 10000)
	w.verdict(0, "8", "mismatched yes no").finds("missing_order 100.00 open")
	equal(t, "found", w.json(0, "order", "404").Found, false)

	w.resends(0)
	equal(t, "requests to Slack", w.slack.Requests(), 0)
	equal(t, "cases that a question stored", w.run("--since", "1s").Counts.Mismatched, 0)
}

func TestCouldNotCheckIsNotNoPayment(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment)
	w.failStripe("/v1")
	w.verdict(exitIncomplete, "1", "unchecked could_not_check could_not_check").finds()
	equal(t, "found", w.json(exitIncomplete, "order", "404").Found, false)
	contains(t, strings.ToLower(w.command("order", "1").stdout), "could not")
}

func TestOrderShowsAttemptsRefundsAndResendsInOneTimeline(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Failed)
	payment := w.start("1", w.ago(3*hour), 10000).Decline(w.ago(3 * hour)).Succeed(w.ago(2 * hour))
	w.run().finds("1 missed_completion 100.00 fixed")
	w.wait(day)
	payment.Refund(w.ago(hour), 3000)

	var timeline string
	for _, moment := range w.verdict(0, "1", "mismatched yes no").Groups[0].Timeline {
		timeline += moment.What + "\n"
	}
	rest := timeline
	for _, step := range []string{"order 1 created", "failed", "succeeded", "C-1 opened", "C-1 sent", "C-1 fixed", "of EUR 30.00"} {
		var found bool
		_, rest, found = strings.Cut(rest, step)
		if !found {
			t.Fatalf("%q is missing or out of order:\n%s", step, timeline)
		}
	}
	contains(t, w.command("order", "1").stdout, "default_refund_not_recorded", "finance", payment.ID())
}

func TestOrderAnswersWhileARunIsGoing(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.loseWebhooks("1")
		var during outcome
		w.stripe.SetHook(func(_ http.ResponseWriter, r *http.Request) bool {
			if r.Method == http.MethodPost {
				during = w.commandAsConfigured("order", "1")
			}
			return false
		})
		w.run().finds("1 missed_completion 100.00 fixed")
		equal(w, "the exit code", during.code, 0)
		contains(w, during.stdout, "C-1")
	})
}

// The file would belong to whoever tried payrecon out, and the user that runs the job could not write to it.
func TestLookingMakesNoStore(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 9000)
	w.run("--dry-run").finds("1 amount_mismatch -10.00 open")
	w.json(exitComplete, "order", "1").finds("1 amount_mismatch -10.00 open")
	equal(t, "the store's files", len(must(filepath.Glob(filepath.Join(w.dir, "payrecon.db*")))), 0)

	w.wait(day)
	first := w.run()
	equal(t, "the first window", first.Window.To.Sub(first.Window.From), 7*day)
	equal(t, "the case in a later dry run", w.run("--dry-run").Findings[0].Case, first.Findings[0].Case)

	w.env["STORE"] = "no such folder/payrecon.db"
	equal(t, "the exit code without the store's folder", w.command("run", "--dry-run").code, exitUsage)
}

func TestAHintThatComesLaterIsStored(t *testing.T) {
	w := newWorld(t)
	w.pay("nobody", 10000)
	id := w.run().finds("missing_order 100.00 open").Findings[0].Case
	w.wait(hour)
	w.order("alike", sandbox.AwaitingPayment, createdAt(w.ago(hour/2)))
	w.run().explains("have no payment: alike.")
	contains(t, w.command("cases", "show", id).stdout, "payment: alike.")
}
