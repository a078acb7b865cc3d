package reconcile

import (
	"encoding/binary"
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
	now    []func() []byte   // one list for each chunk of the orders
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

// fingerprintsOf spares most orders their unpacking: a record starts with what orderKeys writes, and has only
// its labels and one amount for a state.
func fingerprintsOf(orders *Orders) (lists []func() []byte) {
	words := make([]packer, len(orders.labels))
	for i, l := range orders.labels {
		words[i] = words[i].orderWords(&Order{Currency: l.currency, RawStatus: l.raw, Provider: l.other, Status: l.status})
	}
	for _, chunk := range orders.seal() {
		lists = append(lists, func() []byte {
			var o Order
			var state packer
			prints := make([]byte, 0, len(chunk)/5)
			for at := range recordsIn(chunk) {
				r := unpacker{chunk, at}
				_, _, _ = r.text(), r.text(), r.text()
				keys := chunk[at:r.at]
				if label := r.number(); r.byte()&flagRare == 0 {
					state = append(state[:0], words[label]...).orderAmounts(r.amount(), Amount{}, Amount{})
				} else {
					orders.unpack(unpacker{chunk, at}, &o)
					state = state[:0].orderState(&o)
				}
				prints = binary.LittleEndian.AppendUint64(prints, xxhash.Sum64String(keys)<<stateBits|xxhash.Sum64(state)>>(64-stateBits))
			}
			return prints
		})
	}
	return lists
}

// sift fingerprints the orders. It returns those that changed since the given time, or changed unannounced.
func (f *fingerprints) sift(orders *Orders, since time.Time) *Orders {
	before := f.before
	f.before = nil
	f.now = fingerprintsOf(orders)
	if !orders.stalest.Before(since) {
		return orders
	}
	changed := map[string]bool{}
	for i, chunk := range orders.seal() {
		// Taken now, they let go of the orders that are sifted out.
		taken := f.now[i]()
		f.now[i] = func() []byte { return taken }
		prints := taken
		for at := range recordsIn(chunk) {
			if now := binary.LittleEndian.Uint64(prints); before != nil && before[now>>stateBits] != now {
				r := unpacker{chunk, at}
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
