package compare

import (
	"cmp"

	"payrecon/reconcile"
)

// rule is one way to disagree.
type rule struct {
	kind    reconcile.Kind
	applies func(*Tally) bool
}

// rules are in the order of reconcile.Kinds.
var rules = []rule{
	{reconcile.InvalidRecord, func(t *Tally) bool { return t.Invalid != "" }},
	{reconcile.MissingOrder, func(t *Tally) bool {
		if t.HasOrder {
			return t.references.earlierOrder != ""
		}
		return t.Held().Positive() && t.holders > t.billed || t.Unmeasured
	}},
	{reconcile.CurrencyMismatch, func(t *Tally) bool {
		return t.mixedCurrencies || t.heldElsewhere || t.paidAbroad && t.Captured.IsZero() && t.ShopNet().Positive()
	}},
	{reconcile.DisputeKind, func(t *Tally) bool {
		if t.Lost.Positive() {
			return t.OpenDispute || !t.netsAgree()
		}
		return t.OpenDispute || t.disputed && t.Captured.Positive()
	}},
	{reconcile.DuplicateCharge, func(t *Tally) bool {
		return t.HasOrder && t.holders > max(t.billed, 1) && t.Held().Exceeds(t.Worth)
	}},
	{reconcile.PaidAfterCancel, func(t *Tally) bool {
		return t.Abandoned && (t.heldForCanceled().Positive() || t.Unmeasured && t.Wanted.IsZero())
	}},
	{reconcile.RefundNotSent, func(t *Tally) bool {
		sent := t.refundedOfPrice().Add(t.Lost).Add(t.stuckRefunds)
		return t.refundUnstated && sent.IsZero() || t.PaidBack.Exceeds(sent) && !t.netsAgree() || t.unrecordedFailure().Positive()
	}},
	{reconcile.RefundNotRecorded, func(t *Tally) bool {
		return t.Refunded.Positive() && t.refundedOfPrice().Exceeds(t.PaidBack) && !t.netsAgree()
	}},
	{reconcile.NotCaptured, func(t *Tally) bool {
		owed := !t.HasOrder || t.Wanted.Exceeds(t.Captured)
		return owed && (t.lapsing.Positive() || t.Unverified.Positive() && !t.Unpaid) ||
			t.awaitsCapture && t.Captured.Add(t.incoming).Add(t.stuck).Add(t.Unverified).IsZero()
	}},
	{reconcile.StuckPending, func(t *Tally) bool { return t.stuck.Positive() || t.stuckRefunds.Positive() }},
	{reconcile.PaidWithoutPayment, func(t *Tally) bool {
		return t.Paid && t.Captured.IsZero() && !t.Unmeasured && !t.paidAbroad
	}},
	{reconcile.AmountMismatch, func(t *Tally) bool {
		differs := t.Held() != t.ShopNet() || t.Unpaid && t.Unverified.Positive()
		return t.Unmeasured || differs && !t.completes() || t.overpaid().Positive() || t.shortfall().Positive()
	}},
	{reconcile.MissedCompletion, (*Tally).completes},
	{reconcile.ReferenceMismatch, func(t *Tally) bool { return t.references != references{} }},
}

// Kind is the first way in which the two sides disagree, or blank.
func (t *Tally) Kind() reconcile.Kind {
	for _, r := range rules {
		if r.applies(t) {
			return r.kind
		}
	}
	return ""
}

// netsAgree reports whether both sides end at the same sum, by whichever captures and refunds.
// A paid order that no payment ever reached does not agree just because it was refunded on paper.
func (t *Tally) netsAgree() bool {
	return t.Held() == t.ShopNet() && (t.Captured.Positive() || !t.Paid)
}

// completes reports whether exactly the price came in for an order that does not know it.
func (t *Tally) completes() bool {
	return t.Unpaid && t.Held().Add(t.Unverified) == cmp.Or(t.retry.price, t.Wanted)
}

// RestsOnAbsence reports whether a payment that was not found could undo the finding.
func (t *Tally) RestsOnAbsence(kind reconcile.Kind) bool {
	switch kind {
	case reconcile.PaidWithoutPayment:
		return true
	case reconcile.AmountMismatch:
		return !t.Unmeasured && t.Wanted.Exceeds(t.Captured)
	case reconcile.RefundNotSent, reconcile.NotCaptured:
		return t.Captured.Add(t.lapsing).Add(t.Unverified).IsZero()
	case reconcile.ReferenceMismatch:
		return t.references == references{strangeID: t.references.strangeID}
	}
	return false
}

// NeedsOnlyFragment reports whether a refund or a dispute proves the finding, although its payment was not read.
func (t *Tally) NeedsOnlyFragment(kind reconcile.Kind) bool {
	return t.Paid && (kind == reconcile.DisputeKind || kind == reconcile.RefundNotRecorded)
}

// AwaitsNews reports whether a later change to a known payment could undo a finding of this kind.
func AwaitsNews(kind reconcile.Kind) bool {
	switch kind {
	case reconcile.RefundNotSent, reconcile.PaidAfterCancel, reconcile.NotCaptured, reconcile.StuckPending:
		return true
	}
	return false
}

// AtRisk is the money that the shop or the customer stands to lose.
func (t *Tally) AtRisk(kind reconcile.Kind) reconcile.Amount {
	stake := t.Difference().Abs()
	switch kind {
	case reconcile.MissingOrder:
		if t.HasOrder {
			return t.references.earlierHeld
		}
	case reconcile.DisputeKind:
		if t.Difference().Positive() {
			// What is held beyond the shop's figure may be the very money that is in dispute.
			return stake.Add(t.Contested.Above(stake))
		}
		return stake.Add(t.Contested)
	case reconcile.NotCaptured:
		authorized := t.lapsing.Add(t.Unverified)
		return t.Wanted.Add(authorized.Above(t.Wanted)).Above(t.Captured)
	case reconcile.RefundNotSent:
		return stake.Add(t.unrecordedFailure())
	case reconcile.StuckPending:
		return t.stuck.Add(t.stuckRefunds)
	case reconcile.PaidAfterCancel:
		return t.heldForCanceled()
	case reconcile.DuplicateCharge:
		return t.Held().Above(t.Worth)
	case reconcile.PaidWithoutPayment:
		return t.Wanted
	case reconcile.MissedCompletion, reconcile.AmountMismatch:
		if t.overpaid().Positive() {
			return t.Held().Above(t.Worth)
		}
		if stake.IsZero() && t.shortfall().Positive() {
			return t.shortfall()
		}
		if t.Unverified.Positive() || stake.IsZero() {
			return t.Held().Add(t.Unverified)
		}
	}
	return stake
}
