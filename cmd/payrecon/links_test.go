package main

import (
	"testing"

	"payrecon/internal/sandbox/fakestripe"
)

func (r *result) caseOf(kind string) string {
	r.t.Helper()
	for _, f := range r.Findings {
		if f.Kind == kind {
			return f.Case
		}
	}
	r.t.Fatalf("no finding is a %s:\n%s", kind, r.stdout)
	return ""
}

func (w *world) expect(code int, args ...string) string {
	w.Helper()
	o := w.command(args...)
	if o.code != code {
		w.Fatalf("payrecon %q: exit %d, want %d\n%s%s", args, o.code, code, o.stdout, o.stderr)
	}
	return o.stdout + o.stderr
}

func TestALinkHoldsInEveryLaterCheckUntilItIsUndone(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.order("1", "paid")
		w.order("2", "paid")
		payment := w.pay("", 20000)
		lone := w.run().finds("missing_order 200.00 open", "1 paid_without_payment -100.00 open", "2 paid_without_payment -100.00 open").caseOf("missing_order")

		contains(w, w.expect(exitUsage, "cases", "link", lone, "1", "22", "--reason", "x"), `no order "22"`)
		contains(w, w.expect(exitUsage, "cases", "link", lone, "1", "--reason", " "), "give a reason")
		contains(w, w.expect(0, "cases", "link", lone, "1", "2", "--by", "ana", "--reason", "One payment for both"), payment.ID(), "2 orders")
		contains(w, w.expect(0, "order", "2"), "the shop agrees", "ana", "One payment for both")
		w.wait(hour)
		equal(w, "cleared", len(w.run().finds().Cleared), 3)

		// Long afterwards, a change of one order must still find the payment and the other order.
		w.wait(20 * day)
		w.run().finds()
		w.setState("2", "pending")
		w.wait(hour)
		w.run().finds("1 missed_completion 100.00 open")
		w.setState("2", "paid")
		w.wait(hour)
		w.run().finds()

		w.expect(0, "cases", "unlink", lone, "--reason", "Another buyer's")
		contains(w, w.expect(1, "cases", "unlink", lone, "--reason", "Again"), "no link")
		w.wait(hour)
		again := w.run().finds("missing_order 200.00 open", "1 paid_without_payment -100.00 open", "2 paid_without_payment -100.00 open")
		equal(w, "the payment's case", again.caseOf("missing_order"), lone)
		contains(w, w.expect(0, "cases", "show", lone), "One payment for both", "Another buyer's")
	})
}

func TestALinkOverrulesTheNamedOrderAndSendsNoNotification(t *testing.T) {
	w := newWorld(t)
	w.order("1", "paid")
	w.order("2", "pending")
	w.pay("1", 10000)
	stray := w.pay("1", 10000, fakestripe.LostWebhooks())
	twice := w.run().finds("1 duplicate_charge 100.00 open").caseOf("duplicate_charge")

	contains(w, w.expect(exitUsage, "cases", "link", twice, "2", "--reason", "x"), "--payment", stray.ID())
	w.expect(0, "cases", "link", twice, "2", "--payment", stray.ID(), "--reason", "The checkout reused the number")
	w.wait(hour)
	w.run().finds("2 missed_completion 100.00 withheld").explains("linked by a person")
	w.resends(0)
}

func TestMoneyIsNotMissingBeforeItIsDue(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings = "due_within: 5d"
	w.order("1", "paid")
	w.run().finds().counts(0, 1, 0)
	contains(w, w.command("order", "1").stdout, "not due until 2026-12-19")
	w.wait(5 * day)
	w.run().finds("1 paid_without_payment -100.00 open")
}
