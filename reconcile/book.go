package reconcile

import (
	"cmp"
	"slices"
)

// node numbers a record in the book.
type node int32

const none node = -1

// origin is the read that a record came from.
type origin struct {
	payments *Payments // nil for orders
	provider string
	// listed orders came with all their rows. One that was looked up may have further rows under other keys.
	listed bool
	// remembered payments come from a case's evidence, and give way to anything read in this run.
	remembered bool
}

type chunk struct {
	data string
	*origin
}

type location struct{ chunk, offset uint32 }

type entry struct {
	location
	parent node // towards the group's root
	next   node // the ring of the group's members
}

type mark uint8

const (
	extraRow  mark = 1 << iota // a further row of an order, kept for its keys
	refLinked                  // a payment whose order was found
	annotated                  // the survey has a case, a watch or a doubt for this record
	// These two are set on a group's root, and cleared when the group changes.
	plain   // agrees, and needs no further thought
	visited // has had its questions asked

	discarded // the root of a group that was read by the way, and is no part of the answer
)

// book holds every record that was read, once, and the groups that their keys form.
type book struct {
	chunks  []chunk
	entries []entry
	marks   []mark

	orderIDs, references, paymentIDs index
	// Records whose counterpart has not turned up yet.
	looseOrders, loosePayments []node

	ordersNet, providerNet Sums
	orders, payments       int
}

func (b *book) origin(n node) *origin { return b.chunks[b.entries[n].chunk].origin }

func (b *book) record(at location) unpacker {
	return unpacker{b.chunks[at.chunk].data, int(at.offset)}
}

func (b *book) orderAt(at location) (o Order) {
	o.unpack(b.record(at))
	return o
}

func (b *book) readPayment(at location, p *Payment) {
	from := b.chunks[at.chunk].origin
	p.unpack(b.record(at), from.payments.details)
	p.Provider = from.provider
}

// shelve takes over a batch's memory and yields where each record lies.
func (b *book) shelve(batch *packed, from *origin, each func(location)) {
	b.entries, b.marks = slices.Grow(b.entries, batch.count), slices.Grow(b.marks, batch.count)
	for _, data := range batch.seal() {
		b.chunks = append(b.chunks, chunk{data, from})
		for r := (unpacker{data: data}); r.at < len(data); {
			length := len(r.text())
			each(location{uint32(len(b.chunks) - 1), uint32(r.at - length)})
		}
	}
}

func (b *book) newNode(at location, m mark) node {
	n := node(len(b.entries))
	b.entries, b.marks = append(b.entries, entry{at, n, n}), append(b.marks, m)
	return n
}

func (b *book) addOrders(batch *Orders, listed bool) {
	b.ordersNet.AddAll(batch.nets)
	b.orderIDs.reserve(batch.count)
	var o Order
	b.shelve(&batch.packed, &origin{listed: listed}, func(at location) {
		r := b.record(at)
		o.unpackKeys(&r)
		hash := hashKey(o.ID)
		n, known := b.newNode(at, 0), b.findOrderByHash(o.ID, hash)
		if known != none {
			b.addRow(known, n)
		} else {
			b.orders++
			b.orderIDs.add(hash, n)
		}
		b.linkOrder(n, &o)
	})
}

// addRow keeps the newest read as the order, and the other row for its keys alone.
func (b *book) addRow(order, row node) {
	b.marks[row] |= extraRow
	kept, spare := &b.entries[order].location, &b.entries[row].location
	if b.origin(order) != b.origin(row) || b.orderAt(*kept).Excluded {
		*kept, *spare = *spare, *kept
		b.looseOrders = append(b.looseOrders, order, row)
	}
	if o := b.orderAt(*spare); !o.outOfScope() {
		b.ordersNet.Add(o.Currency, o.Net().Neg())
	}
	b.join(order, row)
}

func (b *book) addPayments(batch *Payments, provider string, remembered bool) {
	b.providerNet.AddAll(batch.nets)
	b.paymentIDs.reserve(batch.count)
	b.loosePayments = slices.Grow(b.loosePayments, batch.count)
	var p Payment
	b.shelve(&batch.packed, &origin{payments: batch, provider: provider, remembered: remembered}, func(at location) {
		r := b.record(at)
		p.unpackKeys(&r)
		hash := hashKey(p.ID)
		n := b.paymentIDs.find(hash, func(n node) bool { return b.firstKey(n) == p.ID && b.origin(n).provider == provider })
		if n != none {
			b.keepNewest(n, at)
		} else if n, b.payments = b.newNode(at, 0), b.payments+1; p.ID != "" {
			b.paymentIDs.add(hash, n)
		}
		for _, id := range p.AltIDs {
			if other := b.findPayment(provider, id); other != none {
				b.join(other, n)
			} else if IsKey(id) {
				b.paymentIDs.add(hashKey(id), n)
			}
		}
		b.loosePayments = append(b.loosePayments, n)
	})
}

// keepNewest settles which of two readings of one payment counts.
func (b *book) keepNewest(n node, at location) {
	var kept, other Payment
	b.readPayment(b.entries[n].location, &kept)
	b.readPayment(at, &other)
	before, now := b.origin(n), b.chunks[at.chunk].origin
	newer := before.remembered || now.payments.SavedAt.IsZero() || cmp.Or(
		other.lastChange().Compare(kept.lastChange()),
		other.Refunded.Cmp(kept.Refunded),
		cmp.Compare(min(other.Status, Succeeded), min(kept.Status, Succeeded)),
		now.payments.SavedAt.Compare(before.payments.SavedAt),
	) >= 0
	if newer && !now.remembered {
		// A look-up may not tell when a debit settled or a hold was captured, which an earlier listing did.
		if now.payments.SavedAt.IsZero() && kept.lastChange().After(other.lastChange()) {
			var dated Payments
			other.ChangedAt = kept.lastChange()
			dated.Add(&other)
			b.shelve(&dated.packed, &origin{payments: &dated, provider: now.provider}, func(copied location) { at = copied })
		}
		b.entries[n].location, other = at, kept
		b.marks[n] &^= refLinked
		b.disturb(n)
	}
	if !other.Excluded {
		b.providerNet.Add(other.Currency, other.Net().Neg())
	}
}
