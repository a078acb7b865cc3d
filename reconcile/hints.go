package reconcile

import (
	"slices"
	"strings"
	"time"
)

const (
	hintReach = day
	maxHints  = 3
)

type candidate struct {
	id      string
	created time.Time
}

// addHints names, for each new payment without an order, the orders without a payment that are
// like it in amount and time. A likeness never links: it only shortens a person's search.
func (s *survey) addHints(assessments []assessment) {
	candidates := map[Money][]candidate{}
	var orphans []*assessment
	for i := range assessments {
		if a := &assessments[i]; a.found != nil && a.kind == MissingOrder && !strings.Contains(a.found.Explanation, hintLead) {
			orphans = append(orphans, a)
			candidates[Money{a.found.Currency, a.found.Difference}] = nil
		}
	}
	if len(orphans) == 0 {
		return
	}
	var g group
	for root := range s.rootsWithout(0) {
		if s.hasOnlyOrders(root) {
			s.load(root, &g)
			for i := range g.orders {
				o := &g.orders[i]
				if similar, wanted := candidates[Money{o.Currency, o.Amount}]; wanted {
					candidates[Money{o.Currency, o.Amount}] = append(similar, candidate{o.ID, o.CreatedAt})
				}
			}
		}
	}
	for _, similar := range candidates {
		slices.SortFunc(similar, func(a, b candidate) int { return a.created.Compare(b.created) })
	}
	for _, a := range orphans {
		s.load(a.root, &g)
		if ids := nearest(candidates[Money{a.found.Currency, a.found.Difference}], g.payments[0].CreatedAt); len(ids) > 0 {
			// It may be the stored case, which the docket writes only if what was found differs from it.
			a.found = new(*a.found)
			a.found.Explanation += hintLead + few(ids) + "."
		}
	}
}

const hintLead = " Orders of the same amount and about the same time that have no payment: "

// hasOnlyOrders is a quick test that spares loading the groups with payments.
func (b *book) hasOnlyOrders(root node) bool {
	for n := root; b.origin(n).payments == nil; {
		n = b.entry(n).next
		if n == root {
			return true
		}
	}
	return false
}

// nearest picks from candidates sorted by time.
func nearest(candidates []candidate, at time.Time) (ids []string) {
	i, _ := slices.BinarySearchFunc(candidates, at, func(c candidate, at time.Time) int { return c.created.Compare(at) })
	near := slices.Clone(candidates[max(i-maxHints, 0):min(i+maxHints, len(candidates))])
	slices.SortStableFunc(near, func(a, b candidate) int {
		return int((a.created.Sub(at).Abs() - b.created.Sub(at).Abs()) / time.Second)
	})
	for _, c := range near[:min(len(near), maxHints)] {
		if c.created.Sub(at).Abs() <= hintReach {
			ids = append(ids, c.id)
		}
	}
	return ids
}
