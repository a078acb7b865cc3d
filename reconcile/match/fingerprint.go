package match

import (
	"encoding/binary"
	"iter"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
)

// A fingerprint is 40 bits that stand for an order's row and 24 for its values. Two rows that share the 40 are only
// looked up needlessly. Stores hold fingerprints, so a change to the hashing makes every order look changed.
const (
	fingerprintSize = 8
	valueBits       = 24
)

// fingerprint leaves out the shop's own word for the status, so that an order which goes from paid to shipped has not changed.
func fingerprint(o *reconcile.Order) uint64 {
	word := o.RawStatus
	o.RawStatus = ""
	f := fingerprintWithWord(o)
	o.RawStatus = word
	return f
}

// fingerprintWithWord is what stores of format 1 hold until their next sweep.
func fingerprintWithWord(o *reconcile.Order) uint64 {
	var buffer [192]byte
	row := reconcile.Digest(buffer[:0]).OrderKeys(o).Sum()
	values := reconcile.Digest(buffer[:0]).OrderValues(o).Sum()
	return row<<valueBits | values>>(64-valueBits)
}

// rowHash spreads the bits that stand for the row over a whole hash.
func rowHash(fingerprint uint64) uint64 { return (fingerprint >> valueBits) * 0x9e3779b97f4a7c15 }

// Lists yields what is to be kept of the orders, one list for each chunk. A list is valid until the next is yielded.
func Lists(orders *reconcile.Orders) iter.Seq[reconcile.OrderList] {
	chunks := orders.Chunks()
	return parallel.InOrder(len(chunks), func(i int, spare reconcile.OrderList) reconcile.OrderList {
		var o reconcile.Order
		known := knownWriter{data: slices.Grow(spare.Known[:0], len(chunks[i]))}
		fingerprints := slices.Grow(spare.Fingerprints[:0], len(chunks[i])/5)
		for offset := range chunks[i].Offsets {
			orders.Read(chunks[i].At(offset), &o)
			fingerprints = binary.LittleEndian.AppendUint64(fingerprints, fingerprint(&o))
			known.add(&o)
		}
		return reconcile.OrderList{Fingerprints: fingerprints, Known: known.data}
	})
}

// Changed returns the ids of the orders that the stored lists do not have with the same values.
func Changed(stored []reconcile.OrderList, orders *reconcile.Orders) map[string]bool {
	// Only the rows at hand are indexed, so that a short window costs little however many are stored.
	now := make([]uint64, 0, orders.Len())
	var rows index
	rows.reserve(orders.Len(), Node(orders.Len()))
	for o := range orders.All {
		f := fingerprint(o)
		rows.add(rowHash(f), Node(len(now)))
		now = append(now, f)
	}
	before := make([]uint64, len(now))
	// A stored row accounts for only one present row, since a second one like it may be another order with the same number.
	accounted := make([]bool, len(now))
	for _, list := range stored {
		for data := list.Fingerprints; len(data) >= fingerprintSize; data = data[fingerprintSize:] {
			old := binary.LittleEndian.Uint64(data)
			used := false
			rows.find(rowHash(old), func(n Node) bool {
				if now[n]>>valueBits == old>>valueBits {
					before[n] = old
					if !used && !accounted[n] {
						used, accounted[n] = true, true
					}
				}
				// The query may return one row twice.
				return false
			})
		}
	}
	changed := map[string]bool{}
	var o reconcile.Order
	n := 0
	for _, chunk := range orders.Chunks() {
		for offset := range chunk.Offsets {
			if !accounted[n] || before[n] != now[n] {
				orders.Read(chunk.At(offset), &o)
				if !accounted[n] || before[n] != fingerprintWithWord(&o) {
					changed[o.ID] = true
				}
			}
			n++
		}
	}
	return changed
}

// Uncanceled returns those of the orders that await payment, and that the stored fingerprints show as canceled.
// That takes no storage: it tries what each row would have been, also before its buyer chose a way to pay.
func Uncanceled(stored []reconcile.OrderList, awaiting []reconcile.Order) (rows []KnownOrder) {
	if len(awaiting) == 0 {
		return nil
	}
	ifCanceled := map[uint64]KnownOrder{}
	for _, asItIs := range awaiting {
		withoutID := asItIs
		withoutID.PaymentID = ""
		withoutProvider := withoutID
		withoutProvider.Provider = ""
		for _, o := range [...]reconcile.Order{asItIs, withoutID, withoutProvider} {
			for _, o.Status = range [...]reconcile.Status{reconcile.Canceled, reconcile.Expired} {
				ifCanceled[fingerprint(&o)] = KnownOrder{ID: o.ID, CreatedAt: o.CreatedAt, Canceled: true}
			}
		}
	}
	for _, list := range stored {
		for data := list.Fingerprints; len(data) >= fingerprintSize; data = data[fingerprintSize:] {
			if k, found := ifCanceled[binary.LittleEndian.Uint64(data)]; found {
				rows = append(rows, k)
			}
		}
	}
	return latestOfEach(rows)
}
