package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestAProvidersNameInATitleIsWeakEvidence(t *testing.T) {
	t.Parallel()
	// Orders await transfers of 100, and none of 500.
	payouts := []reconcile.Payout{sent("po_1Ab2", 3, 100), sent("po_1Cd3", 10, 500)}
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"a buyer with the amount":  {lines{booked("a", 4, 100, "Anna", "stripe did not work")}, "a [] succeeded 100; po_1Ab2 maybe a"},
		"a stranger":               {lines{booked("a", 11, 500, "Anna", "stripe did not work")}, "po_1Cd3 maybe a"},
		"a late stranger":          {lines{booked("a", 25, 500, "Anna", "stripe did not work")}, "po_1Cd3 maybe a"},
		"no sender":                {lines{booked("a", 11, 500, "", "STRIPE PAYMENTS")}, "po_1Cd3 amount a 500"},
		"no sender, an order":      {lines{booked("a", 11, 500, "", "stripe failed, order 4")}, "a [] succeeded 500; po_1Cd3 maybe a"},
		"no sender, a price":       {lines{booked("a", 4, 100, "", "stripe failed 5001")}, "a [] succeeded 100; po_1Ab2 maybe a"},
		"no sender, its own order": {lines{booked("a", 4, 100, "", "DHL ORD-8444")}, "a deposit"},
		"no sender, the usual title": {
			lines{booked("a", 4, 100, "", "STRIPE PAYMENTS X1"), booked("b", 11, 500, "", "STRIPE PAYMENTS Y2")}, "po_1Ab2 amount a 100; po_1Cd3 amount b 500",
		},
		"a known sender, late": {
			lines{booked("a", 20, 100, "ACH 7001", "STRIPE"), booked("b", 11, 500, "ACH 7002", "STRIPE")}, "po_1Ab2 amount a 100; po_1Cd3 amount b 500",
		},
		"a sender who brought an id": {
			lines{booked("a", 4, 100, "Citibank", "po_1Ab2"), booked("b", 25, 500, "Citibank", "STRIPE")}, "po_1Ab2 id a 100; po_1Cd3 amount b 500",
		},
	} {
		if got := summary(sortLines(c.lines, payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnEverydayWordNamesNoProvider(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		provider, sender string
		want             bool
	}{
		{"dhl_cod", "DHL Parcel", true},
		{"card_gateway", "Card Gateway Ltd", true},
		{"card_gateway", "Gift Card Factory", false},
		{"cards", "Cards & Gifts", false},
		{"_", "Anna", false},
	} {
		senders, _ := namesOf([]reconcile.Account{{Name: c.provider, Type: "statement"}}).in(&reconcile.BankLine{Counterparty: c.sender})
		if got := len(senders) > 0; got != c.want {
			t.Errorf("%q is %s: got %t, want %t", c.sender, c.provider, got, c.want)
		}
	}
}
