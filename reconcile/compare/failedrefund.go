package compare

import "payrecon/reconcile"

// unreplacedRefund is the most that a failed refund was to give back beyond the refunds that followed it.
// Failed refunds are not added up, since one is usually another try at the one before.
func unreplacedRefund(payments []reconcile.Payment, currency reconcile.Currency) (most reconcile.Amount) {
	var refunds []reconcile.Refund
	for i := range payments {
		if payments[i].Currency == currency {
			refunds = append(refunds, payments[i].Refunds...)
		}
	}
	for _, failed := range refunds {
		if failed.Status != reconcile.Failed || failed.Canceled {
			continue
		}
		rest := failed.Amount
		for _, other := range refunds {
			if other.Status != reconcile.Failed && !other.At.Before(failed.At) {
				rest = rest.Above(other.Amount)
			}
		}
		if rest.Exceeds(most) {
			most = rest
		}
	}
	return most
}

// unrecordedFailure is what the buyer lacks from a failed refund that the shop does not show. The two sides then agree, and only the failure tells.
// While they differ, that difference is the finding.
func (t *Tally) unrecordedFailure() reconcile.Amount {
	if t.unreplaced.IsZero() || !t.HasOrder || !t.netsAgree() {
		return reconcile.Amount{}
	}
	return t.unreplaced.Above(t.Lost).Min(t.Held().Above(t.refunding.Add(t.stuckRefunds)))
}

// wholeRefundFailed reports whether all that is held was meant to go back.
func (t *Tally) wholeRefundFailed() bool {
	return t.unreplaced.Positive() && !t.Held().Exceeds(t.unreplaced)
}
