package compare

import (
	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

var usualAdvice = map[reconcile.Kind]string{
	reconcile.InvalidRecord:      "Correct the value, or map it in the configuration.",
	reconcile.MissingOrder:       "Find the buyer from the payment, then create the order or refund.",
	reconcile.CurrencyMismatch:   "Find out which currency was agreed, then settle the difference with the buyer.",
	reconcile.DisputeKind:        "Answer the dispute at the provider, and record its outcome on the order.",
	reconcile.DuplicateCharge:    "Refund the extra payment at the provider.",
	reconcile.PaidAfterCancel:    "Refund the payment, or restore the order.",
	reconcile.RefundNotSent:      "Check that the buyer is owed it, then send the refund at the provider.",
	reconcile.RefundNotRecorded:  adviceRecordRefund,
	reconcile.NotCaptured:        "Capture the payment at the provider, or ask the buyer to pay again.",
	reconcile.StuckPending:       "Ask the provider what holds the money up.",
	reconcile.PaidWithoutPayment: "Find the payment, or ask the buyer to pay. " + AdviceHoldGoods,
	reconcile.AmountMismatch:     "Collect or refund the difference, or accept it.",
	reconcile.MissedCompletion:   "Resend the payment's notification from the provider's panel, or complete the order by hand.",
	reconcile.ReferenceMismatch:  "Check that the payment belongs to this order, and correct the order.",
	reconcile.RenewalNotApplied:  "Extend the customer's access to the end of the paid period.",
	reconcile.AccessNotPaid:      "Collect the payment, or end the access.",
	reconcile.FeeOvercharge:      "Compare these fees with the contract. Claim the difference from the provider, or correct `expected_fees`.",
	reconcile.BalanceMismatch: "Compare `payrecon close movements` with the provider's own balance report, and ask the provider about what is lacking. " +
		"Then run `payrecon close` for the month again, or accept the case.",
	reconcile.PayoutNotRecorded: "Find the transfer on the bank statement, and record it in the books.",
	reconcile.PayoutNotReceived: "Check which account the provider paid into, and ask it to trace the payout.",
	reconcile.PayoutMismatch:    "Compare the bank statement with the provider's payout; then correct the books, or ask the provider.",
	reconcile.NotChecked:        "Supply what is missing, or look these up in the provider's panel and accept the case, which ends the checks.",
}

// UsualAdvice is what a person does about a kind, where nothing in the records speaks against it.
func UsualAdvice(kind reconcile.Kind) string { return usualAdvice[kind] }

const (
	adviceRecordRefund = "Record the refund on the order without sending it: the buyer already has the money. " +
		"If the shop cannot record a refund without sending one, as Medusa cannot, accept the case instead."
	adviceOverpaid        = "Refund the difference once: from the shop if it sends refunds itself, so that it records this one. Or accept it."
	adviceRefundedTooMuch = "More went back than was paid, so send nothing more. If a refund went out twice, ask the buyer to return it. If it was meant, accept the case."
	adviceCheckCapture    = "The provider does not say whether the card was captured only in part. Look up the captured amount in its panel before you move any money."
	adviceMoneyIsRight    = "Correct the amounts that the order records. The buyer has paid what is owed, so move no money."
	adviceNothingToSend   = "Correct the refund that the order records. The provider holds no more than the buyer owes, so send none."
	adviceRefundPending   = "A refund is already on its way. Wait for it, or ask the provider what holds it up, before you move any money."
	adviceRound           = "The difference is less than the currency's smallest unit, so move no money. In orders.query, round the amounts as the checkout does."
	adviceOwnNumbers      = "Move no money yet. If these are different orders, have the query return an order_id that is unique to each. " +
		"If they are one, have it return the order's own created_at and customer_id in every row."
	adviceSurplusRecorded = "Send no refund yet. The order may be recording the refund of what was paid above its price, which was sent. " +
		"If so, correct the order or accept the case. Send another only if the buyer is owed it besides."
	adviceRefundFailed = "The refund did not reach the buyer. Check that the buyer is still owed it and was not repaid in another way, " +
		"then send it again and record it on the order. Otherwise accept the case."
	adviceRefundLater  = "Keep the refund on the order: the payment is still on its way. Wait for it, or ask the provider what holds it up. The refund is owed once it arrives."
	adviceReleaseHold  = "The money is only authorized, so send no refund. Capture no more than the buyer still owes and release the rest, then correct the order."
	adviceDisputeFirst = "Answer the dispute at the provider, and send no refund while it is open. Then find out from the payment what it was for."
	adviceDisputeLost  = "The dispute is lost, and the buyer has the money. Record that on the order without sending a refund, or accept the case."
	adviceNoDispute    = "The provider shows no open dispute. Record on the order how it ended."
	// AdvicePaymentPending stands in for advice to collect money.
	AdvicePaymentPending = "A payment is already on its way. Wait for it, or ask the provider what holds it up, before you move any money."
	// AdviceHoldGoods ends any advice on an order that is paid without a payment.
	AdviceHoldGoods = "Until then, send nothing that has not shipped yet."
	// AdviceFindOwner is for a payment that may be another order's.
	AdviceFindOwner = "Move no money yet. Find out in the provider's panel whose payment it is."
)

// Advice is what a person does about the finding. Following it never moves money that is right or already on its way.
func (t *Tally) Advice(kind reconcile.Kind) string {
	switch {
	case t.Invalid == match.NumberUsedTwice:
		return adviceOwnNumbers
	case t.references.mayBeOwn && kind == reconcile.MissingOrder:
		return AdviceFindOwner + " If it is this order's, store its id on the order or accept the case. If not, this order is unpaid and the earlier one is lost."
	case t.ownerIsInDoubt(kind) && kind == reconcile.MissedCompletion:
		return AdviceFindOwner + " Only if it is this order's, complete the order by hand."
	case t.ownerIsInDoubt(kind):
		return AdviceFindOwner + " Only if it is this order's: " + t.adviceOnMoney(kind)
	case t.retry.found && (kind == reconcile.MissedCompletion || kind == reconcile.AmountMismatch && !t.Waiting()):
		return t.retry.advice(kind)
	case t.differsByRounding(kind):
		return adviceRound
	case kind == reconcile.RefundNotRecorded && t.overRefunded().Positive():
		return adviceRefundedTooMuch
	}
	return t.adviceOnMoney(kind)
}

// ownerIsInDoubt reports whether the usual advice would act on a payment that may be another order's.
func (t *Tally) ownerIsInDoubt(kind reconcile.Kind) bool {
	r := &t.references
	switch kind {
	case reconcile.MissedCompletion:
		return r.paidTooEarly != "" || r.rivalOrder != "" || r.otherCustomer != ""
	case reconcile.DuplicateCharge, reconcile.PaidAfterCancel, reconcile.AmountMismatch, reconcile.RefundNotSent, reconcile.CurrencyMismatch:
		return r.paidTooEarly != "" || r.otherCustomer != "" || r.otherPayer != ""
	}
	return false
}

// differsByRounding reports whether what is held misses what is owed by an amount too small to pay.
func (t *Tally) differsByRounding(kind reconcile.Kind) bool {
	switch kind {
	case reconcile.AmountMismatch, reconcile.DuplicateCharge, reconcile.RefundNotSent, reconcile.RefundNotRecorded:
		gap := t.Held().Sub(t.Owed()).Abs()
		return t.HasOrder && !t.Unmeasured && !t.refundUnstated && gap.Positive() && reconcile.MinorUnits(1, t.Currency.Decimals()).Exceeds(gap)
	}
	return false
}

func (t *Tally) adviceOnMoney(kind reconcile.Kind) string {
	switch {
	case t.OpenDispute && (kind == reconcile.MissingOrder || kind == reconcile.CurrencyMismatch):
		return adviceDisputeFirst
	case kind == reconcile.DisputeKind && !t.OpenDispute && t.Lost.Positive():
		return adviceDisputeLost
	case kind == reconcile.DisputeKind && !t.OpenDispute:
		return adviceNoDispute
	case kind == reconcile.CurrencyMismatch && (t.refundingElsewhere || t.refunding.Add(t.stuckRefunds).Positive()):
		return adviceRefundPending
	case kind == reconcile.CurrencyMismatch && t.incoming.Add(t.stuck).Positive():
		return AdvicePaymentPending
	}
	switch kind {
	case reconcile.MissingOrder, reconcile.DuplicateCharge, reconcile.PaidAfterCancel, reconcile.RefundNotSent,
		reconcile.NotCaptured, reconcile.PaidWithoutPayment, reconcile.AmountMismatch:
	default:
		return usualAdvice[kind]
	}
	asksForMoney := kind == reconcile.NotCaptured || kind == reconcile.PaidWithoutPayment || kind == reconcile.AmountMismatch
	measured := t.HasOrder && !t.Unmeasured && kind != reconcile.MissingOrder
	switch {
	case t.refunding.Add(t.stuckRefunds).Positive():
		return adviceRefundPending
	case kind == reconcile.RefundNotSent && t.unrecordedFailure().Positive():
		return adviceRefundFailed
	case kind == reconcile.RefundNotSent && t.nothingToRefundYet() && t.incoming.Add(t.stuck).Positive():
		return adviceRefundLater
	case kind == reconcile.RefundNotSent && t.nothingToRefundYet() && t.lapsing.Positive():
		return adviceReleaseHold
	case asksForMoney && t.incoming.Add(t.stuck).Positive():
		return AdvicePaymentPending
	case t.mayBePartial && (kind == reconcile.AmountMismatch && !t.Owed().Exceeds(t.Held()) || kind == reconcile.RefundNotSent && t.Refunded.Positive()):
		return adviceCheckCapture
	case measured && kind == reconcile.RefundNotSent && !t.refundUnstated && !t.Held().Exceeds(t.Owed()):
		return adviceNothingToSend
	case measured && kind == reconcile.RefundNotSent && t.returnedSurplus().Positive() && !t.PaidBack.Exceeds(t.Refunded):
		return adviceSurplusRecorded
	case kind == reconcile.PaidAfterCancel && t.isPartlyCanceled():
		return t.adviceOnCanceledPart()
	case kind == reconcile.AmountMismatch && t.overpaid().Positive():
		return adviceOverpaid
	case measured && asksForMoney && t.Held() == t.Owed() && t.Unverified.IsZero():
		return adviceMoneyIsRight
	}
	return usualAdvice[kind]
}
