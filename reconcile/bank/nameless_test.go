package bank

import (
	"strings"
	"testing"

	"payrecon/reconcile"
)

func TestADebitWithoutAPayeeThatMayTakeABuyersMoneyBack(t *testing.T) {
	t.Parallel()
	const noCase, itsOrder = "no case", "ORD-5001"
	paid := booked("a", 2, 100, "", "ZELLE PAYMENT FROM JOHN DOE ORD-5001 ACME STORE")
	for name, c := range map[string]struct {
		debit reconcile.BankLine
		want  string
	}{
		"a returned deposit":          {booked("b", 8, -100, "", "RTN DEP ITEM NSF"), itsOrder},
		"the same, as the name":       {booked("b", 8, -100, "RTN DEP ITEM NSF", ""), itsOrder},
		"the same, with a fee":        {booked("b", 8, -112, "", "RTN DEP ITEM NSF"), ""},
		"a correction":                {booked("b", 8, -100, "", "DEPOSIT CORRECTION"), itsOrder},
		"an ACH return":               {booked("b", 8, -100, "", "ACH RETURN R01"), itsOrder},
		"in German":                   {booked("b", 8, -100, "", "Korrekturbuchung"), itsOrder},
		"a correction of a few cents": {booked("b", 8, -1, "", "DEPOSIT CORRECTION"), noCase},
		"an earlier correction":       {booked("b", 1, -100, "", "DEPOSIT CORRECTION"), noCase},
		"a supplier's correction":     {withAccount(booked("b", 8, -100, "Paper GmbH", "Invoice correction"), "DE99"), noCase},
		"the fee for a return":        {booked("b", 8, -12, "", "RTN DEP ITEM FEE"), noCase},
		"a tax return":                {booked("b", 8, -100, "", "IRS TAX RETURN"), noCase},
		"a bill of that amount":       {booked("b", 8, -100, "", "ACH DEBIT CITY WATER"), noCase},
		"less the postage":            {booked("b", 8, -95, "", "ZELLE PAYMENT TO JOHN DOE"), itsOrder},
		"the same, with more words":   {booked("b", 8, -95, "", "ZELLE PAYMENT TO JOHN DOE shoes"), itsOrder},
		"a small part":                {booked("b", 8, -10, "", "ZELLE PAYMENT TO DOE JOHN 99817"), itsOrder},
		"another person":              {booked("b", 8, -95, "", "ZELLE PAYMENT TO JOHN SMITH"), noCase},
		"the shop's own name":         {booked("b", 8, -10, "", "ACH DEBIT CITY WATER ACME STORE"), noCase},
		"far more than was paid":      {booked("b", 8, -900, "", "ZELLE PAYMENT TO JOHN DOE"), noCase},
	} {
		explanation, orders := sortLines(lines{paid, c.debit}, nil).ExplainUnplaced(reconcile.Keyed{Provider: "bank", ID: "b"})
		got := strings.Join(orders, " ")
		if explanation == "" {
			got = noCase
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
