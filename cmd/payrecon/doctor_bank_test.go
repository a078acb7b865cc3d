package main

import (
	"fmt"
	"testing"
)

func TestDoctorReadsABanksLines(t *testing.T) {
	w := newBankWorld(t)
	w.sales(3, byOrderID)
	w.transfer(5, -150000, "Landlord", "rent")
	w.deliver()
	w.doctor().says("providers.mbank.files", "passed", "1 line").says("providers.mbank.links", "skipped", "no recent paid order")

	for i := range 10 {
		w.transferOrder(fmt.Sprint("ORD-", 2200+i), "paid")
	}
	w.doctor("providers.mbank.links").says("providers.mbank.links", "failed", "0 of 10", "the shop's account")

	w.wait(day)
	for i := range 10 {
		w.transfer(1, 10000, "A", fmt.Sprint("order ORD-", 2200+i))
	}
	w.deliver()
	w.doctor().says("providers.mbank.files", "passed", "11 lines").says("providers.mbank.links", "passed", "10 of 10")
}
