package main

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakepaypal"
)

func TestPayUPartialCaptureCountsAsTheStatementHasIt(t *testing.T) {
	w, payu := withPayU(t, "path: payu.csv")
	at := w.ago(3 * day)
	sell := func(number, amount string, captured int64) {
		paid := payu.Create(at, number+"_a", 10000, "PLN").CaptureCard(at, captured)
		w.order(number, sandbox.Paid, total(amount, "PLN"), atPayU, createdAt(at), storing(paid.ID))
	}
	sell("whole", "100.00", 10000)
	sell("reduced", "60.00", 6000)
	sell("short", "100.00", 6000)
	sell("overpaid", "60.00", 10000)
	payu.Pay(w.ago(7*day), "before_a", 100, "PLN").Refund(w.ago(day), 100, "FINALIZED")
	w.write("payu.csv", payu.Statement(w.ago(7*day), w.now()))

	r := w.run().finds("short amount_mismatch -40.00 open", "overpaid amount_mismatch 40.00 open")
	equal(t, "doubts the amount", strings.Contains(r.stdout, "captured only in part"), false)
	w.json(exitComplete, "order", "reduced").finds()
}

func TestPayUCardPaymentWithoutStatementIsNotAdvisedARefund(t *testing.T) {
	w, payu := withPayU(t, "")
	card := payu.Create(w.ago(2*hour), "card_a", 10000, "PLN").CaptureCard(w.ago(hour), 6000)
	w.order("card", sandbox.Paid, total("60.00", "PLN"), atPayU, storing(card.ID))
	w.order("transfer", sandbox.Paid, total("60.00", "PLN"), atPayU, storing(payu.Pay(w.ago(2*hour), "transfer_a", 10000, "PLN").ID))

	for _, f := range w.run().finds("card amount_mismatch 40.00 open", "transfer amount_mismatch 40.00 open").Findings {
		equal(t, "doubts the amount of "+f.OrderID, strings.Contains(f.NextStep, "captured only in part"), f.OrderID == "card")
	}
}

func TestQvardOverpaymentWithoutTheUnitSetting(t *testing.T) {
	w := newWorld(t)
	qvard, _ := w.withQvard("", nil)
	sell := func(number, paidAmount, token string) {
		w.order(number, sandbox.Paid, atQvard("q"+number))
		qvard.Create("q"+number, w.ago(3*hour), "100", "EUR")
		qvard.Receive("q"+number, w.ago(2*hour), paidAmount, token)
	}
	// No payment in TRX has shown that paidAmount counts euros.
	sell("coins", "412.5", "TRX")
	sell("exact", "100", "USDT")
	contains(t, strings.Join(w.run().finds().Notes, "\n"), "overpayment")

	w.wait(day)
	sell("rounded", "100.03", "USDT")
	sell("overpaid", "150", "USDT")
	w.run().finds("overpaid amount_mismatch 50.00 open")
}

func TestPayPalIDThatOnlyOneOfTwoAccountsRefuses(t *testing.T) {
	w := newPayPalWorld(t)
	const id = "9ZZ00000000000001"
	w.paypal.Refuse(id)
	second := httptest.NewServer(fakepaypal.New(fakepaypal.Options{Now: w.now}))
	defer second.Close()
	w.moreProviders += fmt.Sprintf("\n  second: {type: paypal, client_id: %s, client_secret: %s, base_url: %q, rate_limit: 2000}",
		fakepaypal.ClientID, fakepaypal.ClientSecret, second.URL)
	w.order("1", sandbox.Paid, createdAt(w.ago(day)), func(o *sandbox.Order) { o.Provider, o.StripeID = "second", id })
	w.run().finds("1 paid_without_payment -100.00 open")
}

func TestPayUCancellationThatFitsTwoPayouts(t *testing.T) {
	w, payu := withPayU(t, "path: payu.csv")
	book := w.booksAt("payu")
	first := payu.PayOut(w.ago(6*day), 30000, "PLN")
	book(first.TransID, "300.00", w.ago(6*day))
	second := payu.PayOut(w.ago(5*day), 30000, "PLN")
	book(second.TransID, "300.00", w.ago(5*day))
	first.Cancel(w.ago(4 * day))
	book(payu.PayOut(w.ago(day), 100, "PLN").TransID, "1.00", w.ago(day))
	w.write("payu.csv", payu.Statement(time.Time{}, w.now()))
	w.run().findsPayouts("payout_not_recorded -300.00 open")
}
