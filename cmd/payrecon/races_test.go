package main

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// These tests pin what the simulator has found.

// onRequest changes the world once, just before Stripe answers the first request whose path starts so.
func (w *world) onRequest(path string, change func()) {
	var once sync.Once
	w.stripe.SetHook(func(_ http.ResponseWriter, r *http.Request) bool {
		if strings.HasPrefix(r.URL.Path, path) {
			once.Do(change)
		}
		return false
	})
}

func TestDebitThatSettlesDuringTheRunGetsItsSettlingTime(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment)
	debit := w.start("1", w.ago(3*hour), 10000, fakestripe.Method("sepa_debit")).Process(w.ago(3 * hour))
	w.run().counts(0, 1, 0)

	w.wait(hour)
	w.onRequest("/v1/payment_intents/"+debit.ID(), func() { debit.Succeed(w.now()) })
	w.run().finds().counts(0, 1, 0)
	w.resends(0)
	w.wait(hour)
	w.run().finds("1 missed_completion 100.00 fixed")
}

func TestFreshChangeSettlesAlthoughTheOrderWasInFlightLastNight(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment)
	w.start("1", w.now(), 10000).Succeed(w.now())
	w.run().counts(0, 1, 0)

	w.wait(day)
	w.setState("1", sandbox.Cancelled)
	w.run().finds().counts(0, 1, 0)
	w.wait(hour)
	w.run().finds("1 paid_after_cancel 100.00 open")
}

func TestRefundedSecondChargeIsNoFindingWhileTheFirstCannotBeRead(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid, createdAt(w.ago(20*day)))
	w.start("1", w.ago(20*day), 10000).Succeed(w.ago(20 * day))
	w.pay("1", 10000).Refund(w.ago(hour), 10000)
	w.failStripe("/v1/payment_intents/search")
	w.incompleteRun("stripe").finds().counts(0, 0, 1)

	w.stripe.SetHook(nil)
	w.run().finds().counts(1, 0, 0)
}

func TestCaseOpenedWithoutItsProviderIsCompletedByTheNextRun(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 10000)
	w.run().finds()

	w.wait(hour)
	w.setState("1", "on_hold")
	w.wait(hour)
	w.failStripe("/v1")
	w.incompleteRun("stripe").finds("1 invalid_record 0.00 open")
	w.stripe.SetHook(nil)
	w.run().finds("1 invalid_record 100.00 open")
}

func TestChangeThatIsListedWhileAnotherProviderIsDownIsNotLost(t *testing.T) {
	w := newWorld(t)
	w.order("mended", sandbox.Paid)
	w.order("worse", sandbox.Paid)
	w.pay("mended", 9000)
	worse := w.pay("worse", 9000)
	w.moreProviders = `bank: {type: statement, path: "export-*"}`
	files := filesWorld{w}
	rows := files.sale("1", w.ago(day)) + files.sale("2", w.ago(hour))
	files.export("1.csv", rows)
	w.run().finds("mended amount_mismatch -10.00 open", "worse amount_mismatch -10.00 open")

	w.start("mended", w.now(), 1000).Succeed(w.now())
	worse.Dispute(w.now(), 9000, w.now().Add(20*day))
	w.wait(hour)
	files.putAway("1.csv")
	w.incompleteRun("bank")
	files.export("1.csv", rows)
	w.run().finds("worse dispute -10.00 open")
}

