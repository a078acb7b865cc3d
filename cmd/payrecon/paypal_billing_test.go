package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepaypal"
)

// paypalBilling adds the shop's members and books to the world.
type paypalBilling struct {
	paypalWorld
	monthly *fakepaypal.Plan
}

func newPayPalBilling(t *testing.T) paypalBilling {
	w := newPayPalWorld(t)
	must(w.db.ExecContext(t.Context(), `CREATE TABLE members (subscription_id text, access_until timestamptz);
		CREATE TABLE books (payout_id text, amount numeric, currency text, paid_at timestamptz)`))
	w.settings += `
subscriptions: {database: "${SHOP_URL}", query: "SELECT *, 'paypal' AS provider FROM members"}
payouts: {database: "${SHOP_URL}", query: "SELECT *, 'paypal' AS provider FROM books"}`
	return paypalBilling{w, w.paypal.AddPlan("10.00", 0)}
}

// member subscribes at the start, pays a number of months on time, and has access for another number. It returns the last payment.
func (w paypalBilling) member(start time.Time, paid, granted int) (s *fakepaypal.Subscription, last *fakepaypal.Capture) {
	s = w.paypal.Subscribe(start, w.monthly)
	for month := range paid {
		last = s.Bill(start.AddDate(0, month, 0), "COMPLETED")
	}
	w.grant(s, start.AddDate(0, granted, 0))
	return s, last
}

func (w paypalBilling) grant(s *fakepaypal.Subscription, until time.Time) {
	must(w.db.ExecContext(w.Context(), "INSERT INTO members VALUES ($1, $2)", s.ID, until))
}

func TestPayPalSubscriptions(t *testing.T) {
	w := newPayPalBilling(t)
	start := time.Date(2026, 10, 9, 10, 0, 0, 0, time.UTC)
	third := start.AddDate(0, 2, 0)

	w.member(start, 3, 3)
	lost, _ := w.member(start, 3, 2)
	declined, _ := w.member(start, 2, 3)
	declined.Bill(third, "DECLINED")
	retried, _ := w.member(start, 2, 3)
	retried.Bill(third, "DECLINED")
	retried.Bill(third.Add(5*day), "COMPLETED")
	processing, _ := w.member(start, 2, 3)
	processing.Bill(third, "PENDING")
	refunded, payment := w.member(start, 3, 3)
	payment.Refund(w.ago(day), "10.00")
	_, payment = w.member(start, 3, 3)
	payment.Refund(w.ago(day), "2.00")
	leaving, _ := w.member(start, 3, 3)
	leaving.Cancel(w.ago(day))
	left, _ := w.member(start, 1, 12)
	left.Cancel(start.Add(day))

	withTrial := w.paypal.AddPlan("10.00", 14)
	trying := w.paypal.Subscribe(w.ago(6*day), withTrial)
	trying.ChargeSetupFee("3.00")
	w.grant(trying, w.ago(-8*day))

	w.run().finds(
		lost.ID+" renewal_not_applied 10.00 open", declined.ID+" access_not_paid -10.00 open",
		refunded.ID+" access_not_paid -10.00 open", left.ID+" access_not_paid  open",
	)
	w.resent()
}

func TestPayPalRenewalIsResentByARule(t *testing.T) {
	w := newPayPalBilling(t)
	w.write("rules.yaml", "rules:\n  - {name: renew, kind: renewal_not_applied, action: auto_fix, severity: high, teams: support}\n")
	w.settings += "\nrules: rules.yaml"
	handler := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		must(w.db.ExecContext(r.Context(), "UPDATE members SET access_until = access_until + interval '1 month'"))
	}))
	t.Cleanup(handler.Close)
	w.paypal.SetWebhook(handler.URL)

	s, renewal := w.member(w.ago(day).AddDate(0, -1, 0), 2, 1)
	w.run().finds(s.ID + " renewal_not_applied 10.00 fixed")
	w.wait(day)
	w.run().finds()
	w.resent("PAYMENT.SALE.COMPLETED " + renewal.ID)
}

func TestManyPayPalSubscriptionsAreReadFromLists(t *testing.T) {
	w := newPayPalBilling(t)
	start := time.Date(2026, 10, 20, 10, 0, 0, 0, time.UTC)
	for i := range 139 {
		w.member(start.Add(time.Duration(i)*hour), 2, 2)
	}
	lost, _ := w.member(start, 2, 1)
	w.run().finds(lost.ID + " renewal_not_applied 10.00 open")
	equal(t, "the requests for one subscription", w.paypal.Requests("/subscriptions/{id}"), 0)
	equal(t, "the requests for plans", w.paypal.Requests("/plans"), 1)
}

func TestPayPalWithdrawalReturnedLongAfterKeepsItsBankReference(t *testing.T) {
	w := newPayPalBilling(t)
	withdrawal := w.paypal.Withdraw(w.ago(6*day), "500.00", "EUR", "S")
	must(w.db.ExecContext(t.Context(), "INSERT INTO books VALUES ($1, 500, 'EUR', $2)", withdrawal.BankReference, w.ago(5*day)))
	for range 4 {
		w.run().finds()
		w.wait(45 * day)
	}
	withdrawal.Return(w.ago(day))
	w.run().finds(withdrawal.ID + " payout_mismatch -500.00 open")
}

func TestPayPalWithdrawals(t *testing.T) {
	w := newPayPalBilling(t)
	withdraw := func(status string) *fakepaypal.Withdrawal {
		return w.paypal.Withdraw(w.ago(6*day), "500.00", "EUR", status)
	}
	book := func(id, amount string) {
		must(w.db.ExecContext(t.Context(), "INSERT INTO books VALUES ($1, $2, 'EUR', $3)", id, amount, w.ago(5*day)))
	}
	later, unbooked, short := withdraw("S"), withdraw("S"), withdraw("S")
	book(later.BankReference, "500.00")
	book(short.ID, "499.00")
	book("0NLY1NTHEB00KS000", "70.00")
	withdraw("D")
	withdraw("P")
	withdraw("S").Return(w.ago(day))
	findings := []string{
		unbooked.ID + " payout_not_recorded 500.00 open", short.ID + " payout_mismatch 1.00 open", "0NLY1NTHEB00KS000 payout_mismatch -70.00 open",
	}
	w.run().finds(findings...)

	later.Return(w.now())
	w.wait(day)
	contains(t, w.run().finds(append(findings, later.ID+" payout_mismatch -500.00 open")...).stdout, fmt.Sprintf("Payout %s of EUR 500.00 failed", later.ID))
}
