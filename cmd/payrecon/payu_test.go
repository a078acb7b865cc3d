package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakepayu"
)

// withPayU adds a point of sale that replays to the shop.
func withPayU(t *testing.T, settings string) (*world, *fakepayu.Account) {
	t.Helper()
	w := newWorld(t)
	account := fakepayu.New(w.now)
	api, handler := httptest.NewServer(account), httptest.NewServer(w.shop.PayUHandler(fakepayu.SecondKey))
	t.Cleanup(api.Close)
	t.Cleanup(handler.Close)
	w.moreProviders = fmt.Sprintf(`payu: {type: payu, pos_id: %s, client_secret: %s, base_url: %q, rate_limit: 2000, order_id_separator: _, `+
		`webhook: {url: %q, secret: %s}, fix: {via: replay}, %s}`, fakepayu.PosID, fakepayu.ClientSecret, api.URL, handler.URL, fakepayu.SecondKey, settings)
	return w, account
}

func atPayU(o *sandbox.Order) { o.Provider, o.Currency = "payu", "PLN" }

func TestPayULostCompletionIsReplayed(t *testing.T) {
	w, payu := withPayU(t, "")
	paid := payu.Pay(w.ago(2*hour), "1001_a7", 10000, "PLN")
	w.order("1001", sandbox.AwaitingPayment, atPayU, storing(paid.ID))

	r := w.run().finds("1001 missed_completion 100.00 fixed")
	contains(t, strings.Join(r.Notes, "\n"), "cannot list payments without statements")
	equal(t, "the order's state", w.state("1001"), sandbox.Paid)
	w.wait(day)
	w.run().finds()
	equal(t, "found by Trans ID", w.json(exitComplete, "order", paid.TransID).counts(1, 0, 0).Found, true)
}

func TestPayUReplayWithTheWrongKeyGoesToReview(t *testing.T) {
	w, payu := withPayU(t, "")
	w.moreProviders = strings.Replace(w.moreProviders, fakepayu.SecondKey, "another", 1)
	w.order("1001", sandbox.AwaitingPayment, atPayU, storing(payu.Pay(w.ago(2*hour), "1001_a", 10000, "PLN").ID))

	w.run().finds("1001 missed_completion 100.00 failed").explains("PayU panel")
	equal(t, "the order's state", w.state("1001"), sandbox.AwaitingPayment)
}

func TestPayUSituations(t *testing.T) {
	w, payu := withPayU(t, "")
	order := func(number, state string) *fakepayu.Order {
		o := payu.Create(w.ago(2*hour), number+"_a", 10000, "PLN")
		w.order(number, state, atPayU, storing(o.ID))
		return o
	}
	at := w.ago(hour)
	order("agrees", sandbox.Paid).Complete(at)
	order("left", sandbox.AwaitingPayment).SetStatus("PENDING")
	order("declined", sandbox.Paid).SetStatus("CANCELED")
	order("canceled", sandbox.Cancelled).Complete(at)
	order("refunded", sandbox.Paid).Complete(at).Refund(at, 3000, "FINALIZED")
	order("refund-failed", sandbox.Refunded).Complete(at).Refund(at, 10000, "CANCELED")
	order("refunding", sandbox.Refunded).Complete(at).Refund(at, 10000, "PENDING")
	order("unpaid-refunded", sandbox.AwaitingPayment).Complete(at).Refund(at, 100, "PENDING")
	order("held", sandbox.Paid).SetStatus("WAITING_FOR_CONFIRMATION")
	w.order("unknown", sandbox.Paid, atPayU, storing("ZZZZZZZZZZ261215GUEST000P01"))
	w.order("no-id", sandbox.Paid, atPayU)
	w.query = strings.Replace(w.query, "refunded, ", "", 1)

	w.run().counts(2, 3, 1).finds(
		"declined paid_without_payment -100.00 open", "unknown paid_without_payment -100.00 open", "canceled paid_after_cancel 100.00 open",
		"refunded refund_not_recorded -30.00 open", "refund-failed refund_not_sent 100.00 open")
	equal(t, "the state of the order with a refund", w.state("unpaid-refunded"), sandbox.AwaitingPayment)
}