func TestWhileSearchLagsOnlyWhatRestsOnItWaits(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.wait(40 * time.Minute)
	w.order("1", sandbox.Cancelled, createdAt(w.ago(58*time.Minute)))
	w.start("1", w.ago(20*time.Minute), 10000).Succeed(w.ago(20 * time.Minute))
	// The first of these two payments lies before the window, and is found by listing the order's time.
	w.order("2", sandbox.Paid, createdAt(w.ago(58*time.Minute)), func(o *sandbox.Order) { o.UpdatedAt = w.ago(50 * time.Minute) })
	w.start("2", w.ago(58*time.Minute), 6000).Succeed(w.ago(58 * time.Minute))
	w.start("2", w.ago(50*time.Minute), 4000).Succeed(w.ago(50 * time.Minute))
	// This one has no payment that a list shows, so it waits for the search.
	w.order("3", sandbox.Paid, createdAt(w.ago(58*time.Minute)), func(o *sandbox.Order) { o.UpdatedAt = w.ago(50 * time.Minute) })
	w.searchFindsNothing()
	w.run().finds("1 paid_after_cancel 100.00 open").counts(1, 1, 0)
}

func (w *world) searchFindsNothing() {
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, "/search") {
			return false
		}
		return must(io.WriteString(reply, `{"object":"search_result","data":[],"has_more":false}`)) > 0
	})
}

func TestAnOldOrderThatWasJustPaidIsFoundWhileSearchLags(t *testing.T) {
	w := newWorld(t)
	w.searchFindsNothing()
	for number, state := range map[string]string{"1": sandbox.Paid, "2": sandbox.AwaitingPayment} {
		w.order(number, state, createdAt(w.ago(3*day)))
		w.start(number, w.ago(20*time.Minute), 10000).Succeed(w.ago(20 * time.Minute))
	}
	w.verdict(0, "1", "matched yes yes")
	w.verdict(0, "2", "mismatched yes yes").finds("2 missed_completion 100.00 open")
}

func TestChangesThatSlackFoldsComeWithTheirFile(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(3) {
		w.order(number, "on_hold")
	}
	w.run("--only-changes")
	if files := w.slack.Files(); len(files) == 1 {
		contains(t, string(files[0].Content), "C-1,", "C-2,", "C-3,")
	} else {
		t.Errorf("%d files were posted, want 1", len(files))
	}
}

// duringReread acts once the fix has been prepared and its payment is read again.
func (w *world) duringReread(change func()) {
	w.whilePreparing(func() { w.onRequest("/v1/payment_intents/", change) })
}

func TestStaleRereadSendsNothing(t *testing.T) {
	w := newWorld(t)
	w.loseWebhooks("1")
	w.duringReread(func() { w.wait(10 * time.Minute) })
	w.run().finds("1 missed_completion 100.00 withheld").explains("took too long")
	w.resends(0)
	w.run().finds("1 missed_completion 100.00 fixed")
}

func TestOvertakenRunSendsNothingAndSaysWhy(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.run()
		w.loseWebhooks("1")
		w.wait(day)
		db := w.openStore()
		overtake := func() {
			w.stripe.SetHook(nil)
			db.MustExec("DELETE FROM leases")
			equal(w, "the successor's exit code", w.commandAsConfigured("run").code, exitComplete)
		}
		w.duringReread(overtake)
		contains(w, w.command("run").stderr, "another run took over")
		w.resends(1)

		// With nothing else to store, its first write collides with the successor's.
		w.wait(day)
		w.onRequest("/v1/disputes", overtake)
		contains(w, w.command("run").stderr, "another run took over")
	})
}

func TestPostingStopsWhenTheStoreCannotRecordIt(t *testing.T) {
	w := newWorld(t)
	w.slack.SetDown(true)
	for range 3 {
		w.json(exitIncomplete, "run")
	}
	w.slack.SetDown(false)
	w.openStore().MustExec(`CREATE TRIGGER keep BEFORE DELETE ON outbox BEGIN SELECT RAISE(FAIL, 'disk full'); END;
		CREATE TRIGGER hold BEFORE UPDATE ON outbox BEGIN SELECT RAISE(FAIL, 'disk full'); END`)
	contains(t, w.json(exitIncomplete, "run").stderr, "4 of 4 messages", "disk full")
	equal(t, "summaries that the next run will repeat", len(w.slack.Summaries()), 1)
}
