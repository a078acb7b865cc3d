package reconcile

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// group is the orders and payments that share keys. One value is reused for group after group.
type group struct {
	root     node
	orders   []Order // each order once
	rows     []Order // further rows of those orders, which add keys
	payments []Payment

	// setAside are the orders that are out of scope: carts, and orders paid another way.
	setAside         []Order
	excludedPayments int
	renewals         []Payment // they count among the excluded payments
	// What records that are out of scope add to the nets, because the other side links to them.
	adoptedOrders, adoptedPayments Sums

	annotated  []node
	remembered []Keyed // payments known only from a case's evidence
	looseRefs  []string
	lookedUp   []string // orders that may have rows which were not read
}

// Keyed names a payment across providers.
type Keyed struct {
	Provider string `json:"provider"`
	ID       string `json:"id"`
}

// grow adds an element that keeps the memory of an earlier one.
func grow[T any](s *[]T) *T {
	*s = slices.Grow(*s, 1)[:len(*s)+1]
	return &(*s)[len(*s)-1]
}

// load reads a group. It changes nothing in the book, so groups can be loaded in parallel.
func (b *book) load(root node, g *group) {
	g.root = root
	g.excludedPayments = 0
	g.adoptedOrders = nil
	g.adoptedPayments = nil
	g.orders = g.orders[:0]
	g.rows = g.rows[:0]
	g.payments = g.payments[:0]
	g.setAside = g.setAside[:0]
	g.annotated = g.annotated[:0]
	g.remembered = g.remembered[:0]
	g.looseRefs = g.looseRefs[:0]
	g.lookedUp = g.lookedUp[:0]
	g.renewals = nil
	var conflicting []string
	outOfScope, billed := false, false
	for n := root; ; {
		at, from := b.entry(n).location, b.origin(n)
		switch {
		case from.payments != nil:
			p := grow(&g.payments)
			b.readPayment(at, p)
			outOfScope, billed = outOfScope || p.Excluded, billed || p.Subscription != ""
			if from.remembered {
				g.remembered = append(g.remembered, Keyed{p.Provider, p.ID})
			}
			if b.marks[n]&loose != 0 {
				g.looseRefs = append(g.looseRefs, p.OrderRef)
			}
		case b.marks[n]&extraRow != 0:
			row := grow(&g.rows)
			b.readOrder(at, row)
			order := b.findOrder(row.ID)
			if o := b.orderAt(b.entry(order).location); b.origin(order) == from && !o.sameMoney(row) {
				conflicting = append(conflicting, row.ID)
			}
		default:
			o := grow(&g.orders)
			b.readOrder(at, o)
			outOfScope = outOfScope || o.outOfScope()
			if !from.listed {
				g.lookedUp = append(g.lookedUp, o.ID)
			}
		}
		if b.marks[n]&annotated != 0 {
			g.annotated = append(g.annotated, n)
		}
		n = b.entry(n).next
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
	if len(conflicting) > 0 {
		g.invalidate(conflicting)
	}
}

// narrow drops what is out of scope, unless the other side's money says that it belongs here.
func (g *group) narrow() {
	charged := slices.ContainsFunc(g.payments, func(p Payment) bool { return !p.Excluded && p.Captured.Positive() })
	g.orders = slices.DeleteFunc(g.orders, func(o Order) bool {
		if o.Status == Ignored || o.Excluded && !charged {
			g.setAside = append(g.setAside, o)
			return true
		}
		if o.Excluded {
			g.adoptedOrders.Add(o.Currency, o.Net())
		}
		return false
	})
	g.payments = slices.DeleteFunc(g.payments, func(p Payment) bool {
		if p.Excluded && len(g.orders) == 0 {
			g.excludedPayments++
			return true
		}
		if p.Excluded {
			g.adoptedPayments.Add(p.Currency, p.Net())
		}
		return false
	})
}

// setRenewalsAside keeps of a subscription's payments only those that pay for the group's orders, or are in dispute.
func (g *group) setRenewalsAside() {
	g.sort()
	var lacking Amount
	stored := map[string]bool{}
	for row := range g.allRows {
		stored[row.PaymentID] = true
	}
	for i := range g.orders {
		lacking = lacking.Add(g.orders[i].Amount)
	}
	claimed := func(p *Payment) bool {
		return p.Subscription == "" || stored[p.ID] || slices.ContainsFunc(p.AltIDs, func(id string) bool { return stored[id] })
	}
	for i := range g.payments {
		if claimed(&g.payments[i]) {
			lacking = lacking.Sub(g.payments[i].Captured)
		}
	}
	created, _ := g.life()
	g.payments = slices.DeleteFunc(g.payments, func(p Payment) bool {
		if _, disputed := p.contested(); claimed(&p) || disputed || p.Invalid != "" {
			return false
		}
		if lacking.Positive() && (!p.Amount.Exceeds(lacking) || p.CreatedAt.Sub(created) <= longestLead) {
			lacking = lacking.Sub(p.Captured)
			return false
		}
		g.renewals = append(g.renewals, p)
		g.excludedPayments = g.excludedPayments + 1
		g.adoptedPayments.Add(p.Currency, p.Net().Neg())
		return true
	})
}

// invalidate marks the orders whose rows contradict each other, and takes them out of the net.
func (g *group) invalidate(ids []string) {
	slices.Sort(ids)
	for i := range g.orders {
		if _, found := slices.BinarySearch(ids, g.orders[i].ID); found {
			o := &g.orders[i]
			g.adoptedOrders.Add(o.Currency, o.Net().Neg())
			o.Invalid = "order_id: the query returns rows of one order that differ in status, currency or amounts"
		}
	}
}

// sort gives the records an order that does not depend on how they were read.
func (g *group) sort() {
	slices.SortFunc(g.orders, func(a, b Order) int { return cmp.Compare(a.ID, b.ID) })
	slices.SortFunc(g.payments, func(a, b Payment) int {
		return cmp.Or(a.CreatedAt.Compare(b.CreatedAt), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Provider, b.Provider))
	})
}

