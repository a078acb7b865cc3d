package orders

import (
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// A shop that has lost an order may give its number to another. The earlier order's payments and cases must not pass to that one.

// partEarlierPayments takes the payments of earlier orders out of the groups, and reports whether there were any.
func (s *snapshot) partEarlierPayments(roots []match.Node) (parted bool) {
	if len(s.history.rows) == 0 {
		return false
	}
	var c compare.Comparison
	for _, root := range roots {
		s.load(root, &c)
		var nodes []match.Node
		var ids []string
		for _, p := range c.PaymentsOfEarlierOrders(&s.context) {
			if _, linked := s.linkOf[reconcile.Keyed{Provider: p.Provider, ID: p.ID}]; !linked {
				nodes = append(nodes, s.records.FindPayment(p.Provider, p.ID))
				ids = append(ids, p.ID)
			}
		}
		if len(nodes) == 0 {
			continue
		}
		s.records.Part(nodes)
		s.moveCases(c.Group.Noted, ids, nodes[0])
		// One order's payments may turn up one after another.
		number := c.Group.Orders[0].ID
		if other, found := s.parted[number]; found && s.hasNoOrder(other) {
			s.records.Join(other, nodes[0])
		}
		s.parted[number] = nodes[0]
		parted = true
	}
	return parted
}

// moveCases has the records' cases that are about any of the payments go with those.
func (s *snapshot) moveCases(from []match.Node, paymentIDs []string, to match.Node) {
	var moved []*reconcile.Case
	for _, n := range from {
		var kept []*reconcile.Case
		for _, c := range s.notes[n].cases {
			if slices.ContainsFunc(c.PaymentIDs, func(id string) bool { return slices.Contains(paymentIDs, id) }) {
				moved = append(moved, c)
			} else {
				kept = append(kept, c)
			}
		}
		s.notes[n].cases = kept
	}
	if len(moved) > 0 {
		s.note(to).cases = append(s.note(to).cases, moved...)
	}
}

// keepAcceptance is for an earlier order's payment whose case was accepted while it still named the order of that number.
// Its stake digests that order's amounts too, so it stands for as long as the same money is held.
func keepAcceptance(found reconcile.Case, old *reconcile.Case, c *compare.Comparison) reconcile.Case {
	if old == nil || !c.Group.Parted || c.Tally.HasOrder || old.State != reconcile.CaseAccepted || old.OrderID() == "" {
		return found
	}
	// A case without a difference was accepted as the present order's payment, which it has proved not to be.
	wasTakenForOwn := old.Difference.IsZero()
	if old.Kind != reconcile.MissingOrder || wasTakenForOwn {
		return found
	}
	before, _ := old.Sides() // Evidence that cannot be read has no amounts that could stand.
	for _, is := range c.Group.Payments {
		if !slices.ContainsFunc(before.Payments, func(was reconcile.Payment) bool { return sameAmounts(&was, &is) }) {
			return found
		}
	}
	found.Stake = old.Stake
	found.OrderIDs = old.OrderIDs
	return found
}

func sameAmounts(was, is *reconcile.Payment) bool {
	contestedBefore, _ := was.Contested()
	contested, _ := is.Contested()
	return was.ID == is.ID && was.Net() == is.Net() && contestedBefore == contested
}

// doubtOfEarlierPayment returns a sentence for a paid order without money whose number an earlier payment of its price names.
// The order may only have been given another created_at. It is otherwise blank, and safe for concurrent use.
func (s *snapshot) doubtOfEarlierPayment(c *compare.Comparison) string {
	if !c.Tally.Paid || !c.Tally.NoMoney() {
		return ""
	}
	n, found := s.parted[c.Group.Orders[0].ID]
	if !found {
		return ""
	}
	p := s.records.Payment(n)
	if p.Currency != c.Tally.Currency || p.Captured != c.Tally.Worth {
		return ""
	}
	return "Payment " + p.ID + " paid an earlier order of this number and price, and has gone back. If only created_at has changed, it is this order's."
}

// replaced is a case whose order's number a later order has.
type replaced struct {
	order reconcile.Order
	// charged is set if money was captured for the case, and underWay if some may yet be.
	charged, underWay bool
}

// findReplaced returns nil for a case whose first order is still the shop's, or gone. It is safe for concurrent use.
func (s *snapshot) findReplaced(c *reconcile.Case) *replaced {
	n := s.records.FindOrder(c.OrderID())
	// A later order is younger than the case's charge, which spares decoding the evidence of nearly every case.
	if n == match.None || c.Kind == reconcile.InvalidRecord || !s.records.Order(n).CreatedAt.After(c.Charge.At) {
		return nil
	}
	before, _ := c.Sides() // Evidence that cannot be read has no order to miss.
	at := slices.IndexFunc(before.Orders, func(o reconcile.Order) bool { return o.ID == c.OrderID() })
	if at < 0 {
		return nil
	}
	r := replaced{order: before.Orders[at]}
	if slices.ContainsFunc(s.rowsOf(r.order.ID), func(is reconcile.Order) bool { return !succeeds(&is, &r.order) }) {
		return nil
	}
	for _, p := range before.Payments {
		r.charged = r.charged || p.Captured.Positive()
		r.underWay = r.underWay || p.Unverified || p.Unmeasured || p.Status == reconcile.Pending || p.Status == reconcile.Authorized
	}
	return &r
}

// succeeds reports whether a row is a later order than the one that had its number.
func succeeds(is, was *reconcile.Order) bool {
	known := match.KnownOrder{ID: was.ID, PaymentID: was.PaymentID, CreatedAt: was.CreatedAt}
	if was.CreatedAt.IsZero() || !is.CreatedAt.After(was.ChangedAt()) || known.Is(is) {
		return false
	}
	untouched := !was.UpdatedAt.IsZero() && is.UpdatedAt.Equal(was.UpdatedAt)
	otherZone := is.SameMoney(was) && match.SameMoment(is.CreatedAt, was.CreatedAt) && is.ChangedAt().Sub(is.CreatedAt) == was.ChangedAt().Sub(was.CreatedAt)
	return !untouched && !otherZone
}

// chargedOrders are the replaced orders that were canceled and had money. The stored lists tell only of paid ones.
func chargedOrders(cases map[*reconcile.Case]*replaced) (rows []match.KnownOrder) {
	for c, r := range cases {
		if o := &r.order; r.charged && o.Status.Abandoned() && c.Kind != reconcile.MissingOrder {
			rows = append(rows, match.KnownOrder{
				ID: o.ID, Reference: o.Reference, PaymentID: o.PaymentID, Provider: o.Provider,
				CreatedAt: o.CreatedAt, ChangedAt: o.ChangedAt(), Charged: true, NumberReused: true,
			})
		}
	}
	return rows
}

// numberTaken keeps open the case of an order whose number a later order has.
func (s *snapshot) numberTaken(a check.Assessment, c *reconcile.Case) check.Assessment {
	a = s.keepOpen(a, c, "A later order has its number, or its created_at was rewritten. Settle the earlier order, and accept the case.")
	const earlier = "This is about an earlier order of that number. "
	a.Found.Explanation = earlier + strings.TrimPrefix(c.Explanation, earlier)
	if a.Dossier != nil {
		a.Dossier.Obstacle = "the number is now another order's"
	}
	return a
}
