package payouts

import (
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/internal/times"
)

var in, cents = recordtest.In, recordtest.Cents

func assessed(t *transfer, books reconcile.Window) check.Assessment {
	j := judge{settle: 15 * time.Minute, grace: times.Day, now: recordtest.Now, books: []reconcile.Window{books}}
	v, d := j.verdict(t)
	return t.subject().Assess(v, d, recordtest.Review{}, j.now)
}

func summary(a check.Assessment) string {
	if a.Found == nil {
		return string(a.Standing)
	}
	return string(a.Kind) + " " + a.Found.AtRisk.String()
}

func TestTransfers(t *testing.T) {
	items := []reconcile.PayoutItem{
		{Type: reconcile.PaymentItem, Gross: cents(15000), Fee: cents(300)}, {Type: reconcile.RefundItem, Gross: cents(-2000)},
		{Type: reconcile.DisputeItem, Gross: cents(-1000), Fee: cents(1500)}, {Type: reconcile.FeeItem, Gross: cents(-300)}, {Type: reconcile.AdjustmentItem, Gross: cents(100)},
	}
	for name, c := range map[string]struct {
		status reconcile.Status
		days   float64
		booked []int64
		items  []reconcile.PayoutItem
		books  reconcile.Window
		want   string
	}{
		"paid and booked":             {status: reconcile.Succeeded, days: -3, booked: []int64{10000}, want: "matched"},
		"paid and not booked":         {status: reconcile.Succeeded, days: -3, want: "payout_not_recorded 100"},
		"paid this morning":           {status: reconcile.Succeeded, days: -0.5, want: "in_flight"},
		"booked at another amount":    {status: reconcile.Succeeded, days: -3, booked: []int64{9900}, want: "payout_mismatch 1"},
		"booked twice":                {status: reconcile.Succeeded, days: -3, booked: []int64{10000, 10000}, want: "payout_mismatch 100"},
		"failed after it was booked":  {status: reconcile.Failed, days: -3, booked: []int64{10000}, want: "payout_mismatch 100"},
		"failed and taken back":       {status: reconcile.Failed, days: -3, booked: []int64{10000, -10000}, want: "matched"},
		"failed and never booked":     {status: reconcile.Failed, days: -3, want: "matched"},
		"on its way":                  {status: reconcile.Pending, days: 1, booked: []int64{10000}, want: "in_flight"},
		"never arrives":               {status: reconcile.Pending, days: -20, want: "payout_mismatch 100"},
		"only in the books":           {days: -3, booked: []int64{10000}, want: "payout_mismatch 100"},
		"its items add up":            {status: reconcile.Succeeded, days: -3, booked: []int64{10000}, items: items, want: "matched"},
		"its items are a unit short":  {status: reconcile.Succeeded, days: -3, booked: []int64{10000}, items: items[:4], want: "payout_mismatch 1"},
		"the files end before it":     {status: reconcile.Succeeded, days: -3, books: reconcile.Window{From: in(-30), To: in(-4)}, want: "unchecked"},
		"the files cover it, lacking": {status: reconcile.Succeeded, days: -3, books: reconcile.Window{From: in(-30), To: in(-1)}, want: "payout_not_recorded 100"},
	} {
		about := &transfer{id: "po_1"}
		for _, n := range c.booked {
			about.entries = append(about.entries, reconcile.Entry{ID: about.id, Currency: "EUR", Amount: cents(n), PaidAt: in(c.days)})
		}
		if c.status != reconcile.Unknown {
			about.payout = &reconcile.Payout{ID: about.id, Status: c.status, Currency: "EUR", Amount: cents(10000), PaidAt: in(c.days)}
		}
		if c.items != nil {
			about.payout.Breakdown = reconcile.SumItems(c.items)
		}
		if c.books.Empty() {
			c.books = reconcile.AllTime
		}
		if got := summary(assessed(about, c.books)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}

func TestTheStakeIsThatOfStoreFormat1(t *testing.T) {
	about := &transfer{
		id: "po_1", entries: []reconcile.Entry{{ID: "po_1", Currency: "EUR", Amount: cents(9900)}},
		payout: &reconcile.Payout{Status: reconcile.Succeeded, Currency: "EUR", Amount: cents(10000), PaidAt: in(-3), Breakdown: &reconcile.Breakdown{Payments: cents(10100)}},
	}
	if got := assessed(about, reconcile.AllTime).Found.Stake; got != -651530045556647961 {
		t.Errorf("the stake is %d", got)
	}
}

func TestTwoProvidersMayEachHaveAPayoutOfOneID(t *testing.T) {
	paying := func(provider string, amount int64) *payer {
		payout := &reconcile.Payout{Provider: provider, ID: "41", Status: reconcile.Succeeded, Currency: "EUR", Amount: cents(amount), PaidAt: in(-3)}
		return &payer{known: map[string]*reconcile.Payout{"41": payout}}
	}
	entry := func(provider string, amount int64) reconcile.Entry {
		return reconcile.Entry{ID: "41", Provider: provider, Currency: "EUR", Amount: cents(amount), PaidAt: in(-3)}
	}
	for want, entries := range map[string][]reconcile.Entry{
		"eu matched; us matched; ":                         {entry("", 20000), entry("", 10000)},
		"eu payout_not_recorded 100; us matched; ":         {entry("", 20000)},
		"eu matched; us payout_mismatch 1; ":               {entry("", 19900), entry("", 10000)},
		"eu payout_mismatch 100; us payout_mismatch 100; ": {entry("eu", 20000), entry("us", 10000)},
	} {
		got := ""
		for _, about := range pair([]string{"41"}, []*payer{paying("eu", 10000), paying("us", 20000)}, map[string][]reconcile.Entry{"41": entries}, nil) {
			got += about.provider() + " " + summary(assessed(about, reconcile.AllTime)) + "; "
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
