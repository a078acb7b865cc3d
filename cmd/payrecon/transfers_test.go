package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/sandbox/fakestripe"
)

// bankWorld has a bank beside Stripe, which delivers a statement for each day since ten days ago.
type bankWorld struct {
	*world
	account fakebank.Account
	opened  time.Time
}

const buyersName, buyersIBAN = "Zofia Prywatna", "PL61109010140000071219812874"

func newBankWorld(t *testing.T, settings ...string) *bankWorld {
	w := &bankWorld{world: newWorld(t)}
	w.opened = w.ago(10 * day)
	w.moreProviders = "mbank: {" + strings.Join(append(settings, "type: bank", "path: bank/*.xml"), ", ") + "}"
	return w
}

// transferOrder adds an order of EUR 100.00 from six days ago.
func (w *bankWorld) transferOrder(number, state string, edits ...func(*sandbox.Order)) {
	w.Helper()
	byTransfer := func(o *sandbox.Order) { o.Provider = "mbank" }
	w.order(number, state, append([]func(*sandbox.Order){byTransfer, createdAt(w.ago(6 * day))}, edits...)...)
}

func (w *bankWorld) transfer(daysAgo int, cents int64, name, title string) fakebank.Line {
	line := fakebank.Line{At: w.ago(time.Duration(daysAgo) * day), AmountMinor: cents, Name: name, Title: title}
	if name == buyersName {
		line.IBAN = buyersIBAN
	}
	return w.account.Book(line)
}

func (w *bankWorld) deliver() {
	w.Helper()
	w.check(w.account.Deliver(filepath.Join(w.dir, "bank"), w.opened, w.now()))
}

func (w *bankWorld) nextRun(after time.Duration) *result {
	w.Helper()
	w.wait(after)
	w.deliver()
	return w.run()
}

// cardPayout is one of a card payment that was made the day before.
func (w *bankWorld) cardPayout(order string, daysAgo int, cents int64) *fakestripe.Payout {
	at := w.ago(time.Duration(daysAgo+1) * day)
	payment := w.start(order, at, cents).Succeed(at)
	w.order(order, "paid", createdAt(at), storing(payment.ID()), total(fmt.Sprintf("%d.%02d", cents/100, cents%100), "EUR"))
	return w.stripe.PayOut(at.Add(day), "eur").Reconcile(at.Add(day)).Arrive(at.Add(day))
}

func TestTransfersFindTheirOrders(t *testing.T) {
	w := newBankWorld(t)
	for _, number := range []string{"ORD-1101", "ORD-2202", "ORD-3303", "ORD-4404", "ORD-5505", "ORD-6606", "ORD-8808"} {
		w.transferOrder(number, "paid")
	}
	w.transferOrder("ORD-7707", "awaiting_payment")
	w.transferOrder("ORD-9909", "refunded")
	w.transferOrder("ORD-17", "paid", createdAt(w.ago(300*day)))
	w.transfer(5, 10000, "A", "zamówienie ord 11O1 dziękuję")
	both := w.transfer(5, 20000, "B", "ORD-2202, 3303")
	w.transfer(4, 9000, "C", "ORD-4404")
	typo := w.transfer(4, 10000, buyersName, "ORD-5550 tajny prezent")
	w.account.Reverse(w.transfer(4, 10000, "E", "ORD-6606"), w.ago(3*day))
	w.transfer(3, 10000, "F", "7707")
	w.transfer(5, 10000, "G", "ORD-9909")
	w.transfer(2, -10000, "G", "refund")
	w.transfer(2, 10000, "H", "ORD-17")
	rent := w.transfer(2, -150000, "Landlord", "rent 12/2026")

	rest := []string{"ORD-4404 amount_mismatch -10.00 open", "ORD-6606 paid_without_payment -100.00 open", "ORD-7707 missed_completion 100.00 open", "ORD-8808 paid_without_payment -100.00 open"}
	first := w.nextRun(0).finds(append(rest, "missing_order 100.00 open", "ORD-5505 paid_without_payment -100.00 open")...).counts(4, 0, 0)
	equal(w, "excluded", first.Counts.Excluded, 1)
	contains(w, first.stdout, "It may be for order ORD-5505 (same amount, a similar number", typo.Reference)
	for _, unwanted := range []string{"Prywatna", buyersIBAN, "tajny", "panel"} {
		for _, m := range w.slack.Posts() {
			if strings.Contains(first.stdout+first.stderr+m.Render(), unwanted) {
				t.Errorf("%q is in the report, the log or Slack", unwanted)
			}
		}
	}
	contains(w, w.expect(0, "order", "ORD-3303"), both.Reference, "ORD-2202", "the shop agrees")
	contains(w, w.command("order", "ORD-4404").stdout, "10.00 short")
	contains(w, w.command("order", rent.Reference, "--format", "json").stdout, `"found": false`)

	lone := first.caseOf("missing_order")
	w.expect(0, "cases", "link", lone, "ORD-5505", "--reason", "A slip")
	w.nextRun(hour).finds(rest...)
	w.nextRun(day).finds(rest...).counts(0, 0, 0)
	w.run("--from", "2026-12-05", "--to", "2026-12-15").finds(rest...)
	w.expect(0, "cases", "unlink", lone, "--reason", "It was not")
	w.nextRun(hour).finds(append(rest, "missing_order 100.00 open", "ORD-5505 paid_without_payment -100.00 open")...)
}

