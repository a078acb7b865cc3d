package statement

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
)

// A key is the hash of a payment's id, an order's reference or a payout's id. The three are separate namespaces.

func idKey(id string) uint64     { return xxhash.Sum64String(id) }
func refKey(ref string) uint64   { return ^xxhash.Sum64String(ref) }
func payoutKey(id string) uint64 { return bits.RotateLeft64(xxhash.Sum64String(id), 32) }

// repeatMark sets off what tells apart the payments that a file lists under one id.
const repeatMark = "~"

func appendKeys(keys []uint64, ref string, ids ...string) []uint64 {
	if reconcile.IsKey(ref) {
		keys = append(keys, refKey(ref))
	}
	for _, id := range ids {
		if id != "" {
			keys = append(keys, idKey(id))
		}
	}
	return keys
}

func appendPaymentKeys(keys []uint64, p *reconcile.Payment) []uint64 {
	return appendKeys(appendKeys(keys, p.OrderRef, p.ID), "", p.AltIDs...)
}

// keySet is the keys that a listing or a look-up is after.
type keySet struct {
	all map[uint64]bool
	// fresh are those that the index has yet to be asked for.
	fresh []uint64
}

func newKeySet() *keySet { return &keySet{all: map[uint64]bool{}} }

func keysOf(queries []reconcile.Query) *keySet {
	keys := newKeySet()
	for i := range queries {
		for _, ref := range queries[i].OrderRefs {
			keys.add(refKey(ref))
		}
		for _, id := range queries[i].PaymentIDs {
			keys.add(idKey(id))
			if end := strings.LastIndex(id, repeatMark); end > 0 {
				keys.add(idKey(id[:end]))
			}
		}
	}
	return keys
}

func (s *keySet) add(keys ...uint64) {
	for _, key := range keys {
		if !s.all[key] {
			s.all[key] = true
			s.fresh = append(s.fresh, key)
		}
	}
}

func (s *keySet) hasAny(keys []uint64) bool {
	return slices.ContainsFunc(keys, func(key uint64) bool { return s.all[key] })
}

// keyList grows by chunks, so that a million keys are never copied.
type keyList [][]uint64

func (l *keyList) add(key uint64) {
	const firstChunk, largestChunk = 64, 8 << 10
	last := len(*l) - 1
	if last < 0 || len((*l)[last]) == cap((*l)[last]) {
		*l = append(*l, make([]uint64, 0, min(firstChunk<<min(len(*l), 8), largestChunk)))
		last++
	}
	(*l)[last] = append((*l)[last], key)
}

func (l keyList) len() (n int) {
	for _, chunk := range l {
		n += len(chunk)
	}
	return n
}

// repeated returns the keys that are in the list more than once. Two sieves leave few to be counted.
func (l keyList) repeated() map[uint64]bool {
	seen, twice := newBitFilter(l.len()), newBitFilter(l.len())
	for _, chunk := range l {
		for _, key := range chunk {
			if seen.mayHave(key) {
				twice.add(key)
			}
			seen.add(key)
		}
	}
	once, repeated := map[uint64]bool{}, map[uint64]bool{}
	for _, chunk := range l {
		for _, key := range chunk {
			switch {
			case !twice.mayHave(key):
			case once[key]:
				repeated[key] = true
			default:
				once[key] = true
			}
		}
	}
	return repeated
}

// bitFilter is a Bloom filter that keeps each key's two bits in one word. It rules out most keys that were never added.
type bitFilter []uint64

func newBitFilter(keys int) bitFilter { return make(bitFilter, 1<<bits.Len(uint(keys/8))) }

func (s bitFilter) place(key uint64) (word *uint64, mask uint64) {
	return &s[key>>12&uint64(len(s)-1)], 1<<(key&63) | 1<<(key>>6&63) //nolint:gosec // a length
}

func (s bitFilter) add(key uint64) {
	word, mask := s.place(key)
	*word |= mask
}

func (s bitFilter) mayHave(key uint64) bool {
	word, mask := s.place(key)
	return *word&mask == mask
}
