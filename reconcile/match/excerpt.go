package match

// Excerpt returns a set with only some of the groups, and their roots in it. Its groups can be loaded, but not searched or changed.
// Whoever keeps it instead of a large set lets the indexes and entries of all the other records go.
func (s *Set) Excerpt(roots []Node) (*Set, []Node) {
	part := &Set{chunks: s.chunks}
	part.orderIDs.reserve(len(roots), s.Size())
	newRoots := make([]Node, len(roots))
	for i, root := range roots {
		newRoots[i] = part.Size()
		for n := root; ; {
			copied := part.newNode(s.location(n))
			part.marks[copied] = s.marks[n]
			// Load looks for the order that a further row belongs to.
			if from, record := s.locate(n); from.Orders != nil && !s.Has(n, extraRow) {
				part.orderIDs.add(hashKey(record.ID()), copied)
			}
			n = s.entry(n).next
			if n == root {
				part.entry(copied).next = newRoots[i]
				break
			}
			part.entry(copied).next = copied + 1
		}
	}
	return part, newRoots
}
