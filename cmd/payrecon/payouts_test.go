package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// office is a world whose shop keeps books.
type office struct{ *world }

func newOffice(t *testing.T) office {
	w := newWorld(t)
	w.check(w.shop.CreateLedgers(t.Context()))
	w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	return office{w}
}

// sell adds a paid order of EUR 100.00 from five days ago, which leaves 98.25 after fees.
func (w office) sell(number string, edits ...func(*sandbox.Order)) *fakestripe.Payment {
	w.order(number, sandbox.Paid, append(edits, createdAt(w.ago(5*day)))...)
	return w.start(number, w.ago(5*day), 10000).Succeed(w.ago(5 * day))
}

// payOut sends what was sold, and it arrives three days ago.
func (w office) payOut() *fakestripe.Payout {
	return w.stripe.PayOut(w.ago(4*day), "eur").Reconcile(w.ago(4 * day)).Arrive(w.ago(3 * day))
}

// withdraw has EUR 500.00 arrive three days ago.
func (w office) withdraw() *fakestripe.Payout {
	return w.stripe.ManualPayout(w.ago(4*day), 50000, "eur").Arrive(w.ago(3 * day))
}

func (w office) book(reference, amount, currency string) {
	w.check(w.shop.Book(w.Context(), sandbox.Receipt{Reference: reference, Amount: amount, Currency: currency, At: w.ago(3 * day)}))
}

// proofs checks the report's payouts, each given as "amount proof", and then its items if it has any.
func (r *result) proofs(want ...string) {
	r.t.Helper()
	var report struct {
		Payouts []struct {
			Amount, Proof string
			Items         *struct{ Payments, Refunds, Disputes, Adjustments, Gross, Fees, Net string }
		}
	}
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil {
		r.t.Fatal(err)
	}
	var got []string
	for _, p := range report.Payouts {
		got = append(got, p.Amount+" "+p.Proof)
		if p.Items != nil {
			got[len(got)-1] += fmt.Sprintf(" %+v", *p.Items)
		}
	}
	equal(r.t, "the payouts", strings.Join(got, "\n"), strings.Join(want, "\n"))
}

func TestPayoutIsACaseUntilItIsBookedAndAgainIfItFails(t *testing.T) {
	w := newOffice(t)
	w.sell("1")
	payout := w.payOut()
	first := w.run().finds(payout.ID() + " payout_not_recorded 98.25 open").explains("the books do not have it")
	contains(t, w.lastSummary(), payout.ID())
	w.wait(day)
	equal(t, "the case", w.run().finds(payout.ID() + " payout_not_recorded 98.25 open").Findings[0].Case, first.Findings[0].Case)

	w.book(payout.ID(), "98.25", "EUR")
	equal(t, "the cleared cases", len(w.run().finds().Cleared), 1)

	w.wait(day)
	payout.Fail(w.ago(hour))
	w.run().finds(payout.ID() + " payout_mismatch -98.25 open").explains("failed, but the books have EUR 98.25")
	w.book(payout.ID(), "-98.25", "EUR")
	w.run().finds()
}

func TestEachPayoutMismatch(t *testing.T) {
	w := newOffice(t)
	short, foreign, twice, reversed, takenBack := w.withdraw(), w.withdraw(), w.withdraw(), w.withdraw(), w.withdraw()
	w.book(w.withdraw().BankReference(), "500", "EUR")
	w.book(short.ID(), "499.99", "EUR")
	w.book(foreign.ID(), "500.00", "USD")
	for _, payout := range []*fakestripe.Payout{twice, twice, reversed, takenBack} {
		w.book(payout.ID(), "500.00", "EUR")
	}
	reversed.Reverse(w.ago(2 * day))
	w.book(takenBack.Reverse(w.ago(2*day)).Arrive(w.ago(2*day)).ID(), "-500.00", "EUR")
	w.book("po_onlyInTheBooks", "70.00", "EUR")
	w.withdraw().Fail(w.ago(day))
	w.stripe.ManualPayout(w.ago(2*day), 50000, "eur")
	recent := w.stripe.ManualPayout(w.ago(day), 50000, "eur").Arrive(w.ago(hour))
	w.sell("1")
	unproven := w.payOut().Withhold(1)
	w.book(unproven.ID(), "98.24", "EUR")

	want := []string{
		short.ID() + " payout_mismatch 0.01 open", foreign.ID() + " payout_mismatch 500.00 open", twice.ID() + " payout_mismatch -500.00 open",
		reversed.ID() + " payout_mismatch -500.00 open", "po_onlyInTheBooks payout_mismatch -70.00 open", unproven.ID() + " payout_mismatch 0.00 open",
	}
	contains(t, w.run().finds(want...).counts(4, 2, 0).stdout, "is reversed", "Its items add up to EUR 98.25", "does not balance")
	w.wait(2 * day)
	w.run().finds(append(want, recent.ID()+" payout_not_recorded 500.00 open")...)
}

