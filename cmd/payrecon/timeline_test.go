package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestFreshPaymentIsJudgedByALaterRunOutsideItsWindow(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment, createdAt(w.ago(3*time.Minute)))
	w.start("1", w.ago(2*time.Minute), 10000).Succeed(w.ago(2 * time.Minute))
	r := w.run().finds().counts(0, 1, 0)
	equal(t, "the sum in flight", r.Totals[0].Explained["in_flight"], "100.00")
	w.resends(0)

	w.wait(day)
	w.run("--since", "1h").finds("1 missed_completion 100.00 fixed")
}

func TestDuplicateChargeClosesItselfAndReopensUnderItsID(t *testing.T) {
	onBothStores(t, func(w *world) {
		first, second := w.pay("1", 10000), w.pay("1", 10000)
		w.order("1", sandbox.Paid, storing(first.ID()))
		found := w.run().finds("1 duplicate_charge 100.00 open").Findings[0]
		if !slices.Contains(found.PaymentIDs, first.ID()) || !slices.Contains(found.PaymentIDs, second.ID()) {
			w.Errorf("the payment ids are %v", found.PaymentIDs)
		}

		w.wait(3 * hour)
		second.Refund(w.ago(hour), 10000)
		equal(w, "the cleared case", w.run().finds().Cleared[0].Case, found.Case)
		equal(w, "cleared a second time", len(w.run().Cleared), 0)

		w.wait(3 * hour)
		second.FailRefund(w.ago(hour))
		again := w.run().finds("1 duplicate_charge 100.00 open").Findings[0]
		equal(w, "the reopened case", again.Case, found.Case)
		equal(w, "new", again.New, true)
	})
}

func TestCaseContinuesAsAnotherKind(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.run().finds("1 paid_without_payment -100.00 open")
	w.wait(3 * hour)
	w.pay("1", 6000)
	equal(t, "the cleared kind", w.run().finds("1 amount_mismatch -40.00 open").Cleared[0].Kind, "paid_without_payment")
}

func TestMissingOrderClearsWhenTheOrderAppears(t *testing.T) {
	w := newWorld(t)
	w.pay("1", 10000)
	w.run().finds("missing_order 100.00 open")
	w.order("1", sandbox.Paid)
	w.wait(hour)
	equal(t, "cleared", len(w.run().finds().Cleared), 1)
}

func TestRefundOfAnOldPaymentIsFoundToday(t *testing.T) {
	w := newWorld(t)
	march := w.ago(270 * day)
	w.order("1", sandbox.Paid, createdAt(march))
	w.start("1", march, 10000).Succeed(march).Refund(w.ago(hour), 3000)
	w.run().finds("1 refund_not_recorded -30.00 open")
}

func TestRefundThatFailsWeeksLater(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Refunded)
	payment := w.pay("1", 10000).Refund(w.ago(hour), 10000)
	w.run().finds().counts(1, 0, 0)
	w.wait(20 * day)
	payment.FailRefund(w.ago(hour))
	w.run().finds("1 refund_not_sent 100.00 open")
}

func TestPendingRefundIsInFlightAndThenStuck(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Refunded)
	payment := w.pay("1", 10000).StartRefund(w.ago(hour), 10000)
	w.run().finds().counts(0, 1, 0)
	w.wait(15 * day)
	w.run().finds("1 stuck_pending 100.00 open")
	w.wait(day)
	payment.SettleRefund(w.ago(hour))
	w.run().finds()
}

func TestBankDebitIsJudgedOnceItEnds(t *testing.T) {
	w := newWorld(t)
	debit := func(number, state string) *fakestripe.Payment {
		w.order(number, state, createdAt(w.ago(3*day)))
		return w.start(number, w.ago(3*day), 10000, fakestripe.Method("sepa_debit")).Process(w.ago(3 * day))
	}
	succeeds, fails := debit("1", sandbox.AwaitingPayment), debit("2", sandbox.Paid)
	debit("3", sandbox.AwaitingPayment)
	w.run().finds().counts(0, 3, 0)
	w.wait(day)
	w.run().finds().counts(0, 3, 0)

	w.wait(7 * day)
	succeeds.Succeed(w.ago(hour))
	fails.Decline(w.ago(hour))
	w.run().finds("1 missed_completion 100.00 fixed", "2 paid_without_payment -100.00 open").counts(0, 1, 0)
	w.wait(4 * day)
	w.run().finds("2 paid_without_payment -100.00 open", "3 stuck_pending 0.00 open")
}

