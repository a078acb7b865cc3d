package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
)

// A shop records a refund by transfer on the day on which somebody sends it, and the statement shows it days later.

const (
	adviceAwaitRecorded = "Move no money yet. The shop has recorded a refund, which the statements do not show yet. Wait for them."
	adviceTraceRecorded = "The shop has recorded a refund that the statements do not show. Find out whether it was transferred before you send anything."
)

// lacksRecordedRefund reports whether money that should go back is recorded as refunded, and this provider is slow to show refunds.
func (p *provider) lacksRecordedRefund(c *compare.Comparison, kind reconcile.Kind) bool {
	holdsTooMuch := kind == reconcile.DuplicateCharge || kind == reconcile.PaidAfterCancel
	return holdsTooMuch && p.abilities.RefundsWithin > 0 && c.Tally.PaidBack.Exceeds(c.Tally.Refunded) && c.Group.HasPaymentAt(p.name())
}

// awaitsRecordedRefund reports whether the doubt is that the provider's data end before such a refund is due.
func (d doubt) awaitsRecordedRefund(c *compare.Comparison, kind reconcile.Kind) bool {
	return d.Lagging && d.from.lacksRecordedRefund(c, kind)
}

// withRecordedRefund keeps a case from advising a refund that somebody has recorded as sent.
func (s *snapshot) withRecordedRefund(found reconcile.Case, c *compare.Comparison) reconcile.Case {
	kind := found.Kind
	switch {
	case found.NextStep != compare.UsualAdvice(kind):
	case !slices.ContainsFunc(s.providers, func(p *provider) bool { return p.lacksRecordedRefund(c, kind) }):
	case slices.ContainsFunc(s.notesOf(&c.Group).doubts, func(d doubt) bool { return d.awaitsRecordedRefund(c, kind) }):
		found.NextStep = adviceAwaitRecorded
		found.Stale = true // The evidence does not keep how far the statements reach, so the next run must ask again.
	default:
		found.NextStep = adviceTraceRecorded
	}
	return found
}
