package main

import (
	"strings"
	"testing"

	"payrecon/internal/journal/journaltest"
)

// newOctoberWorld has the paid orders 1 and 2, of 100.00 each, and files that cover their month.
func newOctoberWorld(t *testing.T) filesWorld {
	w := newFilesWorld(t)
	w.readFiles("period: {from: 2026-10-01, to: 2026-12-14}")
	w.sale("1", instant("2026-10-10 10:00"))
	w.sale("2", instant("2026-10-20 10:00"))
	return w
}

// closesOctoberWith checks that the figures, the balance and the journal have the same net, and returns what the close says.
func (w filesWorld) closesOctoberWith(t *testing.T, net string) string {
	t.Helper()
	total := w.json(exitComplete, "close", "2026-10", "--by", "ann").Totals[0]
	equal(t, "the net", total.ProviderNet.String(), net)
	equal(t, "unexplained", total.Unexplained.String(), "0")
	contains(t, string(w.balances("show", "2026-10").Balances), `"captured": "`+net+`.00"`)
	w.check(journaltest.Check(t, "hledger", []byte(w.journal("2026-10", "--as", "hledger", "--by", "payment"))))
	return strings.Join(strings.Fields(w.expect(exitComplete, "close", "show", "2026-10")), " ")
}

const octoberLedger = "payment_id,order_id,type,amount,currency,created_at\n" +
	"p,1,sale,100.00,EUR,2026-10-10 10:00:17\nq,2,sale,100.00,EUR,2026-10-20 10:00:17\n"

func TestACloseCountsAnExportThatLostItsSecondsOnce(t *testing.T) {
	t.Parallel()
	payments := strings.NewReplacer("type", "status", "sale", "succeeded").Replace(octoberLedger)
	for name, export := range map[string]string{"a ledger": octoberLedger, "payments": payments} {
		t.Run(name, func(t *testing.T) {
			w := newOctoberWorld(t)
			w.save("1.csv", export)
			w.save("2.csv", strings.ReplaceAll(export, ":17", ""))
			omits(t, w.closesOctoberWith(t, "200"), "twice")
			equal(t, "the entries of order 1", strings.Count(w.journal("2026-10", "--as", "hledger", "--by", "payment"), "order 1:"), 1)
		})
	}
}

func TestACloseSaysThatRivalExportsMayCountTwice(t *testing.T) {
	t.Parallel()
	withoutIDs := strings.NewReplacer("payment_id,", "", "p,1", "1", "q,2", "2", "type", "status", "sale", "succeeded").Replace(octoberLedger)
	for name, export := range map[string]string{"a ledger": octoberLedger, "payments without ids": withoutIDs} {
		t.Run(name, func(t *testing.T) {
			w := newOctoberWorld(t)
			w.save("1.csv", strings.Replace(export, "100.00", "80.00", 1))
			w.save("2.csv", export)
			contains(t, w.closesOctoberWith(t, "280"), "may count money twice, since export-1.csv and export-2.csv")
		})
	}
}

func TestRejectedRowsAreInNoFigure(t *testing.T) {
	w := newOctoberWorld(t)
	w.save("1.csv", `payment_id,order_id,type,status,amount,currency,created_at
p,1,sale,succeeded,100.00,EUR,2026-10-10 10:00:17
q,2,sale,succeeded,100.00,EUR,2026-10-20 10:00:17
po,,payout,succeeded,150.00,EUR,2026-10-21 10:00:00
f,,fee,succeeded,-3.00,EUR,2026-10-21 10:00:00
`)
	contains(t, w.closesOctoberWith(t, "200"), "the figures may lack money that could not be read (f and po)")
}

func TestAMonthIsNotClosedOnSwappedDates(t *testing.T) {
	w := newOctoberWorld(t)
	w.sale("3", instant("2026-10-03 10:00"))
	w.export("1.csv", "p,1,succeeded,100.00,EUR,2026-10-10 10:00\nq,2,succeeded,100.00,EUR,20/10/2026 10:00:17\nr,3,succeeded,100.00,EUR,2026-03-10 10:00\n")
	o := w.command("close", "2026-10", "--by", "ann")
	contains(t, o.stderr, "2026-10 cannot be closed", "10 March 2026", "day and month swapped")
}

func TestAJournalHasTheNewerExportsRowsAndCreditsAReturnedFee(t *testing.T) {
	w := newOctoberWorld(t)
	const rows = "payment_id,order_id,type,status,amount,fee,currency,created_at\n" +
		"p,1,sale,paid,100.00,-3.00,EUR,2026-10-10 10:00:17\np,1,refund,paid,-50.00,1.50,EUR,2026-10-11 10:00:17\n"
	w.readFiles("period: {from: 2026-10-01, to: 2026-12-14}", "types: {sale: capture}")
	w.save("1.csv", rows+"q,2,sale,paid,100.00,-3.00,EUR,2026-10-20 10:00:17\n")
	w.wait(day)
	w.save("2.csv", rows+"q,2,sale,failed,100.00,,EUR,2026-10-20 10:00:17\nz,,sale,failed,1.00,,EUR,2026-12-15 20:00:17\n")
	contains(t, string(w.balances("2026-10").Balances), `"captured": "100.00"`, `"fees": "1.50"`)
	journal := w.journal("2026-10", "--as", "hledger", "--by", "payment")
	w.check(journaltest.Check(t, "hledger", []byte(journal)))
	contains(t, strings.Join(strings.Fields(journal), " "), "expenses:fees:bank -1.50 EUR")
	omits(t, journal, "order 2")
}
