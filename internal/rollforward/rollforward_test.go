package rollforward

import (
	"fmt"
	"testing"

	"payrecon/reconcile"
)

func units(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 0) }

var sale = reconcile.BalanceLine{Provider: "p", ID: "t", Type: reconcile.PaymentLine, Currency: "EUR", Gross: units(100), Fee: units(3), PaymentID: "1"}

func TestABalanceIsProvedOnlyByFiguresThatCouldDisagree(t *testing.T) {
	t.Parallel()
	type listing = reconcile.BalanceListing
	opening := func(n int64, from reconcile.Origin) map[reconcile.Currency]reconcile.Opening {
		return map[reconcile.Currency]reconcile.Opening{"EUR": {Amount: units(n), From: from}}
	}
	closing := map[reconcile.Currency]reconcile.Amount{"EUR": units(107)}
	closed := func(n int64, anchored bool) Earlier {
		return Earlier{LastMonth: []reconcile.Balance{{Provider: "p", Currency: "EUR", Opening: units(n), Anchored: anchored}}}
	}
	for name, c := range map[string]struct {
		listing listing
		earlier Earlier
		want    string
	}{
		"both ends stated":            {listing{Openings: opening(10, reconcile.FromProvider), Closings: closing}, Earlier{}, "10 provider proved 0 0"},
		"a line is missing":           {listing{Openings: opening(9, reconcile.FromHistory), Closings: closing}, Earlier{}, "9 history differs 1 0"},
		"from last month":             {listing{Closings: closing}, closed(10, true), "10 last_month proved 0 0"},
		"last month closed otherwise": {listing{Openings: opening(10, reconcile.FromProvider), Closings: closing}, closed(8, true), "10 provider differs 0 2"},
		"only the closing is stated":  {listing{Closings: closing}, Earlier{}, "10 closing not_proved 0 0"},
		"earlier rows are no anchor":  {listing{Openings: opening(10, reconcile.FromEarlierRows), Closings: closing}, Earlier{}, "10 closing not_proved 0 0"},
		"lines may be lacking":        {listing{Closings: closing, Incomplete: "a row is unreadable"}, closed(10, true), "10 last_month not_proved 0 0"},
		"nothing is stated":           {listing{}, closed(4, false), "4 last_month not_proved 0 0"},
		"stated only when it was frozen": {
			listing{}, Earlier{Frozen: []reconcile.Balance{{Provider: "p", Currency: "EUR", Opening: units(10), OpeningFrom: reconcile.FromHistory, Anchored: true, Stated: new(units(107))}}},
			"10 history proved 0 0",
		},
		"last month's closing is not known": {listing{Openings: opening(10, reconcile.FromProvider), Closings: closing}, closed(4, false), "10 provider proved 0 0"},
		"worked back over lacking lines":    {listing{Closings: closing, Incomplete: "a row is unreadable"}, Earlier{}, "10 unknown not_proved 0 0"},
		"nothing is known":                  {listing{}, Earlier{}, "0 unknown not_proved 0 0"},
	} {
		month := &reconcile.MonthDetails{Lines: []reconcile.BalanceLine{sale}, Listings: []reconcile.NamedListing{{Provider: "p", BalanceListing: c.listing}}}
		b := Balances(month, c.earlier)[0]
		if got := fmt.Sprintf("%s %s %s %s %s", b.Opening, b.OpeningFrom, b.Proof(), b.Difference(), b.OpeningDifference()); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestOnlyWhatChangesAnEntryIsCorrected(t *testing.T) {
	t.Parallel()
	paidOut, dearer, ordered := sale, sale, sale
	paidOut.PayoutID = "po"
	dearer.Fee = units(4)
	ordered.OrderID = "7"
	for want, present := range map[string]reconcile.BalanceLine{"": paidOut, "[0 1 ]": dearer, "[-100 -3 ][100 3 7]": ordered} {
		var got string
		for _, l := range Corrections([]reconcile.BalanceLine{sale}, []reconcile.BalanceLine{present}) {
			got += fmt.Sprintf("[%s %s %s]", l.Gross, l.Fee, l.OrderID)
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAConvertedPaymentTiesInBothCurrencies(t *testing.T) {
	t.Parallel()
	converted := sale
	converted.Charged = reconcile.Money{Currency: "USD", Amount: units(110)}
	month := &reconcile.MonthDetails{Lines: []reconcile.BalanceLine{converted}, Owners: map[reconcile.Keyed]*reconcile.Owner{{Provider: "p", ID: "1"}: {}}}
	var got string
	movements := []reconcile.Movement{{Provider: "p", ID: "1", Line: reconcile.LineCaptured, Money: converted.Charged}}
	for _, tie := range Ties(&reconcile.Report{Movements: movements, Month: *month}) {
		got += fmt.Sprintf("[%s %s %s %s %s]", tie.Currency, tie.Figure, tie.Converted, tie.Timing, tie.Term())
	}
	if want := "[EUR 0 100 0 100][USD 110 -110 0 0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
