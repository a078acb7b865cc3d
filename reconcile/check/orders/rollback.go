package orders

import (
	"context"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// A restored backup makes orders await payment again. The goods may have gone out, or the order been canceled, since it was made.

// uncanceled returns the cases' canceled orders that await payment again, although nothing has changed them since.
func (s *snapshot) uncanceled(cases []*reconcile.Case) (rows []match.KnownOrder) {
	for _, c := range cases {
		if c.Kind != reconcile.PaidAfterCancel || !slices.ContainsFunc(c.OrderIDs, s.awaitsPayment) {
			continue
		}
		before, _ := c.Sides() // Evidence that cannot be read ends the check when the cases are attached.
		for _, was := range before.Orders {
			if !was.Status.Abandoned() || !s.awaitsPayment(was.ID) {
				continue
			}
			if is := s.records.Order(s.records.FindOrder(was.ID)); !is.ChangedAt().After(was.ChangedAt()) {
				rows = append(rows, match.KnownOrder{ID: was.ID, CreatedAt: was.CreatedAt, ChangedAt: was.ChangedAt(), Canceled: true})
			}
		}
	}
	return rows
}

func (s *snapshot) awaitsPayment(orderID string) bool {
	n := s.records.FindOrder(orderID)
	if n == match.None {
		return false
	}
	status := s.records.Order(n).Status
	return !status.Paid() && !status.Abandoned()
}

// rollbackHazard is why an order that was once further along must not be completed without a person, or blank.
func (h *history) rollbackHazard(g *match.Group) string {
	for i := range g.Orders {
		o := &g.Orders[i]
		for _, k := range h.rows[orderKey+o.ID] {
			// An order that somebody has set back is as they want it. One that a run saw restored may since have been touched by any job.
			setBack := !k.Restored && !k.Canceled && o.ChangedAt().After(k.ChangedAt)
			if o.Status.Paid() || o.CreatedAt.Unix() != k.CreatedAt.Unix() || setBack {
				continue
			}
			if k.Paid {
				return "an earlier run saw order " + o.ID + " paid, so the shop may have been restored and the goods sent"
			}
			if k.Canceled {
				return "an earlier run saw order " + o.ID + " canceled, so the shop may have been restored"
			}
		}
	}
	return ""
}

// keepCasesOfRestored keeps open the cases whose records agree only because the order has gone back to an earlier state.
// What the buyer was promised since still stands.
func (s *snapshot) keepCasesOfRestored(ctx context.Context, assessments []check.Assessment, roots []match.Node) {
	var g match.Group
	var restored []match.KnownOrder
	for i, a := range assessments {
		if a.Standing != reconcile.Matched || a.Blind || len(a.Cases) == 0 {
			continue
		}
		s.records.Load(roots[i], &g)
		for _, c := range a.Cases {
			if was := s.history.undoneOrder(c, &g); was != nil {
				restored = append(restored, match.KnownOrder{ID: was.ID, CreatedAt: was.CreatedAt, ChangedAt: was.ChangedAt(), Restored: true})
				assessments[i] = s.orderRestored(a, c)
				break
			}
		}
	}
	if err := s.history.remember(ctx, restored); err != nil {
		s.storeErr = err
	}
}

// undoneOrder returns the row of an open case that the shop has replaced with an older one while the money stayed, or nil.
func (h *history) undoneOrder(c *reconcile.Case, g *match.Group) *reconcile.Order {
	// Only money that the buyer may be owed is forgotten with the row.
	if c.State != reconcile.CaseOpen || c.Kind.Fixable() || !c.Difference.Positive() {
		return nil
	}
	before, _ := c.Sides() // Evidence that cannot be read has no row to compare.
	if !slices.Equal(heldIn(before.Payments), heldIn(g.Payments)) {
		return nil
	}
	for _, was := range before.Orders {
		seenRestored := slices.ContainsFunc(h.rows[orderKey+was.ID], func(k match.KnownOrder) bool { return k.Restored && k.ChangedAt.Equal(was.ChangedAt()) })
		if slices.ContainsFunc(g.Orders, func(is reconcile.Order) bool {
			wentBack := seenRestored || is.ChangedAt().Before(was.ChangedAt())
			return is.ID == was.ID && is.CreatedAt.Equal(was.CreatedAt) && !is.SameMoney(&was) && wentBack
		}) {
			return &was
		}
	}
	return nil
}

func heldIn(payments []reconcile.Payment) (held reconcile.Sums) {
	for i := range payments {
		if net := payments[i].Net(); net.Positive() {
			held.Add(payments[i].Currency, net)
		}
	}
	return held
}

func (s *snapshot) orderRestored(a check.Assessment, c *reconcile.Case) check.Assessment {
	dossier := a.Dossier
	a = s.keepOpen(a, c, "Move no money yet. Find out whether the buyer is still owed it. If so, put the order back as it was; if not, accept the case.")
	const restored = "The order has gone back to an earlier state, so the shop may have been restored. Before that: "
	a.Found.Explanation = restored + strings.TrimPrefix(c.Explanation, restored)
	if dossier != nil {
		dossier.SafeToShip = reconcile.No
		a.Dossier = dossier
	}
	return a
}
