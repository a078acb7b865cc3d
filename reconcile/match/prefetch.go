package match

import "iter"

// Unless a provider's records come in the orders' own sequence, each step from an order to its payment waits for memory.
// So a loop first reads a byte of what its next steps will need, for many records at once, and the processor waits for
// them together. The functions that do this return what they read and are not inlined, or the compiler would drop the reads.

// prefetchSize is as many records as stay in the nearest cache.
const prefetchSize = 128

// usualRecordSize is how far to read ahead, as a record may lie in two cache lines.
const usualRecordSize = 48

// usualSearch is how many slots of an index a search reads.
const usualSearch = 4

//go:noinline
func (x *index) prefetch(hashes []uint64) (read uint32) { //nolint:unparam // the result keeps the reads
	for _, t := range x.tables {
		for _, hash := range hashes {
			// A search may go on into the next cache line.
			home := t.home(hash)
			read += t.slots[home] + t.slots[min(home+usualSearch, len(t.slots)-1)]
		}
	}
	return read
}

// prefetchRecords takes at most prefetchSize nodes.
//
//go:noinline
func (s *Set) prefetchRecords(nodes []Node) (read byte) { //nolint:unparam // the result keeps the reads
	var locations [prefetchSize]location
	for i, n := range nodes {
		locations[i] = s.location(n)
	}
	for _, at := range locations[:len(nodes)] {
		data := s.chunks[at.chunk].data
		read += data[at.offset] + data[min(int(at.offset)+usualRecordSize, len(data)-1)]
	}
	return read
}

// candidate is a record whose key has the hash of the key at some position of a list.
type candidate struct {
	key  int
	node Node
}

// appendCandidates looks a few hashes up in an index, and prefetches the records that it finds.
func (s *Set) appendCandidates(candidates []candidate, x *index, hashes []uint64) []candidate {
	x.prefetch(hashes)
	first := len(candidates)
	for key, hash := range hashes {
		x.find(hash, func(n Node) bool {
			candidates = append(candidates, candidate{key, n})
			return false
		})
	}
	var nodes [prefetchSize]Node
	count := min(len(candidates)-first, prefetchSize)
	for i := range count {
		nodes[i] = candidates[first+i].node
	}
	s.prefetchRecords(nodes[:count])
	return candidates
}

//go:noinline
func (s *Set) prefetchPayments(links []link) (read Node) {
	for _, l := range links {
		if l.payment != None {
			read += s.entry(l.payment).next + Node(s.marks[l.payment])
		}
	}
	return read
}

// RootsToLoad is RootsWithout between two nodes, for a caller that loads each group.
func (s *Set) RootsToLoad(from, to Node, without Mark) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		roots, seconds := make([]Node, 0, prefetchSize), make([]Node, 0, prefetchSize)
		for n := s.nextRootWithout(from, to, without); n < to; {
			roots, seconds = roots[:0], seconds[:0]
			for ; n < to && len(roots) < prefetchSize; n = s.nextRootWithout(n+1, to, without) {
				roots = append(roots, n)
				seconds = append(seconds, s.entry(n).next)
			}
			s.prefetchRecords(seconds)
			for _, root := range roots {
				if !yield(root) {
					return
				}
			}
		}
	}
}
