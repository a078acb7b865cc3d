package reconcile

import (
	"context"
	"errors"
	"slices"
)

// distrust has the case's providers asked again, and its evidence written anew, by the next run that can.
func (c *Case) distrust() {
	const noGroupsDigest = 1
	// A case with no digest, which only waits for a follow-up, is never trusted.
	if c.Digest != 0 && c.Digest != noGroupsDigest {
		c.Digest, c.dirty = noGroupsDigest, true
	}
}

// recollection is what a run needs of some cases' evidence.
type recollection struct {
	// payments are those that no listing returned, by provider.
	payments map[string]*Payments
	// strays are more of them, which an edited configuration may call by another name.
	strays []stray
	// renumbered cases remember an order whose id is now another's.
	renumbered []*Case
	err        error
}

// recollect holds one case's evidence at a time.
func (g *gathering) recollect(cases []*Case, newReading bool) recollection {
	r := recollection{payments: map[string]*Payments{}}
	for _, v := range g.views {
		r.payments[v.Name] = &Payments{}
	}
	var sides Sides
	for _, c := range cases {
		if !g.newSource && !slices.ContainsFunc(c.PaymentIDs, func(id string) bool { return g.findPayment(c.Provider, id) == none }) {
			continue
		}
		if r.err = c.readSides(&sides); r.err != nil {
			break
		}
		if g.newSource && slices.ContainsFunc(sides.Orders, g.idIsAnotherOrders) {
			r.renumbered = append(r.renumbered, c)
		}
		for i := range sides.Payments {
			p := &sides.Payments[i]
			switch v := g.view(p.Provider); {
			case g.findPayment(p.Provider, p.ID) != none:
			case v == nil || v.Reading != 0 && newReading:
				r.strays = append(r.strays, stray{c, new(*p)})
			default:
				r.payments[v.Name].Add(p)
			}
		}
	}
	return r
}

// attachCases adds the payments that the cases remember and no listing returned, and ties each case to its group.
// It returns the cases that no longer have any record.
func (g *gathering) attachCases(ctx context.Context, cases []*Case) (orphans []*Case, err error) {
	newReading := g.noteReading()
	parts := make([]recollection, (len(cases)+groupsAtATime-1)/groupsAtATime)
	inParallel(len(cases), groupsAtATime, func(from, to int) { parts[from/groupsAtATime] = g.recollect(cases[from:to], newReading) })
	var strays []stray
	for _, part := range parts {
		strays = append(strays, part.strays...)
		err = errors.Join(err, part.err)
	}
	if err = errors.Join(err, g.followStrays(ctx, cases, strays)); err != nil {
		return nil, err
	}

	retired, renumbered := map[*Case]bool{}, map[*Case]bool{}
	for _, part := range parts {
		for _, s := range part.strays {
			if batch := part.payments[s.payment.Provider]; batch != nil {
				batch.Add(s.payment)
			} else if !g.hasUnderAnotherName(s.payment) {
				retired[s.of] = true
			}
		}
		for _, c := range part.renumbered {
			renumbered[c] = true
		}
	}
	for _, v := range g.views {
		for _, part := range parts {
			g.addPayments(part.payments[v.Name], v.Name, true)
		}
	}
	for _, c := range cases {
		orderIDs := c.OrderIDs
		if renumbered[c] {
			orderIDs = nil
		}
		// Without its provider a case cannot be judged, so it stays as it is.
		if !retired[c] && !g.attach(c, orderIDs) {
			orphans = append(orphans, c)
		}
	}
	return orphans, nil
}