func TestPayUTransferThatArrivesDaysLater(t *testing.T) {
	w, payu := withPayU(t, "")
	transfer := payu.Create(w.ago(3*hour), "1001_a", 10000, "PLN").SetStatus("PENDING")
	w.order("1001", sandbox.AwaitingPayment, atPayU, storing(transfer.ID))
	w.run().finds()
	w.wait(day)
	w.run().finds()
	w.wait(2 * day)
	transfer.Complete(w.ago(hour))
	w.run().finds("1001 missed_completion 100.00 fixed")
}

func TestPayUStatementsFindWhatNoOrderStores(t *testing.T) {
	w, payu := withPayU(t, "path: payu-*.csv")
	at := w.ago(3 * day)
	order := func(number, state, id string) { w.order(number, state, atPayU, createdAt(at), storing(id)) }
	pay := func(extOrderID string) *fakepayu.Order { return payu.Pay(at, extOrderID, 10000, "PLN") }
	order("agrees", sandbox.Paid, pay("agrees_a").ID)
	order("by-trans-id", sandbox.Paid, pay("by-trans-id_a").TransID)
	order("twice", sandbox.Paid, pay("twice_a").ID)
	pay("twice_b")
	order("lost", sandbox.AwaitingPayment, pay("lost_a").ID)
	order("lost-no-id", sandbox.AwaitingPayment, "")
	pay("lost-no-id_a")
	order("never-paid", sandbox.Paid, "")
	order("abandoned", sandbox.AwaitingPayment, "")
	orphan := pay("orphan_a")
	old := payu.Pay(w.ago(200*day), "old_a", 10000, "PLN").Refund(w.ago(day), 3000, "FINALIZED")
	w.order("old", sandbox.Paid, atPayU, createdAt(w.ago(200*day)), storing(old.ID))
	w.order("after-the-files", sandbox.Paid, atPayU)
	newer := pay("newer_a")
	order("newer", sandbox.Paid, newer.ID)
	w.write("payu-1.csv", payu.Statement(w.ago(7*day), w.now()))
	newer.Refund(w.ago(hour), 1000, "FINALIZED")

	standing := []string{
		"twice duplicate_charge 100.00 open", "lost-no-id missed_completion 100.00 failed", "never-paid paid_without_payment -100.00 open",
		"missing_order 100.00 open", "old refund_not_recorded -30.00 open", "newer refund_not_recorded -10.00 open",
	}
	r := w.run().finds(append(standing, "lost missed_completion 100.00 fixed")...).counts(3, 0, 1)
	contains(t, r.stdout, orphan.TransID, "needs PayU's orderId", "where the statements end")
	w.wait(day)
	w.run().finds(standing...)
}

func TestPayUStatementWithOtherHeaders(t *testing.T) {
	w, _ := withPayU(t, "path: payu.csv, currency: PLN, columns: {created_at: Data, payment_id: Numer, order_id: Zamówienie, type: Typ, amount: Kwota}")
	w.order("1001", sandbox.Paid, atPayU, createdAt(w.ago(3*day)))
	w.write("payu.csv", `Typ;Kwota;Data;Numer;Zamówienie;POS ID
t;100,00;2026-12-12;501;1001_a;`+fakepayu.PosID+`
t;55,00;2026-12-12;502;2002_a;999999
c;-20,00;2026-12-13;503;1001_a;`+fakepayu.PosID+`
c;-5,00;2026-12-14;501;1001_a;`+fakepayu.PosID+"\n")
	w.run().finds("1001 refund_not_recorded -25.00 open")
}

// booksAt configures the books of one provider, and returns how to add an entry in PLN.
func (w *world) booksAt(provider string) (book func(id, amount string, at time.Time)) {
	must(w.db.ExecContext(w.Context(), "CREATE TABLE bank (payout_id text, amount numeric, paid_at timestamptz)"))
	w.settings += fmt.Sprintf("\npayouts: {query: \"SELECT *, 'PLN' AS currency, '%s' AS provider FROM bank\"}", provider)
	return func(id, amount string, at time.Time) {
		must(w.db.ExecContext(w.Context(), "INSERT INTO bank VALUES ($1, $2, $3)", id, amount, at))
	}
}

