package main

import (
	"strings"
	"testing"

	"payrecon/internal/report/reporttest"
)

func TestABalanceThatIsNotKnownIsNotStated(t *testing.T) {
	w := newWorld(t)
	w.onlyProviders = "files: {type: statement, path: files.csv, period: {from: 2026-09-01, to: 2026-12-10}}"
	w.write("files.csv", "balance_transaction_id,created_utc,currency,gross,fee,reporting_category,charge_id,payment_metadata[order_id]\n"+
		"txn_1,2026-09-20 10:00:00,EUR,70.00,0.00,charge,ch_1,1\ntxn_2,2026-10-20 10:00:00,EUR,100.00,0.00,charge,ch_2,2\n"+
		"txn_3,2026-11-20 10:00:00,EUR,100.00,0.00,charge,ch_3,3\n")
	w.order("2", "paid", createdAt(instant("2026-10-20 10:00")))
	w.order("3", "paid", createdAt(instant("2026-11-20 10:00")))
	for _, month := range []string{"2026-10", "2026-11"} {
		contains(t, string(w.balances(month).Balances), `"opening": null`, `"closing": null`, `"last_month_closing": null`, `"captured": "100.00"`)
		equal(t, "the unknown cells", strings.Count(w.expect(exitComplete, "close", "show", month), " unknown"), 2)
		contains(t, string(w.file("close.csv", exitComplete, "close", "show", month)), "balance_opening,,,,", "balance_closing,,,,")
		contains(t, reporttest.Sheets(t, w.file("close.xlsx", exitComplete, "close", "show", month))["Balances"], "unknown")
		omits(t, w.journal(month, "--as", "hledger"), " = ", "equity:opening")
		omits(t, w.journal(month, "--as", "beancount"), " balance ", "Equity:Opening")
		omits(t, w.journal(month, "--as", "beancount", "--continued"), " balance ")
		notes := w.command("journal", month, "--as", "csv").stderr
		contains(t, notes, "the opening and the closing are not known")
		omits(t, notes, "Your books should have")
	}
}

func TestAJournalAssertsNoBalanceThatTheProviderContradicts(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-10-10 12:00", 10000)
	w.sell("2", "2026-11-10 12:00", 10000)
	w.close("2026-11")
	contains(t, w.journal("2026-11", "--as", "hledger"), "= 98.25 EUR", "= 196.50 EUR")
	w.stripe.Misstate(1)
	w.close("2026-11")
	omits(t, w.journal("2026-11", "--as", "hledger"), "= 196.50 EUR")
}
