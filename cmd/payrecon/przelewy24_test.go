package main

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
)

type przelewy24World struct {
	*world
	account    *p24.Account
	handlerURL string
}

// withPrzelewy24 adds an account that replays to the shop.
func withPrzelewy24(t *testing.T, options p24.Options, settings string) przelewy24World {
	t.Helper()
	w := newWorld(t)
	options.Now = w.now
	account := p24.New(options)
	api := httptest.NewServer(account)
	handler := httptest.NewServer(w.shop.Przelewy24Handler(api.URL))
	t.Cleanup(api.Close)
	t.Cleanup(handler.Close)
	w.moreProviders = fmt.Sprintf(`p24: {type: przelewy24, pos_id: %d, api_key: %s, base_url: %q, rate_limit: 2000, `+
		`webhook: {url: %q, secret: %s}, fix: {via: replay}, %s}`, p24.PosID, p24.APIKey, api.URL, handler.URL, p24.CRC, settings)
	return przelewy24World{w, account, handler.URL}
}

func atPrzelewy24(o *sandbox.Order) { o.Provider, o.Currency = "p24", "PLN" }

// checkout adds an order, and registers its transaction under the order's number.
func (w przelewy24World) checkout(number, state string) *p24.Transaction {
	w.order(number, state, atPrzelewy24)
	return w.account.Register(w.ago(3*hour), number, 10000, "PLN")
}

func TestPrzelewy24PaidButNotVerified(t *testing.T) {
	t.Parallel()
	for _, settings := range []string{"history: false", "history: true"} {
		t.Run(settings, func(t *testing.T) {
			w := withPrzelewy24(t, p24.Options{}, settings)
			lost := w.checkout("FV/1&<ż>", sandbox.AwaitingPayment).Pay(w.ago(hour))
			shipped := w.checkout("1002", sandbox.Paid).Pay(w.ago(hour))

			w.run().finds("FV/1&<ż> missed_completion 0.00 fixed", "1002 not_captured -100.00 open")
			equal(t, "the order's state", w.state("FV/1&<ż>"), sandbox.Paid)
			equal(t, "its transaction's status", lost.Status(), p24.Verified)
			equal(t, "the other transaction's status", shipped.Status(), p24.Unverified)

			shipped.Verify(w.now())
			w.wait(day)
			w.run().finds()
		})
	}
}

func TestPrzelewy24IsNotFixedUntilTheShopVerifies(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "")
	forgetful := httptest.NewServer(w.shop.Przelewy24Handler(""))
	defer forgetful.Close()
	w.moreProviders = strings.Replace(w.moreProviders, w.handlerURL, forgetful.URL, 1)
	paid := w.checkout("1001", sandbox.AwaitingPayment).Pay(w.ago(hour))

	w.run().finds("1001 missed_completion 0.00 sent")
	equal(t, "the order's state", w.state("1001"), sandbox.Paid)
	w.wait(2 * hour)
	w.run().finds("1001 not_captured -100.00 open")
	equal(t, "the transaction's status", paid.Status(), p24.Unverified)
}

// Przelewy24 answers 404 for a registered transaction until the buyer has chosen how to pay.
func TestPrzelewy24TransactionThatShowsOnlyDaysLater(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "")
	w.order("1001", sandbox.AwaitingPayment, atPrzelewy24)
	w.run().finds().counts(1, 0, 0)
	w.wait(day)
	w.run().finds()
	w.wait(2 * day)
	w.account.Register(w.ago(3*day), "1001", 10000, "PLN").Pay(w.ago(hour))
	w.run().finds("1001 missed_completion 0.00 fixed")
}

func TestPrzelewy24TakesNoRouteButReplay(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "")
	w.moreProviders = strings.Replace(w.moreProviders, "via: replay", `via: sql, database: "${SHOP_URL}", statement: "UPDATE orders SET state = 'paid'"`, 1)
	out := w.command("run")
	equal(t, "the exit code", out.code, exitUsage)
	contains(t, out.stderr, "fix.via", "verifies the payment")
}

