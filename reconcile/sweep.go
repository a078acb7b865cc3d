package reconcile

import (
	"encoding/binary"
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
	now    []byte
	buffer packer
}

func newFingerprints(stored [][]byte) *fingerprints {
	var f fingerprints
	for _, data := range stored {
		if f.before == nil {
			f.before = make(map[uint64]uint32, len(data)/fingerprintSize)
		}
		for ; len(data) >= fingerprintSize; data = data[fingerprintSize:] {
			f.before[binary.LittleEndian.Uint64(data)] = binary.LittleEndian.Uint32(data[8:])
		}
	}
	return &f
}

// take records an order's row, and reports whether it differs from the last time.
func (f *fingerprints) take(o *Order) (changed bool) {
	f.buffer = f.buffer[:0]
	f.buffer.text(o.ID)
	f.buffer.text(o.Reference)
	f.buffer.text(o.PaymentID)
	row := xxhash.Sum64(f.buffer)
	f.buffer.order(o)
	state := uint32(xxhash.Sum64(f.buffer))
	f.now = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(f.now, row), state)
	before, known := f.before[row]
	return f.before != nil && (!known || before != state)
}