func TestPayoutIsProvedFromItsItems(t *testing.T) {
	w := newOffice(t)
	w.sell("1")
	w.sell("2", func(o *sandbox.Order) { o.State, o.Refunded = sandbox.PartiallyRefunded, "30.00" }).Refund(w.ago(5*day), 3000)
	w.sell("3", func(o *sandbox.Order) { o.State = sandbox.Disputed }).Dispute(w.ago(5*day), 10000, w.now()).LoseDispute(w.ago(5 * day))
	payout := w.stripe.PayOut(w.ago(4*day), "eur").Adjust("fee", -200).Adjust("risk_reserved_funds", -1000).Arrive(w.ago(3 * day))
	w.book(payout.ID(), "137.75", "EUR")
	w.run().finds().proofs("137.75 not itemized")

	w.wait(hour)
	payout.Reconcile(w.ago(time.Minute))
	w.run().finds().proofs("137.75 balances {Payments:300.00 Refunds:30.00 Disputes:100.00 Adjustments:-10.00 Gross:160.00 Fees:22.25 Net:137.75}")
	w.stripe.ResetLogs()
	contains(t, w.command("run", "--since", "168h").stdout, "160.00", "22.25", "balances")
	for _, r := range w.stripe.Requests() {
		if r.Path == "/v1/balance_transactions" {
			t.Error("the items were read again")
		}
	}

	for order, share := range map[string]string{"1": "98.25", "2": "68.25", "3": "-16.75"} {
		contains(t, w.command("order", order).stdout, payout.ID()+" (EUR "+share+" after fees")
	}
	for _, key := range []string{payout.ID(), payout.BankReference()} {
		contains(t, w.command("order", key).stdout, "Payout "+payout.ID(), "the books agree", "22.25")
	}
}

func TestOrderTakesAPayoutThatNoRunHasSeen(t *testing.T) {
	w := newOffice(t)
	w.stripe.Account = w.stripe.Connected("acct_1")
	w.stripeSettings = "account: acct_1\n    only: {metadata.site: a}"
	payout := w.withdraw()
	w.wait(200 * day)
	contains(t, w.json(exitComplete, "order", payout.ID()).finds(payout.ID()+" payout_not_recorded 500.00 open").stdout, "/acct_1/payouts/")
	equal(t, "found", w.json(exitComplete, "order", "po_unknown").Found, false)
}

func TestPayoutThatFailsDuringALongPauseIsNoticed(t *testing.T) {
	w := newOffice(t)
	payout := w.withdraw()
	w.book(payout.ID(), "500.00", "EUR")
	w.run().finds()
	payout.Fail(w.ago(-day))
	w.wait(40 * day)
	w.run().finds(payout.ID() + " payout_mismatch -500.00 open")
}

func TestBooksAsAStatementFile(t *testing.T) {
	w := office{newWorld(t)}
	w.settings = "payouts: {statement: {path: books.csv, columns: {payout_id: Reference, paid_at: Booking date}}}"
	booked, short, unbooked := w.withdraw(), w.withdraw(), w.withdraw()
	books := "Reference;amount;currency;Booking date\n" + booked.ID() + ";500,00;EUR;2026-12-11\n" + short.ID() + ";490,00;EUR;2026-12-12\n"
	w.write("books.csv", books)
	w.run().finds(short.ID()+" payout_mismatch 10.00 open").counts(1, 0, 1)

	w.write("books.csv", books+short.ID()+";10,00;EUR;2026-12-14\n")
	w.run().finds(unbooked.ID() + " payout_not_recorded 500.00 open")
}

func TestUnreadablePayoutsCloseNothing(t *testing.T) {
	w := newOffice(t)
	payout := w.withdraw()
	open := payout.ID() + " payout_not_recorded 500.00 open"
	w.run().finds(open)
	w.book(payout.ID(), "500.00", "EUR")
	w.wait(5 * day)
	w.sell("1")
	meanwhile := w.payOut()

	for _, path := range []string{"/v1/payouts", "/v1/balance_transactions"} {
		w.refuse(path, http.StatusForbidden)
		problem := w.json(exitIncomplete, "run").finds(open).Problems[0]
		contains(t, problem.Source+": "+problem.Error, "stripe payouts: ", path, "docs/providers/stripe.md")
	}
	w.stripe.SetHook(nil)
	must(w.db.ExecContext(t.Context(), "ALTER TABLE bank_receipts RENAME TO former"))
	equal(t, "the source", w.json(exitIncomplete, "run").finds(open).Problems[0].Source, "payouts")

	must(w.db.ExecContext(t.Context(), "ALTER TABLE former RENAME TO bank_receipts"))
	w.run().finds(meanwhile.ID() + " payout_not_recorded 98.25 open")
}

func TestEmptyListOfAPayoutsItemsIsNotKept(t *testing.T) {
	w := newOffice(t)
	w.sell("1")
	w.book(w.payOut().ID(), "98.25", "EUR")
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		return r.URL.Path == "/v1/balance_transactions" && fakestripe.EmptyLists(reply, r)
	})
	w.run().finds().proofs("98.25 not itemized")

	w.stripe.SetHook(nil)
	w.wait(hour)
	w.run("--since", "7d").finds().proofs("98.25 balances {Payments:100.00 Refunds:0.00 Disputes:0.00 Adjustments:0.00 Gross:100.00 Fees:1.75 Net:98.25}")
}
