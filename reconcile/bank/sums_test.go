package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestALineMayBeTheSumOfPayouts(t *testing.T) {
	t.Parallel()
	payouts := []reconcile.Payout{sent("po_A1", 10, 500), sent("po_B2", 11, 30), sent("po_C3", 12, 310), sent("po_D4", 13, 220)}
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"two":                {lines{booked("a", 13, 810, "Stripe", "")}, "po_A1 amount a 500; po_C3 amount a 310"},
		"three in a row":     {lines{booked("a", 13, 840, "Stripe", "")}, "po_A1 amount a 500; po_B2 amount a 30; po_C3 amount a 310"},
		"late":               {lines{booked("a", 25, 810, "Stripe", "")}, "po_A1 amount a 500; po_C3 amount a 310"},
		"before the second":  {lines{booked("a", 9, 810, "Stripe", "")}, "a deposit"},
		"as a debit":         {lines{booked("a", 13, -810, "Stripe", "")}, "a deposit"},
		"another provider's": {lines{booked("a", 13, 810, "DHL", "")}, "a deposit"},
		"a stranger's":       {lines{booked("a", 13, 810, "Anna", "")}, "po_A1 maybe a; po_C3 maybe a"},
		"a buyer's":          {lines{booked("a", 13, 810, "Anna", "order 4")}, "a [] succeeded 810"},
		"two sums fit":       {lines{booked("a", 13, 530, "Stripe", "")}, "po_A1 maybe a; po_B2 maybe a; po_C3 maybe a; po_D4 maybe a"},
		"two lines fit": {
			lines{booked("a", 13, 810, "Stripe", ""), booked("b", 14, 810, "Stripe", "")}, "po_A1 maybe a; po_A1 maybe b; po_C3 maybe a; po_C3 maybe b",
		},
		"one has its own line": {lines{booked("a", 13, 810, "Stripe", ""), booked("b", 13, 310, "Stripe", "")}, "a deposit; po_C3 amount b 310"},
		"from the provider's bank": {
			lines{booked("a", 13, 810, "Citibank", ""), booked("b", 13, 30, "Citibank", "po_B2")}, "po_A1 amount a 500; po_B2 id b 30; po_C3 amount a 310",
		},
	} {
		if got := summary(sortLines(c.lines, payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
