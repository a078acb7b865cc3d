package reconcile

import (
	"reflect"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestRecordsSurvivePacking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		wantOrders, wantPayments := rapid.SliceOfN(rapid.Custom(drawOrder), 0, 12).Draw(t, "orders"), rapid.SliceOfN(rapid.Custom(drawPayment), 0, 12).Draw(t, "payments")
		var orders Orders
		var payments Payments
		for i := range wantOrders {
			wantOrders[i].Amount = anyAmount.Draw(t, "amount")
			orders.Add(&wantOrders[i])
		}
		for i := range wantPayments {
			payments.Add(&wantPayments[i])
		}
		for o := range orders.All {
			if *o != wantOrders[0] {
				t.Fatalf("got %+v, want %+v", *o, wantOrders[0])
			}
			wantOrders = wantOrders[1:]
		}
		for p := range payments.All {
			got := *p
			got.AltIDs = append([]string(nil), p.AltIDs...)
			if !reflect.DeepEqual(got, wantPayments[0]) {
				t.Fatalf("got %+v, want %+v", got, wantPayments[0])
			}
			wantPayments = wantPayments[1:]
		}
		if len(wantOrders)+len(wantPayments) > 0 {
			t.Fatal("records were lost")
		}
	})
}

func TestTheShortCutSaysNothingElse(t *testing.T) {
	taken := 0
	rapid.Check(t, func(t *rapid.T) {
		s := drawSurvey(t)
		s.link(func(string) bool { return true })
		for root := range s.rootsWithout(0) {
			if s.obviouslyAgrees(root) {
				taken++
				var g group
				var sums tally
				s.load(root, &g)
				sums.count(&g, s.now)
				if !s.plainlyAgrees(&g, &sums) {
					t.Fatalf("%+v and %+v are %q", g.orders, g.payments, sums.kind())
				}
			}
		}
	})
	if taken < 10 {
		t.Errorf("the short cut was taken only %d times", taken)
	}
}

func TestEveryCentIsExplained(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := drawSurvey(t)
		s.unsettled()
		assessments := s.assessAll()
		var report Report
		s.sumUp(assessments, &report)
		if !report.Complete() {
			t.Fatalf("%+v\n%+v", report.Problems, report.Totals)
		}
		for _, a := range assessments {
			if a.found != nil && (a.found.Explanation == "" || a.found.AtRisk.Negative()) {
				t.Fatalf("%+v", a.found.Finding)
			}
		}
	})
}

func TestOnlyTheExactUntouchedAmountIsFixed(t *testing.T) {
	fixable := 0
	rapid.Check(t, func(t *rapid.T) {
		s := drawSurvey(t)
		var orders Orders
		o := drawOrder(t)
		o.Status = Pending
		orders.Add(&o)
		s.addOrders(&orders, true)
		s.unsettled()
		for _, a := range s.assessAll() {
			if a.found == nil || a.kind != MissedCompletion || a.hazard != "" {
				continue
			}
			fixable++
			var g group
			s.load(a.root, &g)
			var owed Sums
			for _, o := range g.orders {
				owed.Add(o.Currency, o.Amount)
				if o.Status.Abandoned() || o.Refunded.Positive() {
					t.Fatalf("a fix for %+v", o)
				}
			}
			for _, p := range g.payments {
				owed.Add(p.Currency, p.Captured.Neg())
				if p.Refunded.Positive() || len(p.Refunds)+len(p.Disputes) > 0 {
					t.Fatalf("a fix by %+v", p)
				}
			}
			if slices.ContainsFunc(owed, func(m Money) bool { return !m.Amount.IsZero() }) {
				t.Fatalf("a fix although %v is owed", owed)
			}
		}
	})
	if fixable < 10 {
		t.Errorf("only %d groups were fixable", fixable)
	}
}

func TestChecksAreInTheOrderOfKinds(t *testing.T) {
	for i, c := range checks {
		if c.kind != Kinds[i] {
			t.Errorf("check %d is %s, want %s", i, c.kind, Kinds[i])
		}
	}
	for _, kind := range Kinds {
		if nextSteps[kind] == "" {
			t.Errorf("%s has no next step", kind)
		}
	}
}

func TestALaggingProviderHoldsBackOnlyANewFinding(t *testing.T) {
	for want, cases := range map[Standing][]*Case{InFlight: nil, Mismatched: {{Finding: Finding{Kind: PaidWithoutPayment}}}} {
		s := testSurvey()
		s.views = []*view{{Account: Account{Name: "one"}}}
		var orders Orders
		orders.Add(&Order{ID: "7", Status: Succeeded, Currency: "EUR", Amount: cents(100), CreatedAt: in(-1)})
		s.addOrders(&orders, true)
		*s.note(0) = note{cases: cases, doubts: []doubt{{Doubt{Lagging: true, Reason: "its search lags"}, s.views[0]}}}
		if got := s.assess(0, &group{}, new(tally)).standing; got != want {
			t.Errorf("with %d cases it is %s, want %s", len(cases), got, want)
		}
	}
}

func TestJoinedRecordsHaveTheirFirstForARoot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const size = 40
		b := &testSurvey().book
		var want [size]node
		for n := range want {
			want[n] = b.newNode(location{})
		}
		anyNode := rapid.Custom(func(t *rapid.T) node { return node(rapid.IntRange(0, size-1).Draw(t, "node")) })
		for range rapid.IntRange(0, 60).Draw(t, "joins") {
			x, y := anyNode.Draw(t, "x"), anyNode.Draw(t, "y")
			b.join(x, y)
			kept, gone := min(want[x], want[y]), max(want[x], want[y])
			for n := range want {
				if want[n] == gone {
					want[n] = kept
				}
			}
		}
		for n, root := range want {
			if got := b.root(node(n)); got != root {
				t.Fatalf("the root of %d is %d, want %d", n, got, root)
			}
		}
	})
}
