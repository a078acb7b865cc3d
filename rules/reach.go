package rules

import (
	"slices"

	"payrecon/reconcile"
)

// moneyIsUnreliable reports whether a small amount or difference says nothing about what is at stake.
func moneyIsUnreliable(kind reconcile.Kind) bool {
	return kind == reconcile.InvalidRecord || kind == reconcile.CurrencyMismatch
}

// impossibleFor names a condition that no finding of the kind can meet, and says why. The key is blank if there is none.
func (s *spec) impossibleFor(kind reconcile.Kind) (key, why string) {
	never := func(statuses []reconcile.Status, possible func(reconcile.Status) bool) bool {
		return statuses != nil && !slices.ContainsFunc(statuses, possible)
	}
	claimsMoney := func(s reconcile.Status) bool {
		return s.Paid() || s == reconcile.Authorized || s == reconcile.Underpaid
	}
	awaitsMoney := func(s reconcile.Status) bool { return !s.Paid() && !s.Abandoned() }
	wentThrough := func(s reconcile.Status) bool { return s != reconcile.Failed && !s.Abandoned() }
	switch {
	case moneyIsUnreliable(kind) && s.MaxDifference != nil:
		return "max_difference", "its amounts cannot be compared"
	case moneyIsUnreliable(kind) && s.MaxAmount != nil:
		return "max_amount", "its amounts cannot be compared"
	case kind.Topic() != reconcile.OrderTopic && s.OrderStatus != nil:
		return "order_status", "it has no order"
	case kind.Topic() != reconcile.OrderTopic && s.PaymentStatus != nil:
		return "payment_status", "it is not about one payment"
	case kind.Topic() != reconcile.OrderTopic && s.Method != nil:
		return "method", "it is not about one payment"
	case kind == reconcile.MissingOrder && s.OrderStatus != nil:
		return "order_status", "it has no order"
	case kind == reconcile.PaidAfterCancel && never(s.OrderStatus, reconcile.Status.Abandoned):
		return "order_status", "its order is canceled or expired"
	case kind == reconcile.PaidWithoutPayment && never(s.OrderStatus, claimsMoney):
		return "order_status", "its order is marked paid"
	case kind == reconcile.MissedCompletion && never(s.OrderStatus, awaitsMoney):
		return "order_status", "its order is still waiting for the money"
	case kind == reconcile.MissedCompletion && never(s.PaymentStatus, wentThrough):
		return "payment_status", "its payment went through"
	}
	return "", ""
}

// shadowedBy returns the names of the earlier rules that leave nothing for r, or nil if each of them leaves something.
func (r *rule) shadowedBy(earlier []*rule) []string {
	var names []string
	for _, kind := range r.kinds {
		i := slices.IndexFunc(earlier, func(e *rule) bool { return slices.Contains(e.kinds, kind) && e.covers(&r.spec) })
		if i < 0 {
			return nil
		}
		if !slices.Contains(names, earlier[i].Name) {
			names = append(names, earlier[i].Name)
		}
	}
	return names
}

// covers reports whether s matches all that other matches, kinds aside.
func (s *spec) covers(other *spec) bool {
	return includes(s.Provider, other.Provider) && includes(s.Currency, other.Currency) && includes(s.Method, other.Method) &&
		includes(s.OrderStatus, other.OrderStatus) && includes(s.PaymentStatus, other.PaymentStatus) &&
		s.MaxDifference.covers(other.MaxDifference) && s.MaxAmount.covers(other.MaxAmount) &&
		(!s.nationalOnly() || !slices.ContainsFunc(other.Currency, coin)) &&
		s.MinAge <= other.MinAge && (s.MaxAge == nil || other.MaxAge != nil && *other.MaxAge <= *s.MaxAge)
}

func (l *limit) covers(other *limit) bool {
	return l == nil || other != nil && !other.Exceeds(l.Amount)
}

// includes compares two conditions, of which a nil one allows every value.
func includes[T comparable](wide, narrow []T) bool {
	return wide == nil || narrow != nil && !slices.ContainsFunc(narrow, func(v T) bool { return !slices.Contains(wide, v) })
}
