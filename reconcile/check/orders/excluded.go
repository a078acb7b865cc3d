package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/parallel"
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
