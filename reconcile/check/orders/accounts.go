package orders

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// paidToFormerAccount doubts the absence of a payment for an order from before its provider was moved to another account, or removed.
func (s *snapshot) paidToFormerAccount(c *compare.Comparison, kind reconcile.Kind) *check.Doubt {
	if c.Tally.Captured.Positive() || !c.Tally.RestsOnAbsence(kind) {
		return nil
	}
	created, _ := s.life(&c.Group)
	for _, p := range s.providers {
		if replaced, found := s.scope.Replaced[p.name()]; found && created.Before(replaced) && s.concerns(p, &c.Group) {
			return &check.Doubt{Provider: p.name(), Cause: check.Unseen, Reason: "was another account until " + words.Date(replaced) +
				", which may have the payment; add that account as a second provider"}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.scope.Removed)) {
		mayBeThere := slices.ContainsFunc(c.Group.Orders, func(o reconcile.Order) bool { return o.Provider == "" })
		if mayBeThere && created.Before(s.scope.Removed[name]) {
			return &check.Doubt{Provider: name, Cause: check.Unseen, Reason: "is no longer configured, and may have the payment; configure it again"}
		}
	}
	return nil
}

// HasEarlierPayments says whether the account has any of the payments that earlier runs read under the name.
// Those are the payments of cases, and of the witnesses that were found paid. There may be none to go by.
func (c *Checker) HasEarlierPayments(ctx context.Context, scope *check.Scope, open []*reconcile.Case, account reconcile.Account, name string) (reconcile.Reply, error) {
	before, err := check.State[state](scope, topic)
	if err != nil {
		return reconcile.CouldNotCheck, err
	}
	cases := check.CasesOf(open, topic)
	ofCases := paymentsOfCases(cases, name)
	if len(ofCases) > 0 {
		answer, err := account.Provider.Lookup(ctx, []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: ofCases}}})
		if err != nil {
			return reconcile.CouldNotCheck, err
		}
		if anyPayment(answer, func(p *reconcile.Payment) bool { return slices.ContainsFunc(ofCases, p.HasID) }) {
			return reconcile.Yes, nil
		}
		if len(answer.Doubts) > 0 || !account.Provider.Abilities().Lists {
			ofCases = nil
		}
	}
	paid, err := c.matchedWitnesses(ctx, before, cases)
	if err != nil {
		return reconcile.CouldNotCheck, fmt.Errorf("its account cannot be confirmed without the shop's orders: %w", err)
	}
	return c.hasPaymentFor(ctx, account, paid, len(ofCases) > 0)
}

// hasPaymentFor is No if the account has a payment for none of the paid orders, and no other account explains that or it lacksOthers too.
func (c *Checker) hasPaymentFor(ctx context.Context, account reconcile.Account, paid []reconcile.Order, lacksOthers bool) (reconcile.Reply, error) {
	paid = slices.DeleteFunc(slices.Clone(paid), func(o reconcile.Order) bool { return !account.MayBe(o.Provider) })
	unpaid, found, err := withoutPaymentAt(ctx, account, paid)
	if err != nil {
		return reconcile.CouldNotCheck, err
	}
	if found {
		return reconcile.Yes, nil
	}
	for _, other := range c.Accounts {
		if other.Name == account.Name || lacksOthers {
			continue
		}
		if other.Provider.Abilities().FromFiles {
			// The file that had an order's payment may have been put away.
			unpaid = slices.DeleteFunc(unpaid, func(o reconcile.Order) bool { return other.MayBe(o.Provider) })
		} else if unpaid, _, err = withoutPaymentAt(ctx, other, unpaid); err != nil {
			return reconcile.CouldNotCheck, fmt.Errorf("its account cannot be confirmed while %s cannot be read: %w", other.Name, err)
		}
	}
	if lacksOthers || len(unpaid) > 0 {
		return reconcile.No, nil
	}
	return reconcile.CouldNotCheck, nil
}

// paymentsOfCases are the ids of a few captured payments that the cases' evidence has of a provider.
func paymentsOfCases(cases []*reconcile.Case, provider string) (ids []string) {
	for _, c := range slices.Backward(cases) {
		if len(ids) >= samplesPerProvider {
			break
		}
		sides, _ := c.Sides() // Evidence that cannot be read has no payment to ask for.
		for _, p := range sides.Payments {
			if p.Provider == provider && p.Captured.Positive() {
				ids = append(ids, p.ID)
			}
		}
	}
	return ids
}

// matchedWitnesses are those that are paid and have neither a case nor a watch, so that a run has seen their payments.
func (c *Checker) matchedWitnesses(ctx context.Context, before state, cases []*reconcile.Case) (matched []reconcile.Order, err error) {
	var keys reconcile.Keys
	for _, w := range before.Identity.Witnesses {
		hasCase := slices.ContainsFunc(cases, func(c *reconcile.Case) bool { return slices.Contains(c.OrderIDs, w.OrderID) })
		watched := slices.ContainsFunc(before.Watches, func(other watch) bool { return slices.Contains(other.Orders, w.OrderID) })
		if !hasCase && !watched {
			keys.OrderRefs = append(keys.OrderRefs, w.OrderID)
		}
	}
	if keys.Empty() {
		return nil, nil
	}
	orders, err := c.Shop.Lookup(ctx, keys)
	if err != nil {
		return nil, err
	}
	for o := range orders.All {
		isWitness := slices.ContainsFunc(before.Identity.Witnesses, func(w witness) bool { return w.is(o) })
		if isWitness && slices.Contains(keys.OrderRefs, o.ID) && !o.OutOfScope() && o.Collected().Positive() {
			matched = append(matched, *o)
		}
	}
	return matched, nil
}

// withoutPaymentAt returns the orders for which the account certainly has no payment, and whether it has one for any.
func withoutPaymentAt(ctx context.Context, account reconcile.Account, orders []reconcile.Order) (without []reconcile.Order, found bool, err error) {
	if len(orders) == 0 {
		return nil, false, nil
	}
	queries := make([]reconcile.Query, len(orders))
	for i, o := range orders {
		queries[i] = reconcile.Query{Keys: reconcile.Keys{OrderRefs: []string{o.ID}}, Created: o.CreatedAt, Changed: o.ChangedAt()}
		if reconcile.IsKey(o.Reference) {
			queries[i].OrderRefs = append(queries[i].OrderRefs, o.Reference)
		}
		if reconcile.IsKey(o.PaymentID) {
			queries[i].PaymentIDs = []string{o.PaymentID}
		}
	}
	answer, err := account.Provider.Lookup(ctx, queries)
	if err != nil {
		return nil, false, err
	}
	for i, o := range orders {
		pays := func(p *reconcile.Payment) bool {
			if slices.ContainsFunc(queries[i].PaymentIDs, p.HasID) {
				return true
			}
			// Another shop's account may have the same order number, but hardly at the same time.
			return slices.Contains(queries[i].OrderRefs, p.OrderRef) && p.CreatedAt.After(o.CreatedAt.Add(-times.Day)) && p.CreatedAt.Before(o.ChangedAt().Add(times.Day))
		}
		switch {
		case anyPayment(answer, pays):
			found = true
		case !slices.ContainsFunc(answer.Doubts, func(d reconcile.Doubt) bool { return d.Query == i }):
			without = append(without, o)
		}
	}
	return without, found, nil
}

func anyPayment(answer reconcile.Answer, is func(*reconcile.Payment) bool) bool {
	for _, batch := range answer.Payments {
		for p := range batch.All {
			if is(p) {
				return true
			}
		}
	}
	return false
}
