package reconcile

import (
	"encoding/binary"
	"time"

	"github.com/cespare/xxhash/v2"
)

// Digest collects values to hash. Stores hold the hashes, so its encoding must never change:
// that would reopen every accepted case, and make every order look changed.
type Digest []byte

func (d Digest) Sum() uint64 { return xxhash.Sum64(d) }

func (d Digest) Number(n uint64) Digest  { return binary.AppendUvarint(d, n) }
func (d Digest) Text(text string) Digest { return append(d.Number(uint64(len(text))), text...) }

// Time counts whole seconds. A time that no record can have counts as unknown.
func (d Digest) Time(t time.Time) Digest {
	if s := uint64(t.Unix()); s < 1<<37 {
		return d.Number(s)
	}
	return d.Number(0)
}

func (d Digest) Amount(a Amount) Digest {
	cents := uint64(a.attos) / attosPerCent
	if uint64(a.whole) < 1<<50 && cents*attosPerCent == uint64(a.attos) {
		return d.Number((uint64(a.whole)*100 + cents) << 1)
	}
	return d.Number(uint64(a.attos)<<1 | 1).Number(uint64(a.whole))
}

// OrderKeys adds what tells one row of the shop's query from another.
func (d Digest) OrderKeys(o *Order) Digest {
	return d.Text(o.ID).Text(o.Reference).Text(o.PaymentID)
}

// OrderValues adds the rest that a comparison can see of an order, except its times.
func (d Digest) OrderValues(o *Order) Digest {
	d = d.Text(o.Provider).Text(o.CustomerID).Text(o.RawStatus).Text(o.Invalid).Text(string(o.Currency))
	return d.Number(uint64(o.Status)).Amount(o.Amount).Amount(o.Captured).Amount(o.Refunded)
}
