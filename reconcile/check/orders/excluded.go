package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// rootsToAssess leaves out the groups that are merely excluded, and returns what they change of the totals.
// Most of a shop's orders may be paid in a way that is not checked, and an assessment takes five times the memory of an order.
func (s *snapshot) rootsToAssess() ([]match.Node, []correction) {
	roots := slices.Collect(s.records.RootsWithout(match.Agrees))
	if s.scope.ByKeys() {
		return roots, nil
	}
	corrections := make([]correction, (len(roots)+groupsAtATime-1)/groupsAtATime)
	parallel.Ranges(len(roots), groupsAtATime, func(from, to int) {
		var c compare.Comparison
		part := &corrections[from/groupsAtATime]
		*part = newCorrection()
		for i := from; i < to; i++ {
			s.records.Load(roots[i], &c.Group)
			if !c.Group.Empty() || len(c.Group.Noted) > 0 {
				continue
			}
			c.Group.Sort()
			c.Count(&s.context)
			if a, watch := s.assess(&c, nil); a.Standing == reconcile.Excluded && watch == nil {
				part.add(&c, &a)
				roots[i] = match.None
			}
		}
	})
	return slices.DeleteFunc(roots, func(n match.Node) bool { return n == match.None }), corrections
}

// asksAboutSetAside reports whether the providers are asked about a group that has only orders which are set aside.
// An earlier run may have matched such an order with a payment that no listing shows any more.
func (s *snapshot) asksAboutSetAside(g *match.Group) bool {
	if s.scope.ByKeys() {
		return s.scope.Purpose == check.LookUp && len(g.SetAside) > 0
	}
	if w := s.notesOf(g).watch; w != nil && w.Unasked {
		return len(g.SetAside) > 0
	}
	return slices.ContainsFunc(g.SetAside, func(o reconcile.Order) bool {
		unlisted := slices.ContainsFunc(s.providers, func(p *provider) bool {
			return p.abilities.Lists && !p.abilities.WatchUnpaid && o.CreatedAt.Before(times.Earlier(p.since, p.asked.From))
		})
		undone := o.PaidBack().Positive() || o.Status == reconcile.PartiallyRefunded || o.Status == reconcile.Canceled
		changed := !slices.Contains(g.LookedUp, o.ID)
		return unlisted && (changed || !s.scope.TrustsEvidence()) && (o.MayBeMisnamed() || o.Excluded && undone && s.scope.Continues())
	})
}

// questionAboutSetAside finds the payment that a run's listing would bring to a cart, or to an order that was to be paid another way.
func (s *snapshot) questionAboutSetAside(q *questions, g *match.Group) {
	asOrders := *g
	asOrders.Orders = g.SetAside
	for _, p := range s.providers {
		if p.abilities.Lists {
			q.add(p, match.None, s.query(p, &asOrders))
		}
	}
}

// doubtUnasked keeps an order from counting as excluded while a question about it has had no answer.
func (s *snapshot) doubtUnasked(g *match.Group, n note, a check.Assessment) (_ check.Assessment, unasked bool) {
	failed := s.failedListing()
	if failed == nil && !n.postponed || a.Standing != reconcile.Excluded || s.scope.ByKeys() || !s.asksAboutSetAside(g) {
		return a, false
	}
	a.ID = g.SetAside[0].ID
	a.Verdict = check.Verdict{Standing: reconcile.Unchecked, Doubts: []check.Doubt{backlogDoubt}}
	if failed != nil {
		a.Verdict = check.Unchecked("", failed.name(), check.Unreadable, "could not be read")
	}
	return a, true
}
