package orders

import (
	"cmp"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// monthDetails says whose each payment is. It also explains, group by group, the difference between the month's captures and its orders.
func (s *snapshot) monthDetails(w reconcile.Window, assessments []check.Assessment) reconcile.MonthDetails {
	verdicts := map[string]check.Verdict{}
	for i := range assessments {
		verdicts[strings.Clone(assessments[i].ID)] = assessments[i].Verdict
	}
	details := reconcile.MonthDetails{Differences: map[reconcile.Cause]reconcile.Sums{}}
	// About half the records are payments.
	details.Owners = make(map[reconcile.Keyed]*reconcile.Owner, s.records.Size()/2)
	var g match.Group
	for root := range s.records.RootsWithout(match.Discarded) {
		s.loadForMonth(root, &g)
		g.Sort()
		addOwners(details.Owners, &g)
		for cause, m := range monthDifferences(&g, w, causeOf(verdicts[idOf(&g)])) {
			sums := details.Differences[cause]
			sums.Add(m.Currency, m.Amount)
			details.Differences[cause] = sums
		}
	}
	return details
}

// causeOf is why a group's captures and orders differ over their whole life.
func causeOf(v check.Verdict) reconcile.Cause {
	switch v.Standing {
	case reconcile.Mismatched:
		return reconcile.Cause(v.Kind)
	case reconcile.InFlight:
		return reconcile.CauseInFlight
	case reconcile.Unchecked:
		return reconcile.CauseUnchecked
	default:
		return reconcile.CauseReturned
	}
}

// monthDifferences add up to what a group captured in the month, less what its orders of the month collected.
func monthDifferences(g *match.Group, w reconcile.Window, own reconcile.Cause) func(yield func(reconcile.Cause, reconcile.Money) bool) {
	return func(yield func(reconcile.Cause, reconcile.Money) bool) {
		more := true
		add := func(cause reconcile.Cause, c reconcile.Currency, a reconcile.Amount) {
			more = more && (a.IsZero() || yield(cause, reconcile.Money{Currency: c, Amount: a}))
		}
		hasOrderOfMonth := false
		for i := range g.Orders {
			hasOrderOfMonth = hasOrderOfMonth || w.Contains(g.Orders[i].CreatedAt)
		}
		for i := range g.Renewals {
			add(reconcile.CauseRenewals, g.Renewals[i].Currency, capturedIn(&g.Renewals[i], w))
		}
		for i := range g.Payments {
			p := &g.Payments[i]
			inMonth := capturedIn(p, w)
			switch {
			case hasOrderOfMonth:
				add(own, p.Currency, p.Captured)
				add(reconcile.CauseOtherCaptures, p.Currency, inMonth.Sub(p.Captured))
			case len(g.Orders) > 0:
				add(reconcile.CauseOtherOrders, p.Currency, inMonth)
			default:
				add(own, p.Currency, inMonth)
			}
		}
		if !hasOrderOfMonth {
			return
		}
		for i := range g.Orders {
			o := &g.Orders[i]
			add(own, o.Currency, o.Collected().Neg())
			if !w.Contains(o.CreatedAt) {
				add(reconcile.CauseOtherOrders, o.Currency, o.Collected())
			}
		}
	}
}

func capturedIn(p *reconcile.Payment, w reconcile.Window) (sum reconcile.Amount) {
	atOnce := p.Captured
	for _, c := range p.Captures {
		atOnce = atOnce.Sub(c.Amount)
		if w.Contains(c.At) {
			sum = sum.Add(c.Amount)
		}
	}
	if w.Contains(p.CreatedAt) {
		sum = sum.Add(atOnce)
	}
	return sum
}

func addOwners(owners map[reconcile.Keyed]*reconcile.Owner, g *match.Group) {
	orderID := strings.Clone(strings.Join(g.OrderIDs(), ", "))
	add := func(p *reconcile.Payment) {
		owner := &reconcile.Owner{
			PaymentID: strings.Clone(p.ID), OrderID: cmp.Or(orderID, strings.Clone(p.Subscription)), Method: strings.Clone(p.Method),
			Captured: reconcile.Money{Currency: p.Currency, Amount: p.Captured},
		}
		owners[reconcile.Keyed{Provider: p.Provider, ID: owner.PaymentID}] = owner
		for _, id := range p.AltIDs {
			key := reconcile.Keyed{Provider: p.Provider, ID: strings.Clone(id)}
			owners[key] = cmp.Or(owners[key], owner)
		}
	}
	for i := range g.Payments {
		add(&g.Payments[i])
	}
	for i := range g.Renewals {
		add(&g.Renewals[i])
	}
}
