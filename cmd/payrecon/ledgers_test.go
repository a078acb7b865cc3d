package main

import (
	"fmt"
	"strings"
	"testing"

	"payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestEveryMissedRenewalCounts(t *testing.T) {
	w := newClub(t)
	m := w.join(day, 2, 0)
	refunded := m.last
	m.bill(2).Succeed(m.month(2))
	w.run().finds(m.ID() + " renewal_not_applied 30.00 open")
	w.wait(hour)
	w.run().finds(m.ID() + " renewal_not_applied 30.00 open")
	refunded.Refund(w.now(), 1000)
	w.wait(hour)
	w.run().finds(m.ID() + " renewal_not_applied 20.00 open")
}

func TestARenewalsPaymentHasNothingToShip(t *testing.T) {
	w := newClub(t)
	paid, debited := w.join(day, 3, 3), w.join(day, 2, 3, fakestripe.Method("sepa_debit"))
	debited.bill(2).Process(debited.month(2))
	text := w.command("order", paid.last.ID()).stdout
	contains(t, text, "Access paid for   yes")
	equal(t, "whether it speaks of shipping", strings.Contains(text, "Safe to ship"), false)
	equal(t, "whether a debit is charged", w.json(exitComplete, "order", debited.last.ID()).Groups[0].Charged, "not_yet")
}

// ledgers has a renewal that was not applied, and a payout that was not recorded.
func ledgers(t *testing.T) (w *club, m *member, payout *fakestripe.Payout, findings []string) {
	w = newClub(t)
	w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	m, payout = w.join(day, 3, 2), office{w.world}.withdraw()
	findings = []string{m.unapplied("open"), payout.ID() + " payout_not_recorded 500.00 open"}
	w.run().finds(findings...)
	return w, m, payout, findings
}

func TestRenewalsAndPayoutsAreFoundByAmountAndReachTheClose(t *testing.T) {
	w, m, payout, _ := ledgers(t)
	contains(t, w.cases(0, "search", "10.00", "2026-12-13").stdout, m.ID())
	contains(t, w.cases(0, "search", "500", "EUR", "2026-12-12").stdout, payout.ID())

	w.clock.Store(instant("2027-01-02 06:00").Unix())
	equal(t, "the figures", w.close("2026-12").lines(), "EUR captured 10.00, EUR net 10.00, EUR paid_out 500.00")
	contains(t, reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "show", "2026-12"))["Open cases"], m.ID(), payout.ID())
}

func TestRenewalsAndPayoutsKeepTheirCasesWhenTheProviderGoes(t *testing.T) {
	w, _, _, findings := ledgers(t)
	w.onlyProviders = "bank: {type: statement, path: bank.csv}"
	w.statement("bank.csv", 30, 45)
	w.wait(2 * day)
	contains(t, strings.Join(w.run().finds(findings...).Notes, "\n"), "no longer configured")
}

func TestEntriesOfAProviderWithoutPayoutsAreLeftOut(t *testing.T) {
	w := newWorld(t)
	w.moreProviders = "bank: {type: statement, path: bank.csv}"
	w.statement("bank.csv", 30, 45)
	w.booksAt("bank")("transfer-1", "70.00", w.ago(3*day))
	equal(t, "the unchecked", w.run().finds().Counts.Unchecked, 0)
}

func TestPayoutWaitsForTheBooksFilesHoweverLong(t *testing.T) {
	w := office{newWorld(t)}
	w.settings = "payouts: {statement: {path: books.csv}}"
	booked, unbooked := w.withdraw(), w.withdraw()
	books := "payout_id,amount,currency,paid_at\n" + booked.ID() + ",499.00,EUR,2026-12-11\n"
	w.write("books.csv", books)
	for range 5 {
		equal(t, "the unchecked", w.run().Counts.Unchecked, 1)
		w.wait(25 * day)
	}
	// The last row begins a stretch of its own, which takes nothing from the first.
	w.write("books.csv", books+booked.ID()+",0.50,EUR,2026-12-20\n"+booked.ID()+",0.50,EUR,2027-04-01\n")
	w.run().finds(unbooked.ID() + " payout_not_recorded 500.00 open")
}

func TestCloseCountsPayoutsThatCanOnlyBeLookedUp(t *testing.T) {
	w, payu := withPayU(t, "payouts: lookup, currency: PLN")
	book := w.booksAt("payu")
	bounced := payu.PayOut(w.ago(day), 10000, "PLN")
	book(bounced.ID, "100.00", w.ago(day))
	book(payu.PayOut(w.ago(day), 20000, "PLN").ID, "200.00", w.ago(day))
	w.run().finds()
	w.wait(20 * day)
	for range 2 {
		equal(t, "the figures", w.close("2026-12").lines(), "PLN paid_out 300.00")
	}
	bounced.Cancel(w.now())
	w.wait(day)
	equal(t, "the adjustments", fmt.Sprint(w.close("2026-12").Adjustments), "[{paid_out "+bounced.ID+" -100.00}]")
}

func TestCloseSaysWhatItCannotDateOrRead(t *testing.T) {
	w := newWorld(t)
	w.moreProviders = "bank: {type: statement, path: bank-*.csv}"
	w.statement("bank-1.csv", 0, 31)
	w.write("bank-2.csv", "payment_id,order_id,status,amount,currency,created_at\n"+
		"back,1,refunded,5.00,EUR,2026-11-10T12:00:00Z\nodd,2,succeeded,five,EUR,2026-11-10T12:00:00Z\n")
	equal(t, "the figures", w.close("2026-11").lines(), "EUR captured 5.00, EUR refunded 5.00, EUR net 0.00")
	notes := []string{"may be in another month (back)", "bank: the figures may lack money that could not be read (odd)"}
	contains(t, w.command("close", "show", "2026-11").stdout, notes...)
	contains(t, fmt.Sprint(reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "show", "2026-11"))), notes...)
}
