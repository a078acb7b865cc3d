package match

import (
	"encoding/binary"
	"iter"
)

// Mark is a set of flags on a record.
type Mark uint8

const (
	extraRow Mark = 1 << iota // a further row of an order, kept for its keys
	loose                     // a payment whose order has not turned up yet
	joined                    // not the root of its group
	parted                    // a payment of an earlier order than the one that has the number it names

	// Noted says that the caller knows more about the record, such as its case.
	Noted
	// Agrees and Asked are set on a root, and cleared when its group changes.
	Agrees // and needs no further thought
	Asked  // the sources were asked for what it lacks
	// Discarded is set on the root of a group that is no part of the answer.
	Discarded
)

// Mark and Unmark may be called concurrently for different records.
func (s *Set) Mark(n Node, marks Mark)   { s.marks[n] |= byte(marks) }
func (s *Set) Unmark(n Node, marks Mark) { s.marks[n] &^= byte(marks) }

// Has reports whether the record has any of the marks.
func (s *Set) Has(n Node, marks Mark) bool { return Mark(s.marks[n])&marks != 0 }

// Touch has a record's group looked at again.
func (s *Set) Touch(n Node) { s.Unmark(s.Root(n), Agrees|Asked) }

// IsRootWithout reports whether the record is the root of a group that has none of the marks.
func (s *Set) IsRootWithout(n Node, marks Mark) bool { return !s.Has(n, marks|joined) }

// RootsWithout yields the groups that have none of the marks.
func (s *Set) RootsWithout(marks Mark) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		end := s.Size()
		for n := s.nextRootWithout(0, end, marks); n < end && yield(n); {
			n = s.nextRootWithout(n+1, end, marks)
		}
	}
}

// A check looks many times for the few records that still need work, so it passes over eight at a step.
const (
	lowBits = 0x0101010101010101
	topBits = 0x8080808080808080
)

// eightMarks returns, a byte for each, which of the marks eight records have.
func (s *Set) eightMarks(first Node, marks Mark) uint64 {
	return binary.LittleEndian.Uint64(s.marks[first:]) & (uint64(marks) * lowBits)
}

func hasZeroByte(word uint64) bool { return (word-lowBits)&^word&topBits != 0 }

// nextRootWithout returns the first such root from n on, or end.
func (s *Set) nextRootWithout(n, end Node, marks Mark) Node {
	for n+8 <= end && !hasZeroByte(s.eightMarks(n, marks|joined)) {
		n += 8
	}
	for n < end && !s.IsRootWithout(n, marks) {
		n++
	}
	return n
}

// nextWith returns the first record from n on that has any of the marks, or the set's size.
func (s *Set) nextWith(n Node, marks Mark) Node {
	for n+8 <= s.Size() && s.eightMarks(n, marks) == 0 {
		n += 8
	}
	for n < s.Size() && !s.Has(n, marks) {
		n++
	}
	return n
}
