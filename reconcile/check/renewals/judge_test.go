package renewals

import (
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/internal/times"
)

var in, cents = recordtest.In, recordtest.Cents

func testJudge() judge {
	settings := check.Settings{Rules: recordtest.Review{}, Settle: 15 * time.Minute, Horizon: 90 * times.Day}
	return judge{settings: settings, grace: 3 * times.Day, now: recordtest.Now, reached: recordtest.Now}
}

// month is a period of 30 days for 10.00 that began, and was billed, so many days from now.
func month(start float64, state reconcile.PeriodState, edits ...func(*reconcile.Period)) reconcile.Period {
	p := reconcile.Period{Window: reconcile.Window{From: in(start), To: in(start + 30)}, State: state, PaymentID: "pi", Amount: cents(1000), ChangedAt: in(start)}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func TestRenewals(t *testing.T) {
	returned := func(n int64) func(*reconcile.Period) { return func(p *reconcile.Period) { p.Returned = cents(n) } }
	free := func(p *reconcile.Period) { p.Amount = reconcile.Amount{} }
	proration := func(p *reconcile.Period) { p.Proration, p.To = true, in(20) }
	const noRow, fine, inFlight = -999, "matched", "in_flight"
	for name, c := range map[string]struct {
		until   float64
		periods []reconcile.Period
		ended   float64
		want    string
		hazard  bool
	}{
		"renewed and extended":              {until: 20, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: fine},
		"renewed and not extended":          {until: -10, periods: []reconcile.Period{month(-40, reconcile.PeriodPaid), month(-10, reconcile.PeriodPaid)}, want: "renewal_not_applied 10"},
		"two renewals missed":               {until: -40, periods: []reconcile.Period{month(-40, reconcile.PeriodPaid), month(-10, reconcile.PeriodPaid)}, want: "renewal_not_applied 20", hazard: true},
		"renewed a minute ago":              {until: 0, periods: []reconcile.Period{month(-0.001, reconcile.PeriodPaid)}, want: inFlight},
		"paid ahead of its start":           {until: 2, periods: []reconcile.Period{month(2, reconcile.PeriodPaid)}, want: inFlight},
		"the shop stores the last day":      {until: 18.5, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: fine},
		"the shop adds a buffer":            {until: 23, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: fine},
		"extended twice for one payment":    {until: 50, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: "access_not_paid 0"},
		"no row in the shop":                {until: noRow, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: "renewal_not_applied 10", hazard: true},
		"on trial":                          {until: 20, periods: []reconcile.Period{month(-10, reconcile.PeriodTrial, free)}, want: fine},
		"a trial that was not granted":      {until: -10, periods: []reconcile.Period{month(-10, reconcile.PeriodTrial, free)}, want: fine},
		"a zero invoice":                    {until: 20, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid, free)}, want: fine},
		"a zero invoice not applied":        {until: -10, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid, free)}, want: "renewal_not_applied 0"},
		"a proration buys no time":          {until: 20, periods: []reconcile.Period{month(-40, reconcile.PeriodPaid), month(-10, reconcile.PeriodUnpaid), month(-5, reconcile.PeriodPaid, proration)}, want: "access_not_paid 10"},
		"declined, within the grace":        {until: 28, periods: []reconcile.Period{month(-32, reconcile.PeriodPaid), month(-2, reconcile.PeriodUnpaid)}, want: inFlight},
		"declined, past the grace":          {until: 26, periods: []reconcile.Period{month(-34, reconcile.PeriodPaid), month(-4, reconcile.PeriodUnpaid)}, want: "access_not_paid 10"},
		"declined, and access ended":        {until: -1, periods: []reconcile.Period{month(-40, reconcile.PeriodPaid), month(-10, reconcile.PeriodUnpaid)}, want: fine},
		"a debit is processing":             {until: 20, periods: []reconcile.Period{month(-40, reconcile.PeriodPaid), month(-10, reconcile.PeriodProcessing)}, want: inFlight},
		"a debit never arrives":             {until: 15, periods: []reconcile.Period{month(-45, reconcile.PeriodPaid), month(-15, reconcile.PeriodProcessing)}, want: "access_not_paid 10"},
		"refunded, and access goes on":      {until: 29, periods: []reconcile.Period{month(-31, reconcile.PeriodPaid), month(-1, reconcile.PeriodPaid, returned(1000))}, want: "access_not_paid 10"},
		"refunded, and never extended":      {until: -10, periods: []reconcile.Period{month(-40, reconcile.PeriodPaid), month(-10, reconcile.PeriodPaid, returned(1000))}, want: fine},
		"partly refunded, never extended":   {until: -10, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid, returned(300))}, want: "renewal_not_applied 7", hazard: true},
		"ended early, and cut off then":     {until: -5, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, ended: -5, want: fine},
		"ended early, and kept to its end":  {until: 20, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, ended: -5, want: fine},
		"cut off before the period's end":   {until: -5, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: "renewal_not_applied 10", hazard: true},
		"a buffer, and then not extended":   {until: -7, periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}, want: "renewal_not_applied 10"},
		"missed longer ago than we look":    {until: -200, periods: []reconcile.Period{month(-200, reconcile.PeriodPaid)}, want: fine},
		"access that no provider knows of":  {until: 20, want: "access_not_paid 0"},
		"old access that no provider knows": {until: -20, want: fine},
	} {
		r := &renewal{id: "sub_1"}
		if c.until != noRow {
			r.access = &reconcile.Access{ID: r.id, Until: in(c.until)}
		}
		if c.periods != nil {
			r.sub = &reconcile.Subscription{ID: r.id, Currency: "EUR", Periods: c.periods}
		}
		if c.ended != 0 {
			r.sub.EndedAt = in(c.ended)
		}
		a := testJudge().assess(r)
		if got := summary(a); got != c.want || (a.Hazard != "") != c.hazard {
			t.Errorf("%s: %s with the hazard %q, want %s", name, got, a.Hazard, c.want)
		}
	}
}