func TestOrderAndPaymentOnEitherSideOfMidnight(t *testing.T) {
	w := newWorld(t)
	w.settings += "\ntimezone: Europe/Warsaw"
	midnight := time.Date(2026, 12, 12, 23, 0, 0, 0, time.UTC)
	w.order("1", sandbox.Paid, createdAt(midnight.Add(-time.Minute)))
	w.start("1", midnight.Add(time.Minute), 10000).Succeed(midnight.Add(time.Minute))
	equal(t, "the first day's end", w.run("--day", "2026-12-12").finds().counts(1, 0, 0).Window.To.UTC(), midnight)
	w.run("--day", "2026-12-13").finds().counts(1, 0, 0)
	w.run("--day", "2026-12-11").finds().counts(0, 0, 0)
}

func TestWindowsOverlapAndAnExplicitOneLeavesTheCheckpoint(t *testing.T) {
	w := newWorld(t)
	first := w.now()
	w.run()
	w.wait(2 * day)
	w.run("--since", "1h")
	equal(t, "the window's start", w.run().Window.From.UTC(), first.Add(-15*time.Minute))
}

func TestOrderThatChangesWithoutSayingSoIsFoundByTheSweep(t *testing.T) {
	onBothStores(t, func(w *world) {
		old := w.ago(60 * day)
		for _, number := range []string{"1", "2"} {
			w.order(number, sandbox.Paid, createdAt(old))
			w.start(number, old, 10000).Succeed(old)
		}
		contains(w, strings.Join(w.run().counts(0, 0, 0).Notes, " "), "90 days")

		// An order that a run between two sweeps has checked must not be looked up again.
		w.wait(4 * hour)
		w.order("3", sandbox.Paid)
		w.pay("3", 10000)
		w.run().counts(1, 0, 0)

		w.db.MustExec("UPDATE orders SET state = 'cancelled' WHERE number = '1'")
		w.wait(day)
		w.run().finds("1 paid_after_cancel 100.00 open").counts(0, 0, 0)
	})
}

func TestOrderThatIsTouchedAllTheTimeIsStillJudged(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Cancelled)
	w.pay("1", 10000)
	w.setState("1", sandbox.Cancelled)
	w.run().finds().counts(0, 1, 0)
	w.wait(day)
	w.setState("1", sandbox.Cancelled)
	w.run().finds("1 paid_after_cancel 100.00 open")
}

func TestGapLongerThanTheEventLog(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	early := w.pay("1", 10000)
	w.run().finds()

	w.wait(45 * day)
	early.Refund(w.ago(40*day), 3000)
	w.order("2", sandbox.Cancelled, createdAt(w.ago(42*day)))
	w.start("2", w.ago(42*day), 10000).Succeed(w.ago(42 * day))
	w.run().finds("1 refund_not_recorded -30.00 open", "2 paid_after_cancel 100.00 open")
}

func TestQuietRunCostsAtMostSixRequestsEvenWithOpenCases(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(40) {
		w.order(number, sandbox.Paid)
		w.pay(number, 9000)
	}
	w.run()
	w.wait(hour)
	w.stripe.ResetLogs()
	r := w.run()
	equal(t, "findings", len(r.Findings), 40)
	equal(t, "their sum", r.Totals[0].Explained["amount_mismatch"], "-400.00")
	if n := len(w.stripe.Requests()); n > 6 {
		t.Errorf("%d requests", n)
	}

	// The shop's side is read on every run, whatever updated_at says.
	w.db.MustExec("UPDATE orders SET total = 90 WHERE number = '1001'")
	equal(t, "findings after one was mended", len(w.run().Findings), 39)
}