func TestOnlyARuleCompletesATransferUnattended(t *testing.T) {
	w := newBankWorld(t, `fix: {via: sql, database: "${SHOP_URL}", covers_fulfilment: true, statement: "UPDATE orders SET state = 'paid' WHERE number = :order_id AND state = 'awaiting_payment'"}`)
	w.transferOrder("ORD-1101", "awaiting_payment")
	w.transfer(3, 10000, "A", "ORD-1101")
	w.nextRun(0).finds("ORD-1101 missed_completion 100.00 open")
	equal(w, "the order", w.state("ORD-1101"), "awaiting_payment")

	w.write("rules.yaml", "rules: [{name: transfers, kind: missed_completion, provider: mbank, action: auto_fix}]")
	w.settings += "\nrules: rules.yaml"
	w.nextRun(hour).finds("ORD-1101 missed_completion 100.00 fixed")

	// A notification has no balances to prove it.
	w.transferOrder("ORD-2202", "awaiting_payment")
	w.transfer(0, 10000, "B", "ORD-2202")
	w.write("bank/notice.xml", string(w.account.Statement(w.now(), w.now()).Camt054()))
	w.nextRun(hour).finds("ORD-2202 missed_completion 100.00 withheld").explains("do not prove")
	w.nextRun(day).finds("ORD-2202 missed_completion 100.00 fixed")
}

func TestATransferIsMissingOnlyOnceTheStatementsReachItsDueDate(t *testing.T) {
	w := newBankWorld(t, "due_within: 9d", "late_after: 10d")
	w.transferOrder("ORD-1101", "shipped")
	w.transferOrder("ORD-2202", "shipped")
	w.nextRun(0).finds().counts(0, 2, 0)
	w.transfer(0, 10000, "A", "ORD-2202")
	w.wait(3*day + hour)
	w.run().finds().counts(0, 2, 0)
	w.nextRun(day).finds("ORD-1101 paid_without_payment -100.00 open").counts(1, 0, 0)
}

