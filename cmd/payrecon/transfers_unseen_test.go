package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

const moveNoMoney = "Move no money yet"

// saidOf returns what an order's case of a kind says, and what a look-up of the order does.
func (w *bankWorld) saidOf(r *result, kind, order string) []string {
	w.Helper()
	return []string{w.expect(0, "cases", "show", r.caseOf(kind)), w.command("order", order).stdout}
}

func TestARefundByTransferOfAnOrderThatWasPaidOtherwise(t *testing.T) {
	const owed = "ORD-20111 refund_not_sent 100.00 open"
	for title, findings := range map[string][]string{
		"Gutschrift 20111": {owed, "refund_not_recorded -100.00 open"},
		"GS 2026-0042":     {owed},
	} {
		t.Run(title, func(t *testing.T) {
			w := newBankWorld(t)
			paid := w.ago(6 * day)
			w.order("ORD-20111", "refunded", createdAt(paid), storing(w.start("ORD-20111", paid, 10000).Succeed(paid).ID()))
			earlier := w.transfer(9, -10000, "Paper GmbH", "Invoice 17")
			debit := w.transfer(2, -10000, "Anna Kurz", title)
			w.deliver()
			contains(w, w.command("order", "ORD-20111").stdout, moveNoMoney, debit.Reference)
			w.nextRun(0).finds(findings...)
			r := w.nextRun(50 * day).finds(findings...)
			for _, said := range w.saidOf(r, "refund_not_sent", "ORD-20111") {
				contains(w, said, moveNoMoney, debit.Reference)
				equal(w, "a debit from before the payment is named", strings.Contains(said, earlier.Reference), false)
			}
			w.expect(0, "cases", "link", r.caseOf("refund_not_sent"), "ORD-20111", "--payment", debit.Reference, "--reason", "The refund")
			w.nextRun(hour).finds()
			w.nextRun(day).finds()
		})
	}
}

// statementOf is the path of the file that has a day's statement.
func (w *bankWorld) statementOf(daysAgo int) string {
	w.Helper()
	paths, err := filepath.Glob(filepath.Join(w.dir, "bank", "*"+w.now().AddDate(0, 0, -daysAgo).Format("2006-01-02")+"*"))
	w.check(err)
	equal(w, "files of the day", len(paths), 1)
	return paths[0]
}

func TestNoMoneyMovesWhileAStatementIsMissing(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "canceled")
	w.transferOrder("ORD-2202", "paid")
	w.transferOrder("ORD-3303", "paid")
	w.transferOrder("ORD-4404", "paid", createdAt(w.ago(2*day)))
	w.transfer(5, 10000, "Anna Kurz", "ORD-1101")
	w.transfer(5, 6000, "Carl Dorn", "ORD-2202")
	w.transfer(5, 10000, "Eva Roth", "ORD-3303")
	w.transfer(4, -10000, "Anna Kurz", "Refund ORD-1101")
	w.transfer(4, 4000, "Carl Dorn", "ORD-2202")
	w.transfer(2, 10000, "Tom Maier", "ORD-4404")
	w.transfer(2, 10000, "Tom Maier", "ORD-4404")
	w.deliver()
	w.check(os.Remove(w.statementOf(4)))
	r := w.incompleteRun("mbank")
	for kind, order := range map[string]string{"paid_after_cancel": "ORD-1101", "amount_mismatch": "ORD-2202"} {
		for _, said := range w.saidOf(r, kind, order) {
			contains(w, said, moveNoMoney, "statements of mbank have a gap")
		}
	}
	contains(w, w.command("order", "ORD-3303").stdout, "statements of mbank have a gap")
	for _, said := range w.saidOf(r, "duplicate_charge", "ORD-4404") {
		contains(w, said, "send one back")
	}
	w.nextRun(hour).finds("ORD-4404 duplicate_charge 100.00 open")
}

func TestNoMoneyMovesWhileTheStatementsCannotBeRead(t *testing.T) {
	for name, damage := range map[string]func(string) string{
		"cut short":       func(text string) string { return text[:len(text)/2] },
		"does not add up": func(text string) string { return strings.Replace(text, ">7.77<", ">7.78<", 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newBankWorld(t)
			paid := w.ago(6 * day)
			w.order("ORD-2202", "refunded", createdAt(paid), storing(w.start("ORD-2202", paid, 10000).Succeed(paid).ID()))
			w.transferOrder("ORD-1101", "canceled")
			w.transfer(5, 10000, "Anna Kurz", "ORD-1101")
			w.transfer(1, -777, "The bank", "Fees")
			first := w.nextRun(0)
			path := w.statementOf(1)
			whole, err := os.ReadFile(path)
			w.check(err)
			name := filepath.Join("bank", filepath.Base(path))
			w.write(name, damage(string(whole)))
			w.wait(hour)
			w.incompleteRun("mbank")
			for kind, order := range map[string]string{"paid_after_cancel": "ORD-1101", "refund_not_sent": "ORD-2202"} {
				for _, said := range w.saidOf(first, kind, order) {
					contains(w, said, moveNoMoney, "statements of mbank")
				}
			}
			w.write(name, string(whole))
			w.nextRun(hour)
			contains(w, w.expect(0, "cases", "show", first.caseOf("paid_after_cancel")), "Next", "Send the money back")
			contains(w, w.command("order", "ORD-2202").stdout, "send the refund")
		})
	}
}

func TestARecordedRefundOfASecondPaymentIsNotAdvisedAgain(t *testing.T) {
	for name, known := range map[string]bool{"before the first run": false, "while the case is open": true} {
		t.Run(name, func(t *testing.T) {
			w := newBankWorld(t)
			w.transferOrder("ORD-1101", "paid")
			w.transfer(5, 10000, "Anna Kurz", "ORD-1101")
			w.transfer(4, 10000, "Anna Kurz", "ORD-1101")
			var open []string
			if known {
				open = []string{"ORD-1101 duplicate_charge 100.00 open"}
				w.nextRun(0).finds(open...)
				open = []string{"ORD-1101 duplicate_charge 200.00 open"}
				w.wait(hour)
			}
			w.check(w.shop.Update(w.Context(), "ORD-1101", func(o *sandbox.Order) { o.Refunded = "100.00" }))
			for range 2 {
				r := w.nextRun(day).finds(open...)
				contains(w, w.command("order", "ORD-1101").stdout, "Wait")
				if known {
					contains(w, w.expect(0, "cases", "show", r.caseOf("duplicate_charge")), moveNoMoney)
				}
			}
			r := w.nextRun(6 * day).finds("ORD-1101 duplicate_charge 200.00 open")
			for _, said := range w.saidOf(r, "duplicate_charge", "ORD-1101") {
				contains(w, said, "Find out whether it was transferred")
			}
		})
	}
}

func TestARefundComesBackBesideABillOfItsAmount(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "refunded")
	w.transfer(5, 10000, "Anna Kurz", "ORD-1101")
	refund := w.transfer(4, -10000, "Anna Kurz", "Erstattung ORD-1101")
	bill := w.transfer(1, -10000, "Telekom", "Rechnung 1")
	w.nextRun(0).finds()
	refund.Title = "Konto erloschen"
	w.account.Reverse(refund, w.now())
	r := w.nextRun(day).finds("ORD-1101 refund_not_sent 100.00 open")
	for _, said := range w.saidOf(r, "refund_not_sent", "ORD-1101") {
		contains(w, said, refund.Reference)
		equal(w, "the bill is named", strings.Contains(said, bill.Reference), false)
	}
}
