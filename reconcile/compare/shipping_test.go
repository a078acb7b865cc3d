package compare

import (
	"strings"
	"testing"
	"time"

	"payrecon/reconcile"
)

// Most rows are what an installed Medusa stored, which lowers an order's amount with every refund and edit.
func TestPricesThatChangeAndSafeToShip(t *testing.T) {
	t.Parallel()
	now := time.Date(2026, 12, 15, 0, 0, 0, 0, time.UTC)
	cents := func(n int64) reconcile.Amount { return reconcile.MinorUnits(n, 2) }
	const paid, yes, no = reconcile.Succeeded, reconcile.Yes, reconcile.No
	for name, c := range map[string]struct {
		status                     reconcile.Status
		amount, captured, refunded int64 // in the shop
		charged, returned          int64 // at the provider
		inReview                   bool

		kind   reconcile.Kind
		atRisk int64
		safe   reconcile.Reply
		says   string
	}{
		"paid":                                {status: paid, amount: 100, captured: 100, charged: 100, safe: yes},
		"free":                                {status: paid, safe: yes},
		"refunded in part":                    {status: paid, amount: 100, captured: 100, refunded: 70, charged: 100, returned: 70, safe: yes},
		"refunded in part, and lowered":       {status: paid, amount: 30, captured: 100, refunded: 70, charged: 100, returned: 70, safe: yes},
		"refunded in full":                    {status: paid, amount: 100, captured: 100, refunded: 100, charged: 100, returned: 100, safe: no},
		"refunded in full, and lowered":       {status: paid, captured: 100, refunded: 100, charged: 100, returned: 100, safe: no},
		"edited down and refunded":            {status: paid, amount: 50, captured: 100, refunded: 50, charged: 100, returned: 50, safe: yes},
		"refunded in part, then edited up":    {status: reconcile.Underpaid, amount: 80, captured: 100, refunded: 70, charged: 100, returned: 70, safe: no},
		"paid another way, charge given back": {status: paid, charged: 100, returned: 100, safe: yes},
		"on hold in the shop":                 {status: reconcile.PaidOnHold, amount: 100, captured: 100, charged: 100, safe: no, says: "on hold"},
		"in the provider's review":            {status: paid, amount: 100, captured: 100, charged: 100, inReview: true, safe: no, says: "fraud review"},
		"edited down": {
			status: paid, amount: 60, captured: 100, charged: 100,
			kind: reconcile.AmountMismatch, atRisk: 40, safe: yes, says: "EUR 0.40 is owed back. Refund the difference once",
		},
		"edited down to nothing": {
			status: paid, captured: 100, charged: 100,
			kind: reconcile.AmountMismatch, atRisk: 100, safe: yes, says: "EUR 1.00 is owed back",
		},
		"refunded in part, then edited down": {
			status: paid, amount: 30, captured: 100, refunded: 20, charged: 100, returned: 20,
			kind: reconcile.AmountMismatch, atRisk: 50, safe: yes, says: "EUR 0.50 is owed back",
		},
		"edited down, and refunded at the provider alone": {
			status: paid, amount: 50, captured: 100, charged: 100, returned: 50,
			kind: reconcile.RefundNotRecorded, atRisk: 50, safe: yes, says: "without sending it",
		},
		"edited down, and the refund failed": {
			status: paid, amount: 50, captured: 100, refunded: 50, charged: 100,
			kind: reconcile.RefundNotSent, atRisk: 50, safe: yes, says: "send the refund",
		},
	} {
		var group Comparison
		group.Group.Orders = []reconcile.Order{{
			ID: "7", Status: c.status, Currency: "EUR", CreatedAt: now,
			Amount: cents(c.amount), Captured: cents(c.captured), HasCaptured: true, Refunded: cents(c.refunded),
		}}
		if c.charged > 0 {
			group.Group.Payments = []reconcile.Payment{{
				ID: "pi_1", Status: paid, Currency: "EUR", CreatedAt: now, Details: reconcile.Details{InReview: c.inReview},
				Amount: cents(c.charged), Captured: cents(c.charged), Refunded: cents(c.returned),
			}}
		}
		group.Count(&Context{Now: now})
		kind := group.Tally.Kind()
		answer := group.Answer(reconcile.Matched, false)
		said := answer.Summary
		if kind != "" {
			answer = group.Answer(reconcile.Mismatched, false)
			said = group.Explain(kind) + " " + group.Tally.Advice(kind)
		}
		if atRisk := group.Tally.AtRisk(kind); kind != c.kind || atRisk != cents(c.atRisk) || answer.SafeToShip != c.safe || !strings.Contains(said, c.says) {
			t.Errorf("%s: kind %q, %s at risk, safe to ship %s: %s", name, kind, atRisk, answer.SafeToShip, said)
		}
	}
}
