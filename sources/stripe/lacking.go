package stripe

import (
	"errors"
	"slices"
	"strings"
)

// This file notices a list that is empty by mistake, from what Stripe's other records say.

// lacks says which record the payment names that no list returned, or is blank.
func (r *record) lacks(orderRef string) string {
	switch {
	case r.lacksDispute():
		return "is disputed, but Stripe does not list the dispute"
	case r.lacksRefund():
		return "has a refund that Stripe does not list"
	case orderRef == "" && r.lacksInvoice():
		return "was billed by an invoice that Stripe does not list"
	}
	return ""
}

func (r *record) lacksDispute() bool {
	return r.charge != nil && r.charge.Disputed && len(r.disputes) == 0
}

// lacksRefund matters because the charge's total does not say whether a refund is pending, has succeeded, or only released a hold.
func (r *record) lacksRefund() bool {
	if r.charge == nil || !r.collected() {
		return false
	}
	return r.unlistedRefunds() > 0 || r.charge.AmountRefunded > 0 && len(r.refunds) == 0
}

func (r *record) lacksInvoice() bool {
	return r.intent != nil && r.invoice == nil && r.intent.AmountReceived > 0 && strings.HasPrefix(r.intent.PaymentDetails.OrderReference, "in_")
}

// eventDelaySeconds is ample time for an event to show in the list.
const eventDelaySeconds = 10 * 60

var errNoEvents = errors.New("its list of events is empty, although it lists payments, refunds or disputes of that time")

// lacksEvents reports whether no event was listed for the span, although other lists show that it has some.
// A failed refund or a capture may then have been missed.
func (r *loader) lacksEvents(listed span) bool {
	certain := span{listed.From + eventDelaySeconds, listed.To - eventDelaySeconds}
	expected := false
	for _, rec := range r.records {
		if rec.lastEvent > 0 {
			return false
		}
		expected = expected || rec.hasEventIn(certain)
	}
	return expected
}

// hasEventIn reports whether Stripe must have logged one of changeEvents for the payment in the span.
func (r *record) hasEventIn(s span) bool {
	// Other payments may succeed long after their charge was created.
	paidAtOnce := r.intent != nil && r.intent.Status == "succeeded" && r.intent.CaptureMethod != "manual" &&
		r.charge != nil && r.charge.Method.Type == "card"
	return paidAtOnce && s.contains(r.charge.Created) ||
		slices.ContainsFunc(r.refunds, func(f *refund) bool { return f.Status == "succeeded" && s.contains(f.Created) }) ||
		slices.ContainsFunc(r.disputes, func(d *dispute) bool { return s.contains(d.Created) })
}
