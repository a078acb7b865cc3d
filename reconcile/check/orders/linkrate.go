package orders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// checkLinkRates halts the check when hardly any record of one side has a counterpart. That means a wrong account,
// database or setting, and looking every record up would only spend requests and memory on false cases.
// Orders from before since are left out of it when a run continues: no listing has their payments.
func (s *snapshot) checkLinkRates(ctx context.Context, since time.Time) {
	if s.settings.MinLinkedPercent == 0 || s.stopped() {
		return
	}
	ordersAlone := map[string][]match.Node{} // by the provider that they name
	var paymentsAlone []match.Node
	var c compare.Comparison
	for _, root := range s.unsettled() {
		if hasOrder, hasPayment := s.records.Sides(root); hasOrder && hasPayment {
			continue
		}
		s.load(root, &c)
		if created, _ := c.Group.Life(); c.Tally.HasOrder && s.scope.Continues() && created.Before(since) {
			continue
		}
		if claimsPayment(&c.Group) {
			provider := c.Group.Orders[0].Provider
			ordersAlone[provider] = append(ordersAlone[provider], root)
		} else if len(c.Group.Noted) == 0 && c.Tally.Kind() == reconcile.MissingOrder {
			paymentsAlone = append(paymentsAlone, root)
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(ordersAlone)) {
		s.checkOrdersLink(ctx, provider, ordersAlone[provider])
	}
	s.checkPaymentsLink(ctx, paymentsAlone)
}

// claimsPayment leaves out groups that have a case, since open cases are read on every run however few orders are new.
func claimsPayment(g *match.Group) bool {
	return len(g.Orders) > 0 && g.Orders[0].Collected().Positive() && len(g.Noted) == 0
}

func (s *snapshot) checkOrdersLink(ctx context.Context, provider string, alone []match.Node) {
	linked := s.countLinked(len(alone), func(g *match.Group) bool { return claimsPayment(g) && g.Orders[0].Provider == provider })
	if s.stopped() || !s.settings.TooFewLink(linked, len(alone)) {
		return
	}
	found, absent := s.sample(ctx, alone)
	linked += found
	if !s.settings.TooFewLink(linked, absent) {
		return
	}
	if provider == "" && len(s.providers) == 1 {
		provider = s.providers[0].name()
	}
	s.haltOn(&check.Halt{Source: cmp.Or(provider, "providers"), Err: fmt.Errorf(
		"only %d of %d paid orders link to a payment, so nothing was judged; check that the key is a live key of the right account "+
			"and that order_id names where the shop puts its order number, or lower min_linked_percent", linked, linked+absent)})
}

// fewestForEmptyShop payments without any order at all say as much as check.LinkSample do beside some orders.
const fewestForEmptyShop = 10

func (s *snapshot) checkPaymentsLink(ctx context.Context, alone []match.Node) {
	tooFew := func(linked, unlinked int) bool {
		return s.settings.TooFewLink(linked, unlinked) || s.records.Totals.Orders == 0 && unlinked >= fewestForEmptyShop
	}
	linked := s.countLinked(len(alone), func(*match.Group) bool { return true })
	if s.stopped() || s.scope.SameShop || !tooFew(linked, len(alone)) {
		return
	}
	found, absent := s.sample(ctx, alone)
	linked += found
	if tooFew(linked, absent) {
		s.haltOn(shopFailure(fmt.Errorf(
			"only %d of %d payments link to an order, so nothing was judged; check that orders.query returns the shop's orders, "+
				"leave other business on the account out with `only`, or set min_linked_percent to 0", linked, linked+absent)))
	}
}

// sample asks about some of the groups, whose counterparts may only be older than the window. It estimates for all of them
// how many have one, and how many certainly have none.
func (s *snapshot) sample(ctx context.Context, roots []match.Node) (found, absent int) {
	some := make([]match.Node, min(check.LinkSample, len(roots)))
	for i := range some {
		some[i] = s.records.Root(roots[i*len(roots)/len(some)])
	}
	s.recallHistory(ctx, some)
	q, _ := s.questionsFor(some, nil)
	s.ask(ctx, q)
	s.unsettled()
	var c compare.Comparison
	for _, n := range some {
		root := s.records.Root(n)
		s.load(root, &c)
		if hasOrder, hasPayment := s.records.Sides(root); hasOrder && hasPayment {
			found++
		} else if s.judge(&c, s.notesOf(&c.Group)).Standing == reconcile.Mismatched {
			absent++
		}
	}
	return found * len(roots) / len(some), absent * len(roots) / len(some)
}

// countLinked counts the orders of the selected groups that have both sides, but only until they are enough.
func (s *snapshot) countLinked(unlinked int, selects func(*match.Group) bool) (linked int) {
	if unlinked == 0 {
		return 0
	}
	var g match.Group
	for root := range s.records.RootsWithout(0) {
		if linked+unlinked >= check.LinkSample && !s.settings.TooFewLink(linked, unlinked) {
			break
		}
		if hasOrder, hasPayment := s.records.Sides(root); hasOrder && hasPayment {
			s.records.Load(root, &g)
			if selects(&g) {
				linked += len(g.Orders)
			}
		}
	}
	return linked
}
