package compare

import (
	"fmt"
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/match"
)

func TestMain(m *testing.M) { recordtest.Main(m) }

var cents = recordtest.Cents

type (
	orders   = []reconcile.Order
	payments = []reconcile.Payment
)

// order is for EUR 100.00, and was placed three hours ago.
func order(status reconcile.Status, edits ...func(*reconcile.Order)) reconcile.Order {
	o := reconcile.Order{ID: "7", Status: status, Currency: "EUR", Amount: cents(10000), CreatedAt: recordtest.In(-0.125)}
	for _, edit := range edits {
		edit(&o)
	}
	return o
}

// payment has captured so many cents at the account eu.
func payment(id string, captured int64, edits ...func(*reconcile.Payment)) reconcile.Payment {
	p := reconcile.Payment{
		Provider: "eu", ID: id, Status: reconcile.Succeeded, Currency: "EUR", Amount: cents(captured), Captured: cents(captured), CreatedAt: recordtest.In(-0.125),
	}
	for _, edit := range edits {
		edit(&p)
	}
	return p
}

func refunded(n int64) func(*reconcile.Payment) {
	return func(p *reconcile.Payment) { p.Refunded = cents(n) }
}

func refunding(n int64, days float64) func(*reconcile.Payment) {
	return func(p *reconcile.Payment) {
		p.CreatedAt = recordtest.In(min(days, -0.125))
		p.Refunds = []reconcile.Refund{{Status: reconcile.Pending, Amount: cents(n), At: recordtest.In(days)}}
	}
}

func disputed(state reconcile.DisputeState, n int64) func(*reconcile.Payment) {
	return func(p *reconcile.Payment) { p.Disputes = []reconcile.Dispute{{State: state, Amount: cents(n)}} }
}

// uncaptured has been in that status for so many days.
func uncaptured(status reconcile.Status, days float64) func(*reconcile.Payment) {
	return func(p *reconcile.Payment) {
		p.Status = status
		p.Captured = reconcile.Amount{}
		p.CreatedAt = recordtest.In(-days)
	}
}

func madeDaysAgo(days float64) func(*reconcile.Payment) {
	return func(p *reconcile.Payment) { p.CreatedAt = recordtest.In(-days) }
}

func shopCaptured(n int64) func(*reconcile.Order) {
	return func(o *reconcile.Order) { o.Captured, o.HasCaptured = cents(n), true }
}

func shopRefunded(n int64) func(*reconcile.Order) {
	return func(o *reconcile.Order) { o.Refunded = cents(n) }
}

func numbered(id string) func(*reconcile.Order) { return func(o *reconcile.Order) { o.ID = id } }
func placedLongAgo(o *reconcile.Order)          { o.CreatedAt = recordtest.In(-60) }

func compared(o orders, p payments) *Comparison {
	c := &Comparison{Group: match.Group{Orders: o, Payments: p}}
	c.Count(&Context{
		Now:      recordtest.Now,
		Accounts: []Account{{Name: "eu", Siblings: []string{"us"}}, {Name: "us", Siblings: []string{"eu"}}, {Name: "till", RoughTimes: true}},
		EarlierOrder: func(_ *match.Group, p *reconcile.Payment, claimed bool) string {
			if p.ID == "pi_earlier" && !claimed {
				return "7"
			}
			return ""
		},
	})
	return c
}

