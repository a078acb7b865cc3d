package reconcile

import (
	"slices"
	"time"
)

// The bits of a record's flags. Most records have none of the rarer fields, and end before them.
const (
	flagRare = 1 << iota
	flagExcluded
	flagHasCaptured // of an order; of a payment, that its whole amount was captured
	flagUnverified
	flagUnmeasured
	flagFragment
	flagAltIDs
	flagDetails
)

// Orders is a compact batch of orders. The zero value is empty. It is not safe for concurrent use.
type Orders struct {
	packed
	oldest, newest uint64 // of creation, in seconds
}

// Add copies the order, so a source may reuse the struct and the memory behind its text.
func (b *Orders) Add(o *Order) {
	label := b.label(&labels{o.Currency, o.RawStatus, o.Provider, o.Status})
	if !o.OutOfScope() {
		b.nets[label].add(o.Net())
	}
	created := seconds(o.CreatedAt)
	if b.count == 0 || created < b.oldest {
		b.oldest = created
	}
	b.newest = max(b.newest, created)
	rare := o.Excluded || o.CustomerID != "" || o.Invalid != "" || !o.Captured.IsZero() || !o.Refunded.IsZero()
	// The keys come first, so that linking reads no further.
	w := b.begin(len(o.ID) + len(o.Reference) + len(o.PaymentID) + len(o.CustomerID) + len(o.Invalid) + len(o.Unmapped.Text)).
		text(o.ID).text(o.Reference).text(o.PaymentID).number(label)
	w = append(w, bit(rare, flagRare)|bit(o.Excluded, flagExcluded)|bit(o.HasCaptured, flagHasCaptured)).
		amount(o.Amount).times(created, seconds(o.UpdatedAt))
	if rare {
		w = w.text(o.CustomerID).text(o.Invalid).amount(o.Captured).amount(o.Refunded).
			text(o.Unmapped.Text).number(uint64(o.Unmapped.Looks))
	}
	b.commit(w)
}

// All yields the orders in one reused struct.
func (b *Orders) All(yield func(*Order) bool) {
	var o Order
	for _, chunk := range b.Chunks() {
		for at := range chunk.Offsets {
			b.Read(chunk.At(at), &o)
			if !yield(&o) {
				return
			}
		}
	}
}

// Created returns when the oldest and the newest of the orders were created.
func (b *Orders) Created() (oldest, newest time.Time) {
	return fromSeconds(b.oldest), fromSeconds(b.newest)
}

// Stored returns the payment's id that an order stores, and the provider that it names.
func (b *Orders) Stored(r Record) (paymentID, provider string) {
	r.skipText()
	r.skipText()
	paymentID = r.text()
	return paymentID, b.labels[r.number()].other
}

func (b *Orders) Read(r Record, o *Order) {
	o.ID = r.text()
	o.Reference = r.text()
	o.PaymentID = r.text()
	l := &b.labels[r.number()]
	o.Currency = l.currency
	o.RawStatus = l.raw
	o.Provider = l.other
	o.Status = l.status
	flags := r.byte()
	o.HasCaptured = flags&flagHasCaptured != 0
	o.Excluded = flags&flagExcluded != 0
	o.Amount = r.amount()
	o.CreatedAt, o.UpdatedAt = r.times()
	if flags&flagRare != 0 {
		o.CustomerID = r.text()
		o.Invalid = r.text()
		o.Captured = r.amount()
		o.Refunded = r.amount()
		o.Unmapped.Text = r.text()
		o.Unmapped.Looks = WordLooks(r.number()) //nolint:gosec // Add wrote it from one
	} else {
		o.CustomerID = ""
		o.Invalid = ""
		o.Captured = Amount{}
		o.Refunded = Amount{}
		o.Unmapped = ProviderWord{}
	}
}

// Payments is a compact batch of one provider's payments. The zero value is empty. It is not safe for concurrent use.
type Payments struct {
	// SavedAt is when the file that the batch came from was written. It is zero for a provider's live answer.
	SavedAt time.Time
	// File names that file, if the batch is from one alone. FileTimes holds every time in its rows.
	File      string
	FileTimes Window
	// Snapshot marks rows that show their state at SavedAt, and whose later changes no later file need show.
	Snapshot bool

	packed
	details      []Details
	refundFailed bool
}

