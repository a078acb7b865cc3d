package reconcile

import (
	"encoding/binary"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cespare/xxhash/v2"
)

// A little under a day, so that a nightly run sweeps although it starts earlier than the night before.
const sweepEvery = 20 * time.Hour

// A fingerprint is 8 bytes that stand for an order's row and 4 for its state. Stores hold them, so a
// change to the hashing makes the next sweep look every order up.
const fingerprintSize = 12

// fingerprints notice orders that changed although updated_at did not.
type fingerprints struct {
	before map[uint64]uint32 // nil when there is nothing to compare with
	now    [][]byte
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
	f.before = make(map[uint64]uint32, size/fingerprintSize)
	for _, data := range stored {
		for ; len(data) >= fingerprintSize; data = data[fingerprintSize:] {
			f.before[binary.LittleEndian.Uint64(data)] = binary.LittleEndian.Uint32(data[8:])
		}
	}
	return &f
}

// sift fingerprints the orders. It returns those that changed since the given time, or changed unannounced.
func (f *fingerprints) sift(orders *Orders, since time.Time) *Orders {
	recent := func(o *Order) bool { return o.CreatedAt.IsZero() || !o.ChangedAt().Before(since) }
	chunks := orders.seal()
	f.now = make([][]byte, len(chunks))
	silent := make([][]string, len(chunks))
	var anyOld atomic.Bool
	inParallel(len(chunks), 1, func(from, to int) {
		var o Order
		var w, prints packer
		for i := from; i < to; i++ {
			prints = prints[:0]
			for at := range recordsIn(chunks[i]) {
				orders.unpack(unpacker{chunks[i], at}, &o)
				w = w[:0].orderKeys(&o)
				keys := len(w)
				w = w.orderState(&o)
				row, state := xxhash.Sum64(w[:keys]), uint32(xxhash.Sum64(w[keys:]))
				prints = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(prints, row), state)
				if recent(&o) {
					continue
				}
				if before, known := f.before[row]; f.before != nil && (!known || before != state) {
					silent[i] = append(silent[i], o.ID)
				} else if !anyOld.Load() {
					anyOld.Store(true)
				}
			}
			f.now[i] = slices.Clone(prints)
		}
	})
	if f.before = nil; !anyOld.Load() {
		return orders
	}
	changed := map[string]bool{}
	for _, id := range slices.Concat(silent...) {
		changed[id] = true
	}
	var kept Orders
	for o := range orders.All {
		if recent(o) || changed[o.ID] {
			kept.Add(o)
		}
	}
	return &kept
}