func TestTheRulesOfMoney(t *testing.T) {
	const paid, pending, canceled = reconcile.Succeeded, reconcile.Pending, reconcile.Canceled
	whole := payments{payment("pi_1", 10000)}
	at := func(provider string) func(*reconcile.Order) {
		return func(o *reconcile.Order) { o.Provider = provider }
	}
	fragment := func(p *reconcile.Payment) { p.Fragment = true }
	for name, c := range map[string]struct {
		orders   orders
		payments payments
		want     string // the kind, the difference and the money at risk
	}{
		"paid":                            {orders{order(paid)}, whole, ""},
		"paid in two parts":               {orders{order(paid)}, payments{payment("pi_1", 6000), payment("pi_2", 4000)}, ""},
		"declined, then paid":             {orders{order(paid)}, payments{payment("pi_1", 10000, uncaptured(reconcile.Failed, 0)), payment("pi_2", 10000)}, ""},
		"abandoned":                       {orders{order(pending)}, nil, ""},
		"free":                            {orders{order(paid, func(o *reconcile.Order) { o.Amount = cents(0) })}, nil, ""},
		"canceled and refunded":           {orders{order(canceled)}, payments{payment("pi_1", 10000, refunded(10000))}, ""},
		"a second charge refunded":        {orders{order(paid)}, payments{whole[0], payment("pi_2", 10000, refunded(10000))}, ""},
		"a refund on both sides":          {orders{order(paid, shopRefunded(3000))}, payments{payment("pi_1", 10000, refunded(3000))}, ""},
		"a refund of no stated amount":    {orders{order(reconcile.PartiallyRefunded)}, payments{payment("pi_1", 10000, refunded(3000))}, ""},
		"a dispute that was won":          {orders{order(paid)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeWon, 10000))}, ""},
		"paid at another company":         {orders{order(paid, at("till"))}, whole, ""},
		"an unmapped status":              {orders{order(reconcile.Unknown, func(o *reconcile.Order) { o.Invalid = "status" })}, whole, "invalid_record 100 100"},
		"no order":                        {nil, whole, "missing_order 100 100"},
		"no order, and declined":          {nil, payments{payment("pi_1", 10000, uncaptured(reconcile.Failed, 0))}, ""},
		"the number was used again":       {orders{order(pending)}, payments{payment("pi_earlier", 10000)}, "missing_order 100 100"},
		"used again, and paid itself":     {orders{order(paid)}, payments{payment("pi_earlier", 10000), whole[0]}, "missing_order 100 100"},
		"a lost order entered again":      {orders{order(paid)}, payments{payment("pi_earlier", 10000)}, ""},
		"another currency":                {orders{order(paid)}, payments{payment("pi_1", 10000, func(p *reconcile.Payment) { p.Currency = "USD" })}, "currency_mismatch -100 100"},
		"an open dispute":                 {orders{order(paid)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeOpen, 10000))}, "dispute 0 100"},
		"a dispute after canceling":       {orders{order(canceled)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeOpen, 10000))}, "dispute 100 100"},
		"a lost dispute":                  {orders{order(paid)}, payments{payment("pi_1", 10000, disputed(reconcile.DisputeLost, 10000))}, "dispute -100 100"},
		"a chargeback without its sale":   {orders{order(paid)}, payments{payment("pi_1", 0, fragment, disputed(reconcile.DisputeLost, 10000))}, "dispute -100 100"},
		"a refund without its sale":       {orders{order(paid)}, payments{payment("pi_1", 0, fragment, refunded(3000))}, "refund_not_recorded -30 30"},
		"charged twice":                   {orders{order(paid)}, payments{whole[0], payment("pi_2", 10000)}, "duplicate_charge 100 100"},
		"paid after canceling":            {orders{order(canceled)}, whole, "paid_after_cancel 100 100"},
		"refunded only on paper":          {orders{order(reconcile.Refunded)}, whole, "refund_not_sent 100 100"},
		"refunded only at the provider":   {orders{order(paid)}, payments{payment("pi_1", 10000, refunded(3000))}, "refund_not_recorded -30 30"},
		"a hold about to lapse":           {orders{order(paid)}, payments{payment("pi_1", 10000, uncaptured(reconcile.Authorized, 6))}, "not_captured -100 100"},
		"a debit that never settles":      {orders{order(pending)}, payments{payment("pi_1", 10000, uncaptured(pending, 15))}, "stuck_pending 0 100"},
		"no payment":                      {orders{order(paid)}, nil, "paid_without_payment -100 100"},
		"a cent short":                    {orders{order(paid)}, payments{payment("pi_1", 9999)}, "amount_mismatch -0.01 0.01"},
		"a lost webhook":                  {orders{order(pending)}, whole, "missed_completion 100 100"},
		"another id stored":               {orders{order(paid, func(o *reconcile.Order) { o.PaymentID = "pi_9" })}, whole, "reference_mismatch 0 0"},
		"paid into the other account":     {orders{order(paid, at("us"))}, whole, "reference_mismatch 0 0"},
		"paid a month before it was made": {orders{order(paid)}, payments{payment("pi_1", 10000, madeDaysAgo(30))}, "reference_mismatch 0 0"},
	} {
		tally := &compared(c.orders, c.payments).Tally
		got := ""
		if kind := tally.Kind(); kind != "" {
			got = fmt.Sprint(kind, " ", tally.Difference(), " ", tally.AtRisk(kind))
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestWhatForbidsAFix(t *testing.T) {
	type payEdit = func(*reconcile.Payment)
	for name, c := range map[string]struct {
		order     func(*reconcile.Order)
		payment   payEdit
		forbidden bool
	}{
		"nothing":                          {},
		"paid minutes before it was made":  {payment: madeDaysAgo(0.13), forbidden: true},
		"paid hours before it was made":    {payment: madeDaysAgo(0.25), forbidden: true},
		"the same, and it stores the id":   {payment: madeDaysAgo(0.25), order: func(o *reconcile.Order) { o.PaymentID = "pi_1" }},
		"the same, in a file of days":      {payment: func(p *reconcile.Payment) { p.Provider, p.CreatedAt = "till", recordtest.In(-1) }},
		"in a fraud review":                {payment: func(p *reconcile.Payment) { p.InReview = true }, forbidden: true},
		"a dispute that was won":           {payment: disputed(reconcile.DisputeWon, 10000), forbidden: true},
		"a refund on its way":              {payment: refunding(100, 0), forbidden: true},
		"the order names another account":  {order: func(o *reconcile.Order) { o.Provider = "us" }, forbidden: true},
		"the payment has another customer": {order: func(o *reconcile.Order) { o.CustomerID = "a" }, payment: func(p *reconcile.Payment) { p.CustomerID = "b" }, forbidden: true},
	} {
		o, p := order(reconcile.Pending), payment("pi_1", 10000)
		if c.order != nil {
			c.order(&o)
		}
		if c.payment != nil {
			c.payment(&p)
		}
		got := compared(orders{o}, payments{p})
		if got.Tally.Kind() != reconcile.MissedCompletion || (got.Hazard() != "") != c.forbidden {
			t.Errorf("%s: %s with the hazard %q", name, got.Tally.Kind(), got.Hazard())
		}
	}
}

func TestRulesAreInTheOrderOfKindsAndEachHasAdvice(t *testing.T) {
	for i, r := range rules {
		if r.kind != reconcile.Kinds[i] {
			t.Errorf("rule %d is %s, want %s", i, r.kind, reconcile.Kinds[i])
		}
	}
	for _, kind := range reconcile.Kinds {
		if UsualAdvice(kind) == "" {
			t.Errorf("%s has no advice", kind)
		}
	}
}

func TestDigestsAreThoseOfStoreFormat1(t *testing.T) {
	now := recordtest.Now
	o := reconcile.Order{
		ID: "1042", Reference: "SO-1042", PaymentID: "pi_1", Provider: "stripe", CustomerID: "cus_1", Status: reconcile.PartiallyRefunded, RawStatus: "part",
		Currency: "EUR", Amount: cents(10000), Captured: cents(10000), HasCaptured: true, Refunded: reconcile.MinorUnits(20001, 3),
		CreatedAt: now, UpdatedAt: recordtest.In(1.0 / 24),
	}
	first := payment("pi_1", 10000, refunded(3000))
	first.RawStatus = "succeeded"
	first.Refunds = []reconcile.Refund{{Status: reconcile.Succeeded, Amount: cents(3000)}}
	first.Disputes = []reconcile.Dispute{{State: reconcile.DisputeOpen, Amount: cents(500), RespondBy: recordtest.In(10)}}
	second := payment("pi_2", 100, func(p *reconcile.Payment) { p.Currency = "USD" })
	if stake, digest := compared(orders{o}, payments{first, second}).Digests(); stake != -5718369376249207134 || digest != -1267123445817010014 {
		t.Errorf("the stake is %d and the digest %d", stake, digest)
	}
}
