package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestAPaymentThatSpeaksOfReturnedGoodsIsNoFailedRefund(t *testing.T) {
	t.Parallel()
	const refunded, stillOwed = "a [ORD-5001] refunded 0", "a [ORD-5001] succeeded 100"
	paid, refund := booked("a", 2, 100, "Anna", "ORD-5001"), booked("b", 3, -100, "Anna", "Erstattung ORD-5001")
	for title, want := range map[string]string{
		"ORD-6112 Ersatz fuer Retoure ORD-5001":       refunded + "; c [ORD-6112] succeeded 100",
		"ORD-6112 replaces refunded ORD-5001":         refunded + "; c [ORD-6112] succeeded 100",
		"Ersatz fuer Retoure ORD-5001":                refunded + "; c [] succeeded 100",
		"ORD-5001 keeping the shoes, no return":       refunded + "; c [] succeeded 100",
		"ORD-6112 ORD-9555 after refund of ORD-5001":  refunded + "; c [] succeeded 100",
		"Retoure SEPA Ueberweisung ORD-5001":          stillOwed,
		"Retoure Konto erloschen Erstattung ORD-5001": stillOwed,
	} {
		if got := summary(sortLines(lines{paid, refund, booked("c", 21, 100, "Anna", title)}, nil)); got != want {
			t.Errorf("%s: got %q, want %q", title, got, want)
		}
	}
}

func TestAnInvoiceIsPaidLessTheReturnedGoods(t *testing.T) {
	t.Parallel()
	lessGoods := booked("a", 5, 50, "Anna", "ORD-5001 abzgl Retoure")
	for name, c := range map[string]struct {
		lines  lines
		linked bool
	}{
		"what is left":        {lines{lessGoods}, true},
		"another amount":      {lines{booked("a", 5, 30, "Anna", "ORD-5001 abzgl Retoure")}, false},
		"the bank's words":    {lines{booked("a", 5, 50, "Anna", "Konto erloschen ORD-5001")}, false},
		"it was paid in full": {lines{booked("0", 2, 80, "Anna", "ORD-5001"), lessGoods}, false},
		"a refund was sent":   {lines{booked("0", 2, -55, "Anna", "Erstattung ORD-5001"), lessGoods}, false},
	} {
		var orders reconcile.Orders
		orders.Add(&reconcile.Order{
			ID: "ORD-5001", Provider: "bank", Currency: "EUR", Amount: whole(80), Refunded: whole(30), Status: reconcile.PartiallyRefunded, CreatedAt: day(1),
		})
		s := Sort(Input{Statements: Statements{{Bank: "bank", Lines: c.lines}}, Orders: NewOrders(&orders, []string{"bank"})})
		if got := s.OrdersOf(reconcile.Keyed{Provider: "bank", ID: "a"}); len(got) > 0 != c.linked {
			t.Errorf("%s: it is linked to %v", name, got)
		}
	}
}
