package match

import "hash/maphash"

// index finds records by key. It keeps only 32 bits of each key's hash, so the caller compares the
// keys of the candidates. A map of strings would take six times the memory and burden the collector.
type index struct {
	slots []uint64 // hash<<32 | node+1; zero is free
	used  int
}

var hashSeed = maphash.MakeSeed()

func hashKey(key string) uint32 { return uint32(maphash.String(hashSeed, key)) }

// reserve makes room for more keys, so that a large batch is not rehashed as it goes in.
func (x *index) reserve(more int) {
	if need := x.used + more; 4*need > 3*len(x.slots) {
		old := x.slots
		x.slots = make([]uint64, max(need+need/2, 2*len(old))+8)
		// Fresh memory that is read before it is written costs the kernel two faults a page.
		clear(x.slots)
		for _, slot := range old {
			if slot != 0 {
				x.place(slot)
			}
		}
	}
}

func (x *index) home(hash uint32) int { return int(uint64(hash) * uint64(len(x.slots)) >> 32) }

func (x *index) step(i int) int {
	i++
	if i == len(x.slots) {
		return 0
	}
	return i
}

func (x *index) place(slot uint64) {
	i := x.home(uint32(slot >> 32))
	for x.slots[i] != 0 {
		i = x.step(i)
	}
	x.slots[i] = slot
}

func (x *index) add(hash uint32, n Node) {
	x.reserve(1)
	x.used++
	x.place(uint64(hash)<<32 | uint64(n+1))
}

// find returns the first node with this hash that accept takes, or None.
func (x *index) find(hash uint32, accept func(Node) bool) Node {
	if x.used == 0 {
		return None
	}
	for i := x.home(hash); x.slots[i] != 0; i = x.step(i) {
		if n := Node(uint32(x.slots[i])) - 1; uint32(x.slots[i]>>32) == hash && accept(n) {
			return n
		}
	}
	return None
}