func TestPayoutsAreFollowedToTheBank(t *testing.T) {
	w := newBankWorld(t)
	arrived, short, lost := w.cardPayout("1", 9, 11100), w.cardPayout("2", 8, 22200), w.cardPayout("3", 7, 33300)
	recent := w.cardPayout("4", 2, 44400)
	line := w.transfer(8, arrived.Amount(), "Citibank", "SHOP")
	w.transfer(8, short.Amount()-1500, "Citibank", short.ID())
	stray := w.transfer(3, 77700, "Stripe Payments Europe", "STRIPE")
	cents := func(n int64) string { return fmt.Sprintf("%d.%02d", n/100, n%100) }
	others := []string{short.ID() + " payout_mismatch 15.00 open", stray.Reference + " payout_mismatch -777.00 open"}
	r := w.nextRun(0).finds(append(others, lost.ID()+" payout_not_received "+cents(lost.Amount())+" open")...)
	equal(w, "in flight", r.Counts.InFlight, 1)
	contains(w, w.expect(0, "order", "1"), arrived.ID(), line.Reference)
	contains(w, w.expect(0, "order", line.Reference), arrived.ID(), "arrived as line")
	contains(w, w.command("order", lost.ID()).stdout, "no line of the bank's statements")
	contains(w, w.command("order", stray.Reference).stdout, "no payout fits it")
	contains(w, w.command("run", "--dry-run", "--from", "2026-12-05").stdout, "Received", "Booked")

	w.transfer(0, lost.Amount(), "Stripe", "STRIPE")
	w.transfer(0, recent.Amount(), "Stripe", "STRIPE")
	w.nextRun(day).finds(others...).counts(2, 0, 0)

	// Statements that are put away neither close a case nor open one.
	for _, path := range must(filepath.Glob(filepath.Join(w.dir, "bank", "2026-12-*.xml")))[:9] {
		w.check(os.Remove(path))
	}
	w.opened = w.ago(2 * day)
	w.nextRun(day).finds(others...).counts(0, 0, 0)
}

func TestAPersonSaysWhichLineIsAPayout(t *testing.T) {
	w := newBankWorld(t)
	payout := w.cardPayout("1", 7, 11100)
	own := w.transfer(7, payout.Amount(), "Citibank", "SHOP")
	w.transfer(6, payout.Amount(), "Somebody", "thanks")
	r := w.nextRun(0)
	equal(w, "findings", len(r.Findings), 1)
	r.explains(own.Reference, "cases link")
	contains(w, w.expect(exitUsage, "cases", "link", r.Findings[0].Case, "nonsense", "--reason", "x"), own.Reference)
	w.expect(0, "cases", "link", r.Findings[0].Case, own.Reference, "--reason", "Citibank sends for Stripe")
	r = w.nextRun(hour)
	equal(w, "findings", len(r.Findings), 1)
	r.caseOf("missing_order")
}

func TestAStrangersCreditHidesNoMissingPayout(t *testing.T) {
	w := newBankWorld(t)
	payout := w.cardPayout("1", 3, 11100)
	stranger := w.transfer(3, payout.Amount(), "Somebody", "thanks")
	w.nextRun(0).finds().counts(1, 1, 0)
	r := w.nextRun(3 * day)
	equal(w, "findings", len(r.Findings), 1)
	r.explains(stranger.Reference, "the payout may be missing")

	w.transfer(0, payout.Amount(), "Stripe", "STRIPE")
	r = w.nextRun(day)
	equal(w, "findings once the payout has come", len(r.Findings), 1)
	r.caseOf("missing_order")
}

func TestCreditsWaitWhileAProvidersPayoutsCannotBeRead(t *testing.T) {
	w := newBankWorld(t)
	w.nextRun(0).finds()
	payout := w.cardPayout("1", 0, 11100)
	w.transfer(0, payout.Amount(), "Citibank", "STRIPE")
	w.transfer(0, 500, "Somebody", "thanks")
	w.wait(day)
	w.deliver()
	w.stripe.SetHook(func(reply http.ResponseWriter, _ *http.Request) bool {
		reply.WriteHeader(http.StatusUnauthorized)
		return true
	})
	down := w.json(exitIncomplete, "run").finds()
	equal(w, "problems", len(down.Problems), 1)
	contains(w, down.stdout, "2 unchecked")
	w.stripe.SetHook(nil)
	w.nextRun(hour).finds("missing_order 5.00 open")
}

// The file is longer than the reader's buffer, whose memory no line may keep.
func TestALongCSVKeepsItsCurrency(t *testing.T) {
	w := newBankWorld(t)
	w.moreProviders = "mbank: {type: bank, path: bank.csv}"
	w.transferOrder("ORD-1101", "paid")
	var file strings.Builder
	file.WriteString("Booking date,Amount,Currency,Title\n2026-12-10,100.00,EUR,ORD-1101\n")
	for i := range 2000 {
		fmt.Fprintf(&file, "2026-12-14,-%d.00,EUR,%s\n", i+1, strings.Repeat("rent ", 100+i%7))
	}
	w.write("bank.csv", file.String())
	w.run().finds().counts(1, 0, 0)
}

