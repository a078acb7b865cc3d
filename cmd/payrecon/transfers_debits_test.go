package main

import (
	"os"
	"path/filepath"
	"testing"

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