func TestPrzelewy24HistorySituations(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{AsReported: true, PageSize: 3}, "history: true, order_id_separator: _")
	at := w.ago(2 * hour)
	collect := func(number, state string) *p24.Transaction {
		w.order(number, state, atPrzelewy24)
		return w.account.Collect(at, number+"_a", 10000, "PLN")
	}
	collect("agrees", sandbox.Paid)
	collect("twice", sandbox.Paid)
	w.account.Collect(at, "twice_b", 10000, "PLN")
	collect("verified", sandbox.AwaitingPayment)
	collect("rejected", sandbox.Refunded).Refund(at, 10000, p24.RefundRejected)
	collect("refunding", sandbox.Refunded).Refund(at, 10000, p24.RefundAwaitsApproval)
	w.checkout("left", sandbox.AwaitingPayment)
	w.checkout("returned", sandbox.Paid).Pay(at).Return()
	w.order("never-paid", sandbox.Paid, atPrzelewy24)
	w.account.Collect(at, "orphan_a", 2500, "PLN")
	w.order("march", sandbox.Paid, atPrzelewy24, createdAt(w.ago(270*day)))
	w.account.Collect(w.ago(270*day), "march_a", 10000, "PLN").Refund(at, 3000, p24.RefundDone)
	w.query = strings.Replace(w.query, "refunded, ", "", 1)

	standing := []string{
		"twice duplicate_charge 100.00 open", "rejected refund_not_sent 100.00 open", "returned refund_not_recorded -100.00 open",
		"never-paid paid_without_payment -100.00 open", "missing_order 25.00 open", "march refund_not_recorded -30.00 open",
	}
	w.run().finds(append(standing, "verified missed_completion 100.00 fixed")...).counts(2, 1, 0)
	w.wait(2 * day)
	w.run().finds(standing...)
}

func TestPrzelewy24TransferThatArrivesDaysLater(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "history: true")
	transfer := w.checkout("1001", sandbox.AwaitingPayment)
	w.run().finds()
	w.wait(9 * day)
	w.run().finds()
	w.wait(day)
	transfer.Pay(w.ago(hour))
	w.run().finds("1001 missed_completion 0.00 fixed")
}

func TestPrzelewy24ServicesThatAreNotEnabled(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{NoHistory: true, NoRefunds: true}, "history: true, refunds: false")
	w.checkout("1001", sandbox.Paid).Pay(w.ago(hour)).Verify(w.ago(hour))
	contains(t, w.command("run").stderr, "set providers.p24.history to false")

	w.moreProviders = strings.Replace(w.moreProviders, "history: true, refunds: false", "refunds: true", 1)
	contains(t, w.command("run").stderr, "set providers.p24.refunds to false")

	w.moreProviders = strings.Replace(w.moreProviders, "refunds: true", "refunds: false", 1)
	contains(t, strings.Join(w.run().counts(1, 0, 0).Notes, "\n"), "a partial refund is not seen")
}

func TestPrzelewy24Payouts(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{PageSize: 2}, "history: true, batch_details: true")
	book, at := w.booksAt("p24"), w.ago(3*day)
	sell := func(number, refunded string) *p24.Transaction {
		w.order(number, sandbox.Paid, atPrzelewy24, createdAt(at), func(o *sandbox.Order) { o.Refunded = refunded })
		return w.account.Collect(at, number, 10000, "PLN")
	}
	sell("1001", "0")
	sell("1002", "30").Refund(at, 3000, p24.RefundDone)
	book(fmt.Sprint(w.account.PayOut(at, "PLN", 0).ID), "168.00", at)
	sell("1003", "0")
	book(fmt.Sprint(w.account.PayOut(at, "PLN", 1).ID), "98.99", at)
	sell("1004", "0")
	unbooked := w.account.PayOut(at, "PLN", 0)
	book("9999", "5.00", at)

	want := []string{"payout_mismatch 0.00 open", "payout_mismatch -5.00 open"}
	r := w.run().findsPayouts(append(want, "payout_not_recorded 99.00 open")...)
	contains(t, r.stdout, "Its items add up to PLN 99.00", `"balances"`, `"170.00"`)
	contains(t, w.command("order", "1002").stdout, "7001 (PLN 69.00 after fees")

	book(fmt.Sprint(unbooked.ID), "99.00", at)
	w.wait(day)
	w.run().findsPayouts(want...)
}

func TestPrzelewy24HistoryStaysConclusiveAcrossRuns(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "history: true, order_id_separator: _")
	w.order("abandoned", sandbox.AwaitingPayment, atPrzelewy24)
	w.order("never-paid", sandbox.AwaitingPayment, atPrzelewy24)
	w.order("before the first run", sandbox.AwaitingPayment, atPrzelewy24, createdAt(w.ago(30*day)))
	w.run().finds()
	w.wait(day)
	w.setState("abandoned", sandbox.Cancelled)
	w.setState("never-paid", sandbox.Paid)
	w.setState("before the first run", sandbox.Paid)
	w.wait(hour)
	w.run().finds("never-paid paid_without_payment -100.00 open").counts(1, 0, 1)
}

func TestPrzelewy24PaymentAfterAPastWindow(t *testing.T) {
	w := withPrzelewy24(t, p24.Options{}, "history: true, order_id_separator: _")
	w.order("1", sandbox.Paid, atPrzelewy24, createdAt(w.ago(17*day)))
	w.account.Collect(w.ago(12*day), "1_second-try", 10000, "PLN")
	w.run("--month", "2026-11").finds().counts(0, 0, 1)
}
