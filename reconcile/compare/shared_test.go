package compare

import (
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
)

func TestOrdersThatShareAPaymentAreAnsweredOneByOne(t *testing.T) {
	t.Parallel()
	context := &Context{Now: time.Date(2026, 12, 15, 0, 0, 0, 0, time.UTC)}
	euros := func(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 0) }
	const paid, canceled, refunded = reconcile.Succeeded, reconcile.Canceled, reconcile.Refunded
	// The orders A, B and C cost 50, 30 and 10. A is paid.
	for name, c := range map[string]struct {
		b, c               reconcile.Status
		recorded, returned int64 // of B in the shop, and of all at the provider
		safe, says         string
	}{
		"all are paid":           {b: paid, c: paid, safe: "A B C pi_1"},
		"one is refunded":        {b: refunded, c: paid, returned: 30, safe: "A C"},
		"by its amount alone":    {b: paid, c: paid, recorded: 30, returned: 30, safe: "A C"},
		"refunded in part":       {b: paid, c: paid, recorded: 5, returned: 5, safe: "A B C pi_1"},
		"canceled and refunded":  {b: canceled, c: paid, returned: 30, safe: "A C"},
		"too much went back":     {b: canceled, c: paid, recorded: 30, returned: 60},
		"nobody recorded whose":  {b: paid, c: paid, returned: 30},
		"one is on hold":         {b: reconcile.PaidOnHold, c: paid, safe: "A C"},
		"one is canceled":        {b: canceled, c: paid, safe: "A C", says: "order B is canceled, which leaves EUR 30.00 over. Send back only EUR 30.00"},
		"after another's refund": {b: refunded, c: canceled, returned: 30, safe: "A", says: "Send back only EUR 10.00"},
	} {
		var group Comparison
		for i, status := range []reconcile.Status{paid, c.b, c.c} {
			group.Group.Orders = append(group.Group.Orders, reconcile.Order{
				ID: "ABC"[i : i+1], PaymentID: "pi_1", Status: status, Currency: "EUR", CreatedAt: context.Now, Amount: euros(int64(50 - 20*i)),
			})
		}
		group.Group.Orders[1].Refunded = euros(c.recorded)
		group.Group.Payments = []reconcile.Payment{{
			ID: "pi_1", Status: paid, Currency: "EUR", CreatedAt: context.Now, Amount: euros(90), Captured: euros(90), Refunded: euros(c.returned),
		}}
		group.Count(context)
		var safe []string
		for _, key := range []string{"A", "B", "C", "pi_1"} {
			asked := group.About([]string{key}, context)
			if asked.Answer(reconcile.Matched, false).SafeToShip == reconcile.Yes {
				safe = append(safe, key)
			} else if len(c.safe) > 0 && asked.ShippingObstacle() == "" {
				t.Errorf("%s: accepting a difference would let %s ship", name, key)
			}
		}
		if got := strings.Join(safe, " "); got != c.safe {
			t.Errorf("%s: safe to ship are %q, want %q", name, got, c.safe)
		}
		kind := group.Tally.Kind()
		if said := group.Explain(kind) + " " + group.Tally.Advice(kind); !strings.Contains(said, c.says) {
			t.Errorf("%s: %q lacks %q", name, said, c.says)
		}
	}
}
