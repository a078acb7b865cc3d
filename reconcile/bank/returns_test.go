package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestARefundThatCameBackIsNoPayment(t *testing.T) {
	t.Parallel()
	const bounced, kept = "RETURNED PAYMENT account closed Refund ORD-5001", "a [ORD-5001] succeeded 100"
	const refunded = "a [ORD-5001] refunded 0"
	paid, refund := booked("a", 2, 100, "Anna", "ORD-5001"), booked("b", 3, -100, "Anna", "Refund ORD-5001")
	back := booked("c", 12, 100, "", bounced)
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"the bank's words":      {lines{paid, refund, back}, kept},
		"only the title again":  {lines{paid, refund, booked("c", 4, 100, "Anna", "Refund ORD-5001")}, kept},
		"in German, on its day": {lines{paid, booked("c", 3, 100, "Sparkasse", "Konto erloschen ORD-5001"), refund}, kept},
		"a part":                {lines{paid, booked("b", 3, -30, "Anna", "Refund ORD-5001"), booked("c", 4, 30, "", bounced)}, kept},
		"sent again":            {lines{paid, refund, back, booked("d", 13, -100, "Anna", "")}, refunded},
		"a card's order": {
			lines{booked("b", 3, -100, "Anna", "Refund ORD-7333"), booked("c", 4, 100, "", "Returned Refund ORD-7333")}, "b [ORD-7333] succeeded 0",
		},
		"less a fee":         {lines{paid, refund, booked("c", 4, 95, "", bounced)}, refunded + "; c [] succeeded 95"},
		"marked, less a fee": {lines{paid, refund, reversing(booked("c", 4, 95, "", "ORD-5001"), "")}, refunded + "; c [] succeeded 95"},
		"sent in a batch":    {lines{paid, back}, kept + "; c [] succeeded 100"},
		"paid again":         {lines{paid, refund, booked("c", 4, 100, "Anna", "ORD-5001")}, refunded + "; c [ORD-5001] succeeded 100"},
		"a first payment":    {lines{booked("a", 2, 100, "Anna", "ORD-5001 for the returned shoes"), refund}, refunded},
	} {
		if got := summary(sortLines(c.lines, nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAReversalThatFoundNoLineMayBeARefundComingBack(t *testing.T) {
	t.Parallel()
	const refunded = "a [ORD-5001] refunded 0"
	paid, refund := booked("a", 2, 100, "Anna Kurz", "ORD-5001"), booked("b", 3, -100, "Anna Kurz", "Refund ORD-5001")
	for name, c := range map[string]struct {
		back reconcile.BankLine
		want string
	}{
		"in the bank's name":    {booked("c", 12, 100, "Sparkasse", "Konto erloschen"), refunded + "; c [] succeeded 100"},
		"the buyer, less a fee": {booked("c", 12, 95, "Anna Kurz", "Konto erloschen"), refunded + "; c [] succeeded 95"},
		"nobody, less a fee":    {booked("c", 12, 95, "", "Konto erloschen"), refunded + "; c [] succeeded 95"},
		"a supplier's":          {booked("c", 12, 95, "Paper GmbH", "Konto erloschen"), refunded},
		"before the refund":     {booked("c", 2, 100, "Sparkasse", "Konto erloschen"), refunded},
	} {
		if got := summary(sortLines(lines{paid, refund, reversing(c.back, "")}, nil)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
