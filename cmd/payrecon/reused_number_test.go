package main

import (
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

// No run saw the first order of that number.
func TestPaymentFromBeforeItsOrderCompletesNothing(t *testing.T) {
	w := newWorld(t)
	paidAt := w.ago(2 * hour)
	for number, lead := range map[string]time.Duration{"minutes": 10 * time.Minute, "seconds": 20 * time.Second, "same-second": 900 * time.Millisecond} {
		w.order(number, sandbox.AwaitingPayment, createdAt(paidAt.Add(lead)))
		w.pay(number, 10000)
	}
	w.order("stored", sandbox.AwaitingPayment, createdAt(paidAt.Add(10*time.Minute)), storing(w.pay("stored", 10000).ID()))
	w.run().finds("minutes missed_completion 100.00 withheld", "seconds missed_completion 100.00 withheld",
		"same-second missed_completion 100.00 fixed", "stored missed_completion 100.00 fixed")
	contains(t, w.asks(exitComplete, "minutes", "--fix"), "Safe to ship no")
	w.resends(2)
}

func TestNeitherOfTwoOrdersThatAPaymentNamesIsCalledChargedOrNot(t *testing.T) {
	w := newWorld(t)
	w.query = strings.Replace(w.query, "SELECT", "SELECT number::int + 1 AS reference,", 1)
	w.order("1", sandbox.AwaitingPayment)
	w.order("2", sandbox.AwaitingPayment)
	w.order("11", sandbox.AwaitingPayment)
	w.order("12", sandbox.Paid)
	w.order("21", sandbox.AwaitingPayment)
	w.order("22", sandbox.AwaitingPayment, total("7.00", "EUR"))
	for _, key := range []string{"2", "12", "22"} {
		w.pay(key, 10000)
	}
	for key, want := range map[string]string{
		"1": "could_not_check", "2": "could_not_check could_not_check", "3": "could_not_check", "13": "could_not_check", "23": "no",
	} {
		var charged []string
		for _, group := range w.jsonWhateverTheExit("order", key).Groups {
			charged = append(charged, group.Charged)
		}
		equal(t, "whether "+key+" was charged", strings.Join(charged, " "), want)
	}
	contains(t, w.run().ofKind("paid_without_payment")[0].NextStep, "Move no money yet", "order 11")
}
