package main

import (
	"testing"
	"time"

	"payrecon/internal/sandbox"
)

func TestMigrationOfOrdersFromBeforeTheFirstRunIsOneCase(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(30) {
		w.order(number, sandbox.Paid, createdAt(w.ago(400*day)))
	}
	w.setState("1001", sandbox.Refunded)
	w.db.MustExec("UPDATE orders SET updated_at = created_at")
	w.start("1002", w.ago(400*day), 9000).Succeed(w.ago(400 * day))
	w.run().finds()

	w.wait(day)
	w.db.MustExec("UPDATE orders SET updated_at = $1", w.ago(hour))
	w.order("new", sandbox.Paid)
	own := []string{"new paid_without_payment -100.00 open", "1002 amount_mismatch -10.00 open"}
	first := w.run()
	grouped := first.ofKind("not_checked")
	if len(grouped) != 1 || len(first.Findings) != 3 {
		t.Fatalf("want one case for the old orders, and %q:\n%s", own, first.stdout)
	}
	contains(t, grouped[0].Explanation, "29 orders", "EUR 2800.00")
	equal(t, "the standing", w.jsonWhateverTheExit("order", "1003").Groups[0].Standing, "unchecked")

	w.wait(hour)
	w.stripe.ResetLogs()
	equal(t, "the cases", len(w.run().keepsOpen(first).Findings), 3)
	if requests := len(w.stripe.Requests()); requests > 6 {
		t.Errorf("a run in which nothing changed made %d requests", requests)
	}
	w.wait(day)
	equal(t, "the cases", len(w.run().keepsOpen(first).Findings), 3)

	w.cases(exitComplete, "accept", grouped[0].Case, "--by", "ann", "--reason", "Paid at our former provider")
	for range 2 {
		w.wait(day)
		w.run().finds(own...).counts(0, 0, 0)
	}

	// One alone is no migration.
	w.order("by hand", sandbox.AwaitingPayment, createdAt(w.ago(400*day)))
	w.setState("by hand", sandbox.Paid)
	w.wait(hour)
	w.run().finds(append(own, "by hand paid_without_payment -100.00 open")...)
}

func TestLargeShopsLostOrderIsFoundByTheNextRun(t *testing.T) {
	w := newWorld(t)
	w.db.MustExec(`INSERT INTO orders (number, state, total, currency, created_at, updated_at)
		SELECT 'cart' || n, 'cart', 1, 'EUR', $1, $1 FROM generate_series(1, 10001) n`, w.ago(30*day))
	w.soundTrade(40)
	w.run().finds()
	// These come after the daily run, and are not among the newest when one is lost.
	w.wait(4 * hour)
	for _, number := range numbers(40) {
		at := w.ago(hour)
		w.order("b"+number, sandbox.Paid, createdAt(at))
		w.start("b"+number, at, 10000).Succeed(at)
	}
	w.run().finds()

	var lost []string
	for _, number := range []string{"1015", "b1010"} {
		w.wait(15 * time.Minute)
		w.run().finds(lost...)
		w.check(w.shop.Delete(t.Context(), number))
		w.order("for "+number, sandbox.AwaitingPayment, createdAt(w.now()))
		w.wait(15 * time.Minute)
		lost = append(lost, "missing_order 100.00 open")
		w.run().finds(lost...)
	}

	// Only reading the whole horizon would show this, which new and changed orders alone must not bring about.
	w.db.MustExec("UPDATE orders SET total = 130 WHERE number = '1016'")
	w.order("new", sandbox.AwaitingPayment, createdAt(w.now()))
	w.setState("1017", sandbox.Shipped)
	for range 2 {
		w.wait(15 * time.Minute)
		w.run().finds(lost...)
	}
}
