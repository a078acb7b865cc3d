package orders

import (
	"slices"

	"payrecon/reconcile"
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
			// An order that somebody has changed since is as they want it.
			if o.Status.Paid() || !o.CreatedAt.Equal(k.CreatedAt) || o.ChangedAt().After(k.ChangedAt) {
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
