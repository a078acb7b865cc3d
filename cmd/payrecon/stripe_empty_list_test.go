package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// In these tests one of Stripe's lists answers with no objects, while the others are right.

func TestDisputedChargeWithoutItsDisputeIsUnchecked(t *testing.T) {
	t.Parallel()
	for _, state := range []string{sandbox.AwaitingPayment, sandbox.Paid, sandbox.Refunded} {
		t.Run(state, func(t *testing.T) {
			w := newWorld(t)
			w.order("1", state)
			w.pay("1", 10000).Dispute(w.ago(hour), 10000, w.ago(-7*day))
			w.stripe.SetHook(fakestripe.EmptyAt("/disputes"))
			for range 2 {
				w.jsonWhateverTheExit("run").finds().counts(0, 0, 1)
				w.isNotAllClear()
				w.verdict(exitIncomplete, "1", "unchecked yes could_not_check")
				w.wait(hour)
			}
			w.resends(0)

			w.stripe.SetHook(nil)
			equal(t, "the disputes", len(w.run().ofKind("dispute")), 1)
		})
	}
}

func TestCaseStopsAdvisingARefundOnceAnUnlistedDisputeOpens(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Refunded)
	payment := w.pay("1", 10000)
	advice := w.run().finds("1 refund_not_sent 100.00 open").Findings[0].NextStep
	w.wait(2 * hour)
	w.run()

	w.wait(2 * hour)
	payment.Dispute(w.ago(hour), 10000, w.ago(-7*day))
	w.stripe.SetHook(fakestripe.EmptyAt("/disputes"))
	omits(t, w.jsonWhateverTheExit("run").counts(0, 0, 1).stdout, advice)
	omits(t, w.command("order", "1").stdout, advice)

	w.stripe.SetHook(nil)
	w.wait(hour)
	r := w.run()
	equal(t, "the disputes", len(r.ofKind("dispute")), 1)
	omits(t, r.ofKind("dispute")[0].NextStep, "does not list")
}

func TestRefundedChargeWithoutItsRefundIsUnchecked(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Refunded)
	w.pay("1", 10000).StartRefund(w.ago(hour), 10000)
	w.stripe.SetHook(fakestripe.EmptyAt("/refunds"))
	w.jsonWhateverTheExit("run").finds().counts(0, 0, 1)
	w.isNotAllClear()
}

// matchedEarlier has order 1, which stores no payment id, matched by runs that lie so far back that none lists its payment again.
// The next run is not a daily one.
func (w *world) matchedEarlier(paidAfter time.Duration) *fakestripe.Payment {
	w.Helper()
	w.order("1", sandbox.Paid)
	if paidAfter > 0 {
		w.setState("1", sandbox.AwaitingPayment)
		w.run()
		w.wait(paidAfter)
		w.setState("1", sandbox.Paid)
	}
	payment := w.pay("1", 10000)
	for range 3 {
		w.run().finds()
		w.wait(day)
	}
	w.run().finds()
	w.wait(4 * hour)
	return payment
}

func TestEmptySearchDoesNotLoseAPaymentThatWasMatched(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*world)
		want   string
	}{
		"repriced": {func(w *world) {
			w.check(w.shop.Update(w.Context(), "1", func(o *sandbox.Order) { o.Total = "110.00" }))
		}, "1 amount_mismatch -10.00 open"},
		"refunded in the shop": {func(w *world) { w.setState("1", sandbox.Refunded) }, "1 refund_not_sent 100.00 open"},
		"canceled":             {func(w *world) { w.setState("1", sandbox.Cancelled) }, "1 paid_after_cancel 100.00 open"},
		"charged again":        {func(w *world) { w.pay("1", 10000) }, "1 duplicate_charge 100.00 open"},
		"charged again, and that id stored": {func(w *world) {
			w.check(w.shop.Update(w.Context(), "1", storing(w.pay("1", 10000).ID())))
		}, "1 duplicate_charge 100.00 open"},
	} {
		for when, paidAfter := range map[string]time.Duration{"paid at once": 0, "paid late": 10 * day} {
			t.Run(name+"/"+when, func(t *testing.T) {
				w := newWorld(t)
				w.matchedEarlier(paidAfter)
				c.change(w)
				w.wait(2 * hour)
				w.stripe.SetHook(fakestripe.EmptyAt("/search"))
				equal(t, "whether the buyer was charged", w.jsonWhateverTheExit("order", "1").Groups[0].Charged, "yes")
				w.run().finds(c.want)
			})
		}
	}
}

func TestEmptySearchDoesNotLoseThePaymentOfADeletedOrder(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(5)
	w.matchedEarlier(0)
	w.db.MustExec("DELETE FROM orders WHERE number = '1'")
	w.stripe.SetHook(fakestripe.EmptyAt("/search"))
	equal(t, "the payments without an order", len(w.run().ofKind("missing_order")), 1)
}

func TestRefundIsFoundWhenItsListIsEmpty(t *testing.T) {
	w := newWorld(t)
	w.matchedEarlier(0).Refund(w.ago(2*hour), 10000)
	w.stripe.SetHook(fakestripe.EmptyAt("/refunds"))
	w.run().finds("1 refund_not_recorded -100.00 open")
}

func TestEmptyListOfEventsBesideNewTradeLeavesTheRunIncomplete(t *testing.T) {
	w := newWorld(t)
	w.order("refunded", sandbox.Refunded)
	refunded := w.pay("refunded", 10000).Refund(w.ago(hour), 10000)
	other := w.matchedEarlier(0)
	refunded.FailRefund(w.ago(2 * hour))
	other.Refund(w.ago(2*hour), 10000)
	w.stripe.SetHook(fakestripe.EmptyAt("/events"))
	w.incompleteRun("stripe")

	w.stripe.SetHook(nil)
	w.wait(hour)
	w.run().finds("1 refund_not_recorded -100.00 open", "refunded refund_not_sent 100.00 open")
}
