package reconcile

import (
	"testing"
	"time"
)

func in(days float64) time.Time { return testNow.Add(time.Duration(days * float64(day))) }

// month is a period of 30 days for 10.00 that began, and was billed, so many days from now.
func month(start float64, state PeriodState, edits ...func(*Period)) Period {
	p := Period{Window: Window{in(start), in(start + 30)}, State: state, PaymentID: "pi", Amount: cents(1000), ChangedAt: in(start)}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func TestRenewals(t *testing.T) {
	returned := func(n int64) func(*Period) { return func(p *Period) { p.Returned = cents(n) } }
	free := func(p *Period) { p.Amount = Amount{} }
	proration := func(p *Period) { p.Proration, p.To = true, in(20) }
	const noRow, fine, inFlight = -999, "matched", "in_flight"
	for name, c := range map[string]struct {
		until   float64
		periods []Period
		ended   float64
		want    string
		hazard  bool
	}{
		"renewed and extended":              {until: 20, periods: []Period{month(-10, PeriodPaid)}, want: fine},
		"renewed and not extended":          {until: -10, periods: []Period{month(-40, PeriodPaid), month(-10, PeriodPaid)}, want: "renewal_not_applied 10"},
		"two renewals missed":               {until: -40, periods: []Period{month(-40, PeriodPaid), month(-10, PeriodPaid)}, want: "renewal_not_applied 20", hazard: true},
		"renewed a minute ago":              {until: 0, periods: []Period{month(-0.001, PeriodPaid)}, want: inFlight},
		"paid ahead of its start":           {until: 2, periods: []Period{month(2, PeriodPaid)}, want: inFlight},
		"the shop stores the last day":      {until: 18.5, periods: []Period{month(-10, PeriodPaid)}, want: fine},
		"the shop adds a buffer":            {until: 23, periods: []Period{month(-10, PeriodPaid)}, want: fine},
		"extended twice for one payment":    {until: 50, periods: []Period{month(-10, PeriodPaid)}, want: "access_not_paid 0"},
		"no row in the shop":                {until: noRow, periods: []Period{month(-10, PeriodPaid)}, want: "renewal_not_applied 10", hazard: true},
		"on trial":                          {until: 20, periods: []Period{month(-10, PeriodTrial, free)}, want: fine},
		"a trial that was not granted":      {until: -10, periods: []Period{month(-10, PeriodTrial, free)}, want: fine},
		"a zero invoice":                    {until: 20, periods: []Period{month(-10, PeriodPaid, free)}, want: fine},
		"a zero invoice not applied":        {until: -10, periods: []Period{month(-10, PeriodPaid, free)}, want: "renewal_not_applied 0"},
		"a proration buys no time":          {until: 20, periods: []Period{month(-40, PeriodPaid), month(-10, PeriodUnpaid), month(-5, PeriodPaid, proration)}, want: "access_not_paid 10"},
		"declined, within the grace":        {until: 28, periods: []Period{month(-32, PeriodPaid), month(-2, PeriodUnpaid)}, want: inFlight},
		"declined, past the grace":          {until: 26, periods: []Period{month(-34, PeriodPaid), month(-4, PeriodUnpaid)}, want: "access_not_paid 10"},
		"declined, and access ended":        {until: -1, periods: []Period{month(-40, PeriodPaid), month(-10, PeriodUnpaid)}, want: fine},
		"a debit is processing":             {until: 20, periods: []Period{month(-40, PeriodPaid), month(-10, PeriodProcessing)}, want: inFlight},
		"a debit never arrives":             {until: 15, periods: []Period{month(-45, PeriodPaid), month(-15, PeriodProcessing)}, want: "access_not_paid 10"},
		"refunded, and access goes on":      {until: 29, periods: []Period{month(-31, PeriodPaid), month(-1, PeriodPaid, returned(1000))}, want: "access_not_paid 10"},
		"refunded, and never extended":      {until: -10, periods: []Period{month(-40, PeriodPaid), month(-10, PeriodPaid, returned(1000))}, want: fine},
		"partly refunded, never extended":   {until: -10, periods: []Period{month(-10, PeriodPaid, returned(300))}, want: "renewal_not_applied 7", hazard: true},
		"ended early, and cut off then":     {until: -5, periods: []Period{month(-10, PeriodPaid)}, ended: -5, want: fine},
		"ended early, and kept to its end":  {until: 20, periods: []Period{month(-10, PeriodPaid)}, ended: -5, want: fine},
		"cut off before the period's end":   {until: -5, periods: []Period{month(-10, PeriodPaid)}, want: "renewal_not_applied 10", hazard: true},
		"a buffer, and then not extended":   {until: -7, periods: []Period{month(-10, PeriodPaid)}, want: "renewal_not_applied 10"},
		"missed longer ago than we look":    {until: -200, periods: []Period{month(-200, PeriodPaid)}, want: fine},
		"access that no provider knows of":  {until: 20, want: "access_not_paid 0"},
		"old access that no provider knows": {until: -20, want: fine},
	} {
		r := &renewal{key: "sub_1"}
		if c.until != noRow {
			r.access = &Access{ID: r.key, Until: in(c.until)}
		}
		if c.periods != nil {
			r.sub = &Subscription{ID: r.key, Currency: "EUR", Periods: c.periods}
		}
		if c.ended != 0 {
			r.sub.EndedAt = in(c.ended)
		}
		a := testSurvey().assessRenewal(r, nil, testNow)
		if got := summary(a); got != c.want || (a.hazard != "") != c.hazard {
			t.Errorf("%s: %s with the hazard %q, want %s", name, got, a.hazard, c.want)
		}
	}
}

func summary(a assessment) string {
	if a.found == nil {
		return string(a.standing)
	}
	return string(a.kind) + " " + a.found.AtRisk.String()
}

// A handler that adds a week to access which had ended three days early leaves it short of the paid week's end.
func TestAPeriodThatWasAddedOnceIsNotSentAgainWhateverTheGrace(t *testing.T) {
	week := month(-5, PeriodPaid, func(p *Period) { p.To = in(2) })
	for until, withheld := range map[float64]bool{-8: false, -1: true} {
		s := testSurvey()
		s.AccessGrace = 7 * day
		a := s.assessRenewal(&renewal{key: "sub_1", access: &Access{Until: in(until)}, sub: &Subscription{Periods: []Period{week}}}, nil, testNow)
		if a.kind != RenewalNotApplied || (a.hazard != "") != withheld {
			t.Errorf("access until day %v: %s with the hazard %q", until, a.kind, a.hazard)
		}
	}
}