// Add copies the payment, so a source may reuse the struct and the memory behind its text.
// The text inside Details is kept as it is.
func (b *Payments) Add(p *Payment) {
	label := b.label(&labels{p.Currency, p.RawStatus, p.Method, p.Status})
	if !p.Excluded {
		b.nets[label].add(p.Net())
	}
	size := len(p.ID) + len(p.OrderRef) + len(p.CustomerID) + len(p.Subscription) + len(p.Invalid)
	for _, id := range p.AltIDs {
		size += len(id) + 4
	}
	whole, detailed := p.Captured == p.Amount, !p.IsZero()
	rare := p.CustomerID != "" || p.Subscription != "" || p.Invalid != "" || !whole && !p.Captured.IsZero() || !p.Refunded.IsZero()
	w := append(b.begin(size).text(p.ID).text(p.OrderRef),
		bit(rare, flagRare)|bit(p.Excluded, flagExcluded)|bit(whole, flagHasCaptured)|bit(p.Unverified, flagUnverified)|
			bit(p.Unmeasured, flagUnmeasured)|bit(p.Fragment, flagFragment)|bit(len(p.AltIDs) > 0, flagAltIDs)|bit(detailed, flagDetails))
	if len(p.AltIDs) > 0 {
		w = w.number(uint64(len(p.AltIDs)))
		for _, id := range p.AltIDs {
			w = w.text(id)
		}
	}
	w = w.number(label).amount(p.Amount).times(seconds(p.CreatedAt), seconds(p.ChangedAt))
	if rare {
		w = w.text(p.CustomerID).text(p.Subscription).text(p.Invalid).amount(p.Captured).amount(p.Refunded)
	}
	if detailed {
		b.refundFailed = b.refundFailed || slices.ContainsFunc(p.Refunds, func(r Refund) bool { return r.Status == Failed })
		w = w.number(uint64(len(b.details)))
		b.details = append(b.details, Details{
			slices.Clone(p.Refunds), slices.Clone(p.Disputes), slices.Clone(p.Attempts), p.CaptureBy, p.Link, p.InReview, p.MayBePartial, p.Lacks,
			slices.Clone(p.Captures), p.SubmittedAt,
		})
	}
	b.commit(w)
}

// All yields the payments in one reused struct.
func (b *Payments) All(yield func(*Payment) bool) {
	var p Payment
	for _, chunk := range b.Chunks() {
		for at := range chunk.Offsets {
			b.Read(chunk.At(at), &p)
			if !yield(&p) {
				return
			}
		}
	}
}

// HasFailedRefund spares a search of the batches that have none.
func (b *Payments) HasFailedRefund() bool { return b.refundFailed }

// ReadKeys fills in only the ids, the order that is named, and Excluded.
func (*Payments) ReadKeys(r Record, p *Payment) { p.unpackKeys(&r) }

// HasAltID reports whether a payment has the id among its others.
func (r Record) HasAltID(id string) bool {
	var p Payment
	p.unpackKeys(&r)
	return slices.Contains(p.AltIDs, id)
}

// unpackKeys reuses the memory of AltIDs.
func (p *Payment) unpackKeys(r *Record) (flags byte) {
	p.ID = r.text()
	p.OrderRef = r.text()
	flags = r.byte()
	p.Excluded, p.AltIDs = flags&flagExcluded != 0, p.AltIDs[:0]
	if flags&flagAltIDs != 0 {
		for range r.number() {
			p.AltIDs = append(p.AltIDs, r.text())
		}
	}
	return flags
}

func (b *Payments) Read(r Record, p *Payment) {
	flags := p.unpackKeys(&r)
	p.Unverified = flags&flagUnverified != 0
	p.Unmeasured = flags&flagUnmeasured != 0
	p.Fragment = flags&flagFragment != 0
	l := &b.labels[r.number()]
	p.Currency = l.currency
	p.RawStatus = l.raw
	p.Method = l.other
	p.Status = l.status
	p.Amount = r.amount()
	p.CreatedAt, p.ChangedAt = r.times()
	p.CustomerID = ""
	p.Subscription = ""
	p.Invalid = ""
	p.Captured = Amount{}
	p.Refunded = Amount{}
	p.Details = Details{}
	if flags&flagRare != 0 {
		p.CustomerID = r.text()
		p.Subscription = r.text()
		p.Invalid = r.text()
		p.Captured = r.amount()
		p.Refunded = r.amount()
	} else if flags&flagHasCaptured != 0 {
		p.Captured = p.Amount
	}
	if flags&flagDetails != 0 {
		p.Details = b.details[r.number()]
	}
}
