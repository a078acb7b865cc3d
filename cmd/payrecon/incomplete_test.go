package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// failStripe answers 500 to the paths that start so, and tells the client not to wait for a retry.
func (w *world) failStripe(path string) {
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, path) {
			return false
		}
		reply.Header().Set("Stripe-Should-Retry", "false")
		return fakestripe.Fail(reply, 500)
	})
}

func (w *world) incompleteRun(source string, args ...string) *result {
	w.Helper()
	r := w.json(exitIncomplete, append([]string{"run"}, args...)...)
	if r.Complete || len(r.Problems) != 1 || r.Problems[0].Source != source {
		w.Fatalf("want one problem with %s:\n%s", source, r.stdout)
	}
	return r
}

func TestPageThatKeepsFailingLeavesTheCheckpoint(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.order("1", sandbox.Paid)
		w.pay("1", 9000)
		w.run().finds("1 amount_mismatch -10.00 open")

		w.wait(day)
		w.db.MustExec("UPDATE orders SET total = 90 WHERE number = '1'")
		for _, number := range numbers(250) {
			w.order(number, sandbox.Paid)
			w.pay(number, 10000)
		}
		w.loseWebhooks("2")
		w.pay("404", 5000)
		var pages atomic.Int32
		w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
			return r.URL.Path == "/v1/payment_intents" && pages.Add(1) > 1 && fakestripe.Fail(reply, 500)
		})
		w.incompleteRun("stripe", "--out", filepath.Join(w.dir, "out.csv")).finds("1 amount_mismatch -10.00 open").counts(0, 0, 252)
		contains(w, strings.ToLower(w.lastSummary()), "incomplete")
		contains(w, string(must(os.ReadFile(filepath.Join(w.dir, "out.csv")))), "incomplete")
		w.resends(0)

		w.stripe.SetHook(nil)
		w.wait(day)
		w.run().finds("2 missed_completion 100.00 fixed", "missing_order 50.00 open").counts(251, 0, 0)
	})
}

func TestFailedLookupCallsNothingMissing(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.failStripe("/v1/payment_intents/search")
	w.incompleteRun("stripe").finds().counts(0, 0, 1)

	w.stripe.SetHook(nil)
	w.wait(10 * day)
	w.run().finds("1 paid_without_payment -100.00 open")
}

func TestFailedFirstRunLeavesNoGap(t *testing.T) {
	w := newWorld(t)
	w.pay("404", 10000)
	w.failStripe("/v1")
	w.incompleteRun("stripe")
	w.stripe.SetHook(nil)
	w.wait(10 * day)
	w.run().finds("missing_order 100.00 open")
}

func TestUnreadableOrdersCloseNothingAndTellSlack(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.run().finds("1 paid_without_payment -100.00 open")

	w.wait(day)
	w.order("2", sandbox.Cancelled)
	w.pay("2", 10000)
	w.db.MustExec("ALTER TABLE orders RENAME TO moved")
	w.incompleteRun("orders").finds("1 paid_without_payment -100.00 open").counts(0, 0, 1)
	contains(t, w.lastSummary(), "orders")

	w.db.MustExec("ALTER TABLE moved RENAME TO orders")
	w.wait(day)
	w.run().finds("1 paid_without_payment -100.00 open", "2 paid_after_cancel 100.00 open")
}

func TestCaseOfADeletedOrderWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(1)
	w.order("1", sandbox.Paid)
	const open = "1 paid_without_payment -100.00 open"
	w.run().finds(open)
	w.check(w.shop.Delete(t.Context(), "1"))
	w.failStripe("/v1")
	w.incompleteRun("stripe").finds(open)
	w.stripe.SetHook(nil)
	contains(t, w.run().finds(open).Findings[0].NextStep, "no longer returns the order", "accept the case")
	w.json(exitComplete, "order", "1").finds(open)
	w.cases(0, "accept", "C-1", "--reason", "a test order")
	w.run().finds()
}

func TestWrongAccountIsOneProblem(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(300) {
		w.order(number, sandbox.Paid, storing(w.pay(number, 10000).ID()))
	}
	w.env["STRIPE_KEY"] = fakestripe.TestKey
	contains(t, w.incompleteRun("stripe").finds().Problems[0].Error, "0 of 300 paid orders", "min_linked_percent")
	if n := len(w.stripe.Requests()); n > 100 {
		t.Errorf("it took %d requests to see that", n)
	}

	w.settings += "\nmin_linked_percent: 0"
	equal(t, "findings with the check off", len(w.run("--dry-run").Findings), 300)

	w.env["STRIPE_KEY"] = fakestripe.LiveKey
	w.wait(10 * day)
	w.run().finds().counts(300, 0, 0)
}

func TestImportedOrdersAreNotTakenForAWrongAccount(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(60) {
		w.order(number, sandbox.Paid)
		w.start(number, w.ago(2*day), 10000).Succeed(w.ago(2 * day))
	}
	w.run("--since", "1d").finds().counts(60, 0, 0)
}

func TestPaymentThatVanishesKeepsItsCase(t *testing.T) {
	w := newWorld(t)
	w.pay("404", 10000)
	w.run().finds("missing_order 100.00 open")
	w.env["STRIPE_KEY"] = fakestripe.TestKey
	w.wait(day)
	w.run("--new-account", "stripe").finds("missing_order 100.00 open").counts(0, 0, 1)
}

func TestUnpostedReportIsSentByTheNextRun(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.loseWebhooks("1")
		w.slack.SetDown(true)
		contains(w, w.json(exitIncomplete, "run").finds("1 missed_completion 100.00 fixed").stderr, "outbox")

		w.slack.SetDown(false)
		w.wait(day)
		w.run().finds()
		w.run()
		equal(w, "summaries", len(w.slack.Summaries()), 3)
		contains(w, w.slack.Summaries()[0].Render(), "1 fixed")
	})
}

func TestSimultaneousRunsSendEachFixOnce(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.shop.SetBehaviour(sandbox.Ignores)
		w.loseWebhooks("1", "2")
		w.write("payrecon.yaml", w.configuration())
		var runs sync.WaitGroup
		for range 4 {
			runs.Go(func() {
				if out := w.commandAsConfigured("run"); out.code != 0 {
					w.Errorf("exit %d: %s", out.code, out.stderr)
				}
			})
		}
		runs.Wait()
		w.resends(2)
		equal(w, "summaries", len(w.slack.Summaries()), 4)
	})
}
