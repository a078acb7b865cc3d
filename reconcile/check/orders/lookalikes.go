package orders

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/match"
)

const (
	lookalikeReach = times.Day
	mostLookalikes = 3
)

type candidate struct {
	id      string
	created time.Time
}

// addLookalikes names, for each payment without an order, the orders without a payment that are
// like it in amount and time. A likeness never links: it only shortens a person's search.
func (s *snapshot) addLookalikes(assessments []check.Assessment, roots []match.Node) {
	held := func(c *reconcile.Case) reconcile.Money {
		return reconcile.Money{Currency: c.Currency, Amount: c.Difference}
	}
	candidates := map[reconcile.Money][]candidate{}
	var wanting []int
	for i := range assessments {
		if c := assessments[i].Found; c != nil && c.Kind == reconcile.MissingOrder && len(c.OrderIDs)+len(c.Lookalikes) == 0 {
			wanting = append(wanting, i)
			candidates[held(c)] = nil
		}
	}
	if len(wanting) == 0 {
		return
	}
	s.findCandidates(candidates)
	var g match.Group
	for _, i := range wanting {
		a := &assessments[i]
		s.records.Load(roots[i], &g)
		if ids := nearest(candidates[held(a.Found)], g.Payments[0].CreatedAt); len(ids) > 0 {
			a.Found = new(withLookalikes(*a.Found, ids))
		}
	}
}

func withLookalikes(c reconcile.Case, ids []string) reconcile.Case {
	c.Lookalikes = ids
	c.Explanation += " Orders of the same amount and about the same time that have no payment: " + words.Few(ids) + "."
	return c
}

// findCandidates fills in, sorted by time, the orders without a payment for each amount that the map has.
func (s *snapshot) findCandidates(candidates map[reconcile.Money][]candidate) {
	var g match.Group
	for root := range s.records.RootsWithout(0) {
		// Most roots are payments, which spares a look at the rest of their groups.
		if s.records.Origin(root).Payments != nil {
			continue
		}
		if _, hasPayment := s.records.Sides(root); hasPayment {
			continue
		}
		s.records.Load(root, &g)
		for _, o := range g.Orders {
			price := reconcile.Money{Currency: o.Currency, Amount: o.Amount}
			if similar, wanted := candidates[price]; wanted && o.Invalid == "" {
				candidates[price] = append(similar, candidate{o.ID, o.CreatedAt})
			}
		}
	}
	for _, similar := range candidates {
		slices.SortFunc(similar, func(a, b candidate) int { return a.created.Compare(b.created) })
	}
}

// nearest picks from candidates sorted by time.
func nearest(candidates []candidate, at time.Time) (ids []string) {
	distance := func(c candidate) time.Duration { return c.created.Sub(at).Abs() }
	i, _ := slices.BinarySearchFunc(candidates, at, func(c candidate, at time.Time) int { return c.created.Compare(at) })
	near := slices.Clone(candidates[max(i-mostLookalikes, 0):min(i+mostLookalikes, len(candidates))])
	slices.SortStableFunc(near, func(a, b candidate) int { return cmp.Compare(distance(a), distance(b)) })
	for _, c := range near[:min(len(near), mostLookalikes)] {
		if distance(c) <= lookalikeReach {
			ids = append(ids, c.id)
		}
	}
	return ids
}
