package orders

import (
	"slices"

	"payrecon/reconcile/match"
)

// withoutBystanders sets aside the other orders that look-ups brought along, which have no record from before first.
// Where one order's number is another's id, completing each would bring the next, and so on through the whole shop.
func (s *snapshot) withoutBystanders(roots []match.Node, first match.Node) []match.Node {
	var g match.Group
	earlier := map[match.Node]bool{}
	for _, root := range s.bystanders {
		earlier[root] = true
	}
	s.bystanders = nil
	return slices.DeleteFunc(roots, func(root match.Node) bool {
		if root < first && !earlier[root] {
			return false
		}
		// A payment alone may yet prove to be for an order at hand.
		s.records.Load(root, &g)
		if len(g.Orders) == 0 {
			return false
		}
		s.bystanders = append(s.bystanders, root)
		return true
	})
}

// dropBystanders comes after the last look-up. They are incomplete, so they must not be judged.
func (s *snapshot) dropBystanders() {
	// After a halt the list may be out of date, and nothing is judged anyway.
	if s.halt != nil {
		s.unsettled()
		return
	}
	var g match.Group
	for _, root := range s.bystanders {
		s.records.Load(root, &g)
		s.records.Discard(&g)
	}
	s.bystanders = nil
}

// wanted has a group judged after all, if it was set aside as a bystander.
func (s *snapshot) wanted(n match.Node) {
	root := s.records.Root(n)
	s.bystanders = slices.DeleteFunc(s.bystanders, func(other match.Node) bool { return other == root })
}