func summary(a check.Assessment) string {
	if a.Found == nil {
		return string(a.Standing)
	}
	return string(a.Kind) + " " + a.Found.AtRisk.String()
}

// A handler that adds a week to access which had ended three days early leaves it short of the paid week's end.
func TestAPeriodThatWasAddedOnceIsNotSentAgainWhateverTheGrace(t *testing.T) {
	week := month(-5, reconcile.PeriodPaid, func(p *reconcile.Period) { p.To = in(2) })
	for until, withheld := range map[float64]bool{-8: false, -1: true} {
		j := testJudge()
		j.grace = 7 * times.Day
		a := j.assess(&renewal{id: "sub_1", access: &reconcile.Access{Until: in(until)}, sub: &reconcile.Subscription{Periods: []reconcile.Period{week}}})
		if a.Kind != reconcile.RenewalNotApplied || (a.Hazard != "") != withheld {
			t.Errorf("access until day %v: %s with the hazard %q", until, a.Kind, a.Hazard)
		}
	}
}

func TestHashesAreThoseOfStoreFormat1(t *testing.T) {
	if got := fingerprint(&reconcile.Access{ID: "sub_1", Until: in(0), Status: reconcile.Canceled, Provider: "stripe"}, 3*times.Day); got != 16404133844588571465 {
		t.Errorf("the fingerprint is %d", got)
	}
	with := func(until float64, periods ...reconcile.Period) *renewal {
		return &renewal{id: "sub_1", access: &reconcile.Access{Until: in(until)}, sub: &reconcile.Subscription{Currency: "EUR", Periods: periods}}
	}
	for want, r := range map[int64]*renewal{
		3002326433765965578: with(-10, month(-10, reconcile.PeriodPaid)),
		-701551621001973258: with(26, month(-34, reconcile.PeriodPaid), month(-4, reconcile.PeriodUnpaid)),
		3745687162707198177: {id: "sub_1", access: &reconcile.Access{Invalid: "bad"}},
	} {
		if found := testJudge().assess(r).Found; found.Stake != want {
			t.Errorf("the stake of a %s is %d, want %d", found.Kind, found.Stake, want)
		}
	}
}

func TestTwoProvidersMayEachHaveASubscriptionOfOneID(t *testing.T) {
	p := newPairs([]reconcile.Access{{ID: "1", Provider: "eu", Until: in(20)}, {ID: "1", Provider: "us", Until: in(-10)}}, nil)
	for _, provider := range []string{"us", "eu", "uk"} {
		p.add(&reconcile.Subscription{ID: "1", Provider: provider, Periods: []reconcile.Period{month(-10, reconcile.PeriodPaid)}})
	}
	got := ""
	for _, r := range p.sorted() {
		got += r.provider() + " " + summary(testJudge().assess(r)) + "; "
	}
	if got != "eu matched; us renewal_not_applied 10; uk renewal_not_applied 10; " {
		t.Error(got)
	}
}

func TestACaseOutlastsARefundThatIsNoLongerListed(t *testing.T) {
	refunded := month(-1, reconcile.PeriodPaid, func(p *reconcile.Period) { p.Returned, p.Reversals = cents(1000), 1 })
	withPeriod := func(p reconcile.Period, cases ...*reconcile.Case) *renewal {
		sub := &reconcile.Subscription{ID: "sub_1", Currency: "EUR", Periods: []reconcile.Period{p}}
		return &renewal{id: "sub_1", access: &reconcile.Access{ID: "sub_1", Until: in(29)}, sub: sub, cases: cases}
	}
	open := testJudge().assess(withPeriod(refunded)).Found
	// A refund that failed is still listed.
	for reversals, want := range map[int]string{0: "unchecked", 1: "matched"} {
		paid := month(-1, reconcile.PeriodPaid, func(p *reconcile.Period) { p.Reversals = reversals })
		if got := summary(testJudge().assess(withPeriod(paid, open))); got != want {
			t.Errorf("with %d refunds listed: %s, want %s", reversals, got, want)
		}
	}
}
