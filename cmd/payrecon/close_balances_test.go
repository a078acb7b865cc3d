package main

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"payrecon/internal/report/reporttest"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakebraintree"
	"payrecon/internal/sandbox/fakepaypal"
)

func TestEachProviderRollsItsBalanceForward(t *testing.T) {
	t.Parallel()
	t.Run("paypal", func(t *testing.T) {
		w := newPayPalWorld(t)
		for order, at := range map[string]string{"1": "2026-10-20 12:00", "2": "2026-11-10 12:00", "3": "2026-12-01 00:00"} {
			w.order(order, sandbox.Paid, createdAt(instant(at)))
			w.paypal.Pay(fakepaypal.Purchase{At: instant(at), Amount: "100.00", Currency: "EUR", Invoice: order}).Charge("2.84")
		}
		w.paypal.Book(instant("2026-11-11 12:00"), "T0200", "-10.00", "EUR", "")
		w.paypal.Book(instant("2026-11-11 12:00"), "T0200", "11.00", "USD", "")
		w.paypal.Book(instant("2026-11-12 12:00"), "T0100", "-5.00", "EUR", "")
		w.paypal.Withdraw(instant("2026-11-30 12:00"), "50.00", "EUR", "P")
		equal(t, "the balances", rolled(w.balances("2026-11").Balances),
			"paypal EUR 97.16 to 129.32, fees 7.84: proved\npaypal USD 0.00 to 11.00, fees 0.00: proved")
	})
	t.Run("adyen", func(t *testing.T) {
		w := newWorld(t)
		fake, _ := w.withAdyen("first_batch: 1, allow_gaps: true")
		for _, days := range [][2]string{
			{"2026-09-20", "2026-09-21"}, {"2026-09-30", "2026-10-02"}, {"2026-10-10", "2026-10-11"}, {"2026-10-31", "2026-11-02"},
			{"2026-11-10", "2026-11-11"}, {"2026-12-01", "2026-12-02"},
		} {
			fake.Pay(days[0], instant(days[0]+" 12:00"), "100.00", "EUR").Settle(instant(days[0] + " 12:00"))
			fake.CloseBatch(instant(days[1]+" 12:00"), "EUR")
		}
		fake.Withhold(fakeadyen.BatchReport(5), true)
		equal(t, "October", rolled(w.balances("2026-10").Balances), "adyen EUR 99.75 to 99.75, fees 0.50: proved")
		contains(t, rolled(w.balances("2026-11").Balances), "cannot be proved: there is no Settlement details report for batch 5")
	})
	t.Run("braintree", func(t *testing.T) {
		w := newBraintreeWorld(t)
		w.set("gross_payouts: true")
		w.sell("1", instant("2026-11-20 12:00"), "100.00", "SETTLED").Disburse(fakebraintree.Disbursement{Date: "2026-11-22", Amount: "100.00", Currency: "EUR"})
		w.sell("2", instant("2026-11-30 12:00"), "7.00", "SETTLED")
		contains(t, rolled(w.balances("2026-11").Balances), "braintree EUR unknown to unknown, fees 0.00: cannot be proved: the provider shows no balance")
	})
}

func TestAPayoutIsBookedToTheBankOnceAStatementShowsIt(t *testing.T) {
	w := newBankWorld(t)
	w.opened = w.ago(20 * day)
	arrived := w.cardPayout("1", 5, 10000)
	w.cardPayout("2", 3, 20000)
	w.transfer(5, arrived.Amount(), "Stripe", "STRIPE "+arrived.BankReference())
	w.wait(25 * day)
	w.deliver()
	sheets := reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "2026-12"))
	contains(t, sheets["Payouts"], "of EUR 98.25 on the statement of mbank", "payout not received")
	omits(t, sheets["Summary"], "The payouts of")
	rows := must(csv.NewReader(strings.NewReader(w.command("close", "movements", "2026-12").stdout)).ReadAll())
	var reached []string
	for _, row := range rows[1:] {
		if row[slices.Index(rows[0], "bank_line")] != "" {
			reached = append(reached, row[3]+" "+row[10])
		}
	}
	slices.Sort(reached)
	equal(t, "the rows with a bank line", strings.Join(reached, ", "), "arrival 98.25, payment 98.25, payout -98.25")
	contains(t, w.journal("2026-12", "--as", "hledger"), "assets:bank  98.25 EUR\n    assets:transit  -98.25 EUR")
}

func TestACloseOfFormat1OpensAndSaysWhatItLacks(t *testing.T) {
	w := upgraded(t)
	sheets := reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "show", "2026-11"))
	contains(t, sheets["Summary"], "An earlier release froze this close", "no balances and no journal")
	contains(t, sheets["Movements"], "Captured")
	contains(t, w.command("journal", "2026-11", "--as", "csv").stderr, "without its fees and balances")
	equal(t, "the balances after another reading", rolled(w.balances("2026-11").Adjusted), "")
}

func TestAChangedClosingIsCarriedIntoTheLaterMonths(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-09-10 12:00", 10000)
	for _, month := range []string{"2026-09", "2026-10", "2026-11"} {
		w.close(month)
	}
	w.sell("late", "2026-09-20 12:00", 10000)
	w.close("2026-09")
	equal(t, "November", rolled(w.balances("show", "2026-11").Adjusted), "stripe EUR 196.50 to 196.50, fees 0.00: proved")

	w.sell("later", "2026-09-21 12:00", 10000)
	w.close("2026-09", "--again")
	equal(t, "November", rolled(w.balances("show", "2026-11").Adjusted), "stripe EUR 294.75 to 294.75, fees 0.00: proved")

	// The months before a draft are read oldest first, or a later one would seem to differ.
	w.sell("latest", "2026-09-22 12:00", 10000)
	w.wait(20 * day)
	w.close("2026-12", "--draft")
	equal(t, "December", rolled(w.balances("show", "2026-12").Adjusted), "stripe EUR 393.00 to 393.00, fees 0.00: proved")
	omits(t, w.cases(exitComplete, "list", "--state", "all").stdout, "2026-10", "2026-11")
	w.run().finds()
}
