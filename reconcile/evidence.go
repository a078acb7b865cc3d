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

// attachCases adds the payments that the cases remember and no listing returned, and ties each case to its group.
// It returns the cases that no longer have any record.
func (g *gathering) attachCases(ctx context.Context, cases []*Case) (orphans []*Case, err error) {
	remembered, errs := make([]Sides, len(cases)), make([]error, len(cases))
	inParallel(len(cases), groupsAtATime, func(from, to int) {
		for i, c := range cases[from:to] {
			if g.newSource || slices.ContainsFunc(c.PaymentIDs, func(id string) bool { return g.findPayment(c.Provider, id) == none }) {
				remembered[from+i], errs[from+i] = c.Sides()
			}
		}
	})
	g.followPayments(ctx, cases, remembered)

	batches := map[string]*Payments{}
	for _, v := range g.views {
		batches[v.Name] = &Payments{}
	}
	retired := map[*Case]bool{}
	for i := range remembered {
		for _, p := range remembered[i].Payments {
			if batch := batches[p.Provider]; batch != nil {
				batch.Add(&p)
			} else if !g.hasUnderAnotherName(&p) {
				retired[cases[i]] = true
			}
		}
	}
	for _, v := range g.views {
		g.addPayments(batches[v.Name], v.Name, true)
	}
	for i, c := range cases {
		orderIDs := c.OrderIDs
		if g.newSource && slices.ContainsFunc(remembered[i].Orders, g.idIsAnotherOrders) {
			orderIDs = nil
		}
		// Without its provider a case cannot be judged, so it stays as it is.
		if !retired[c] && !g.attach(c, orderIDs) {
			orphans = append(orphans, c)
		}
	}
	return orphans, errors.Join(errs...)
}
