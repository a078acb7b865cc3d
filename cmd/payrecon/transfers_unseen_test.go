package main

import (
	"strings"
	"testing"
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
