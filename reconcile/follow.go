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

// followPayments looks for the remembered payments that an edited configuration may call by another name:
// those of a provider that was renamed, and those of files that are now read by other settings.
func (g *gathering) followPayments(ctx context.Context, cases []*Case, remembered []Sides) {
	var q questions
	newReading := g.noteReading()
	reread := map[Keyed]likeness{}
	for i, c := range cases {
		for j := range remembered[i].Payments {
			p := &remembered[i].Payments[j]
			switch v := g.view(p.Provider); {
			// Without an order it cannot get a second case, so the daily sweep is soon enough.
			case v == nil && (len(c.OrderIDs) > 0 || !g.trustEvidence) && g.findPayment("", p.ID) == none:
				for _, v := range g.views {
					var query Query
					v.asked.addPaymentID(&query.Keys, p.ID)
					q.add(v, none, query)
				}
			case v != nil && v.Reading != 0 && newReading:
				reread[Keyed{p.Provider, p.ID}] = p.likeness()
				q.add(v, none, Query{Keys: Keys{OrderRefs: []string{p.OrderRef}, PaymentIDs: []string{p.ID}}})
			}
		}
	}
	if g.halt == nil {
		g.ask(ctx, &q)
	}
	if len(reread) == 0 {
		return
	}
	newIDs := g.newIDs(reread)
	for i, c := range cases {
		for j := range remembered[i].Payments {
			p := &remembered[i].Payments[j]
			if id, at := newIDs[Keyed{p.Provider, p.ID}], slices.Index(c.PaymentIDs, p.ID); id != "" && at >= 0 {
				p.ID, p.AltIDs, c.PaymentIDs[at] = id, nil, id
				c.Evidence, c.dirty = remembered[i].evidence(), true
			}
		}
	}
}

// noteReading reports whether files are read by other settings than before. Those count as new
// until a run has listed all the files by them.
func (g *gathering) noteReading() (changed bool) {
	var reading uint32
	whole := g.resumes() && g.halt == nil
	for _, v := range g.views {
		reading, whole = reading+v.Reading, whole && (v.Reading == 0 || v.listed)
	}
	if changed = reading != g.progress.Reading; whole {
		g.progress.Reading = reading
	}
	return changed
}

// newIDs pairs each payment whose id has gone from the files with one that is like it, and that is not among them.
func (b *book) newIDs(payments map[Keyed]likeness) map[Keyed]string {
	gone := map[likeness][]Keyed{}
	for key, like := range payments {
		if b.findPayment(key.Provider, key.ID) == none {
			gone[like] = append(gone[like], key)
		}
	}
	ids := map[Keyed]string{}
	var p Payment
	for n := node(0); n < b.size() && len(gone) > 0; n++ {
		if b.origin(n).payments == nil {
			continue
		}
		b.readPayment(b.entry(n).location, &p)
		_, known := payments[Keyed{p.Provider, p.ID}]
		if alike := gone[p.likeness()]; len(alike) > 0 && !known {
			ids[alike[0]], gone[p.likeness()] = p.ID, alike[1:]
		}
	}
	return ids
}

// hasUnderAnotherName goes by more than the id, which two providers may each give to a payment of their own.
func (b *book) hasUnderAnotherName(p *Payment) bool {
	var found Payment
	n := b.findPayment("", p.ID)
	if n != none {
		b.readPayment(b.entry(n).location, &found)
	}
	return n != none && found.likeness().money == p.likeness().money
}

// idIsAnotherOrders can be true once the query takes its ids from another column.
func (b *book) idIsAnotherOrders(remembered Order) bool {
	n := b.findOrder(remembered.ID)
	return n != none && !Witness{remembered.ID, remembered.CreatedAt}.matches(new(b.orderAt(b.entry(n).location)))
}
