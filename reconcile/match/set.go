// Package match joins orders and payments that share keys into groups, and keeps the fingerprints
// by which a later run notices that an order has changed or gone. It judges nothing.
package match

import (
	"payrecon/reconcile"
)

// Node numbers a record in a Set. A group is named by its root, which is its first record.
type Node int32

const None Node = -1

// Origin is the read that a record came from.
type Origin struct {
	// One of the two is set.
	Orders   *reconcile.Orders
	Payments *reconcile.Payments
	Provider string
	// Listed orders came with all their rows. One that was looked up may have further rows under other keys.
	Listed bool
	// Remembered payments come from a case's evidence, and give way to anything that is read now.
	Remembered bool
}

type chunk struct {
	data   reconcile.Chunk
	origin *Origin
}

type location struct{ chunk, offset uint32 }

// A place is a location in half the bytes: the chunk's number above the offset. From firstFarPlace on it
// is an index of Set.far, which holds the locations that do not fit.
type place uint32

const (
	offsetBits          = 18
	firstFarPlace place = 1 << 31
)

type entry struct {
	at   place
	next Node // the ring of the group's members
}

const pageSize = 1 << 12

// Totals count and sum the records of a Set, each once. The sums are made while reading, apart from any comparison.
type Totals struct {
	Orders, Payments       int
	OrdersNet, ProviderNet reconcile.Sums
}

// Set holds every record that was read, and the groups that their keys form. The zero value is empty.
type Set struct {
	Totals Totals

	// Obvious, if set, is asked when an order and a payment that are both plain sales become a group of two.
	// If it says yes, the group is marked Agrees, while both records are still in the processor's cache. It is called concurrently.
	Obvious func(order, payment *reconcile.Sale) bool

	chunks []chunk
	far    []location
	pages  []*[pageSize]entry // growing one slice would hold two copies at the peak
	marks  []byte             // each a Mark
	// shortCuts lead towards a group's root. A record that joined as one of two needs none: its next stays the other.
	shortCuts map[Node]Node

	orderIDs, references, paymentIDs index
	// looseOrders store the id of a payment that has not turned up yet.
	looseOrders []Node
}

func (s *Set) entry(n Node) *entry { return &s.pages[uint32(n)/pageSize][uint32(n)%pageSize] }

func (s *Set) placeOf(at location) place {
	if at.offset < 1<<offsetBits && at.chunk < uint32(firstFarPlace>>offsetBits) {
		return place(at.chunk<<offsetBits | at.offset)
	}
	s.far = append(s.far, at)
	return firstFarPlace + place(len(s.far)-1)
}

func (s *Set) location(n Node) location {
	at := s.entry(n).at
	if at >= firstFarPlace {
		return s.far[at-firstFarPlace]
	}
	return location{uint32(at >> offsetBits), uint32(at % (1 << offsetBits))}
}

// Size is also the node that the next record gets.
func (s *Set) Size() Node { return Node(len(s.marks)) }

func (s *Set) Origin(n Node) *Origin { return s.chunks[s.location(n).chunk].origin }

func (s *Set) recordAt(at location) reconcile.Record {
	return s.chunks[at.chunk].data.At(int(at.offset))
}

func (s *Set) record(n Node) reconcile.Record { return s.recordAt(s.location(n)) }

func (s *Set) locate(n Node) (*Origin, reconcile.Record) {
	at := s.location(n)
	in := &s.chunks[at.chunk]
	return in.origin, in.data.At(int(at.offset))
}

func (s *Set) readOrder(at location, o *reconcile.Order) {
	s.chunks[at.chunk].origin.Orders.Read(s.recordAt(at), o)
}

func (s *Set) readPayment(at location, p *reconcile.Payment) {
	from := s.chunks[at.chunk].origin
	from.Payments.Read(s.recordAt(at), p)
	p.Provider = from.Provider
}

func (s *Set) Order(n Node) (o reconcile.Order) {
	s.readOrder(s.location(n), &o)
	return o
}

func (s *Set) Payment(n Node) (p reconcile.Payment) {
	s.readPayment(s.location(n), &p)
	return p
}

// Payments yields every payment in one reused struct.
func (s *Set) Payments(yield func(Node, *reconcile.Payment) bool) {
	var p reconcile.Payment
	for n := range s.Size() {
		if s.Origin(n).Payments == nil {
			continue
		}
		s.readPayment(s.location(n), &p)
		if !yield(n, &p) {
			return
		}
	}
}

// Sides reports which kinds of record a group has, without loading it.
func (s *Set) Sides(root Node) (hasOrder, hasPayment bool) {
	n := root
	for {
		if s.Origin(n).Payments == nil {
			hasOrder = true
		} else {
			hasPayment = true
		}
		n = s.entry(n).next
		if n == root || hasOrder && hasPayment {
			return hasOrder, hasPayment
		}
	}
}

// Discard takes a group out of the totals.
func (s *Set) Discard(g *Group) {
	s.Mark(g.Root, Discarded|Agrees)
	t := &s.Totals
	t.Orders -= len(g.Orders) + len(g.SetAside)
	t.Payments -= len(g.Payments) + g.ExcludedPayments
	t.OrdersNet.AddAll(g.OrdersCorrection)
	t.ProviderNet.AddAll(g.ProviderCorrection)
	for i := range g.Orders {
		t.OrdersNet.Add(g.Orders[i].Currency, g.Orders[i].Net().Neg())
	}
	for i := range g.Payments {
		t.ProviderNet.Add(g.Payments[i].Currency, g.Payments[i].Net().Neg())
	}
}
