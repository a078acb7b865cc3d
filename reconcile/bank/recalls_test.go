package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestWhatADebitByAProviderIs(t *testing.T) {
	t.Parallel()
	const arrived = "po_1Ab2 amount a 500"
	payouts := []reconcile.Payout{sent("po_1Ab2", 3, 500), sent("po_1Cd3", 20, -40)}
	for name, c := range map[string]struct {
		debit reconcile.BankLine
		want  string
	}{
		"the payout's amount":        {booked("b", 9, -500, "Stripe", "recall"), arrived + "; po_1Ab2 amount b -500"},
		"that, titled as a bill":     {booked("b", 9, -500, "Stripe", "invoice 7"), arrived + "; po_1Ab2 amount b -500"},
		"the payout's id":            {booked("b", 9, -500, "Stripe", "recall po_1Ab2"), arrived + "; po_1Ab2 id b -500"},
		"a part, with the id":        {booked("b", 9, -200, "Stripe", "po_1Ab2"), arrived + "; po_1Ab2 id b -200"},
		"a part":                     {booked("b", 9, -200, "Stripe", "recall"), "b deposit; " + arrived},
		"before the payout came":     {booked("b", 2, -500, "Stripe", ""), "b deposit; " + arrived},
		"after 30 days":              {booked("b", 40, -500, "Stripe", ""), "b deposit; " + arrived},
		"a reversal of nothing":      {reversing(booked("b", 9, -200, "Stripe", "fee"), ""), "b deposit; " + arrived},
		"a negative payout":          {booked("b", 21, -40, "Stripe", ""), arrived + "; po_1Cd3 amount b -40"},
		"a bill":                     {booked("b", 9, -35, "DHL Paket", "Rechnung 88123"), arrived},
		"said to be other business":  {markedAs(booked("b", 9, -500, "Stripe", ""), reconcile.OtherBusiness), arrived},
		"a provider without payouts": {booked("b", 9, -35, "Qvard", ""), arrived},
		"another payee":              {booked("b", 9, -500, "Landlord", "stripe painting"), arrived},
	} {
		if got := summary(sortLines(lines{booked("a", 4, 500, "Stripe", ""), c.debit}, payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestPayoutsAreTakenBackByAnySenderAndTogether(t *testing.T) {
	t.Parallel()
	payouts := []reconcile.Payout{sent("po_1Ab2", 3, 500), sent("po_1Cd3", 10, 600)}
	first, second := booked("a", 4, 500, "Citibank", "SHOP"), booked("b", 11, 600, "Citibank", "SHOP")
	for title, c := range map[string]struct {
		amount int64
		want   string
	}{
		"recall":          {-500, "po_1Ab2 amount a 500; po_1Ab2 amount c -500; po_1Cd3 amount b 600"},
		"po_1Ab2 po_1Cd3": {-1100, "po_1Ab2 amount a 500; po_1Ab2 id c -500; po_1Cd3 amount b 600; po_1Cd3 id c -600"},
		"account charges": {-12, "po_1Ab2 amount a 500; po_1Cd3 amount b 600"},
	} {
		if got := summary(sortLines(lines{first, second, booked("c", 15, c.amount, "Citibank", title)}, payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", title, got, c.want)
		}
	}
}
