package orders

import (
	"context"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

func TestMain(m *testing.M) { recordtest.Main(m) }

type storeWithoutLists struct{ Store }

func (storeWithoutLists) OrderLists(context.Context) ([]reconcile.OrderList, error) { return nil, nil }

func testSnapshot() *snapshot {
	c := Checker{Store: storeWithoutLists{}, Settings: check.Settings{
		Rules: recordtest.Review{}, Settle: 15 * time.Minute, Horizon: 90 * times.Day, Redact: func(text string) string { return text },
	}}
	s := c.newSnapshot(&check.Scope{Now: recordtest.Now}, state{})
	for _, name := range []string{"one", "two"} {
		s.providers = append(s.providers, &provider{account: reconcile.Account{Name: name}, since: recordtest.In(-7)})
	}
	return s
}

// drawSnapshot has read a few records.
func drawSnapshot(t *rapid.T) *snapshot {
	s := testSnapshot()
	s.providers[0].since = recordtest.Usually(t, "since", recordtest.In(-7), times.Never)
	var orders reconcile.Orders
	var payments reconcile.Payments
	for range recordtest.Usually(t, "orders", 1, 0, 2, 3) {
		orders.Add(new(recordtest.DrawOrder(t)))
	}
	for range recordtest.Usually(t, "payments", 1, 0, 2, 3) {
		payments.Add(new(recordtest.DrawPayment(t)))
	}
	s.records.AddPayments("one", false, &payments)
	s.records.AddOrders(&orders, true)
	return s
}

func assessed(s *snapshot) check.Result {
	s.unsettled()
	result, _ := s.assessAll(context.Background(), nil, nil)
	return result
}

func TestEveryCentIsExplained(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		result := assessed(drawSnapshot(t))
		_, totals := result.Summarize()
		if slices.ContainsFunc(totals, func(total reconcile.Total) bool { return !total.Unexplained.IsZero() }) {
			t.Fatalf("%+v", totals)
		}
		for _, a := range result.Assessments {
			if a.Found != nil && (a.Found.Explanation == "" || a.Found.AtRisk.Negative()) {
				t.Fatalf("%+v", a.Found.Finding)
			}
		}
	})
}

func TestOnlyTheExactUntouchedAmountIsFixed(t *testing.T) {
	fixable := 0
	rapid.Check(t, func(t *rapid.T) {
		s := drawSnapshot(t)
		o := recordtest.DrawOrder(t)
		o.Status = reconcile.Pending
		s.records.AddOrders(recordtest.Orders(o), true)
		for _, a := range assessed(s).Assessments {
			if a.Completion == nil || a.Hazard != "" {
				continue
			}
			fixable++
			var g match.Group
			s.records.Load(s.records.Root(s.records.FindOrder(a.ID)), &g)
			var owed reconcile.Sums
			for _, o := range g.Orders {
				owed.Add(o.Currency, o.Amount)
				if o.Status.Abandoned() || o.Refunded.Positive() {
					t.Fatalf("a fix for %+v", o)
				}
			}
			for _, p := range g.Payments {
				owed.Add(p.Currency, p.Captured.Neg())
				if p.Refunded.Positive() || len(p.Refunds)+len(p.Disputes) > 0 {
					t.Fatalf("a fix by %+v", p)
				}
			}
			if slices.ContainsFunc(owed, func(m reconcile.Money) bool { return !m.Amount.IsZero() }) {
				t.Fatalf("a fix although %v is owed", owed)
			}
		}
	})
	if fixable < 10 {
		t.Errorf("only %d groups were fixable", fixable)
	}
}

func TestWhenAMissingPaymentIsBelieved(t *testing.T) {
	hasCase := []*reconcile.Case{{Finding: reconcile.Finding{Kind: reconcile.PaidWithoutPayment}}}
	for name, c := range map[string]struct {
		days      float64
		doubt     *reconcile.Doubt
		cases     []*reconcile.Case
		postponed bool
		otherDown bool
		want      reconcile.Standing
	}{
		"every source answered":             {days: -1, want: reconcile.Mismatched},
		"the order is minutes old":          {days: -0.001, want: reconcile.InFlight},
		"the order is dated years ahead":    {days: 900, want: reconcile.Mismatched},
		"the provider lags":                 {days: -1, doubt: &reconcile.Doubt{Lagging: true}, want: reconcile.InFlight},
		"it lags, and there is a case":      {days: -1, doubt: &reconcile.Doubt{Lagging: true}, cases: hasCase, want: reconcile.Mismatched},
		"the provider cannot tell":          {days: -1, doubt: &reconcile.Doubt{}, want: reconcile.Unchecked},
		"there was no time to ask":          {days: -30, postponed: true, want: reconcile.Unchecked},
		"a provider it does not name fails": {days: -1, otherDown: true, want: reconcile.Unchecked},
	} {
		s := testSnapshot()
		n := note{cases: c.cases, postponed: c.postponed}
		if c.doubt != nil {
			n.doubts = []doubt{{*c.doubt, s.providers[0]}}
		}
		if c.otherDown {
			s.providers[1].abilities.Lists = true
			s.providers[1].err = errEmptyListing
		}
		order := reconcile.Order{ID: "7", Provider: "one", Status: reconcile.Succeeded, Currency: "EUR", Amount: recordtest.Cents(100), CreatedAt: recordtest.In(c.days)}
		comparison := compare.Comparison{Group: match.Group{Orders: []reconcile.Order{order}}}
		comparison.Count(&s.context)
		if got := s.judge(&comparison, n).Standing; got != c.want {
			t.Errorf("%s: %s, want %s", name, got, c.want)
		}
	}
}
