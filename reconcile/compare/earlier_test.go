package compare

import (
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

func TestPaymentThatBeganBeforeItsOrder(t *testing.T) {
	t.Parallel()
	const day = times.Day
	unpaid, paid := order(reconcile.Pending), order(reconcile.Succeeded)
	storing := order(reconcile.Pending, func(o *reconcile.Order) { o.PaymentID = "pi_1" })
	// The times are counted from the order's creation.
	made := func(opened, submitted, changed time.Duration, edits ...func(*reconcile.Payment)) payments {
		p := payment("pi_1", 10000, edits...)
		p.OrderRef = "7"
		p.CreatedAt = paid.CreatedAt.Add(opened)
		p.SubmittedAt = paid.CreatedAt.Add(submitted)
		p.ChangedAt = paid.CreatedAt.Add(changed)
		return payments{p}
	}
	atTill := func(p *reconcile.Payment) { p.Provider = "till" }
	for name, c := range map[string]struct {
		order    reconcile.Order
		payments payments
		tooEarly bool
	}{
		"settled after the order":          {unpaid, made(-time.Hour, -time.Hour, time.Hour), true},
		"authorized just before":           {unpaid, made(-time.Minute, -time.Minute, time.Hour), false},
		"ended just before":                {unpaid, made(-time.Minute, -time.Minute, -time.Minute), true},
		"opened with the cart":             {unpaid, made(-9*day, time.Minute, time.Minute), false},
		"the order stores its id":          {storing, made(-9*day, -9*day, time.Hour), false},
		"a file's date, the day before":    {unpaid, made(-day, -day, time.Hour, atTill), false},
		"a file's date, days before":       {unpaid, made(-3*day, -3*day, time.Hour, atTill), true},
		"a canceled order":                 {order(reconcile.Canceled), made(-day, -day, time.Hour), true},
		"paid, by a late notification":     {paid, made(-3*day, -3*day, time.Hour), false},
		"paid, and days older":             {paid, made(-5*day, -5*day, time.Hour), true},
		"created when the debit settled":   {paid, made(-9*day, -9*day, time.Second), false},
		"created then, and refunded later": {order(reconcile.Refunded), made(-9*day, -9*day, time.Hour, refunded(10000)), false},
		"beside the order's own payment":   {paid, append(made(-day, -day, -day), payment("pi_2", 10000)), true},
	} {
		if got := compared(orders{c.order}, c.payments).Tally.references.paidTooEarly != ""; got != c.tooEarly {
			t.Errorf("%s: too early is %t", name, got)
		}
	}
}

func TestDuplicateOfAnotherCustomerIsNotSimplyRefunded(t *testing.T) {
	t.Parallel()
	by := func(id string) func(*reconcile.Payment) { return func(p *reconcile.Payment) { p.CustomerID = id } }
	for _, c := range []struct {
		ordered, first, second string
		inDoubt                bool
	}{
		{"", "cus_1", "cus_1", false}, {"", "", "cus_1", false}, {"cus_1", "cus_1", "cus_1", false},
		{"", "cus_1", "cus_2", true}, {"cus_2", "cus_1", "", true},
	} {
		o := order(reconcile.Succeeded, func(o *reconcile.Order) { o.CustomerID = c.ordered })
		got := compared(orders{o}, payments{payment("pi_1", 10000, by(c.first)), payment("pi_2", 10000, by(c.second))})
		if advice := got.Tally.Advice(got.Tally.Kind()); strings.HasPrefix(advice, AdviceFindOwner) != c.inDoubt {
			t.Errorf("%+v: %s", c, advice)
		}
	}
}
