package match

import (
	"hash/maphash"
	"math/bits"
)

// index finds records by key. It keeps only a few bits of each key's hash, so the caller compares the
// keys of the candidates. A map of strings would take ten times the memory and burden the collector.
//
// Those bits are too few to place a key in a larger table. So a table that is full stays, and new keys go into another.
type index struct {
	tables []table
	used   int
}

// table is searched from the slot that the hash's high bits point to, until a free one.
type table struct {
	// A slot has the record's node plus one in the bits of nodeMask, and bits of the hash in the others. Zero is free.
	slots    []uint32
	nodeMask uint32
	room     int
}

var hashSeed = maphash.MakeSeed()

func hashKey(key string) uint64 { return maphash.String(hashSeed, key) }

// reserve makes room for more keys, of records whose nodes are below end.
func (x *index) reserve(more int, end Node) {
	if last := len(x.tables) - 1; more == 0 || last >= 0 && x.tables[last].room >= more && uint32(end) <= x.tables[last].nodeMask {
		return
	}
	// Growing by at least half keeps the tables few.
	keys := max(more, x.used/2, 64)
	t := table{
		slots: make([]uint32, keys*7/4),
		room:  keys * 5 / 4,
		// It leaves room for the nodes of later batches.
		nodeMask: 1<<bits.Len(2*uint(end)+uint(keys)) - 1,
	}
	// Fresh memory that is read before it is written costs the kernel two faults a page.
	clear(t.slots)
	x.tables = append(x.tables, t)
}

func (t *table) home(hash uint64) int { return int(hash >> 32 * uint64(len(t.slots)) >> 32) }

func (t *table) step(i int) int {
	i++
	if i == len(t.slots) {
		return 0
	}
	return i
}

func (x *index) add(hash uint64, n Node) {
	x.reserve(1, n+1)
	x.used++
	t := &x.tables[len(x.tables)-1]
	t.room--
	i := t.home(hash)
	for t.slots[i] != 0 {
		i = t.step(i)
	}
	t.slots[i] = uint32(hash)&^t.nodeMask | uint32(n+1)
}

// find returns the first node with this hash that accept takes, or None.
func (x *index) find(hash uint64, accept func(Node) bool) Node {
	for k := range x.tables {
		t := &x.tables[k]
		for i := t.home(hash); t.slots[i] != 0; i = t.step(i) {
			if n := Node(t.slots[i]&t.nodeMask) - 1; (t.slots[i]^uint32(hash))&^t.nodeMask == 0 && accept(n) {
				return n
			}
		}
	}
	return None
}
