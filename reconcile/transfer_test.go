package reconcile

import "testing"

func TestTransfers(t *testing.T) {
	items := []PayoutItem{
		{Type: PaymentItem, Gross: cents(15000), Fee: cents(300)}, {Type: RefundItem, Gross: cents(-2000)},
		{Type: DisputeItem, Gross: cents(-1000), Fee: cents(1500)}, {Type: FeeItem, Gross: cents(-300)}, {Type: AdjustmentItem, Gross: cents(100)},
	}
	for name, c := range map[string]struct {
		status Status
		days   float64
		booked []int64
		items  []PayoutItem
		books  Window
		want   string
	}{
		"paid and booked":             {status: Succeeded, days: -3, booked: []int64{10000}, want: "matched"},
		"paid and not booked":         {status: Succeeded, days: -3, want: "payout_not_recorded 100"},
		"paid this morning":           {status: Succeeded, days: -0.5, want: "in_flight"},
		"booked at another amount":    {status: Succeeded, days: -3, booked: []int64{9900}, want: "payout_mismatch 1"},
		"booked twice":                {status: Succeeded, days: -3, booked: []int64{10000, 10000}, want: "payout_mismatch 100"},
		"failed after it was booked":  {status: Failed, days: -3, booked: []int64{10000}, want: "payout_mismatch 100"},
		"failed and taken back":       {status: Failed, days: -3, booked: []int64{10000, -10000}, want: "matched"},
		"failed and never booked":     {status: Failed, days: -3, want: "matched"},
		"on its way":                  {status: Pending, days: 1, booked: []int64{10000}, want: "in_flight"},
		"never arrives":               {status: Pending, days: -20, want: "payout_mismatch 100"},
		"only in the books":           {days: -3, booked: []int64{10000}, want: "payout_mismatch 100"},
		"its items add up":            {status: Succeeded, days: -3, booked: []int64{10000}, items: items, want: "matched"},
		"its items are a unit short":  {status: Succeeded, days: -3, booked: []int64{10000}, items: items[:4], want: "payout_mismatch 1"},
		"the files end before it":     {status: Succeeded, days: -3, books: Window{in(-30), in(-4)}, want: "unchecked"},
		"the files cover it, lacking": {status: Succeeded, days: -3, books: Window{in(-30), in(-1)}, want: "payout_not_recorded 100"},
	} {
		about := &transfer{key: "po_1"}
		for _, n := range c.booked {
			about.entries = append(about.entries, Entry{ID: about.key, Currency: "EUR", Amount: cents(n), PaidAt: in(c.days)})
		}
		if c.status != Unknown {
			about.payout = &Payout{ID: about.key, Status: c.status, Currency: "EUR", Amount: cents(10000), PaidAt: in(c.days)}
		}
		if c.items != nil {
			about.payout.Breakdown = sumItems(c.items)
		}
		if c.books.Empty() {
			c.books = AllTime
		}
		g := gathering{survey: testSurvey()}
		if got := summary(g.assessTransfer(about, nil, []Window{c.books}, nil)); got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
