package main

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

// takeFromNumber has the query return, as the column, what stands before the slash of an order's number.
func (w *world) takeFromNumber(column string) {
	const stem = "split_part(number, '/', 1) AS "
	if column == "order_id" {
		w.query = strings.Replace(w.query, "number AS ", stem, 1)
	} else {
		w.query = strings.Replace(w.query, "SELECT ", "SELECT "+stem+column+", ", 1)
	}
}

func placedBy(customer string) func(*sandbox.Order) {
	return func(o *sandbox.Order) { o.CustomerID = customer }
}

func TestLaterOrderWithAPaidOrdersReference(t *testing.T) {
	w := newWorld(t)
	w.takeFromNumber("reference")
	for _, reference := range []string{"unpaid", "paid", "short"} {
		w.order(reference+"/a", sandbox.Paid)
		w.pay(reference, 10000)
	}
	w.run().finds()
	for range 3 {
		w.wait(day)
		w.run().finds()
	}

	w.wait(day)
	for _, reference := range []string{"unpaid", "paid", "short"} {
		w.order(reference+"/b", sandbox.Paid)
	}
	w.pay("paid", 10000)
	w.pay("short", 9000)
	const unpaid, short = "unpaid/a amount_mismatch -100.00 open", "short/a amount_mismatch -10.00 open"
	w.run().finds(unpaid, short)
	w.json(exitComplete, "order", "unpaid/b").finds(unpaid)
	w.json(exitComplete, "order", "paid/b").finds()
}

// The run lists the payment, and not the order that it paid.
func TestLatePaymentDoesNotCoverANewOrderWithItsReference(t *testing.T) {
	w := newWorld(t)
	w.takeFromNumber("reference")
	w.order("R/a", sandbox.Paid, createdAt(w.ago(20*day)))
	w.start("R", w.ago(2*day), 10000).Succeed(w.ago(2 * day))
	w.order("R/b", sandbox.Paid)
	w.run().finds("R/a amount_mismatch -100.00 open")
}

func TestOrdersThatShareAReferenceAreAnsweredAsTheRunJudgesThem(t *testing.T) {
	w := newWorld(t)
	w.takeFromNumber("reference")
	w.order("retried/a", sandbox.Cancelled)
	w.order("retried/b", sandbox.Paid)
	w.pay("retried", 10000)
	w.order("split/a", sandbox.Paid)
	w.order("split/b", sandbox.Paid, total("30.00", "EUR"))
	w.pay("split", 13000)
	w.run().finds().counts(2, 0, 0)
	for key, want := range map[string]string{"retried/a": "no no", "retried/b": "yes yes", "retried": "yes yes", "split/a": "yes yes", "split/b": "yes yes"} {
		group := w.json(exitComplete, "order", key).finds().Groups[0]
		equal(t, "charged and safe to ship, for "+key, group.Charged+" "+group.SafeToShip, want)
	}
	contains(t, w.asks(exitComplete, "split/b"), "Order split/b")
}

func TestTwoOrdersWithOneNumberAreNotOneOrdersAttempts(t *testing.T) {
	w := newWorld(t)
	w.takeFromNumber("order_id")
	earlier := w.ago(4 * day)
	payEarlier := func(order string, cents int64) string { return w.start(order, earlier, cents).Succeed(earlier).ID() }
	decline := func(order string) string { return w.start(order, earlier, 10000).Decline(earlier).ID() }

	w.order("days/a", sandbox.Paid, createdAt(earlier))
	w.order("days/b", sandbox.Paid)
	payEarlier("days", 10000)
	w.order("buyers/a", sandbox.Paid, placedBy("cus_1"))
	w.order("buyers/b", sandbox.Paid, placedBy("cus_2"))
	w.pay("buyers", 10000)
	w.order("both/a", sandbox.Paid, createdAt(earlier), storing(payEarlier("both", 10000)))
	w.order("both/b", sandbox.Paid, storing(w.pay("both", 10000).ID()))

	// These rows are attempts, each with its own time.
	w.order("retry/a", sandbox.Paid, createdAt(earlier), storing(decline("retry")))
	w.order("retry/b", sandbox.Paid, storing(w.pay("retry", 10000).ID()))
	w.order("halves/a", sandbox.Paid, createdAt(earlier), storing(payEarlier("halves", 5000)))
	w.order("halves/b", sandbox.Paid, storing(w.pay("halves", 5000).ID()))
	w.order("abandoned/a", sandbox.AwaitingPayment, createdAt(earlier))
	w.order("abandoned/b", sandbox.AwaitingPayment)
	w.order("twice/a", sandbox.Paid, storing(w.pay("twice", 10000).ID()))
	w.order("twice/b", sandbox.Paid, storing(w.pay("twice", 10000).ID()))

	const both = "both invalid_record 200.00 open"
	w.run().finds("days invalid_record 100.00 open", "buyers invalid_record 100.00 open", both, "twice duplicate_charge 100.00 open").counts(3, 0, 0)
	r := w.json(exitComplete, "order", "both").finds(both)
	r.movesNoMoney("different orders")
	equal(t, "whether it was charged", r.Groups[0].Charged, "could_not_check")
}

func TestSecondOrderWithANumberIsNoticedByALaterRun(t *testing.T) {
	w := newWorld(t)
	w.takeFromNumber("order_id")
	for _, number := range []string{"new", "backdated"} {
		w.order(number+"/a", sandbox.Paid)
		w.pay(number, 10000)
	}
	for range 5 {
		w.run().finds()
		w.wait(day)
	}
	w.order("new/b", sandbox.Paid)
	w.order("backdated/b", sandbox.Paid, createdAt(w.ago(3*day)))
	w.run().finds("new invalid_record 100.00 open", "backdated invalid_record 100.00 open")
}

func TestCartRowHidesNoPaidRow(t *testing.T) {
	w := newWorld(t)
	w.takeFromNumber("order_id")
	w.order("first/a", sandbox.Cart)
	w.order("first/b", sandbox.Paid)
	w.order("last/a", sandbox.Paid)
	w.order("last/b", sandbox.Cart)
	w.order("sound/a", sandbox.Cart, storing(w.pay("sound", 10000).ID()))
	w.order("sound/b", sandbox.Paid)
	const first = "first paid_without_payment -100.00 open"
	w.run().finds(first, "last paid_without_payment -100.00 open").counts(1, 0, 0)
	w.json(exitComplete, "order", "first").finds(first)
	equal(t, "the standing", w.json(exitComplete, "order", "sound").Groups[0].Standing, "matched")
}
