package main

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

func TestNoRefundIsAdvisedOfATransferThatFitsTheBuyersOpenOrder(t *testing.T) {
	w := newBankWorld(t)
	of := func(customer string) func(*sandbox.Order) { return func(o *sandbox.Order) { o.CustomerID = customer } }
	w.transferOrder("ORD-1101", "canceled", of("c1"))
	w.transferOrder("ORD-2202", "awaiting_payment", of("c1"))
	credit := w.transfer(4, 10000, "Anna Kurz", "ORD-1101")
	var lone string
	for range 2 {
		lone = w.nextRun(9 * day).finds("missing_order 100.00 open").explains("It may be for order ORD-2202").caseOf("missing_order")
		contains(w, w.expect(0, "cases", "show", lone), "Move no money yet", "cases link")
		contains(w, w.command("order", "ORD-2202", "--format", "json").stdout, `"charged": "could_not_check"`, credit.Reference, lone)
	}
	w.expect(0, "cases", "link", lone, "ORD-2202", "--reason", "Ordered again")
	w.nextRun(hour).finds("ORD-2202 missed_completion 100.00 open")

	w.transferOrder("ORD-3303", "awaiting_payment", of("c2"))
	w.transferOrder("ORD-4404", "awaiting_payment", of("c2"), total("31.00", "EUR"))
	w.transfer(0, 13100, "Eva Berg", "ORD-3303")
	w.nextRun(2*day).finds("ORD-2202 missed_completion 100.00 open", "missing_order 131.00 open")
	// The buyer pays the second order after all, so the first transfer was too much.
	w.transfer(0, 3100, "Eva Berg", "ORD-4404")
	w.nextRun(2*day).finds("ORD-2202 missed_completion 100.00 open", "ORD-3303 amount_mismatch 131.00 open", "ORD-4404 missed_completion 31.00 open")
}

func TestATransferBesideAnUncheckedPaymentIsACase(t *testing.T) {
	w := newBankWorld(t)
	for _, number := range []string{"ORD-1101", "ORD-2202"} {
		w.transferOrder(number, "paid", func(o *sandbox.Order) { o.Provider = "cod" })
	}
	credit := w.transfer(4, 10000, "Anna Kurz", "ORD-1101")
	lone := w.nextRun(0).finds("missing_order 100.00 open").explains("may have paid twice", "ORD-1101").caseOf("missing_order")
	contains(w, w.expect(0, "cases", "show", lone), "Move no money yet")
	contains(w, w.command("order", "ORD-1101").stdout, credit.Reference, lone)
	w.expect(0, "cases", "link", lone, "ORD-1101", "--reason", "The courier collected nothing")
	w.nextRun(hour).finds()

	w.transfer(0, 10000, "Eva Berg", "ORD-2202")
	w.nextRun(2 * day).finds("missing_order 100.00 open")
	w.transfer(0, -10000, "Eva Berg", "Refund ORD-2202")
	w.nextRun(2 * day).finds()
}

func TestAPayoutIsLinkedToALineThatWasTakenForABuyers(t *testing.T) {
	w := newBankWorld(t)
	payout := w.cardPayout("ORD-1101", 7, 11100)
	line := w.transfer(7, payout.Amount(), "Citibank", "ORD-1101")
	r := w.nextRun(0)
	r.caseOf("duplicate_charge")
	w.expect(0, "cases", "link", r.caseOf("payout_not_received"), line.Reference, "--reason", "It lists its order")
	w.nextRun(hour).finds()
}

func TestOneTransferPaysAGoodOrderAndACanceledOne(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "paid")
	w.transferOrder("ORD-2202", "canceled", total("31.00", "EUR"))
	w.transfer(5, 13100, "Anna Kurz", "ORD-1101 ORD-2202")
	shown := w.expect(0, "cases", "show", w.nextRun(0).caseOf("paid_after_cancel"))
	contains(w, strings.Join(strings.Fields(shown), " "), "Send back only EUR 31.00")

	w.transfer(0, -3100, "Anna Kurz", "Refund ORD-2202")
	w.nextRun(2 * day).finds()
	for _, state := range []string{"canceled", "refunded"} {
		w.check(w.shop.Update(w.Context(), "ORD-2202", func(o *sandbox.Order) { o.State = state }))
		contains(w, w.command("order", "ORD-1101", "--format", "json").stdout, `"safe_to_ship": "yes"`)
		contains(w, w.command("order", "ORD-2202", "--format", "json").stdout, `"safe_to_ship": "no"`)
	}
}
