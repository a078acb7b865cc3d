package reconcile

import "slices"

// withoutBystanders sets aside the other orders that look-ups brought along, which have no record from before first.
// Where one order's number is another's id, completing each would bring the next, and so on through the whole shop.
func (s *survey) withoutBystanders(roots []node, first node) []node {
	var g group
	s.bystanders = nil
	return slices.DeleteFunc(roots, func(root node) bool {
		if root < first {
			return false
		}
		// A payment alone may yet prove to be for an order at hand.
		s.load(root, &g)
		if len(g.orders) == 0 {
			return false
		}
		s.bystanders = append(s.bystanders, root)
		return true
	})
}

// dropBystanders comes after the last look-up. They are incomplete, so they must not be judged.
func (s *survey) dropBystanders() {
	// After a halt the list may be stale, and nothing is judged anyway.
	if s.halt != nil {
		return
	}
	var g group
	for _, root := range s.bystanders {
		s.load(root, &g)
		s.discard(root, &g)
	}
	s.bystanders = nil
}

func (b *book) isDiscarded(n node) bool { return n != none && b.marks[b.root(n)]&discarded != 0 }
