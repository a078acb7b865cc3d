package reconcile

import (
	"slices"
	"time"
)

// Orders is a compact batch of orders. The zero value is empty. It is not safe for concurrent use.
type Orders struct {
	packed
	nets Sums // summed while reading, apart from the comparison that they check
}

// Add copies the order, so a source may reuse the struct and the memory behind its text.
func (b *Orders) Add(o *Order) {
	if !o.outOfScope() {
		b.nets.Add(o.Currency, o.Net())
	}
	w := &b.scratch
	// The keys come first, so that linking reads no further.
	w.text(o.ID)
	w.text(o.Reference)
	w.text(o.PaymentID)
	w.text(o.Provider)
	w.number(uint64(o.Status))
	w.flags(o.HasCaptured, o.Excluded)
	w.text(o.CustomerID)
	w.text(o.RawStatus)
	w.text(string(o.Currency))
	w.text(o.Invalid)
	w.amount(o.Amount)
	w.amount(o.Captured)
	w.amount(o.Refunded)
	w.time(o.CreatedAt)
	w.time(o.UpdatedAt)
	b.commit()
}

func (b *Orders) Len() int { return b.count }

// All yields the orders in one reused struct.
func (b *Orders) All(yield func(*Order) bool) {
	var o Order
	for record := range b.records {
		if o.unpack(record); !yield(&o) {
			return
		}
	}
}

func (o *Order) unpackKeys(r *unpacker) {
	o.ID, o.Reference, o.PaymentID, o.Provider = r.text(), r.text(), r.text(), r.text()
}

func (o *Order) unpack(r unpacker) {
	o.unpackKeys(&r)
	o.Status = Status(r.byte())
	flags := r.byte()
	o.HasCaptured, o.Excluded = flags&1 != 0, flags&2 != 0
	o.CustomerID, o.RawStatus, o.Currency, o.Invalid = r.text(), r.text(), Currency(r.text()), r.text()
	o.Amount, o.Captured, o.Refunded = r.amount(), r.amount(), r.amount()
	o.CreatedAt, o.UpdatedAt = r.time(), r.time()
}

// Payments is a compact batch of one provider's payments. The zero value is empty. It is not safe for concurrent use.
type Payments struct {
	// SavedAt is when the file that the batch came from was written. It is zero for a provider's live answer.
	SavedAt time.Time

	packed
	details []Details
	nets    Sums
}

// Add copies the payment, so a source may reuse the struct and the memory behind its text.
// The text inside Details is kept as it is.
func (b *Payments) Add(p *Payment) {
	if !p.Excluded {
		b.nets.Add(p.Currency, p.Net())
	}
	w := &b.scratch
	w.text(p.ID)
	w.text(p.OrderRef)
	w.flags(p.Excluded, p.Unverified, p.Unmeasured, p.Fragment, !p.IsZero())
	w.number(uint64(len(p.AltIDs)))
	for _, id := range p.AltIDs {
		w.text(id)
	}
	w.number(uint64(p.Status))
	w.text(p.CustomerID)
	w.text(p.RawStatus)
	w.text(p.Method)
	w.text(string(p.Currency))
	w.text(p.Invalid)
	w.amount(p.Amount)
	w.amount(p.Captured)
	w.amount(p.Refunded)
	w.time(p.CreatedAt)
	w.time(p.ChangedAt)
	if !p.IsZero() {
		w.number(uint64(len(b.details)))
		b.details = append(b.details, Details{
			slices.Clone(p.Refunds), slices.Clone(p.Disputes), slices.Clone(p.Attempts), p.CaptureBy, p.Link,
		})
	}
	b.commit()
}

func (b *Payments) Len() int { return b.count }

// All yields the payments in one reused struct.
func (b *Payments) All(yield func(*Payment) bool) {
	var p Payment
	for record := range b.records {
		if p.unpack(record, b.details); !yield(&p) {
			return
		}
	}
}

// unpackKeys reuses the memory of AltIDs.
func (p *Payment) unpackKeys(r *unpacker) (flags byte) {
	p.ID, p.OrderRef, flags = r.text(), r.text(), r.byte()
	p.Excluded = flags&1 != 0
	p.AltIDs = p.AltIDs[:0]
	for range r.number() {
		p.AltIDs = append(p.AltIDs, r.text())
	}
	return flags
}

func (p *Payment) unpack(r unpacker, details []Details) {
	flags := p.unpackKeys(&r)
	p.Unverified, p.Unmeasured, p.Fragment = flags&2 != 0, flags&4 != 0, flags&8 != 0
	p.Status = Status(r.byte())
	p.CustomerID, p.RawStatus, p.Method, p.Currency, p.Invalid = r.text(), r.text(), r.text(), Currency(r.text()), r.text()
	p.Amount, p.Captured, p.Refunded = r.amount(), r.amount(), r.amount()
	p.CreatedAt, p.ChangedAt = r.time(), r.time()
	p.Details = Details{}
	if flags&16 != 0 {
		p.Details = details[r.number()]
	}
}
