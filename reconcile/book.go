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
	// One of the two is set.
	orders   *Orders
	payments *Payments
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
	next node // the ring of the group's members
}

type mark uint8

const (
	extraRow  mark = 1 << iota // a further row of an order, kept for its keys
	loose                      // a payment whose order has not turned up yet
	annotated                  // the survey has a case, a watch or a doubt for this record
	joined                     // not the root of its group
	// These two are set on a group's root, and cleared when the group changes.
	plain   // agrees, and needs no further thought
	visited // has had its questions asked

	discarded // the root of a group that was read by the way, and is no part of the answer
)

const pageSize = 1 << 12

// book holds every record that was read, once, and the groups that their keys form.
type book struct {
	chunks []chunk
	pages  []*[pageSize]entry // growing one slice would hold two copies at the peak
	marks  []mark
	// shortCuts lead towards a group's root. A record that joined as one of two needs none: its next stays the other.
	shortCuts map[node]node

	orderIDs, references, paymentIDs index
	// looseOrders store the id of a payment that has not turned up yet.
	looseOrders []node

	ordersNet, providerNet Sums
	orders, payments       int
}

func (b *book) entry(n node) *entry   { return &b.pages[uint32(n)/pageSize][uint32(n)%pageSize] }
func (b *book) size() node            { return node(len(b.marks)) }
func (b *book) origin(n node) *origin { return b.chunks[b.entry(n).chunk].origin }

func (b *book) record(at location) unpacker {
	return unpacker{b.chunks[at.chunk].data, int(at.offset)}
}

func (b *book) readOrder(at location, o *Order) { b.chunks[at.chunk].orders.unpack(b.record(at), o) }

func (b *book) orderAt(at location) (o Order) {
	b.readOrder(at, &o)
	return o
}

func (b *book) readPayment(at location, p *Payment) {
	from := b.chunks[at.chunk].origin
	from.payments.unpack(b.record(at), p)
	p.Provider = from.provider
}

// warmAtATime is as many index slots as stay in the nearest cache.
const warmAtATime = 128

// shelve takes over a batch's memory, and passes on where its records lie, a few at a time.
func (b *book) shelve(batch *packed, from *origin, each func([]location)) {
	b.marks = slices.Grow(b.marks, batch.count)
	some := make([]location, 0, min(batch.count, warmAtATime))
	for _, data := range batch.seal() {
		b.chunks = append(b.chunks, chunk{data, from})
		for at := range recordsIn(data) {
			some = append(some, location{uint32(len(b.chunks) - 1), uint32(at)})
			if len(some) == warmAtATime {
				each(some)
				some = some[:0]
			}
		}
	}
	each(some)
}

func (b *book) newNode(at location) node {
	n := b.size()
	if n%pageSize == 0 {
		b.pages = append(b.pages, new([pageSize]entry))
	}
	*b.entry(n), b.marks = entry{at, n}, append(b.marks, 0)
	return n
}

// addOrders indexes the orders on one processor while it links them to payments on another.
func (b *book) addOrders(batch *Orders, listed bool) {
	batch.addNetsTo(&b.ordersNet)
	first := b.size()
	b.shelve(&batch.packed, &origin{orders: batch, listed: listed}, func(some []location) {
		for _, at := range some {
			b.newNode(at)
		}
	})
	indexed := make(chan [][2]node)
	go func() { indexed <- b.indexOrders(first) }()
	var orders [warmAtATime]Order
	var paymentIDs [warmAtATime]uint32
	for from := first; from < b.size(); from += warmAtATime {
		some := min(b.size()-from, warmAtATime)
		for i := range some {
			r := b.record(b.entry(from + i).location)
			batch.unpackKeys(&r, &orders[i])
			paymentIDs[i] = hashKey(orders[i].PaymentID)
		}
		b.paymentIDs.warm(paymentIDs[:some])
		for i := range some {
			b.linkOrder(from+i, &orders[i], paymentIDs[i])
		}
	}
	repeats := <-indexed
	b.orders += batch.count - len(repeats)
	for _, pair := range repeats {
		b.addRow(pair[0], pair[1])
	}
}

// indexOrders returns each further row of an order, after that order.
func (b *book) indexOrders(first node) (repeats [][2]node) {
	// A copy keeps its writes off the cache line that the linking reads.
	index := b.orderIDs
	index.reserve(int(b.size() - first))
	var hashes [warmAtATime]uint32
	for from := first; from < b.size(); from += warmAtATime {
		some := min(b.size()-from, warmAtATime)
		for i := range some {
			hashes[i] = hashKey(b.firstKey(from + i))
		}
		index.warm(hashes[:some])
		for i := range some {
			if known := index.find(hashes[i], func(n node) bool { return b.firstKey(n) == b.firstKey(from+i) }); known != none {
				repeats = append(repeats, [2]node{known, from + i})
			} else {
				index.add(hashes[i], from+i)
			}
		}
	}
	b.orderIDs = index
	return repeats
}

// addRow keeps the newest read as the order, and the other row for its keys alone.
func (b *book) addRow(order, row node) {
	b.marks[row] |= extraRow
	kept, spare := &b.entry(order).location, &b.entry(row).location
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
	batch.addNetsTo(&b.providerNet)
	b.paymentIDs.reserve(batch.count)
	var p Payment
	var ids [warmAtATime]uint32
	b.shelve(&batch.packed, &origin{payments: batch, provider: provider, remembered: remembered}, func(some []location) {
		for i, at := range some {
			r := b.record(at)
			ids[i] = hashKey(r.text())
		}
		b.paymentIDs.warm(ids[:len(some)])
		for i, at := range some {
			r := b.record(at)
			p.unpackKeys(&r)
			n := b.paymentIDs.find(ids[i], func(n node) bool { return b.firstKey(n) == p.ID && b.origin(n).provider == provider })
			if n != none {
				b.keepNewest(n, at)
			} else {
				n = b.newNode(at)
				b.payments = b.payments + 1
				b.paymentIDs.add(ids[i], n)
			}
			b.marks[n] |= loose
			for _, id := range p.AltIDs {
				if other := b.findPayment(provider, id); other != none {
					b.join(other, n)
				} else if IsKey(id) {
					b.paymentIDs.add(hashKey(id), n)
				}
			}
		}
	})
}

// keepNewest settles which of two readings of one payment counts. A file never overrules the provider's live answer.
func (b *book) keepNewest(n node, at location) {
	var kept, other Payment
	b.readPayment(b.entry(n).location, &kept)
	b.readPayment(at, &other)
	before, now := b.origin(n), b.chunks[at.chunk].origin
	newer := before.remembered || now.payments.SavedAt.IsZero() || !before.payments.SavedAt.IsZero() && cmp.Or(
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
			b.shelve(&dated.packed, &origin{payments: &dated, provider: now.provider}, func(copied []location) { at = copied[0] })
		}
		b.entry(n).location, other = at, kept
		b.disturb(n)
	}
	if !other.Excluded {
		b.providerNet.Add(other.Currency, other.Net().Neg())
	}
}
