package main

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakepayu"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
)

// runUntilFound runs every five days until the horizon has passed, and returns the first result with a finding.
func (w *world) runUntilFound() *result {
	w.Helper()
	for range 19 {
		if r := w.run(); len(r.Findings) > 0 {
			return r
		}
		w.wait(5 * day)
	}
	w.Fatal("no run found anything")
	return nil
}

// passQuietly lets the days pass with a run every 20, none of which finds anything.
func (w *world) passQuietly(days int) {
	w.Helper()
	w.run().finds()
	for range days / 20 {
		w.wait(20 * day)
		w.run().finds()
	}
	w.wait(day)
}

func (r *result) findsKind(order, kind string) {
	r.t.Helper()
	equal(r.t, "findings", len(r.Findings), 1)
	equal(r.t, "the finding", r.Findings[0].OrderID+" "+r.Findings[0].Kind, order+" "+kind)
}

func TestPaymentMonthsAfterItsOrder(t *testing.T) {
	t.Parallel()
	t.Run("Qvard", func(t *testing.T) {
		w := newWorld(t)
		qvard, _ := w.withQvard("", nil)
		w.order("1", sandbox.AwaitingPayment, atQvard("q1"))
		qvard.Create("q1", w.ago(3*hour), "100", "EUR")
		w.passQuietly(80)
		qvard.Complete("q1", w.ago(hour))
		w.runUntilFound().findsKind("1", "missed_completion")
	})
	t.Run("PayU", func(t *testing.T) {
		w, payu := withPayU(t, "")
		transfer := payu.Create(w.ago(3*hour), "1_a", 10000, "PLN").SetStatus("PENDING")
		w.order("1", sandbox.AwaitingPayment, atPayU, storing(transfer.ID))
		w.passQuietly(80)
		transfer.Complete(w.ago(hour))
		w.runUntilFound().findsKind("1", "missed_completion")
	})
	for _, settings := range []string{"history: false", "history: true"} {
		t.Run("Przelewy24 with "+settings, func(t *testing.T) {
			w := withPrzelewy24(t, p24.Options{}, settings)
			transfer := w.checkout("1", sandbox.AwaitingPayment)
			w.passQuietly(80)
			transfer.Pay(w.ago(hour))
			w.runUntilFound().findsKind("1", "missed_completion")
		})
	}
}

// Runs between the daily ones read a shorter history.
func TestPrzelewy24LatePaymentBetweenDailyRuns(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "history: true")
	w.order("1", sandbox.AwaitingPayment, atPrzelewy24, createdAt(w.ago(40*day)))
	transfer := w.account.Register(w.ago(40*day), "1", 10000, "PLN")
	w.run().finds()
	w.wait(day)
	w.run().finds()
	transfer.Pay(w.now().Add(hour))
	for range 2 {
		w.wait(8 * hour)
		w.run()
	}
	w.wait(8 * hour)
	w.run().finds("1 missed_completion 0.00 fixed")
}

func TestRefundOfAnOrderThatDoesNotChange(t *testing.T) {
	t.Parallel()
	t.Run("PayU without statements", func(t *testing.T) {
		w, payu := withPayU(t, "")
		paid := payu.Pay(w.ago(2*hour), "1_a", 10000, "PLN")
		w.order("1", sandbox.Paid, atPayU, storing(paid.ID))
		w.passQuietly(40)
		paid.Refund(w.ago(hour), 3000, "FINALIZED")
		w.runUntilFound().finds("1 refund_not_recorded -30.00 open")
	})
	t.Run("Przelewy24 without the history", func(t *testing.T) {
		w := withPrzelewy24(t, p24.Options{}, "")
		paid := w.checkout("1", sandbox.Paid).Pay(w.ago(hour)).Verify(w.ago(hour))
		w.passQuietly(40)
		paid.Refund(w.ago(hour), 3000, p24.RefundDone)
		w.runUntilFound().finds("1 refund_not_recorded -30.00 open")
	})
}

func TestPaidOrderIsAskedAboutAFewTimesOnly(t *testing.T) {
	w, payu := withPayU(t, "")
	w.order("1", sandbox.Paid, atPayU, storing(payu.Pay(w.ago(2*hour), "1_a", 10000, "PLN").ID))
	var asked []int
	last := 0
	for _, age := range []int{0, 2, 4, 6, 9, 15, 20, 30, 42, 70, 86, 88, 91, 120} {
		w.wait(time.Duration(age-last) * day)
		last = age
		if w.run().finds().Counts.Matched > 0 {
			asked = append(asked, age)
		}
	}
	equal(t, "the days of asking", fmt.Sprint(asked), "[0 4 9 20 42 86 91]")
}

func TestPayURefundOfAPaymentThatOnlyTheInboxLedTo(t *testing.T) {
	world, payu := withPayU(t, "")
	w := world.withInbox("").serve()
	w.order("1", sandbox.Paid, atPayU)
	paid := payu.Pay(w.ago(2*hour), "1_a", 10000, "PLN")
	header, body := payuCompletion(fakepayu.SecondKey, paid.ID, "1_a")
	w.post(http.StatusOK, "payu", header, body)
	w.after(hour)
	w.run().finds()
	w.wait(4 * day)
	w.run().finds().counts(1, 0, 0)
	paid.Refund(w.now(), 3000, "FINALIZED")
	w.wait(5 * day)
	w.run().finds("1 refund_not_recorded -30.00 open")
}
