package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestAnEntryThatNoProviderKnowsIsNotTheBanks(t *testing.T) {
	w := newBankWorld(t)
	w.check(w.shop.CreateLedgers(t.Context()))
	w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	w.check(w.shop.Book(w.Context(), sandbox.Receipt{Reference: "po_unknown", Amount: "200.00", Currency: "EUR", At: w.ago(3 * day)}))
	w.nextRun(0).finds("po_unknown payout_mismatch -200.00 open")
}
