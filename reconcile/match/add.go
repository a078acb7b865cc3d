package match

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
)

// adopt takes over a batch's memory, and passes on where its records lie, a few at a time.
func (s *Set) adopt(chunks []reconcile.Chunk, from *Origin, each func([]location)) {
	some := make([]location, 0, prefetchSize)
	for _, data := range chunks {
		// The place is kept, because each may adopt further chunks.
		place := uint32(len(s.chunks))
		s.chunks = append(s.chunks, chunk{data, from})
		for offset := range data.Offsets {
			some = append(some, location{place, uint32(offset)})
			if len(some) == prefetchSize {
				each(some)
				some = some[:0]
			}
		}
	}
	each(some)
}

func (s *Set) newNode(at location) Node {
	n := s.Size()
	if n%pageSize == 0 {
		s.pages = append(s.pages, new([pageSize]entry))
	}
	*s.entry(n) = entry{s.placeOf(at), n}
	s.marks = append(s.marks, 0)
	return n
}

// AddOrders indexes the orders while it links them to payments.
func (s *Set) AddOrders(batch *reconcile.Orders, listed bool) {
	s.Totals.OrdersNet.AddAll(batch.Nets())
	s.marks = slices.Grow(s.marks, batch.Len())
	first := s.Size()
	s.adopt(batch.Chunks(), &Origin{Orders: batch, Listed: listed}, func(some []location) {
		for _, at := range some {
			s.newNode(at)
		}
	})
	indexed := make(chan []repeatedRow)
	go func() { indexed <- s.indexOrders(first) }()
	s.linkNewOrders(first)
	repeats := <-indexed
	s.Totals.Orders += batch.Len() - len(repeats)
	for _, repeat := range repeats {
		s.addRow(repeat.order, repeat.row)
	}
}

// repeatedRow is a further row of an order.
type repeatedRow struct{ order, row Node }

func (s *Set) indexOrders(first Node) (repeats []repeatedRow) {
	// A copy keeps its writes off the cache line that the linking reads.
	index := s.orderIDs
	index.reserve(int(s.Size()-first), s.Size())
	var hashes [prefetchSize]uint64
	for from := first; from < s.Size(); from += prefetchSize {
		count := min(s.Size()-from, prefetchSize)
		for i := range count {
			hashes[i] = hashKey(s.record(from + i).ID())
		}
		index.prefetch(hashes[:count])
		for i := range count {
			known := index.find(hashes[i], func(n Node) bool { return s.record(n).ID() == s.record(from+i).ID() })
			if known == None {
				index.add(hashes[i], from+i)
			} else {
				repeats = append(repeats, repeatedRow{known, from + i})
			}
		}
	}
	s.orderIDs = index
	return repeats
}

// addRow keeps one row as the order, and the other for its keys alone.
func (s *Set) addRow(order, row Node) {
	s.Mark(row, extraRow)
	before, now := s.Order(order), s.Order(row)
	dropped := &now
	if standsFor(&now, &before, s.Origin(order) == s.Origin(row)) {
		dropped = &before
		kept, spare := s.entry(order), s.entry(row)
		kept.at, spare.at = spare.at, kept.at
		s.looseOrders = append(s.looseOrders, order, row)
	}
	if !dropped.OutOfScope() {
		s.Totals.OrdersNet.Add(dropped.Currency, dropped.Net().Neg())
	}
	s.Join(order, row)
}

// AddPayments keeps one reading of each payment. Link then ties them to the orders that they name.
func (s *Set) AddPayments(provider string, remembered bool, batches ...*reconcile.Payments) {
	count := 0
	for _, batch := range batches {
		count += batch.Len()
	}
	s.marks = slices.Grow(s.marks, count)
	s.paymentIDs.reserve(count, s.Size()+Node(count))
	for _, batch := range batches {
		s.addBatch(batch, provider, remembered)
	}
}

func (s *Set) addBatch(batch *reconcile.Payments, provider string, remembered bool) {
	s.Totals.ProviderNet.AddAll(batch.Nets())
	var p reconcile.Payment
	var hashes [prefetchSize]uint64
	s.adopt(batch.Chunks(), &Origin{Payments: batch, Provider: provider, Remembered: remembered}, func(some []location) {
		for i, at := range some {
			hashes[i] = hashKey(s.recordAt(at).ID())
		}
		s.paymentIDs.prefetch(hashes[:len(some)])
		for i, at := range some {
			batch.ReadKeys(s.recordAt(at), &p)
			s.addPayment(at, &p, provider, hashes[i])
		}
	})
}

func (s *Set) addPayment(at location, p *reconcile.Payment, provider string, hash uint64) {
	n := s.paymentIDs.find(hash, func(n Node) bool { return s.record(n).ID() == p.ID && s.Origin(n).Provider == provider })
	if n == None {
		n = s.newNode(at)
		s.Totals.Payments++
		s.paymentIDs.add(hash, n)
	} else {
		s.keepNewest(n, at)
	}
	s.Mark(n, loose)
	for _, id := range p.AltIDs {
		if other := s.FindPayment(provider, id); other != None {
			s.Join(other, n)
		} else if reconcile.IsKey(id) {
			s.paymentIDs.add(hashKey(id), n)
		}
	}
}

// keepNewest settles which of two readings of one payment counts.
func (s *Set) keepNewest(n Node, at location) {
	before := s.Payment(n)
	var now reconcile.Payment
	s.readPayment(at, &now)
	from := s.chunks[at.chunk].origin
	dropped := now
	if replaces(&now, from, &before, s.Origin(n)) {
		// A look-up may not tell when a debit settled or a hold was captured, which an earlier listing did.
		if from.Payments.SavedAt.IsZero() && before.LastChange().After(now.LastChange()) {
			var dated reconcile.Payments
			now.ChangedAt = before.LastChange()
			dated.Add(&now)
			s.adopt(dated.Chunks(), &Origin{Payments: &dated, Provider: from.Provider}, func(copied []location) { at = copied[0] })
		}
		s.entry(n).at = s.placeOf(at)
		s.Touch(n)
		dropped = before
	}
	if !dropped.Excluded {
		s.Totals.ProviderNet.Add(dropped.Currency, dropped.Net().Neg())
	}
}

// replaces reports whether a later reading of a payment counts instead of an earlier one. A file never overrules a live answer.
func replaces(now *reconcile.Payment, nowFrom *Origin, before *reconcile.Payment, beforeFrom *Origin) bool {
	switch {
	case nowFrom.Remembered:
		return false
	case beforeFrom.Remembered || nowFrom.Payments.SavedAt.IsZero():
		return true
	case beforeFrom.Payments.SavedAt.IsZero():
		return false
	}
	return cmp.Or(now.CompareState(before), nowFrom.Payments.SavedAt.Compare(beforeFrom.Payments.SavedAt)) >= 0
}
