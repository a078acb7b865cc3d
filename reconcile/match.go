package reconcile

import "slices"

// firstKey is the id of an order or a payment.
func (b *book) firstKey(n node) string {
	r := b.record(b.entries[n].location)
	return r.text()
}

// secondKey is an order's reference, or the order that a payment names.
func (b *book) secondKey(n node) string {
	r := b.record(b.entries[n].location)
	r.text()
	return r.text()
}

func (b *book) findOrder(id string) node { return b.findOrderByHash(id, hashKey(id)) }

func (b *book) findOrderByHash(id string, hash uint32) node {
	return b.orderIDs.find(hash, func(n node) bool { return b.firstKey(n) == id })
}

func (b *book) findReference(reference string) node {
	return b.references.find(hashKey(reference), func(n node) bool { return b.secondKey(n) == reference })
}

// findPayment looks among all providers when provider is blank.
func (b *book) findPayment(provider, id string) node {
	return b.paymentIDs.find(hashKey(id), func(n node) bool { return b.answersTo(n, provider, id) })
}

func (b *book) answersTo(payment node, provider, id string) bool {
	if provider != "" && b.origin(payment).provider != provider {
		return false
	}
	if b.firstKey(payment) == id {
		return true
	}
	var p Payment
	r := b.record(b.entries[payment].location)
	p.unpackKeys(&r)
	return slices.Contains(p.AltIDs, id)
}

// linkOrder joins an order's row with the orders that share its reference and the payments whose id it stores.
func (b *book) linkOrder(n node, o *Order) {
	if IsKey(o.Reference) {
		if other := b.findReference(o.Reference); other != none {
			b.join(other, n)
		} else {
			b.references.add(hashKey(o.Reference), n)
		}
	}
	if !IsKey(o.PaymentID) {
		return
	}
	found := false
	b.paymentIDs.find(hashKey(o.PaymentID), func(payment node) bool {
		if b.answersTo(payment, o.Provider, o.PaymentID) {
			found = true
			b.join(payment, n)
			if b.secondKey(payment) == o.ID {
				b.marks[payment] |= refLinked
			}
		}
		return false
	})
	if !found {
		b.looseOrders = append(b.looseOrders, n)
	}
}

// link joins what the latest reads made joinable. asked tells whether the shop was asked for an order reference.
func (b *book) link(asked func(ref string) bool) {
	var o Order
	loose := b.looseOrders
	b.looseOrders = nil
	for _, n := range loose {
		r := b.record(b.entries[n].location)
		o.unpackKeys(&r)
		b.linkOrder(n, &o)
	}

	var p Payment
	strays := map[string]node{}
	b.loosePayments = slices.DeleteFunc(b.loosePayments, func(n node) bool {
		if b.marks[n]&refLinked != 0 {
			return true
		}
		r := b.record(b.entries[n].location)
		if p.unpackKeys(&r); p.Excluded || !IsKey(p.OrderRef) {
			return true
		}
		if order := b.orderNamed(p.OrderRef, asked); order != none {
			b.join(order, n)
			b.marks[n] |= refLinked
			return true
		}
		if sibling, ok := strays[p.OrderRef]; ok {
			b.join(sibling, n)
		}
		strays[p.OrderRef] = n
		return false
	})
}

// orderNamed prefers references to ids. One order's display number is often another's row id, so the
// id of an order that has a reference counts only once the shop has said that no reference matches.
func (b *book) orderNamed(ref string, asked func(string) bool) node {
	if b.references.used == 0 {
		return b.findOrder(ref)
	}
	if n := b.findReference(ref); n != none {
		return n
	}
	if n := b.findOrder(ref); n != none && (!IsKey(b.secondKey(n)) || asked(ref)) {
		return n
	}
	return none
}

func (b *book) root(n node) node {
	for b.entries[n].parent != n {
		b.entries[n].parent = b.entries[b.entries[n].parent].parent
		n = b.entries[n].parent
	}
	return n
}

func (b *book) join(x, y node) {
	if x, y = b.root(x), b.root(y); x != y {
		x, y = min(x, y), max(x, y)
		b.entries[y].parent = x
		b.entries[x].next, b.entries[y].next = b.entries[y].next, b.entries[x].next
		b.disturb(x)
	}
}

// disturb has a record's group looked at again.
func (b *book) disturb(n node) { b.marks[b.root(n)] &^= plain | visited }

// rootsWithout lists the groups that have none of the marks.
func (b *book) rootsWithout(marks mark) (roots []node) {
	for n := range node(len(b.entries)) {
		if b.entries[n].parent == n && b.marks[n]&marks == 0 {
			roots = append(roots, n)
		}
	}
	return roots
}
