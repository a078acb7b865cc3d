package compare

import (
	"testing"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
)

func TestAFailedRefundIsOwedUntilAnotherReplacesIt(t *testing.T) {
	const failed, sent, pending = reconcile.Failed, reconcile.Succeeded, reconcile.Pending
	type refunds = []reconcile.Refund
	refund := func(status reconcile.Status, n int64, hoursAgo float64) reconcile.Refund {
		return reconcile.Refund{Status: status, Amount: cents(n), At: recordtest.In(-hoursAgo / 24)}
	}
	canceled := refund(failed, 3000, 2)
	canceled.Canceled = true
	for name, c := range map[string]struct {
		refunds refunds
		owed    int64
	}{
		"failed":                  {refunds{refund(failed, 3000, 2)}, 3000},
		"failed twice":            {refunds{refund(failed, 3000, 2), refund(failed, 3000, 1)}, 3000},
		"sent again":              {refunds{refund(failed, 3000, 2), refund(sent, 3000, 1)}, 0},
		"on its way again":        {refunds{refund(failed, 3000, 2), refund(pending, 3000, 1)}, 0},
		"a part sent again":       {refunds{refund(failed, 3000, 2), refund(sent, 1000, 1)}, 2000},
		"after another refund":    {refunds{refund(sent, 3000, 2), refund(failed, 3000, 1)}, 3000},
		"after all had gone back": {refunds{refund(sent, 10000, 2), refund(failed, 10000, 1)}, 0},
		"canceled":                {refunds{canceled}, 0},
	} {
		o, p := order(reconcile.Succeeded), payment("pi_1", 10000)
		p.Refunds = c.refunds
		for _, r := range c.refunds {
			if r.Status == sent {
				p.Refunded = p.Refunded.Add(r.Amount)
			}
		}
		o.Refunded = p.Refunded
		tally := compared(orders{o}, payments{p}).Tally
		kind := tally.Kind()
		if (kind == reconcile.RefundNotSent) != (c.owed > 0) || tally.AtRisk(kind) != cents(c.owed) {
			t.Errorf("%s: kind %q, %s at risk", name, kind, tally.AtRisk(kind))
		}
	}
}
