package reconcile

import (
	"context"
	"slices"
)

// likeness is what stays of a payment in a file when its id is taken from another column.
type likeness struct {
	provider, orderRef string
	money              Money
	createdAt          int64
}

func (p *Payment) likeness() likeness {
	return likeness{p.Provider, p.OrderRef, Money{p.Currency, p.Amount}, p.CreatedAt.Unix()}
}

// stray is a case's payment whose provider is no longer configured by that name, or whose files are now read by other settings.
type stray struct {
	of      *Case
	payment *Payment
}

// followStrays asks for them, and gives those from files their new ids.
func (g *gathering) followStrays(ctx context.Context, cases []*Case, strays []stray) error {
	var q questions
	var reread []stray
	for _, s := range strays {
		switch p, v := s.payment, g.view(s.payment.Provider); {
		case v != nil:
			reread = append(reread, s)
			q.add(v, none, Query{Keys: Keys{OrderRefs: []string{p.OrderRef}, PaymentIDs: []string{p.ID}}})
		// Without an order it cannot get a second case, so the daily sweep is soon enough.
		case (len(s.of.OrderIDs) > 0 || !g.trustEvidence) && !g.hasUnderAnotherName(p):
			g.askForPayment(&q, Keyed{p.Provider, p.ID})
		}
	}
	if len(reread) > 0 {
		g.askForStoredIDs(&q, cases)
	}
	if g.halt == nil {
		g.ask(ctx, &q)
	}
	if len(reread) == 0 {
		return nil
	}
	newIDs := g.newIDs(cases, reread)
	for _, s := range reread {
		if id := newIDs[Keyed{s.payment.Provider, s.payment.ID}]; id != "" {
			if err := s.rename(id); err != nil {
				return err
			}
		}
	}
	return nil
}

// askForStoredIDs brings the payments that are about to end their orders' cases, since a stray that names no order may be one of them.
func (g *gathering) askForStoredIDs(q *questions, cases []*Case) {
	var stored Keys
	for _, c := range cases {
		if n := g.findOrder(c.OrderID()); n != none {
			if id := g.orderAt(g.entry(n).location).PaymentID; IsKey(id) && g.findPayment("", id) == none {
				stored.PaymentIDs = append(stored.PaymentIDs, id)
			}
		}
	}
	for _, v := range g.views {
		if v.Reading != 0 {
			q.add(v, none, Query{Keys: stored})
		}
	}
}

func (s stray) rename(id string) error {
	sides, err := s.of.Sides()
	listed := slices.Index(s.of.PaymentIDs, s.payment.ID)
	kept := slices.IndexFunc(sides.Payments, func(p Payment) bool { return p.ID == s.payment.ID && p.Provider == s.payment.Provider })
	if listed >= 0 && kept >= 0 {
		s.payment.ID, s.payment.AltIDs = id, nil
		s.of.PaymentIDs[listed], sides.Payments[kept] = id, *s.payment
		s.of.Evidence, s.of.dirty = sides.evidence(), true
	}
	return err
}

// noteReading reports whether files are read by other settings than before. Those count as new
// until a run has listed all the files by them.
func (g *gathering) noteReading() (changed bool) {
	var reading uint32
	whole := g.resumes() && g.halt == nil
	for _, v := range g.views {
		reading, whole = reading+v.Reading, whole && (v.Reading == 0 || v.listed)
	}
	changed = reading != g.progress.Reading
	if whole {
		g.progress.Reading = reading
	}
	return changed
}

// newIDs pairs each payment whose id has gone from the files with one that is like it. Its file may only have been put away,
// so a payment is passed over if a case knows it, or if an order without a case stores its id.
func (b *book) newIDs(cases []*Case, strays []stray) map[Keyed]string {
	gone := map[likeness][]Keyed{}
	for _, s := range strays {
		// Two cases may remember one payment.
		key, like := Keyed{s.payment.Provider, s.payment.ID}, s.payment.likeness()
		if b.findPayment(key.Provider, key.ID) == none && !slices.Contains(gone[like], key) {
			gone[like] = append(gone[like], key)
		}
	}
	orders, payments := map[string]bool{}, map[string]bool{}
	for _, c := range cases {
		for _, id := range c.OrderIDs {
			orders[id] = true
		}
		for _, id := range c.PaymentIDs {
			payments[id] = true
		}
	}
	ids := map[Keyed]string{}
	var p Payment
	var g group
	for n := node(0); n < b.size() && len(gone) > 0; n++ {
		if b.origin(n).payments == nil {
			continue
		}
		b.readPayment(b.entry(n).location, &p)
		alike := gone[p.likeness()]
		if len(alike) == 0 || payments[p.ID] {
			continue
		}
		b.load(n, &g)
		if len(g.orders) == 0 || slices.ContainsFunc(g.orders, func(o Order) bool { return orders[o.ID] }) {
			ids[alike[0]], gone[p.likeness()] = p.ID, alike[1:]
		}
	}
	return ids
}

// hasUnderAnotherName goes by more than the id and the price, which two providers may each give to a payment of their own.
func (b *book) hasUnderAnotherName(p *Payment) bool {
	n := b.findPayment("", p.ID)
	if n == none {
		return false
	}
	var found Payment
	b.readPayment(b.entry(n).location, &found)
	was, is := p.likeness(), found.likeness()
	return was.money == is.money && (was.createdAt == is.createdAt || IsKey(was.orderRef) && was.orderRef == is.orderRef)
}

// idIsAnotherOrders can be true once the query takes its ids from another column.
func (b *book) idIsAnotherOrders(remembered Order) bool {
	n := b.findOrder(remembered.ID)
	return n != none && !Witness{remembered.ID, remembered.CreatedAt}.matches(new(b.orderAt(b.entry(n).location)))
}
