package orders

import (
	"context"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
)

// An account that returns no payment may only be quiet. It may also answer wrongly, or not be the shop's.

// isSilent reports whether the provider has answered, and has shown no money in this check.
func (s *snapshot) isSilent(p *provider) bool {
	if p.err != nil || s.stopped() {
		return false
	}
	for n := range s.records.Size() {
		if from := s.records.Origin(n); from.Payments != nil && from.Provider == p.name() && !from.Remembered && s.records.Payment(n).Captured.Positive() {
			return false
		}
	}
	return true
}

// probeSilentAccounts fails a provider that has had payments and now cannot name one of any age.
// The runs between the daily ones have no request to spare for it.
func (s *snapshot) probeSilentAccounts(ctx context.Context) {
	if s.scope.Continues() && !s.scope.Daily {
		return
	}
	parallel.Each(s.providers, func(_ int, p *provider) {
		sampler, samples := p.account.Provider.(reconcile.Sampler)
		// The data of test mode can be deleted.
		if !samples || p.account.TestMode || !s.scope.WithPayments[p.name()] || !s.mayListNothing(p) {
			return
		}
		id, err := sampler.AnyPayment(ctx)
		if err == nil && id == "" {
			err = reconcile.ErrListsNothing
		}
		p.err = err
	})
}

// mayListNothing allows for a declined attempt in a look-up, which may have been read by its id.
func (s *snapshot) mayListNothing(p *provider) bool {
	if s.scope.ByKeys() {
		return len(p.askedKeys.orderRefs)+len(p.askedKeys.paymentIDs) > 0 && s.isSilent(p)
	}
	return p.listing != nil && !hasPayments(p.listing) && p.err == nil && !s.stopped()
}

// hasUnprovenKey reports whether this is the first plain run to list with the credential, and no payment of its account is known.
func (s *snapshot) hasUnprovenKey(p *provider) bool {
	checkpoint := s.scope.Coverage[reconcile.Source{Topic: topic, Provider: p.name()}]
	isNew := checkpoint.Since.IsZero() || checkpoint.Through.IsZero() && s.keyInDoubt(p.name())
	vouched := s.scope.WithPayments[p.name()] || slices.Contains(s.scope.NewAccounts, p.name())
	return s.scope.Continues() && isNew && !vouched && p.listing != nil && !hasPayments(p.listing) && !p.abilities.FromFiles && !p.account.TestMode
}

// checkNewKeys asks each such account for the payments of older paid orders.
func (c *Checker) checkNewKeys(ctx context.Context, s *snapshot, oldPaid []reconcile.Order) {
	for _, p := range s.providers {
		if len(oldPaid) > 0 && s.hasUnprovenKey(p) && s.isSilent(p) {
			p.paysOldOrders, p.err = c.hasPaymentFor(ctx, p.account, oldPaid, false)
		}
	}
}

// newestPaid are the last few paid orders before a time, for each provider that orders name.
func newestPaid(orders *reconcile.Orders, before time.Time) (newest []reconcile.Order) {
	byProvider := map[string][]reconcile.Order{}
	for o := range orders.All {
		if o.OutOfScope() || !o.Collected().Positive() || !o.CreatedAt.Before(before) {
			continue
		}
		few := byProvider[o.Provider]
		few = append(few, *o)
		slices.SortFunc(few, func(a, b reconcile.Order) int { return b.CreatedAt.Compare(a.CreatedAt) })
		byProvider[o.Provider] = few[:min(len(few), samplesPerProvider)]
	}
	for _, provider := range slices.Sorted(maps.Keys(byProvider)) {
		newest = append(newest, byProvider[provider]...)
	}
	return newest
}
