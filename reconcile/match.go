package reconcile

import (
	"iter"
	"slices"
)

// firstKey is the id of an order or a payment.
func (b *book) firstKey(n node) string {
	r := b.record(b.entry(n).location)
	return r.text()
}

// secondKey is an order's reference, or the order that a payment names.
func (b *book) secondKey(n node) string {
	r := b.record(b.entry(n).location)
	r.text()
	return r.text()
}

func (b *book) findOrder(id string) node {
	return b.orderIDs.find(hashKey(id), func(n node) bool { return b.firstKey(n) == id })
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
	r := b.record(b.entry(payment).location)
	p.unpackKeys(&r)
	return slices.Contains(p.AltIDs, id)
}

// linkOrder joins an order's row with the orders that share its reference and the payments whose id it stores.
func (b *book) linkOrder(n node, o *Order, paymentHash uint32) {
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
	b.paymentIDs.find(paymentHash, func(payment node) bool {
		if b.answersTo(payment, o.Provider, o.PaymentID) {
			found = true
			b.join(payment, n)
			if b.secondKey(payment) == o.ID {
				b.marks[payment] &^= loose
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
	waiting := b.looseOrders
	b.looseOrders = nil
	for _, n := range waiting {
		b.readOrder(b.entry(n).location, &o)
		b.linkOrder(n, &o, hashKey(o.PaymentID))
	}

	var p Payment
	strays := map[string]node{}
	some, refs := make([]node, 0, warmAtATime), make([]uint32, 0, warmAtATime)
	for next := node(0); next < b.size(); {
		for some, refs = some[:0], refs[:0]; next < b.size() && len(some) < warmAtATime; next++ {
			if b.marks[next]&loose != 0 {
				some = append(some, next)
				refs = append(refs, hashKey(b.secondKey(next)))
			}
		}
		b.orderIDs.warm(refs)
		for _, n := range some {
			r := b.record(b.entry(n).location)
			p.unpackKeys(&r)
			if p.Excluded || !IsKey(p.OrderRef) {
				b.marks[n] &^= loose
			} else if order := b.orderNamed(p.OrderRef, asked); order != none {
				b.marks[n] &^= loose
				b.join(order, n)
			} else if sibling, ok := strays[p.OrderRef]; ok {
				b.join(sibling, n)
			} else {
				strays[p.OrderRef] = n
			}
		}
	}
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
	for b.marks[n]&joined != 0 {
		nearer := b.towardsRoot(n)
		if b.marks[nearer]&joined != 0 {
			nearer = b.towardsRoot(nearer)
			b.shortCuts[n] = nearer
		}
		n = nearer
	}
	return n
}

func (b *book) towardsRoot(n node) node {
	if nearer, ok := b.shortCuts[n]; ok {
		return nearer
	}
	return b.entry(n).next
}

func (b *book) join(x, y node) {
	x = b.root(x)
	y = b.root(y)
	if x != y {
		x, y = min(x, y), max(x, y)
		b.entry(x).next, b.entry(y).next = b.entry(y).next, b.entry(x).next
		b.marks[x], b.marks[y] = b.marks[x]&^(plain|visited), b.marks[y]|joined
		if b.entry(y).next != x || b.entry(x).next != y {
			b.shortCuts[y] = x
		}
	}
}

// disturb has a record's group looked at again.
func (b *book) disturb(n node) { b.marks[b.root(n)] &^= plain | visited }

// rootsWithout yields the groups that have none of the marks.
func (b *book) rootsWithout(marks mark) iter.Seq[node] {
	return func(yield func(node) bool) {
		for n := range b.size() {
			if b.marks[n]&(marks|joined) == 0 && !yield(n) {
				return
			}
		}
	}
}