func (g *group) empty() bool { return len(g.orders)+len(g.payments) == 0 }

// allRows yields every row of the group's orders.
func (g *group) allRows(yield func(*Order) bool) {
	for _, rows := range [...][]Order{g.orders, g.rows} {
		for i := range rows {
			if !yield(&rows[i]) {
				return
			}
		}
	}
}

// life spans the group's orders from the first creation to the last change.
func (g *group) life() (created, changed time.Time) {
	for i := range g.orders {
		created = earlier(created, g.orders[i].CreatedAt)
		changed = later(changed, g.orders[i].ChangedAt())
	}
	return created, changed
}

// bearsOn reports whether a provider could have money for the group.
func (g *group) bearsOn(provider string) bool {
	for row := range g.allRows {
		if row.Provider == provider || row.Provider == "" && !row.Excluded {
			return true
		}
	}
	return g.hasPaymentAt(provider)
}

func (g *group) hasPaymentAt(provider string) bool {
	for i := range g.payments {
		if g.payments[i].Provider == provider {
			return true
		}
	}
	return false
}

func (g *group) orderIDs() []string {
	ids := make([]string, len(g.orders))
	for i := range ids {
		ids[i] = g.orders[i].ID
	}
	return ids
}

// attemptsShown bounds the failed attempts that a finding lists.
const attemptsShown = 10

// telling are the payments that a finding is about: those with money in them, or else the last attempts.
func (g *group) telling() []Payment {
	idle := func(p Payment) bool {
		return p.Invalid == "" && p.Captured.IsZero() && p.Net().IsZero() && !p.Unmeasured &&
			p.Status != Pending && p.Status != Authorized
	}
	if !slices.ContainsFunc(g.payments, idle) {
		return g.payments
	}
	if active := slices.DeleteFunc(slices.Clone(g.payments), idle); len(active) > 0 {
		return active
	}
	return g.payments[max(0, len(g.payments)-attemptsShown):]
}

func paymentIDs(payments []Payment) []string {
	ids := make([]string, len(payments))
	for i := range ids {
		ids[i] = payments[i].ID
	}
	return ids
}

// few names the first ids of a list, and counts the rest.
func few(ids []string) string {
	switch len(ids) {
	case 1:
		return ids[0]
	case 2:
		return ids[0] + " and " + ids[1]
	case 3:
		return ids[0] + ", " + ids[1] + " and " + ids[2]
	case 0:
		return ""
	}
	return fmt.Sprintf("%s, %s and %d more", ids[0], ids[1], len(ids)-2)
}
