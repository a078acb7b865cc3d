package bank

import (
	"strings"
	"testing"

	"payrecon/reconcile"
)

func TestADebitWithTheDigitsOfAnOrderThatIsOwedARefund(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		status reconcile.Status
		debit  reconcile.BankLine
		want   string
	}{
		"refunded":         {reconcile.Refunded, booked("b", 5, -60, "Anna", "Gutschrift 20111"), "ORD-20111"},
		"less the postage": {reconcile.Refunded, booked("b", 5, -55, "Anna", "20111"), "ORD-20111"},
		"canceled":         {reconcile.Canceled, booked("b", 5, -60, "Anna", "20111"), "ORD-20111"},
		"nothing is owed":  {reconcile.Succeeded, booked("b", 5, -60, "Paper GmbH", "20111"), ""},
		"another amount":   {reconcile.Refunded, booked("b", 5, -900, "Paper GmbH", "20111"), ""},
		"only the amount":  {reconcile.Refunded, booked("b", 5, -60, "Paper GmbH", "Invoice 17"), ""},
		"before the order": {reconcile.Refunded, booked("b", 1, -60, "Paper GmbH", "20111"), ""},
	} {
		var orders reconcile.Orders
		orders.Add(&reconcile.Order{ID: "ORD-20111", Provider: "dhl_cod", Currency: "EUR", Amount: whole(60), Status: c.status, CreatedAt: day(4)})
		s := Sort(Input{Statements: Statements{{Bank: "bank", Lines: lines{c.debit}}}, Orders: NewOrders(&orders, []string{"bank"})})
		explanation, suggested := s.ExplainUnplaced(reconcile.Keyed{Provider: "bank", ID: "b"})
		if got := strings.Join(suggested, " "); got != c.want || c.want == "" && explanation != "" {
			t.Errorf("%s: got %q in %q, want %q", name, got, explanation, c.want)
		}
	}
}
