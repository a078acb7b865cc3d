package match

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
)

func (s *Set) FindOrder(id string) Node {
	return s.orderIDs.find(hashKey(id), func(n Node) bool { return s.record(n).ID() == id })
}

func (s *Set) FindReference(reference string) Node {
	return s.references.find(hashKey(reference), func(n Node) bool { return s.record(n).Ref() == reference })
}

// FindPayment looks among all providers when provider is blank.
func (s *Set) FindPayment(provider, id string) Node {
	return s.paymentIDs.find(hashKey(id), func(n Node) bool { return s.paymentHasID(n, provider, id) })
}

func (s *Set) paymentHasID(payment Node, provider, id string) bool {
	from, record := s.locate(payment)
	return (provider == "" || from.Provider == provider) && (record.ID() == id || record.HasAltID(id))
}

// LooseOrders are the rows that store the id of a payment which their provider has not returned. It is valid after Link.
func (s *Set) LooseOrders() []Node { return s.looseOrders }

// link is a payment whose id an order's row stores. payment is None if it has not turned up.
type link struct {
	order, payment Node
	// mutual is set if the payment names the order too.
	mutual bool
	// obvious is set if the two agree, unless either has other links.
	obvious bool
}

// linkNewOrders joins the rows from first on with their payments, in the order of the rows.
// Other goroutines find the links of the next rows meanwhile, which reads nothing that joining writes.
func (s *Set) linkNewOrders(first Node) {
	const step = 16 * prefetchSize
	type stretch struct {
		rows  []Node
		links []link
	}
	end := s.Size()
	find := func(i int, spare stretch) stretch {
		rows := spare.rows[:0]
		for n := first + Node(i*step); n < end && len(rows) < step; n++ {
			rows = append(rows, n)
		}
		return stretch{rows, s.appendLinks(spare.links[:0], rows)}
	}
	for found := range parallel.InOrder(int(end-first+step-1)/step, find) {
		s.joinByReference(found.rows)
		s.joinLinks(found.links)
	}
}

// appendLinks changes nothing in the set.
func (s *Set) appendLinks(links []link, rows []Node) []link {
	var paymentIDs, providers [prefetchSize]string
	var hashes [prefetchSize]uint64
	var sales [2]reconcile.Sale
	// A few candidates only share some bits of their hash.
	candidates := make([]candidate, 0, 2*prefetchSize)
	for some := range slices.Chunk(rows, prefetchSize) {
		for i, n := range some {
			from, order := s.locate(n)
			paymentIDs[i], providers[i] = from.Orders.Stored(order)
			hashes[i] = hashKey(paymentIDs[i])
		}
		candidates = s.appendCandidates(candidates[:0], &s.paymentIDs, hashes[:len(some)])
		left := candidates
		for i, n := range some {
			before := len(links)
			isKey := reconcile.IsKey(paymentIDs[i])
			// Several providers may each have a payment of that id.
			for ; len(left) > 0 && left[0].key == i; left = left[1:] {
				if payment := left[0].node; isKey && s.paymentHasID(payment, providers[i], paymentIDs[i]) {
					links = append(links, s.newLink(n, payment, &sales))
				}
			}
			if isKey && len(links) == before {
				links = append(links, link{order: n, payment: None})
			}
		}
	}
	return links
}

// newLink reads the two records into sales, which it reuses.
func (s *Set) newLink(order, payment Node, sales *[2]reconcile.Sale) link {
	shop, orderRecord := s.locate(order)
	provider, paymentRecord := s.locate(payment)
	obvious := s.Obvious != nil &&
		shop.Orders.ReadSale(orderRecord, &sales[0]) &&
		provider.Payments.ReadSale(paymentRecord, &sales[1]) &&
		s.Obvious(&sales[0], &sales[1])
	return link{order: order, payment: payment, mutual: paymentRecord.Ref() == orderRecord.ID(), obvious: obvious}
}

func (s *Set) joinLinks(links []link) {
	for some := range slices.Chunk(links, prefetchSize) {
		s.prefetchPayments(some)
		for _, l := range some {
			if l.payment == None {
				s.looseOrders = append(s.looseOrders, l.order)
				continue
			}
			s.joinPair(l.order, l.payment, l.obvious)
			if l.mutual {
				s.Unmark(l.payment, loose)
			}
		}
	}
}

// joinPair marks the group as agreeing if the two records obviously do, and are all there is to it.
func (s *Set) joinPair(order, payment Node, obvious bool) {
	alone := s.entry(order).next == order && s.entry(payment).next == payment
	s.Join(order, payment)
	if obvious && alone && !s.Has(order, Noted) && !s.Has(payment, Noted) {
		s.Mark(min(order, payment), Agrees)
	}
}

