package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
)

// Fewer paid orders than this say nothing about the configuration.
const linkSample = 50

// checkLinkRate halts the survey when hardly any paid order has a payment. That means a test key or
// the wrong account, and looking every order up would only spend requests on false cases.
func (s *survey) checkLinkRate(ctx context.Context) {
	if s.MinLinkedPercent == 0 {
		return
	}
	unlinked := map[string][]node{} // by the provider that the orders name
	var g group
	for _, root := range s.unsettled() {
		if s.hasOnlyOrders(root) {
			s.load(root, &g)
			if g.claimsPayment() {
				unlinked[g.orders[0].Provider] = append(unlinked[g.orders[0].Provider], root)
			}
		}
	}
	for _, provider := range slices.Sorted(maps.Keys(unlinked)) {
		roots := unlinked[provider]
		linked := s.countLinked(provider, len(roots))
		if s.halt != nil || !s.tooFewLink(linked, len(roots)) {
			continue
		}
		// Their payments may only be older than the window, so ask about some before judging.
		sample := make([]node, min(linkSample, len(roots)))
		for i := range sample {
			sample[i] = roots[i*len(roots)/len(sample)]
		}
		s.ask(ctx, s.questionsFor(sample))
		s.unsettled()
		found, absent := 0, 0
		for _, n := range sample {
			if !s.hasOnlyOrders(s.root(n)) {
				found++
			} else if s.assess(s.root(n), &g, new(tally)).standing == Mismatched {
				absent++
			}
		}
		linked = linked + found*len(roots)/len(sample)
		absent = absent * len(roots) / len(sample)
		if s.tooFewLink(linked, absent) {
			if provider == "" && len(s.views) == 1 {
				provider = s.views[0].Name
			}
			s.halt = &Problem{cmp.Or(provider, "providers"), fmt.Sprintf(
				"only %d of %d paid orders link to a payment, so nothing was judged; check that the key is a live key of the right account "+
					"and that order_id names where the shop puts its order number, or lower min_linked_percent", linked, linked+absent)}
		}
	}
}

func (s *survey) tooFewLink(linked, unlinked int) bool {
	return linked+unlinked >= linkSample && 100*linked < s.MinLinkedPercent*(linked+unlinked)
}

// countLinked counts the paid orders that have a payment, but only until they are enough.
func (s *survey) countLinked(provider string, unlinked int) (linked int) {
	var g group
	for n := range s.rootsWithout(0) {
		if linked+unlinked >= linkSample && !s.tooFewLink(linked, unlinked) {
			break
		}
		if !s.hasOnlyOrders(n) {
			s.load(n, &g)
			if g.claimsPayment() && g.orders[0].Provider == provider {
				linked += len(g.orders)
			}
		}
	}
	return linked
}

// claimsPayment leaves out groups that have a case, since open cases are read on every run however few orders are new.
func (g *group) claimsPayment() bool {
	return len(g.orders) > 0 && g.orders[0].Collected().Positive() && len(g.annotated) == 0
}
