package main

import (
	"os"
	"path/filepath"
	"testing"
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
