package stripe

import (
	"context"
	"net/url"
	"slices"
)

// This file finds the changes to older payments in a time whose events Stripe no longer has.
// Most of them have no date, so it takes every record that can have changed in that time.

// How long after its creation an object can still change.
const (
	refundFailureSeconds = 31 * day
	// A SEPA debit, the slowest, takes up to 14 business days.
	longestDebitSeconds = 21 * day
	// Stripe retries an invoice's payment for up to two months.
	invoiceRetrySeconds = 62 * day
	// Stripe expects a dispute to take up to three months. This is twice that.
	longestDisputeSeconds = 180 * day
)

// debitMethods are the payment methods whose charges stay pending for days.
var debitMethods = []string{
	"ach_debit", "acss_debit", "au_becs_debit", "bacs_debit", "nz_bank_account", "payto", "sepa_debit", "sofort", "us_bank_account",
}

var openDisputeStatuses = []string{"needs_response", "under_review", "warning_needs_response", "warning_under_review"}

// splitAtEventLog returns the part of the window whose events are gone, and the rest. Either may be empty.
func (p *Provider) splitAtEventLog(window span) (unlogged, logged span) {
	oldest := p.env.Now().Unix() - eventLogSeconds
	return span{window.From, min(oldest, window.To)}, span{max(window.From, oldest), window.To}
}

// preceding is the time of that length before the span. It is empty if the span is.
func (s span) preceding(seconds int64) span {
	if s.empty() {
		return span{}
	}
	return span{max(s.From-seconds, 0), s.From}
}

// refundsFailedIn returns the earlier refunds that may have failed in the span.
func (p *Provider) refundsFailedIn(ctx context.Context, unlogged span) ([]*refund, error) {
	refunds, err := listCreated[*refund](ctx, p, refundsPath, nil, unlogged.preceding(refundFailureSeconds))
	return slices.DeleteFunc(refunds, func(f *refund) bool { return f.Status != "failed" && f.Status != "canceled" }), err
}

// disputesClosedIn returns the earlier disputes that may have closed in the span. Disputes are few, so all are listed.
func (p *Provider) disputesClosedIn(ctx context.Context, unlogged span) ([]*dispute, error) {
	disputes, err := listCreated[*dispute](ctx, p, disputesPath, nil, unlogged.preceding(unlogged.From))
	return slices.DeleteFunc(disputes, func(d *dispute) bool { return !d.mayHaveClosedIn(unlogged) }), err
}

func (d *dispute) mayHaveClosedIn(s span) bool {
	if slices.Contains(openDisputeStatuses, d.Status) {
		return false
	}
	// The money that comes back dates a win. Nothing dates a loss.
	for _, t := range d.Transactions {
		if t.Amount > 0 && d.Status == "won" {
			return s.contains(t.Created)
		}
	}
	return d.Created+longestDisputeSeconds >= s.From
}

// chargesEndedIn returns the earlier holds and debits that may have been collected, or have failed, in the span.
func (p *Provider) chargesEndedIn(ctx context.Context, unlogged span) ([]*charge, error) {
	query := expand("data.payment_intent.latest_charge")
	charges, err := listCreated[*charge](ctx, p, chargesPath, query, unlogged.preceding(longestHoldSeconds))
	return slices.DeleteFunc(charges, func(c *charge) bool { return !c.mayHaveEndedIn(unlogged) }), err
}

func (c *charge) mayHaveEndedIn(s span) bool {
	in := c.Intent.Object
	switch {
	case in != nil && in.CanceledAt > 0:
		return s.contains(in.CanceledAt)
	case slices.Contains(debitMethods, c.Method.Type):
		return c.Status != "pending" && c.Created+longestDebitSeconds >= s.From
	case c.Method.Card.CaptureBefore > 0:
		return c.Method.Card.CaptureBefore >= s.From
	}
	return in != nil && in.CaptureMethod == "manual" && c.Status != "failed"
}

// invoicesPaidIn returns the earlier invoices that were paid in the span.
func (p *Provider) invoicesPaidIn(ctx context.Context, unlogged span) ([]*invoice, error) {
	invoices, err := listCreated[*invoice](ctx, p, invoicesPath, url.Values{"status": {"paid"}}, unlogged.preceding(invoiceRetrySeconds))
	return slices.DeleteFunc(invoices, func(in *invoice) bool { return !unlogged.contains(in.Transitions.PaidAt) }), err
}

// unloggedBillingChanges stands in for the billing events of the span. It returns the ids of subscriptions and of intents.
func (p *Provider) unloggedBillingChanges(ctx context.Context, unlogged span) (subscriptions, intents []string, _ error) {
	var invoices []*invoice
	var refunds []*refund
	var disputes []*dispute
	err := runAll(ctx,
		into(&invoices, func(ctx context.Context) ([]*invoice, error) { return p.invoicesPaidIn(ctx, unlogged) }),
		into(&refunds, func(ctx context.Context) ([]*refund, error) { return p.refundsFailedIn(ctx, unlogged) }),
		into(&disputes, func(ctx context.Context) ([]*dispute, error) { return p.disputesClosedIn(ctx, unlogged) }),
	)
	for _, in := range invoices {
		subscriptions = append(subscriptions, in.subscriptionID())
	}
	for _, f := range refunds {
		intents = append(intents, f.Intent)
	}
	for _, d := range disputes {
		intents = append(intents, d.Intent)
	}
	return subscriptions, intents, err
}

// unloggedChanges returns the steps that stand in for the events of the span. They make no request if it is empty.
func (r *loader) unloggedChanges(unlogged span) []step {
	// These refunds and disputes only point to their payments, which are then read with all of theirs.
	markChanged := func(v *reversal) { r.record(v.paymentID()).changedUnlogged = true }
	return []step{
		collect(r, func(f *refund) { markChanged(&f.reversal) }, func(ctx context.Context) ([]*refund, error) {
			return r.refundsFailedIn(ctx, unlogged)
		}),
		collect(r, func(d *dispute) { markChanged(&d.reversal) }, func(ctx context.Context) ([]*dispute, error) {
			return r.disputesClosedIn(ctx, unlogged)
		}),
		collect(r, r.addCharge, func(ctx context.Context) ([]*charge, error) { return r.chargesEndedIn(ctx, unlogged) }),
	}
}
