package reconcile

import (
	"encoding/binary"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A little under a day, so that a nightly run sweeps although it starts earlier than the night before.
const sweepEvery = 20 * time.Hour

// A fingerprint is 40 bits that stand for an order's row and 24 for its state. Two rows that share the 40 are only
// looked up needlessly. Stores hold them, so a change to the hashing makes the next sweep look every order up.
const (
	fingerprintSize = 8
	stateBits       = 24
)

// fingerprints notice orders that changed although updated_at did not.
type fingerprints struct {
	before map[uint64]uint64 // by row; nil when there is nothing to compare with
	now    func() [][]byte   // one list for each chunk of the orders
}

func newFingerprints(stored [][]byte) *fingerprints {
	var f fingerprints
	if len(stored) == 0 {
		return &f
	}
	size := 0
	for _, data := range stored {
		size += len(data)
	}
	f.before = make(map[uint64]uint64, size/fingerprintSize)
	for _, data := range stored {
		for ; len(data) >= fingerprintSize; data = data[fingerprintSize:] {
			f.before[binary.LittleEndian.Uint64(data)>>stateBits] = binary.LittleEndian.Uint64(data)
		}
	}
	return &f
}

// taken is empty for a run that sifted no orders.
func (f *fingerprints) taken() [][]byte {
	if f.now == nil {
		return nil
	}
	return f.now()
}

func takeFingerprints(orders *Orders, chunks []string) [][]byte {
	var (
		o           Order
		w, ofAChunk packer
		prints      = make([][]byte, len(chunks))
	)
	for i, chunk := range chunks {
		ofAChunk = ofAChunk[:0]
		for at := range recordsIn(chunk) {
			orders.unpack(unpacker{chunk, at}, &o)
			w = w[:0].orderKeys(&o)
			keys := len(w)
			w = w.orderState(&o)
			ofAChunk = binary.LittleEndian.AppendUint64(ofAChunk, xxhash.Sum64(w[:keys])<<stateBits|xxhash.Sum64(w[keys:])>>(64-stateBits))
		}
		prints[i] = slices.Clone(ofAChunk)
	}
	return prints
}

// sift fingerprints the orders. It returns those that changed since the given time, or changed unannounced.
func (f *fingerprints) sift(orders *Orders, since time.Time) *Orders {
	before, chunks := f.before, orders.seal()
	f.before, f.now = nil, sync.OnceValue(func() [][]byte { return takeFingerprints(orders, chunks) })
	if !orders.stalest.Before(since) {
		return orders
	}
	changed := map[string]bool{}
	for i, prints := range f.now() {
		for at := range recordsIn(chunks[i]) {
			if now := binary.LittleEndian.Uint64(prints); before != nil && before[now>>stateBits] != now {
				r := unpacker{chunks[i], at}
				changed[r.text()] = true
			}
			prints = prints[fingerprintSize:]
		}
	}
	var kept Orders
	for o := range orders.All {
		if o.CreatedAt.IsZero() || !o.ChangedAt().Before(since) || changed[o.ID] {
			kept.Add(o)
		}
	}
	return &kept
}
