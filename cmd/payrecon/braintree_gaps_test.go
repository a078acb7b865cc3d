package main

import (
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebraintree"
)

func TestBraintreeLateChangesAreFoundByTheDailyRun(t *testing.T) {
	w := newBraintreeWorld(t)
	old := func(order string) *fakebraintree.Transaction {
		w.order(order, sandbox.Paid, createdAt(w.ago(200*day)))
		return w.sell(order, w.ago(200*day), "100.00")
	}
	returned, disputed := old("returned"), old("disputed")
	reversed := old("reversed").Dispute(w.ago(150*day), "CHARGEBACK", "100.00").Become(w.ago(100*day), "WON")
	w.run().finds()

	w.wait(2 * hour)
	returned.Become(w.ago(hour), "SETTLEMENT_DECLINED")
	reversed.Become(w.ago(hour), "LOST").Backdate(60)
	disputed.Dispute(w.ago(hour), "CHARGEBACK", "100.00").Backdate(20)
	w.wait(2 * hour)
	w.run()
	w.wait(day)
	w.run().finds("returned paid_without_payment -100.00 open", "reversed dispute -100.00 open", "disputed dispute 0.00 open")
}

func TestBraintreeDisputeOfAConvertedSale(t *testing.T) {
	w := newBraintreeWorld(t)
	// The shop has written off each order of EUR 100.00, for which it received GBP 86.00.
	lose := func(order, pounds string) {
		w.order(order, sandbox.Refunded, createdAt(w.ago(3*day)))
		sale := w.braintree.Charge(w.ago(3*day), fakebraintree.Sale{OrderID: order, Amount: "100.00", Currency: "EUR", SettledIn: "GBP"}, "SETTLED")
		sale.Disburse(fakebraintree.Disbursement{Date: "2026-12-13", Amount: "86.00", Currency: "GBP"})
		sale.Dispute(w.ago(day), "CHARGEBACK", pounds).Become(w.ago(2*hour), "LOST")
	}
	lose("whole", "86.00")
	lose("part", "79.00")

	r := w.run().finds("part dispute 100.00 open").counts(1, 0, 0).explains("GBP 79.00", "was lost", "how much of the sale")
	equal(t, "the dispute is called open", strings.Contains(r.Findings[0].Explanation, "is open"), false)
	contains(t, w.command("order", "part").stdout, "GBP 79.00 ended")
}

func TestBraintreeDisputeThatIsWonInPart(t *testing.T) {
	w := newBraintreeWorld(t)
	w.order("1", sandbox.Paid)
	w.sell("1", w.ago(3*hour), "100.00").Dispute(w.ago(3*hour), "CHARGEBACK", "100.00").Win(w.ago(2*hour), "70.00")
	w.run().finds("1 dispute -30.00 open")
}

func TestBraintreeMisspeltMerchantAccountIsRefused(t *testing.T) {
	w := newBraintreeWorld(t)
	w.order("1", sandbox.Paid)
	w.sell("1", w.ago(2*hour), "100.00")
	w.sell("stray", w.ago(2*hour), "7.00")
	w.braintree.AddMerchantAccount("new", "USD")
	providers := w.moreProviders

	w.set("merchant_accounts: [shpo]")
	for command, code := range map[string]int{"run": 2, "order 1": 1} {
		out := w.command(strings.Fields(command)...)
		equal(t, "the exit code of "+command, out.code, code)
		contains(t, out.stdout+out.stderr, "providers.braintree.merchant_accounts", `"shpo"`)
	}

	w.moreProviders = providers
	w.set("merchant_accounts: [shop, new]")
	w.run().finds("missing_order 7.00 open").counts(1, 0, 0)
}

func TestBraintreeMerchantAccountThatTheKeyCannotSee(t *testing.T) {
	w := newBraintreeWorld(t)
	for order, state := range map[string]string{"paid": sandbox.Paid, "missed": sandbox.AwaitingPayment} {
		w.order(order, state, total("100.00", "USD"))
		w.braintree.Charge(w.ago(2*hour), fakebraintree.Sale{OrderID: order, Amount: "100.00", Currency: "USD", MerchantAccount: "us"}, fakebraintree.Paid...)
	}
	w.order("unpaid", sandbox.Paid)
	w.order("abandoned", sandbox.AwaitingPayment)
	w.braintree.Hide("us")
	r := w.run().finds("unpaid paid_without_payment -100.00 open").counts(2, 0, 1)
	contains(t, strings.Join(r.Notes, " "), "merchant account us")

	w.braintree.Hide()
	w.wait(day)
	w.run().finds("unpaid paid_without_payment -100.00 open", "missed missed_completion 100.00 open")
}

func TestBraintreeFreeRenewalOfATwoYearPlan(t *testing.T) {
	w := newBraintreeWorld(t)
	w.settings += "\nsubscriptions: {query: SELECT * FROM members}"
	sub := w.braintree.Subscribe(time.Date(2024, 12, 15, 9, 0, 0, 0, time.UTC), fakebraintree.Sale{Amount: "200.00", Currency: "EUR"}, 0).Every(24)
	sub.Renew(fakebraintree.Paid...)
	w.db.MustExec("CREATE TABLE members (subscription_id TEXT, access_until TIMESTAMPTZ)")
	w.db.MustExec("INSERT INTO members VALUES ($1, '2026-12-15')", sub.ID)
	w.run().finds()

	sub.Renew()
	w.wait(day)
	w.run().finds(sub.ID + " renewal_not_applied 0.00 open")
}
