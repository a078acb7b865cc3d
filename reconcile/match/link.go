package match

import "payrecon/reconcile"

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
	from := s.Origin(payment)
	if provider != "" && from.Provider != provider {
		return false
	}
	if s.record(payment).ID() == id {
		return true
	}
	var p reconcile.Payment
	from.Payments.ReadKeys(s.record(payment), &p)
	return p.HasID(id)
}

// LooseOrders are the rows that store the id of a payment which their provider has not returned. It is valid after Link.
func (s *Set) LooseOrders() []Node { return s.looseOrders }

// linkOrder joins an order's row with the orders that share its reference and the payments whose id it stores.
func (s *Set) linkOrder(n Node, o *reconcile.Order, paymentHash uint32) {
	if reconcile.IsKey(o.Reference) {
		if other := s.FindReference(o.Reference); other != None {
			s.Join(other, n)
		} else {
			s.references.add(hashKey(o.Reference), n)
		}
	}
	if !reconcile.IsKey(o.PaymentID) {
		return
	}
	found := false
	s.paymentIDs.find(paymentHash, func(payment Node) bool {
		if s.paymentHasID(payment, o.Provider, o.PaymentID) {
			found = true
			s.Join(payment, n)
			if s.record(payment).Ref() == o.ID {
				s.Unmark(payment, loose)
			}
		}
		// Several providers may each have a payment of that id, so the search goes on.
		return false
	})
	if !found {
		s.looseOrders = append(s.looseOrders, n)
	}
}

// Link joins what the latest reads made joinable. asked tells whether the shop was asked for an order reference.
func (s *Set) Link(asked func(ref string) bool) {
	waiting := s.looseOrders
	s.looseOrders = nil
	for _, n := range waiting {
		o := s.Order(n)
		s.linkOrder(n, &o, hashKey(o.PaymentID))
	}

	withoutOrder := map[string]Node{} // the first payment that names each missing order
	payments := make([]Node, 0, prefetchSize)
	hashes := make([]uint32, 0, prefetchSize)
	for next := Node(0); next < s.Size(); {
		payments, hashes = payments[:0], hashes[:0]
		for ; next < s.Size() && len(payments) < prefetchSize; next++ {
			if s.Has(next, loose) {
				payments = append(payments, next)
				hashes = append(hashes, hashKey(s.record(next).Ref()))
			}
		}
		s.orderIDs.prefetch(hashes)
		for _, n := range payments {
			s.linkPayment(n, asked, withoutOrder)
		}
	}
}

func (s *Set) linkPayment(n Node, asked func(string) bool, withoutOrder map[string]Node) {
	var p reconcile.Payment
	s.Origin(n).Payments.ReadKeys(s.record(n), &p)
	if p.Excluded || !reconcile.IsKey(p.OrderRef) {
		s.Unmark(n, loose)
		return
	}
	if order := s.orderNamed(p.OrderRef, asked); order != None {
		s.Unmark(n, loose)
		s.Join(order, n)
		return
	}
	if other, found := withoutOrder[p.OrderRef]; found {
		s.Join(other, n)
	} else {
		withoutOrder[p.OrderRef] = n
	}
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
