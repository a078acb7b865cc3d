package match

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// Group is the orders and payments that share keys. One value is reused for group after group.
type Group struct {
	Root     Node
	Orders   []reconcile.Order // each order once
	Rows     []reconcile.Order // further rows of those orders, which add keys
	Payments []reconcile.Payment

	// SetAside are the orders that are out of scope: carts, and orders paid another way.
	SetAside         []reconcile.Order
	ExcludedPayments int
	Renewals         []reconcile.Payment // they count among the excluded payments
	// The corrections are added to the Set's totals, for records that only their group shows to be in scope or out of it.
	OrdersCorrection, ProviderCorrection reconcile.Sums

	Noted      []Node
	Remembered []reconcile.Keyed // payments known only from a case's evidence
	LooseRefs  []string          // orders that payments name, and that were not read
	LookedUp   []string          // orders that may have rows which were not read
	Parted     bool              // a payment names a number that a later order has
}

// grow adds an element that keeps the memory of an earlier one.
func grow[T any](s *[]T) *T {
	*s = slices.Grow(*s, 1)[:len(*s)+1]
	return &(*s)[len(*s)-1]
}

func (g *Group) reset(root Node) {
	g.Root = root
	g.Orders = g.Orders[:0]
	g.Rows = g.Rows[:0]
	g.Payments = g.Payments[:0]
	g.SetAside = g.SetAside[:0]
	g.ExcludedPayments = 0
	g.Renewals = nil
	g.OrdersCorrection = nil
	g.ProviderCorrection = nil
	g.Noted = g.Noted[:0]
	g.Remembered = g.Remembered[:0]
	g.LooseRefs = g.LooseRefs[:0]
	g.LookedUp = g.LookedUp[:0]
	g.Parted = false
}

// Load reads a group. It changes nothing in the set, so groups can be loaded in parallel.
func (s *Set) Load(root Node, g *Group) {
	g.reset(root)
	var differing []string
	outOfScope, billed := false, false
	for n := root; ; {
		at, from := s.location(n), s.Origin(n)
		switch {
		case from.Payments != nil:
			p := grow(&g.Payments)
			s.readPayment(at, p)
			outOfScope = outOfScope || p.Excluded
			billed = billed || p.Subscription != ""
			g.Parted = g.Parted || s.Has(n, parted)
			if from.Remembered {
				g.Remembered = append(g.Remembered, reconcile.Keyed{Provider: p.Provider, ID: p.ID})
			}
			if s.Has(n, loose) {
				g.LooseRefs = append(g.LooseRefs, p.OrderRef)
			}
		case s.Has(n, extraRow):
			row := grow(&g.Rows)
			s.readOrder(at, row)
			if o := s.Order(s.FindOrder(row.ID)); !plainlyOneOrder(&o, row) {
				differing = append(differing, row.ID)
			}
		default:
			o := grow(&g.Orders)
			s.readOrder(at, o)
			outOfScope = outOfScope || o.OutOfScope()
			if !from.Listed {
				g.LookedUp = append(g.LookedUp, o.ID)
			}
		}
		if s.Has(n, Noted) {
			g.Noted = append(g.Noted, n)
		}
		n = s.entry(n).next
		if n == root {
			break
		}
	}
	if outOfScope {
		g.narrow()
	}
	if billed {
		g.setRenewalsAside()
	}
	if len(differing) > 0 {
		g.invalidate(s.rowsByOrder(root, differing))
	}
}

// Sort gives the records an order that does not depend on how they were read.
func (g *Group) Sort() {
	slices.SortFunc(g.Orders, func(a, b reconcile.Order) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(g.Payments, func(a, b reconcile.Payment) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Provider, b.Provider))
	})
}

func (g *Group) Empty() bool { return len(g.Orders)+len(g.Payments) == 0 }

// AllRows yields every row of the group's orders.
func (g *Group) AllRows(yield func(*reconcile.Order) bool) {
	for _, rows := range [...][]reconcile.Order{g.Orders, g.Rows} {
		for i := range rows {
			if !yield(&rows[i]) {
				return
			}
		}
	}
}

// Life spans the group's orders from the first creation to the last change.
func (g *Group) Life() (created, changed time.Time) {
	for i := range g.Orders {
		created = times.Earlier(created, g.Orders[i].CreatedAt)
		changed = times.Later(changed, g.Orders[i].ChangedAt())
	}
	return created, changed
}

func (g *Group) HasPaymentAt(provider string) bool {
	for i := range g.Payments {
		if g.Payments[i].Provider == provider {
			return true
		}
	}
	return false
}

// Stores reports whether a row of the orders stores an id of the payment.
func (g *Group) Stores(p *reconcile.Payment) bool {
	for row := range g.AllRows {
		if p.HasID(row.PaymentID) {
			return true
		}
	}
	return false
}

// Mentions reports whether any record has the key.
func (g *Group) Mentions(key string) bool {
	for _, o := range slices.Concat(g.Orders, g.Rows, g.SetAside) {
		if o.ID == key || o.Reference == key || o.PaymentID == key {
			return true
		}
	}
	return slices.ContainsFunc(slices.Concat(g.Payments, g.Renewals), func(p reconcile.Payment) bool {
		return p.OrderRef == key || p.HasID(key)
	})
}

func (g *Group) OrderIDs() []string {
	ids := make([]string, len(g.Orders))
	for i := range ids {
		ids[i] = g.Orders[i].ID
	}
	return ids
}

// attemptsShown bounds the failed attempts that a finding lists.
const attemptsShown = 10

// Relevant are the payments that a finding is about: those with money in them, or else the last attempts.
func (g *Group) Relevant() []reconcile.Payment {
	idle := func(p reconcile.Payment) bool {
		return p.Invalid == "" && p.Captured.IsZero() && p.Net().IsZero() && !p.Unmeasured && len(p.Disputes) == 0 &&
			p.Status != reconcile.Pending && p.Status != reconcile.Authorized
	}
	if !slices.ContainsFunc(g.Payments, idle) {
		return g.Payments
	}
	if active := slices.DeleteFunc(slices.Clone(g.Payments), idle); len(active) > 0 {
		return active
	}
	return g.Payments[max(0, len(g.Payments)-attemptsShown):]
}
