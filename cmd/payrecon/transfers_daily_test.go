package main

import "testing"

func TestATransferOfYesterdayCountsWithThatOfToday(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "shipped", createdAt(w.now()))
	w.transfer(0, 10000, "A", "ORD-1101")
	w.nextRun(day).finds()
	w.transfer(0, 10000, "A", "ORD-1101")
	w.nextRun(day).finds("ORD-1101 duplicate_charge 100.00 open")
}