func TestPayUPayoutsInStatements(t *testing.T) {
	w, payu := withPayU(t, "path: payu.csv")
	book, at := w.booksAt("payu"), w.ago(4*day)
	book(payu.PayOut(w.ago(20*day), 10000, "PLN").TransID, "100.00", w.ago(20*day))
	book(payu.PayOut(at, 20000, "PLN").TransID, "199.00", at)
	bounced := payu.PayOut(at, 30000, "PLN")
	book(bounced.TransID, "300.00", at)
	payu.PayOut(at, 40000, "PLN")
	book("1234", "500.00", w.ago(6*day))
	book("after-the-files", "600.00", w.ago(2*day))
	w.write("payu.csv", payu.Statement(time.Time{}, w.now()))

	want := []string{"payout_mismatch 1.00 open", "payout_not_recorded 400.00 open", "payout_mismatch -500.00 open"}
	w.run("--dry-run", "--since", "168h").findsPayouts(want...)
	w.run().findsPayouts(want...)

	bounced.Cancel(w.now())
	w.wait(day)
	w.write("payu.csv", payu.Statement(time.Time{}, w.now()))
	w.run().findsPayouts(append(want, "payout_mismatch -300.00 open", "payout_mismatch -600.00 open")...)
}

func TestPayUPayoutsByLookup(t *testing.T) {
	w, payu := withPayU(t, "payouts: lookup, currency: PLN")
	book, at := w.booksAt("payu"), w.ago(day)
	bounced := payu.PayOut(at, 10000, "PLN")
	book(bounced.ID, "100.00", at)
	book(payu.PayOut(at, 20000, "PLN").SetStatus("WAITING").ID, "200.00", at)
	book(strings.Repeat("a", 32), "300.00", at)
	w.run().findsPayouts("payout_mismatch -300.00 open")

	bounced.Cancel(w.now())
	w.wait(2 * day)
	want := []string{"payout_mismatch -300.00 open", "payout_mismatch -100.00 open"}
	w.run().findsPayouts(want...)
	w.wait(13 * day)
	contains(t, w.run().findsPayouts(append(want, "payout_mismatch 0.00 open")...).stdout, "has not arrived")
}

// findsPayouts is finds without the ids, which the fakes make up.
func (r *result) findsPayouts(want ...string) *result {
	r.t.Helper()
	for i := range r.Findings {
		r.Findings[i].OrderID = ""
	}
	return r.finds(want...)
}

func TestPayUStatementWithoutCredentials(t *testing.T) {
	w, payu := withPayU(t, "")
	w.moreProviders = "payu: {type: statement, layout: payu, path: payu.csv}"
	w.order("1001", sandbox.Paid, atPayU, createdAt(w.ago(3*day)))
	payu.Pay(w.ago(3*day), "1001", 10000, "PLN").Refund(w.ago(day), 2500, "FINALIZED")
	w.write("payu.csv", payu.Statement(time.Time{}, w.now()))
	w.run().finds("1001 refund_not_recorded -25.00 open")
}

func TestPaymentThatTheRereadLacksKeepsItsCase(t *testing.T) {
	w := newWorld(t)
	account := fakepayu.New(w.now)
	paid := account.Pay(w.ago(2*hour), "1001", 10000, "PLN")
	var reads atomic.Int32
	api := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, paid.ID) && reads.Add(1) == 2 {
			r.URL.Path += "X"
		}
		account.ServeHTTP(reply, r)
	}))
	defer api.Close()
	w.moreProviders = fmt.Sprintf("payu: {type: payu, pos_id: %s, client_secret: %s, base_url: %q, rate_limit: 2000, %s}",
		fakepayu.PosID, fakepayu.ClientSecret, api.URL, sqlSettings(markPaidSQL, true))
	w.order("1001", sandbox.AwaitingPayment, atPayU, storing(paid.ID))
	w.run().finds("1001 missed_completion 100.00 withheld")
	w.wait(hour)
	w.run().finds("1001 missed_completion 100.00 fixed")
}
