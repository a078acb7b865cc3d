package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepaypal"
)

func TestStripeChangeOfIntervalBuysTime(t *testing.T) {
	w := newClub(t)
	changed := w.ago(5 * day)
	year := changed.AddDate(1, 0, 0)
	upgrade := func() *member {
		m := w.join(20*day, 3, 3)
		m.ChangeInterval(changed, year, 10000, 500).Succeed(changed)
		return m
	}
	missed := upgrade()
	upgrade().grant(year)

	downgraded := w.join(20*day, 0, -1)
	downgraded.Bill(downgraded.start, downgraded.month(12)).Succeed(downgraded.start)
	downgraded.ChangeInterval(changed, changed.AddDate(0, 1, 0), 1000, 700).Succeed(changed)
	downgraded.grant(changed.AddDate(0, 1, 0))

	w.run().finds(missed.ID() + " renewal_not_applied 95.00 open").explains("paid until 2027-12-10")
}

func TestPayPalChangeOfPlanLeavesPaidPeriodsAsTheyWere(t *testing.T) {
	w := newPayPalBilling(t)
	yearly, start := w.paypal.AddYearlyPlan("100.00"), time.Date(2026, 10, 9, 10, 0, 0, 0, time.UTC)
	third := start.AddDate(0, 2, 0)

	toYearly, _ := w.member(start, 3, 3)
	toYearly.Revise(yearly)

	refunded, _ := w.member(start, 2, 14)
	refunded.Revise(yearly)
	refunded.Bill(third, "COMPLETED").Refund(w.ago(day), "100.00")

	declined, _ := w.member(start, 2, 2)
	declined.Revise(yearly)
	declined.Bill(third, "DECLINED")

	paidAYear := func(granted int) *fakepaypal.Subscription {
		s := w.paypal.Subscribe(start, yearly)
		s.Bill(start, "COMPLETED")
		s.Revise(w.monthly)
		w.grant(s, start.AddDate(0, granted, 0))
		return s
	}
	toMonthly, cutShort := paidAYear(12), paidAYear(3)
	want := []string{refunded.ID + " access_not_paid -100.00 open", cutShort.ID + " renewal_not_applied 100.00 open"}
	w.run().finds(want...)

	// PayPal states no next billing time for one that is cancelled.
	toMonthly.Cancel(w.now())
	w.wait(day)
	after := w.json(exitComplete, "order", toMonthly.ID).finds()
	equal(t, "the standing", after.Groups[0].Standing, "matched")
}
