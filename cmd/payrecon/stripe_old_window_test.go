package main

import (
	"net/http"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// runDayOf checks the one day that has the time.
func (w *world) runDayOf(at time.Time) *result {
	w.Helper()
	return w.run("--day", at.Format(time.DateOnly))
}

func TestADayWhoseEventsAreGoneShowsItsChangesToOlderPayments(t *testing.T) {
	w := newWorld(t)
	then := w.ago(60 * day)
	start := func(order, state string, before time.Duration, options ...fakestripe.Option) (*fakestripe.Payment, time.Time) {
		at := then.Add(-before)
		w.order(order, state, createdAt(at))
		return w.start(order, at, 10000, options...), at
	}
	p, at := start("refund", sandbox.Refunded, 100*day)
	p.Succeed(at).Refund(then.Add(-20*day), 10000).FailRefund(then)
	p, at = start("lost", sandbox.Paid, 120*day)
	p.Succeed(at).Dispute(at.Add(day), 10000, then).LoseDispute(then)
	p, at = start("won-late", sandbox.Refunded, 300*day)
	p.Succeed(at).Dispute(at.Add(day), 10000, then).WinDispute(then)
	p, at = start("debit", sandbox.AwaitingPayment, 10*day, fakestripe.Method("sepa_debit"))
	p.Process(at).Succeed(then)
	p, at = start("captured", sandbox.Paid, 5*day)
	p.Authorize(at).Capture(then, 8000)
	p, at = start("lapsed", sandbox.Paid, 7*day)
	p.Authorize(at).Expire(then)

	// These cannot have changed on that day, so they are not counted.
	p, at = start("card", sandbox.Paid, 2*day)
	p.Succeed(at)
	p, at = start("refunded", sandbox.Refunded, 3*day)
	p.Succeed(at).Refund(at, 10000)
	p, at = start("old-hold", sandbox.Paid, 20*day)
	p.Authorize(at).Capture(at, 10000)
	p, at = start("old-dispute", sandbox.Paid, 100*day)
	p.Succeed(at).Dispute(at.Add(day), 10000, then).WinDispute(at.Add(30 * day))

	w.stripeSettings = ""
	w.runDayOf(then).counts(0, 0, 0).finds("refund refund_not_sent 100.00 open", "lost dispute -100.00 open", "won-late refund_not_sent 100.00 open",
		"debit missed_completion 100.00 open", "captured amount_mismatch -20.00 open", "lapsed paid_without_payment -100.00 open")
}

func TestADayWhoseEventsAreGoneShowsAPayoutThatWasReturned(t *testing.T) {
	w := newOffice(t)
	payout := w.withdraw()
	w.book(payout.ID(), "500.00", "EUR")
	w.run().finds()
	returned := w.ago(-day)
	payout.Fail(returned)
	w.wait(60 * day)
	w.runDayOf(returned).finds(payout.ID() + " payout_mismatch -500.00 open")
}

func TestChangesToOlderRenewalsDuringALongPause(t *testing.T) {
	w := newClub(t)
	m := w.join(3*day, 2, 2)
	yearly := m.Bill(m.month(2), m.month(14)).Succeed(m.month(2)).Refund(w.ago(2*day), 1000)
	late := w.join(3*day, 2, 2)
	retried := late.Bill(late.month(2), late.month(14)).Decline(late.month(2))
	for range 3 {
		w.wait(day)
		w.run().finds()
	}
	yearly.FailRefund(w.ago(-day))
	retried.Succeed(w.ago(-day))
	w.wait(33 * day)
	w.run().finds(m.unapplied("open"), late.unapplied("open"))
}

func TestAPreventedDisputeIsNotCalledOpen(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 10000).Inquiry(w.ago(2*hour), 10000, w.ago(-day)).PreventDispute(w.ago(hour))
	w.run().finds("1 dispute 0.00 open").explains("was prevented", "accept the case")
}

func TestDoctorTriesThePermissionsOfAClose(t *testing.T) {
	w := newWorld(t)
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		refused := r.URL.Path == "/v1/balance" || r.URL.Path == "/v1/payouts" || r.Form.Get("expand[]") == "data.source"
		return refused && fakestripe.Fail(reply, http.StatusForbidden)
	})
	w.doctor().says("providers.stripe.credential.balance", "warned", "let it read Balance", "close months").
		says("providers.stripe.credential.payouts", "warned", "close months").
		says("providers.stripe.credential.balance_transaction_source", "warned", "close months")
}