// joinByReference joins the rows with the orders that share their references.
func (s *Set) joinByReference(rows []Node) {
	for _, n := range rows {
		reference := s.record(n).Ref()
		if !reconcile.IsKey(reference) {
			continue
		}
		if other := s.FindReference(reference); other != None {
			s.Join(other, n)
		} else {
			s.references.reserve(1, s.Size())
			s.references.add(hashKey(reference), n)
		}
	}
}

// IgnoreOrderRef keeps Link from joining a payment with the order that it names.
func (s *Set) IgnoreOrderRef(payment Node) { s.Unmark(payment, loose) }

// Link joins what the latest reads made joinable. asked tells whether the shop was asked for an order reference.
func (s *Set) Link(asked func(ref string) bool) {
	waiting := s.looseOrders
	s.looseOrders = nil
	s.joinByReference(waiting)
	s.joinLinks(s.appendLinks(nil, waiting))

	withoutOrder := map[string]Node{} // the first payment that names each missing order
	payments := make([]Node, 0, prefetchSize)
	hashes := make([]uint64, 0, prefetchSize)
	var candidates []candidate
	var sales [2]reconcile.Sale
	for next := s.nextWith(0, loose); next < s.Size(); {
		payments, hashes = payments[:0], hashes[:0]
		for ; next < s.Size() && len(payments) < prefetchSize; next = s.nextWith(next+1, loose) {
			payments = append(payments, next)
			hashes = append(hashes, hashKey(s.record(next).Ref()))
		}
		candidates = s.appendCandidates(candidates[:0], &s.orderIDs, hashes) // only to prefetch them
		for _, n := range payments {
			s.linkPayment(n, asked, withoutOrder, &sales)
		}
	}
}

func (s *Set) linkPayment(n Node, asked func(string) bool, withoutOrder map[string]Node, sales *[2]reconcile.Sale) {
	var p reconcile.Payment
	s.Origin(n).Payments.ReadKeys(s.record(n), &p)
	if p.Excluded || !reconcile.IsKey(p.OrderRef) || s.Has(n, parted) {
		s.Unmark(n, loose)
		return
	}
	if order := s.orderNamed(p.OrderRef, asked); order != None {
		s.Unmark(n, loose)
		s.joinPair(order, n, s.namesNoOtherPayment(order, n) && s.newLink(order, n, sales).obvious)
		return
	}
	if other, found := withoutOrder[p.OrderRef]; found {
		s.Join(other, n)
	} else {
		withoutOrder[p.OrderRef] = n
	}
}

// namesNoOtherPayment reports whether an order stores no payment's id, and names no other provider than the payment's.
func (s *Set) namesNoOtherPayment(order, payment Node) bool {
	from, record := s.locate(order)
	paymentID, provider := from.Orders.Stored(record)
	return !reconcile.IsKey(paymentID) && (provider == "" || provider == s.Origin(payment).Provider)
}

// orderNamed prefers references to ids. One order's display number is often another's row id, so the
// id of an order that has a reference counts only once the shop has said that no reference matches.
func (s *Set) orderNamed(ref string, asked func(string) bool) Node {
	if s.references.used == 0 {
		return s.FindOrder(ref)
	}
	if n := s.FindReference(ref); n != None {
		return n
	}
	if n := s.FindOrder(ref); n != None && (!reconcile.IsKey(s.record(n).Ref()) || asked(ref)) {
		return n
	}
	return None
}

// Root shortens the way for the next call, so it is not safe for concurrent use.
func (s *Set) Root(n Node) Node {
	for s.Has(n, joined) {
		nearer := s.towardsRoot(n)
		if s.Has(nearer, joined) {
			nearer = s.towardsRoot(nearer)
			s.setShortCut(n, nearer)
		}
		n = nearer
	}
	return n
}

func (s *Set) towardsRoot(n Node) Node {
	if nearer, found := s.shortCuts[n]; found {
		return nearer
	}
	return s.entry(n).next
}

func (s *Set) setShortCut(from, to Node) {
	if s.shortCuts == nil {
		s.shortCuts = map[Node]Node{}
	}
	s.shortCuts[from] = to
}

// Join makes one group of two records' groups.
func (s *Set) Join(a, b Node) {
	a, b = s.Root(a), s.Root(b)
	if a == b {
		return
	}
	root, other := min(a, b), max(a, b)
	first, second := s.entry(root), s.entry(other)
	first.next, second.next = second.next, first.next
	s.Unmark(root, Agrees|Asked)
	s.Mark(other, joined)
	if second.next != root || first.next != other {
		s.setShortCut(other, root)
	}
}
