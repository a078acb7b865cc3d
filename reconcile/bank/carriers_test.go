package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestOnlyTheUsualSenderPaysForAProvider(t *testing.T) {
	t.Parallel()
	payouts := []reconcile.Payout{sent("po_1Ab2", 3, 317), sent("po_1Cd3", 6, 428), sent("po_1Ef4", 10, 500), sent("po_1Gh5", 18, 1000)}
	const doubted, tied = "; po_1Ef4 maybe c; po_1Gh5 maybe d", "; po_1Ef4 amount c 500; po_1Gh5 amount d 1000"
	for name, c := range map[string]struct {
		earlier       lines
		sender, title string
		want          string
	}{
		"its own name":       {lines{booked("a", 4, 317, "Stripe", "")}, "Our Shop", "top-up", "po_1Ab2 amount a 317" + doubted},
		"that, and a label":  {lines{booked("a", 4, 317, "Stripe", "")}, "DEPOSIT", "", "po_1Ab2 amount a 317" + doubted},
		"that, and no party": {lines{booked("a", 4, 317, "Stripe", "")}, "", "", "po_1Ab2 amount a 317" + doubted},
		"that, less a fee":   {lines{booked("a", 4, 310, "Stripe", "")}, "Our Shop", "", "po_1Ab2 name a 310" + doubted},
		"a bank with its id": {lines{booked("a", 4, 317, "Citibank", "po_1Ab2")}, "Our Shop", "", "po_1Ab2 id a 317" + doubted},
		"a bank with as many amounts": {
			lines{booked("a", 4, 317, "Citibank", ""), booked("b", 7, 428, "Citibank", "")}, "Our Shop", "", "po_1Ab2 maybe a; po_1Cd3 maybe b" + doubted,
		},
		"one stranger": {lines{booked("a", 4, 317, "Anna", "")}, "Citibank", "", "po_1Ab2 maybe a" + tied},
		"its own name, then a bank with its id": {
			lines{booked("a", 4, 317, "Stripe", ""), booked("b", 7, 428, "Citibank", "po_1Cd3")}, "Citibank", "", "po_1Ab2 amount a 317; po_1Cd3 id b 428" + tied,
		},
	} {
		all := append(lines{booked("c", 11, 500, c.sender, c.title), booked("d", 19, 1000, c.sender, c.title)}, c.earlier...)
		if got := summary(sortLines(all, payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
