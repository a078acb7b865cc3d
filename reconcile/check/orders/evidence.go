package orders

import (
	"context"
	"errors"
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/match"
)

// attached is what tying the cases to their groups showed.
type attached struct {
	// orphans no longer have any record.
	orphans []*reconcile.Case
	// replaced are the cases whose order's number a later order has.
	replaced map[*reconcile.Case]*replaced
	renamed  []check.Renaming
	// reading is the state's for the next run.
	reading uint32
}

// remembered is what a check needs of some cases' evidence.
type remembered struct {
	// payments are those that no listing returned, by provider.
	payments map[string]*reconcile.Payments
	// strays are more of them, which an edited configuration may call by another name.
	strays []stray
	// doubted are yet more, whose rows a changed file may have corrected.
	doubted []stray
	// renumbered cases remember an order whose id is now another's.
	renumbered []*reconcile.Case
	replaced   map[*reconcile.Case]*replaced
	err        error
}

// attachCases adds the payments that the cases remember and no listing returned, and ties each case to its group.
// newShop is set when the orders' settings have changed, and lastReading is the state's.
func (s *snapshot) attachCases(ctx context.Context, cases []*reconcile.Case, newShop bool, lastReading uint32) (attached, error) {
	reading, listedWhole := s.reading()
	result := attached{reading: lastReading, replaced: map[*reconcile.Case]*replaced{}}
	if listedWhole {
		result.reading = reading
	}
	parts := make([]remembered, (len(cases)+groupsAtATime-1)/groupsAtATime)
	parallel.Ranges(len(cases), groupsAtATime, func(from, to int) {
		parts[from/groupsAtATime] = s.readEvidence(cases[from:to], newShop, reading != lastReading)
	})
	var (
		strays     []stray
		doubted    []stray
		err        error
		renumbered = map[*reconcile.Case]bool{}
	)
	for _, part := range parts {
		strays = append(strays, part.strays...)
		doubted = append(doubted, part.doubted...)
		err = errors.Join(err, part.err)
		maps.Copy(result.replaced, part.replaced)
		for _, c := range part.renumbered {
			renumbered[c] = true
		}
	}
	if err != nil {
		return result, err
	}
	if err := s.history.remember(ctx, chargedOrders(result.replaced)); err != nil {
		return result, err
	}
	result.renamed = s.followStrays(ctx, cases, strays)
	strays = append(strays, doubted...)
	result.renamed = append(result.renamed, s.followCorrections(ctx, cases, strays, reading != lastReading, result.renamed)...)
	retired := s.addStrays(strays, result.renamed)
	for _, p := range s.providers {
		for _, part := range parts {
			s.records.AddPayments(p.name(), true, part.payments[p.name()])
		}
	}

	newIDs := map[*reconcile.Case][]string{}
	for _, r := range result.renamed {
		newIDs[r.Case] = append(newIDs[r.Case], r.NewID)
	}
	for _, c := range cases {
		orderIDs := c.OrderIDs
		paymentIDs := slices.Concat(newIDs[c], c.PaymentIDs)
		if renumbered[c] {
			orderIDs = nil
		} else if r := result.replaced[c]; r != nil {
			orderIDs = orderIDs[1:]
			if !r.charged && !r.underWay {
				// A failed attempt would only lead to the later order.
				paymentIDs = nil
			}
		}
		n := s.locate(orderIDs, c.Provider, paymentIDs)
		switch {
		case retired[c] && !s.looksUpExcluded(c):
			// Without its provider a case cannot be judged, so it stays as it is.
		case n == match.None:
			result.orphans = append(result.orphans, c)
		default:
			s.note(n).cases = append(s.note(n).cases, c)
		}
	}
	return result, nil
}

// reading digests the settings by which files are read. They count as new until a run has listed all the files by them.
func (s *snapshot) reading() (sum uint32, listedWhole bool) {
	listedWhole = s.scope.Continues()
	for _, p := range s.providers {
		sum += p.abilities.Reading
		listedWhole = listedWhole && (p.abilities.Reading == 0 || p.listing != nil)
	}
	return sum, listedWhole
}

// readEvidence holds one case's evidence at a time.
func (s *snapshot) readEvidence(cases []*reconcile.Case, newShop, newReading bool) remembered {
	r := remembered{payments: map[string]*reconcile.Payments{}, replaced: map[*reconcile.Case]*replaced{}}
	for _, p := range s.providers {
		r.payments[p.name()] = &reconcile.Payments{}
	}
	for _, c := range cases {
		if found := s.findReplaced(c); found != nil && !newShop {
			r.replaced[c] = found
		}
		unread := func(id string) bool { return s.records.FindPayment(c.Provider, id) == match.None }
		if !newShop && !slices.ContainsFunc(c.PaymentIDs, unread) {
			continue
		}
		sides, err := c.Sides()
		if err != nil {
			return remembered{err: err}
		}
		if newShop && slices.ContainsFunc(sides.Orders, s.idIsAnotherOrders) {
			r.renumbered = append(r.renumbered, c)
		}
		for i := range sides.Payments {
			payment := &sides.Payments[i]
			switch p := s.provider(payment.Provider); {
			case s.records.FindPayment(payment.Provider, payment.ID) != match.None:
			case p == nil || p.abilities.Reading != 0 && newReading:
				r.strays = append(r.strays, stray{c, payment})
			case s.mayBeCorrected(c, p, payment):
				r.doubted = append(r.doubted, stray{c, payment})
			default:
				if p.abilities.MovesRefunds && len(payment.Refunds) > 0 {
					// Its refunds' ids would join it to another payment that one of them has since moved to.
					payment.AltIDs = nil
				}
				r.payments[p.name()].Add(payment)
			}
		}
	}
	return r
}

// idIsAnotherOrders can be true once the query takes its ids from another column.
func (s *snapshot) idIsAnotherOrders(before reconcile.Order) bool {
	n := s.records.FindOrder(before.ID)
	return n != match.None && !match.SameMoment(before.CreatedAt, s.records.Order(n).CreatedAt)
}
