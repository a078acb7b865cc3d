package main

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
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

func TestAReturnCountsOnceWhenItsTransfersStatementComesLate(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "shipped", func(o *sandbox.Order) { o.Provider = "" })
	paid := w.transfer(5, 10000, buyersName, "ORD-1101")
	w.account.Reverse(paid, w.ago(3*day))
	w.deliver()
	w.check(os.Remove(filepath.Join(w.dir, "bank", paid.At.UTC().Format(time.DateOnly)+".xml")))
	contains(w, w.jsonWhateverTheExit("run").stdout, `"kind":"refund_not_recorded"`)

	// The run that lists the late statement cannot judge the order, so the next one has only the case's evidence to start from.
	w.deliver()
	w.stripe.SetHook(func(reply http.ResponseWriter, _ *http.Request) bool {
		return fakestripe.Fail(reply, http.StatusForbidden)
	})
	w.wait(hour)
	w.incompleteRun("stripe")
	w.stripe.SetHook(nil)
	w.nextRun(day).finds("ORD-1101 paid_without_payment -100.00 open")
}
