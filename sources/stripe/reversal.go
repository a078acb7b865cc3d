package stripe

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"payrecon/reconcile"
)

var refundStatuses = map[string]reconcile.Status{
	"pending": reconcile.Pending, "requires_action": reconcile.Pending,
	"succeeded": reconcile.Succeeded,
	"failed":    reconcile.Failed, "canceled": reconcile.Failed,
}

// disputeOutcomes leaves every other status open, so that a person looks at it.
var disputeOutcomes = map[string]reconcile.DisputeState{
	"won": reconcile.DisputeWon, "warning_closed": reconcile.DisputeWon, "lost": reconcile.DisputeLost,
}

// refundsQuery returns the list of refunds that has yet to be read, or nil if all refunds are already known.
func (r *record) refundsQuery() url.Values {
	c := r.charge
	var notFailed int64
	for _, f := range r.refunds {
		if refundStatuses[f.Status] != reconcile.Failed {
			notFailed += f.Amount
		}
	}
	complete := notFailed == c.AmountRefunded || c.Refunds != nil && !c.Refunds.HasMore
	if !r.collected() || complete && !slices.ContainsFunc(r.refunds, c.mayBeRelease) {
		return nil
	}
	query := url.Values{"charge": {c.ID}}
	if c.AmountCaptured < c.Amount {
		query.Set("expand[]", "data.balance_transaction")
	}
	return query
}

// collected looks at the intent too, as a charge that is captured in parts reads as captured only after the last.
func (r *record) collected() bool {
	return r.charge.Captured || r.intent != nil && r.intent.AmountReceived > 0
}

func (c *charge) mayBeRelease(f *refund) bool {
	return f.Status == "succeeded" && f.Amount == c.Amount-c.AmountCaptured
}

// released reports whether a Refund only stands for the uncaptured part of a hold, as Stripe recorded it
// before 2025. A true refund can have the same amount, so the balance transaction decides.
func (r *record) released(f *refund) bool {
	moved := f.Transaction.Object
	return !r.collected() || r.charge.mayBeRelease(f) && (f.Transaction.ID == "" || moved != nil && moved.Category == "partial_capture_reversal")
}

// unlistedRefunds is what the charge says was refunded beyond the refunds that were listed. A list can be empty by mistake.
func (r *record) unlistedRefunds() int64 {
	if r.charge == nil || !r.collected() {
		return 0
	}
	// The total may include the part of a hold that was released.
	unlisted := r.charge.AmountRefunded
	if len(r.refunds) == 0 && unlisted == r.charge.Amount-r.charge.AmountCaptured {
		return 0
	}
	for _, f := range r.refunds {
		unlisted -= f.Amount
	}
	return min(unlisted, r.charge.AmountCaptured)
}

func (r *record) addReversals(p *reconcile.Payment) {
	money := func(v *reversal) reconcile.Amount {
		if v.Currency != r.sale().Currency {
			p.Invalid = fmt.Sprintf("currency %q of %s: not the payment's currency", v.Currency, v.ID)
			return reconcile.Amount{}
		}
		return amount(v.Amount, p.Currency)
	}
	for _, f := range oldestFirst(r.refunds) {
		if r.released(f) {
			continue
		}
		refund := reconcile.Refund{ID: f.ID, Status: refundStatuses[f.Status], Amount: money(&f.reversal), At: unixTime(f.Created)}
		refund.Canceled = f.Status == "canceled"
		switch refund.Status {
		case reconcile.Unknown:
			p.Invalid = fmt.Sprintf("status %q of %s: not a status of a Stripe refund", f.Status, f.ID)
			continue
		case reconcile.Succeeded:
			p.Refunded = p.Refunded.Add(refund.Amount)
		}
		p.Refunds = append(p.Refunds, refund)
	}
	if unlisted := r.unlistedRefunds(); unlisted > 0 {
		refund := reconcile.Refund{ID: r.charge.ID, Status: reconcile.Succeeded, Amount: amount(unlisted, p.Currency), At: unixTime(r.charge.Created)}
		p.Refunded = p.Refunded.Add(refund.Amount)
		p.Refunds = append(p.Refunds, refund)
	}
	for _, d := range oldestFirst(r.disputes) {
		read := reconcile.Dispute{
			ID: d.ID, State: cmp.Or(disputeOutcomes[d.Status], reconcile.DisputeOpen), Amount: money(&d.reversal),
			Reason: d.Reason, At: unixTime(d.Created), RespondBy: unixTime(d.Evidence.DueBy),
		}
		if d.Status == "prevented" {
			read.Unclear = "was prevented, and Stripe does not say whether the buyer got the money back"
		}
		p.Disputes = append(p.Disputes, read)
	}
	switch {
	case p.Status != reconcile.Succeeded:
	case r.lacksDispute() || slices.ContainsFunc(p.Disputes, func(d reconcile.Dispute) bool { return d.State != reconcile.DisputeWon }):
		p.Status = reconcile.Disputed
	case p.Refunded.Positive() && p.Captured.Exceeds(p.Refunded):
		p.Status = reconcile.PartiallyRefunded
	case p.Refunded.Positive():
		p.Status = reconcile.Refunded
	}
}
