package reconcile

// check is one way to disagree.
type check struct {
	kind    Kind
	applies func(*tally) bool
}

// checks are in the order of Kinds.
var checks = []check{
	{InvalidRecord, func(t *tally) bool { return t.invalid != "" }},
	{MissingOrder, func(t *tally) bool {
		return !t.hasOrder && (t.held().Positive() && t.holders > t.billed || t.unmeasured)
	}},
	{CurrencyMismatch, func(t *tally) bool {
		return t.mixedCurrencies || t.heldElsewhere || t.paidAbroad && t.captured.IsZero() && t.shopNet().Positive()
	}},
	{DisputeKind, func(t *tally) bool {
		if t.lost.Positive() {
			return t.openDispute || !t.netsAgree()
		}
		return t.openDispute || t.disputed && t.captured.Positive()
	}},
	{DuplicateCharge, func(t *tally) bool { return t.hasOrder && t.holders > max(t.billed, 1) && t.held().Exceeds(t.worth) }},
	{PaidAfterCancel, func(t *tally) bool {
		return t.abandoned && (t.held().Exceeds(t.wanted) || t.unmeasured && t.wanted.IsZero())
	}},
	{RefundNotSent, func(t *tally) bool {
		sent := t.refundedOfPrice().Add(t.lost).Add(t.stuckRefunds)
		return t.refundUnstated && sent.IsZero() || t.paidBack.Exceeds(sent) && !t.netsAgree()
	}},
	{RefundNotRecorded, func(t *tally) bool {
		return t.refunded.Positive() && t.refundedOfPrice().Exceeds(t.paidBack) && !t.netsAgree()
	}},
	{NotCaptured, func(t *tally) bool {
		owed := !t.hasOrder || t.wanted.Exceeds(t.captured)
		return owed && (t.lapsing.Positive() || t.unverified.Positive() && !t.unpaid) ||
			t.awaitsCapture && t.captured.Add(t.incoming).Add(t.stuck).Add(t.unverified).IsZero()
	}},
	{StuckPending, func(t *tally) bool { return t.stuck.Positive() || t.stuckRefunds.Positive() }},
	{PaidWithoutPayment, func(t *tally) bool { return t.paid && t.captured.IsZero() && !t.unmeasured && !t.paidAbroad }},
	{AmountMismatch, func(t *tally) bool {
		return t.unmeasured || (t.held() != t.shopNet() || t.unpaid && t.unverified.Positive()) && !t.completes()
	}},
	{MissedCompletion, (*tally).completes},
	{ReferenceMismatch, func(t *tally) bool { return t.strangeID != "" || t.otherCustomer != "" || t.paidTooEarly != "" }},
}

// kind is the first way in which the two sides disagree, or blank.
func (t *tally) kind() Kind {
	for _, c := range checks {
		if c.applies(t) {
			return c.kind
		}
	}
	return ""
}

// netsAgree reports whether both sides end at the same sum, by whichever captures and refunds.
// A paid order that no payment ever reached does not agree just because it was refunded on paper.
func (t *tally) netsAgree() bool {
	return t.held() == t.shopNet() && (t.captured.Positive() || !t.paid)
}

// completes reports whether exactly the price came in for an order that does not know it.
func (t *tally) completes() bool { return t.unpaid && t.held().Add(t.unverified) == t.wanted }

// restsOnAbsence reports whether a payment that was not found could undo the finding.
func (t *tally) restsOnAbsence(kind Kind) bool {
	switch kind {
	case PaidWithoutPayment:
		return true
	case AmountMismatch:
		return !t.unmeasured && t.wanted.Exceeds(t.captured)
	case RefundNotSent, NotCaptured:
		return t.captured.Add(t.lapsing).Add(t.unverified).IsZero()
	case ReferenceMismatch:
		return t.otherCustomer == "" && t.paidTooEarly == ""
	}
	return false
}

// awaitsNews reports whether a later change to a known payment could undo a finding of this kind.
func (k Kind) awaitsNews() bool {
	return k == RefundNotSent || k == PaidAfterCancel || k == NotCaptured || k == StuckPending
}

// atRisk is the money that the shop or the customer stands to lose.
func (t *tally) atRisk(kind Kind) Amount {
	stake := t.difference().Abs()
	switch kind {
	case DisputeKind:
		return stake.Add(t.contested)
	case NotCaptured:
		return excess(t.wanted.Add(excess(t.lapsing.Add(t.unverified), t.wanted)), t.captured)
	case StuckPending:
		return t.stuck.Add(t.stuckRefunds)
	case PaidAfterCancel:
		return excess(t.held(), t.wanted)
	case DuplicateCharge:
		return excess(t.held(), t.worth)
	case PaidWithoutPayment:
		return t.wanted
	case MissedCompletion, AmountMismatch:
		if t.unverified.Positive() || stake.IsZero() {
			return t.held().Add(t.unverified)
		}
	}
	return stake
}
