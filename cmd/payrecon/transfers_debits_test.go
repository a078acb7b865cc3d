package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

func TestABanksWordForATransferIsNobodysName(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "refunded")
	w.transfer(5, 10000, "ONLINE TRANSFER", "Anna Berg ORD-1101")
	w.transfer(4, -10000, "ONLINE TRANSFER", "Acme Supplies")
	w.transfer(3, -150000, "ONLINE TRANSFER", "Hill Estates rent")
	w.check(os.Mkdir(filepath.Join(w.dir, "bank"), 0o700))
	w.write("bank/download.xml", string(w.account.Statement(w.opened, w.ago(day)).OFX()))
	w.run().finds("ORD-1101 refund_not_sent 100.00 open")
}

func TestADebitIsLinkedApartFromItsCredit(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "paid", total("150.00", "EUR"))
	w.transferOrder("ORD-2202", "paid")
	w.transfer(5, 15000, buyersName, "ORD-1101")
	w.transfer(5, 10000, buyersName, "ORD-2202")
	debit := w.transfer(3, -10000, buyersName, "Refund")
	wrong := w.nextRun(0).finds("ORD-2202 refund_not_recorded -100.00 open").caseOf("refund_not_recorded")
	contains(w, w.expect(0, "cases", "link", wrong, "ORD-1101", "--payment", debit.Reference, "--reason", "For the other order"), debit.Reference)
	w.nextRun(hour).finds("ORD-1101 refund_not_recorded -100.00 open").explains("on order ORD-1101.")
	w.expect(0, "cases", "unlink", wrong, "--reason", "It was not")
	w.nextRun(hour).finds("ORD-2202 refund_not_recorded -100.00 open")

	w.nextRun(10 * day).finds("ORD-2202 refund_not_recorded -100.00 open")
	w.wait(hour)
	w.check(w.shop.Update(w.Context(), "ORD-1101", func(o *sandbox.Order) { o.State, o.Refunded = sandbox.PartiallyRefunded, "100.00" }))
	w.nextRun(hour).finds()
}

func TestNoCardRefundIsAdvisedWhileADebitMayBeIt(t *testing.T) {
	const linkFirst = "Move no money yet"
	w := newBankWorld(t)
	paid := w.ago(6 * day)
	w.order("ORD-1101", "refunded", createdAt(paid), storing(w.start("ORD-1101", paid, 10000).Succeed(paid).ID()))
	debit := w.transfer(2, -10000, "Anna Berg", "Refund")
	w.deliver()
	contains(w, w.command("order", "ORD-1101").stdout, linkFirst, debit.Reference)
	var lone string
	for _, after := range []time.Duration{0, 9 * day} {
		r := w.nextRun(after).finds("ORD-1101 refund_not_sent 100.00 open", "refund_not_recorded -100.00 open")
		lone = r.caseOf("refund_not_recorded")
		contains(w, w.expect(0, "cases", "show", r.caseOf("refund_not_sent")), linkFirst)
		contains(w, w.command("order", "ORD-1101").stdout, linkFirst, lone)
	}
	w.expect(0, "cases", "accept", lone, "--reason", "A deposit")
	owed := w.nextRun(hour).finds("ORD-1101 refund_not_sent 100.00 open").caseOf("refund_not_sent")
	for _, said := range []string{w.expect(0, "cases", "show", owed), w.command("order", "ORD-1101").stdout} {
		equal(w, "the refund must wait", strings.Contains(said, linkFirst), false)
	}
}

func TestNothingIsSafeToShipAfterAPossibleRecall(t *testing.T) {
	const unsure, safe = `"safe_to_ship": "could_not_check"`, `"safe_to_ship": "yes"`
	w := newBankWorld(t)
	answer := func(order string) string { return w.command("order", order, "--format", "json").stdout }
	w.transferOrder("ORD-1101", "awaiting_payment", total("70.00", "EUR"))
	w.transferOrder("ORD-2202", "paid")
	w.transferOrder("ORD-3303", "paid")
	w.transfer(5, 7000, "Anna Berg", "ORD-1101")
	silent := w.transfer(4, -7000, "", "")
	w.transfer(3, 10000, "Eva Kurz", "ORD-2202")
	w.deliver()
	contains(w, answer("ORD-1101"), unsure, "may have gone back in "+silent.Reference)
	contains(w, answer("ORD-2202"), safe)

	w.transfer(0, -10500, "", "SEPA Recall")
	w.wait(day)
	w.transfer(0, 10000, "Tom Maier", "ORD-3303")
	recall := w.nextRun(day).finds("ORD-1101 missed_completion 70.00 open", "refund_not_recorded -105.00 open").caseOf("refund_not_recorded")
	contains(w, answer("ORD-2202"), unsure, recall)
	contains(w, answer("ORD-3303"), safe)
	w.expect(0, "cases", "accept", recall, "--reason", "A supplier")
	contains(w, answer("ORD-2202"), safe)
}

func TestARefundThatCameBackIsStillOwed(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "refunded")
	w.transfer(5, 10000, "Anna Berg", "ORD-1101")
	w.transfer(4, -10000, "Anna Berg", "Refund ORD-1101")
	w.nextRun(0).finds()
	w.transfer(0, 10000, "", "RETURNED PAYMENT account closed Refund ORD-1101")
	w.nextRun(day).finds("ORD-1101 refund_not_sent 100.00 open").explains("failed")
	w.transfer(0, -10000, "Anna Berg", "Refund")
	w.nextRun(day).finds()
}

func TestANewDebitPutsAnOldOneOfItsBuyerInQuestion(t *testing.T) {
	w := newBankWorld(t)
	w.opened = w.ago(62 * day)
	w.transferOrder("ORD-1101", "refunded", createdAt(w.ago(21*day)))
	w.transferOrder("ORD-2202", "paid", createdAt(w.ago(21*day)))
	w.transfer(20, 10000, buyersName, "ORD-1101")
	w.transfer(20, 10000, buyersName, "ORD-2202")
	w.transfer(15, -10000, buyersName, "Refund")
	w.nextRun(0).finds()
	w.transfer(0, -10000, buyersName, "Refund ORD-1101")
	w.nextRun(day).finds("ORD-2202 refund_not_recorded -100.00 open")
}
