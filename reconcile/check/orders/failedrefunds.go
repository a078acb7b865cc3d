package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// lackingFailedRefunds names the payments that were read without a failed refund that their case has seen.
// A listing of the payment's day does not show a later refund, and no sum shows that one failed.
func (s *snapshot) lackingFailedRefunds(g *match.Group, cases []*reconcile.Case) (lacking []reconcile.Keyed) {
	old := check.CaseOfKind(cases, reconcile.RefundNotSent)
	if old == nil || !old.Difference.IsZero() {
		return nil
	}
	before, _ := old.Sides() // Evidence that cannot be read has no refund to miss.
	for _, was := range before.Payments {
		hadFailure := slices.ContainsFunc(was.Refunds, func(r reconcile.Refund) bool { return r.Status == reconcile.Failed })
		for _, is := range g.Payments {
			same := is.Provider == was.Provider && is.ID == was.ID
			if same && hadFailure && len(is.Refunds) < len(was.Refunds) && !s.provider(is.Provider).abilities.FromFiles {
				lacking = append(lacking, reconcile.Keyed{Provider: is.Provider, ID: is.ID})
			}
		}
	}
	return lacking
}

// questionFailedRefunds asks for those payments by their ids.
func (s *snapshot) questionFailedRefunds(q *questions, g *match.Group) {
	for _, payment := range s.lackingFailedRefunds(g, s.notesOf(g).cases) {
		p := s.provider(payment.Provider)
		var query reconcile.Query
		p.askedKeys.addPaymentID(&query.Keys, payment.ID)
		q.add(p, g.Root, query)
	}
}
