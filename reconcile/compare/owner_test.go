package compare

import (
	"strings"
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
	"payrecon/reconcile/match"
)

func TestShortfallsAndTheShopsOwnDisputes(t *testing.T) {
	t.Parallel()
	part := payments{payment("pi_1", 2000)}
	restHeld := func(p *reconcile.Payment) { p.Status, p.Amount = reconcile.Authorized, cents(10000) }
	for name, c := range map[string]struct {
		order    reconcile.Order
		payments payments
		kind     reconcile.Kind
		atRisk   int64
		says     string
	}{
		"edited up":            {order(reconcile.Succeeded, shopCaptured(2000)), part, reconcile.AmountMismatch, 8000, "EUR 80.00 short"},
		"a deposit":            {order(reconcile.Underpaid, shopCaptured(2000)), part, "", 0, "EUR 80.00 short of the price, so it is not safe"},
		"the rest is held":     {order(reconcile.Succeeded, shopCaptured(2000)), payments{payment("pi_1", 2000, restHeld)}, "", 0, ""},
		"all has gone back":    {order(reconcile.Refunded, shopCaptured(2000)), payments{payment("pi_1", 2000, refunded(2000))}, "", 0, "gone back"},
		"disputed in the shop": {order(reconcile.Disputed), payments{payment("pi_1", 10000)}, reconcile.DisputeKind, 0, "the shop has the order as disputed"},
	} {
		got := compared(orders{c.order}, c.payments)
		kind, answer := got.Tally.Kind(), got.Answer(reconcile.Matched, false)
		said := answer.Summary
		if kind != "" {
			said = got.Explain(kind) + got.ShippingObstacle()
		}
		if kind != c.kind || got.Tally.AtRisk(kind) != cents(c.atRisk) || answer.SafeToShip != reconcile.No || !strings.Contains(said, c.says) {
			t.Errorf("%s: kind %q, %s at risk, safe to ship %s: %s", name, kind, got.Tally.AtRisk(kind), answer.SafeToShip, said)
		}
	}
}

func TestAnotherOrdersPaymentID(t *testing.T) {
	t.Parallel()
	const yes, no = reconcile.Yes, reconcile.No
	stores := func(o *reconcile.Order) { o.PaymentID = "pi_1" }
	names := func(id string) func(*reconcile.Payment) { return func(p *reconcile.Payment) { p.OrderRef = id } }
	for name, c := range map[string]struct {
		status         reconcile.Status // of order 8, beside the paid order 7
		payment        reconcile.Payment
		kind           reconcile.Kind
		charged8, safe reconcile.Reply
	}{
		"pending":                   {reconcile.Pending, payment("pi_1", 10000), reconcile.ReferenceMismatch, no, yes},
		"canceled":                  {reconcile.Canceled, payment("pi_1", 10000, names("7")), reconcile.ReferenceMismatch, no, yes},
		"the other is paid short":   {reconcile.Pending, payment("pi_1", 9000, names("7")), reconcile.AmountMismatch, no, no},
		"it names the unpaid order": {reconcile.Pending, payment("pi_1", 10000, names("8")), reconcile.ReferenceMismatch, yes, no},
		"it pays for both":          {reconcile.Pending, payment("pi_1", 20000, names("7")), reconcile.MissedCompletion, yes, yes},
	} {
		got := compared(orders{order(reconcile.Succeeded, stores), order(c.status, numbered("8"), stores)}, payments{c.payment})
		about := func(id string) Answer {
			return got.About([]string{id}, &Context{Now: recordtest.Now}).Answer(reconcile.Mismatched, false)
		}
		if got.Tally.Kind() != c.kind || about("8").Charged != c.charged8 || about("7").SafeToShip != c.safe {
			t.Errorf("%s: kind %q, order 8 %v, order 7 %v", name, got.Tally.Kind(), about("8"), about("7"))
		}
	}
}

func TestAReferenceThatIsAnotherOrdersID(t *testing.T) {
	t.Parallel()
	same := func(*reconcile.Order) {}
	for name, c := range map[string]struct {
		own, rival func(*reconcile.Order)
		withheld   bool
	}{
		"both fit":                 {same, same, true},
		"it stores the payment":    {func(o *reconcile.Order) { o.PaymentID = "pi_1" }, same, false},
		"the other has a payment":  {same, func(o *reconcile.Order) { o.PaymentID = "pi_2" }, false},
		"another amount":           {same, func(o *reconcile.Order) { o.Amount = cents(1) }, false},
		"another currency":         {same, func(o *reconcile.Order) { o.Currency = "USD" }, false},
		"the other was made later": {same, func(o *reconcile.Order) { o.CreatedAt = recordtest.Now }, false},
	} {
		own := order(reconcile.Pending, c.own)
		own.Reference = "8"
		paid := payment("pi_1", 10000, func(p *reconcile.Payment) { p.OrderRef = "8" })
		got := Comparison{Group: match.Group{Orders: orders{own}, Payments: payments{paid}}}
		got.Count(&Context{Now: recordtest.Now, RowsOf: func(id string) orders { return orders{order(reconcile.Pending, numbered(id), c.rival)} }})
		safe := got.Answer(reconcile.Mismatched, false).SafeToShip == reconcile.Yes
		if got.Tally.Kind() != reconcile.MissedCompletion || (got.Hazard() != "") != c.withheld || safe == c.withheld {
			t.Errorf("%s: %s with the hazard %q, safe to ship %t", name, got.Tally.Kind(), got.Hazard(), safe)
		}
	}
}
