package bank

import (
	"testing"

	"payrecon/reconcile"
)

func TestANameIsAProvidersOnlyIfItIsItsCompanys(t *testing.T) {
	t.Parallel()
	names := namesOf([]reconcile.Account{
		{Name: "cards", Type: "stripe"}, {Name: "wallet", Type: "paypal"}, {Name: "blik", Type: "payu"}, {Name: "p24", Type: "przelewy24"},
		{Name: "mollie", Type: "statement"}, {Name: "square", Type: "statement"}, {Name: "dhl_cod", Type: "statement"},
		{Name: "acme_freight", Type: "statement"},
	})
	for name, want := range map[string]bool{
		"Stichting Mollie Payments": true, "STG MOLLIE PAYMENTS": true, "Mollie B.V.": true, "MOLLIE": true,
		"STRIPE PAYMENTS UK LTD": true, "Stripe Technology Europe, Limited": true, "STRIPE PAYMEN": true, "Stripe, Inc.": true,
		"STRIPE TRANSFER ST-X1Y2 MY SHOP": true, "ORIG CO NAME:STRIPE ORIG ID:1800948598": true, "ACH CREDIT STRIPE": true,
		"PayPal Europe S.a.r.l. et Cie S.C.A": true, "PayPal (Europe) S.à r.l. et Cie, S.C.A. 22-24 Boulevard Royal": true,
		"PAYU S.A. UL. GRUNWALDZKA 186 POZNAŃ": true, "PayPro SA": true, "DHL Parcel Polska Sp. z o.o.": true,
		"Square Inc 240105P2": true, "Acme Freight": true,

		"Mollie Jones": false, "JONES MOLLIE": false, "Mollie B": false, "Miss Mollie": false, "Mollie Payne": false,
		"Mollie Jones Ltd": false, "Market Square Properties": false, "Market Square Ltd": false, "Square 1 Properties": false,
		"Red Stripe Bar": false, "Stripe Design Studio GmbH": false, "Anna Nowak 5 Market Square": false,
	} {
		for place, l := range map[string]reconcile.BankLine{"sender": {Counterparty: name}, "title": {Title: name}} {
			// In a title, anything may come before the name of a company.
			want := want || place == "title" && name == "Market Square Ltd"
			if senders, _ := names.in(&l); len(senders) > 0 != want {
				t.Errorf("%q as the %s is a provider's: got %t", name, place, !want)
			}
		}
	}
}

func TestANamesakeIsAStranger(t *testing.T) {
	t.Parallel()
	const unforeseen = "Stripe Zahlungsdienste"
	payouts := []reconcile.Payout{sent("po_1Ab2", 3, 500), sent("po_1Cd3", 10, 600)}
	for name, c := range map[string]struct {
		lines lines
		want  string
	}{
		"with a payout's amount":        {lines{booked("a", 4, 500, "Red Stripe Bar", "")}, "po_1Ab2 maybe a"},
		"with nearly that":              {lines{booked("a", 4, 490, "Red Stripe Bar", "")}, "a [] succeeded 490"},
		"with an order's digits":        {lines{booked("a", 4, 100, "Red Stripe Bar", "5001")}, "a [ORD-5001] succeeded 100"},
		"of a provider without payouts": {lines{booked("a", 4, 70, "Jan Qvard", "")}, "a [] succeeded 70"},
		"who gets the rent":             {lines{booked("a", 4, -900, "Stripe Street Properties", "rent")}, ""},
		"until it brings payouts": {
			lines{booked("a", 4, 500, unforeseen, ""), booked("b", 11, 600, unforeseen, ""), booked("c", 12, -70, unforeseen, "")},
			"c deposit; po_1Ab2 amount a 500; po_1Cd3 amount b 600",
		},
	} {
		if got := summary(sortLines(c.lines, payouts)); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
