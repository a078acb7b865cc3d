package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestATransferOfYesterdayCountsWithThatOfToday(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "shipped", createdAt(w.now()))
	w.transfer(0, 10000, "A", "ORD-1101")
	w.nextRun(day).finds()
	w.transfer(0, 10000, "A", "ORD-1101")
	w.nextRun(day).finds("ORD-1101 duplicate_charge 100.00 open")
}

func TestTheBankHasDaysToBookARefund(t *testing.T) {
	w := newBankWorld(t)
	for _, number := range []string{"ORD-1101", "ORD-2202"} {
		w.transferOrder(number, "refunded", func(o *sandbox.Order) { o.UpdatedAt = w.now() })
		w.transfer(5, 10000, "Buyer of "+number, number)
	}
	w.nextRun(3 * day).finds()
	w.transfer(0, -10000, "Buyer of ORD-1101", "Refund ORD-1101")
	w.nextRun(2 * day).finds()
	w.nextRun(day).finds("ORD-2202 refund_not_sent 100.00 open")
}

func TestTheDaysForARefundAreNotAddedToThoseForThePayment(t *testing.T) {
	w := newBankWorld(t, "due_within: 6d")
	w.transferOrder("ORD-1101", "shipped")
	w.transfer(5, 10000, "A", "ORD-1101")
	w.nextRun(0).finds()
	w.check(w.shop.Update(w.Context(), "ORD-1101", func(o *sandbox.Order) {
		o.State = sandbox.Refunded
		o.UpdatedAt = w.ago(5 * day)
	}))
	w.nextRun(day).finds("ORD-1101 refund_not_sent 100.00 open")
}