func TestACouriersLumpSumIsTiedAndBooked(t *testing.T) {
	w := newBankWorld(t)
	w.moreProviders += "\n  dhl: {type: statement, path: dhl.csv, late_after: 30d, columns: {payout: payout, payout_date: payout_date}}"
	w.check(w.shop.CreateLedgers(t.Context()))
	w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	for _, number := range []string{"ORD-1101", "ORD-2202"} {
		w.order(number, "shipped", createdAt(w.ago(6*day)), func(o *sandbox.Order) { o.Provider = "dhl" })
	}
	w.write("dhl.csv", "payment_id,order_id,status,amount,currency,created_at,payout,payout_date\n"+
		"p1,ORD-1101,succeeded,100.00,EUR,2026-12-09T10:00:00Z,COD-49,2026-12-11\n"+
		"p2,ORD-2202,succeeded,100.00,EUR,2026-12-10T10:00:00Z,COD-49,2026-12-11\n")
	line := w.transfer(3, 20000, "DHL Parcel", "ORD-1101 ORD-2202")
	contains(w, w.nextRun(0).finds("COD-49 payout_not_recorded 200.00 open").stdout, `"line_id": "`+line.Reference, `"tied_by": "amount"`)

	w.check(w.shop.Book(w.Context(), sandbox.Receipt{Reference: "COD-49", Amount: "200.00", Currency: "EUR", At: w.ago(3 * day)}))
	w.nextRun(hour).finds()
	contains(w, w.expect(0, "order", "COD-49"), line.Reference, "The books agree.")
	contains(w, w.expect(0, "order", "ORD-2202"), "COD-49", line.Reference)
}

func TestADoubtfulTransferIsCompletedOnlyByAPerson(t *testing.T) {
	w := newBankWorld(t, `fix: {via: sql, database: "${SHOP_URL}", covers_fulfilment: true, statement: "UPDATE orders SET state = 'paid' WHERE number = :order_id AND state = 'awaiting_payment'"}`)
	w.write("rules.yaml", "rules: [{name: transfers, kind: missed_completion, provider: mbank, action: auto_fix}]")
	w.settings += "\nrules: rules.yaml"
	w.transferOrder("ORD-1101", "awaiting_payment")
	w.transferOrder("ORD-2202", "awaiting_payment")
	w.transfer(3, 10000, "A", "ORD-1101")
	w.transfer(2, -10000, "B", "Erstattung 1101")
	w.transfer(3, 10000, "C", "Tel 0171 2202")
	w.transferOrder("ORD-3303", "awaiting_payment")
	w.transfer(3, 10000, "D", "ORD-3303-2")
	r := w.nextRun(0).finds("ORD-1101 missed_completion 100.00 withheld", "ORD-2202 missed_completion 100.00 withheld", "ORD-3303 missed_completion 100.00 withheld",
		"refund_not_recorded -100.00 open")
	contains(w, r.stdout, "may have gone back", "some digits", "says more")
	w.command("order", "ORD-2202", "--fix")
	equal(w, "the order that a person completed", w.state("ORD-2202"), "paid")
	equal(w, "the other", w.state("ORD-1101"), "awaiting_payment")
}

func TestAPersonSaysWhetherATransferToAnotherPayeeIsARefund(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "refunded")
	w.transfer(5, 10000, buyersName, "ORD-1101")
	w.transfer(3, -10000, "Paper GmbH", "ORD-1101")
	r := w.nextRun(0).finds("ORD-1101 refund_not_sent 100.00 open", "refund_not_recorded -100.00 open")
	contains(w, r.stdout, "did not go to the payer", "If it paid a buyer back")
	w.expect(0, "cases", "link", r.caseOf("refund_not_recorded"), "ORD-1101", "--reason", "The buyer's firm")
	w.nextRun(hour).finds()
}
