package orders

import (
	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
)

// A migration in the shop brings orders from before the first run to light, and they may have been paid through a provider
// that it no longer has. Many such orders without a payment have one cause, so they are unchecked and share one case.

// fewestHistoric is how many make a migration. Fewer are each a finding of their own.
const fewestHistoric = 10

var historicDoubt = check.Doubt{Cause: check.Historic, Reason: "older than the first run, changed like many others, and paid without a payment that can be found"}

// historicOrders are the ids of those that earlier runs have found.
func historicOrders(watches []watch) map[string]bool {
	ids := map[string]bool{}
	for i := range watches {
		if w := &watches[i]; w.Historic {
			ids[w.Orders[0]] = true
		}
	}
	return ids
}

// learnHistoric reports whether it has found more of them.
func (s *snapshot) learnHistoric(assessments []check.Assessment) (learnt bool) {
	var found []string
	for i := range assessments {
		a := &assessments[i]
		if a.Standing != reconcile.Mismatched || len(a.Cases) > 0 || a.Found.Action == reconcile.Ignore {
			continue
		}
		if claimsMoney(a.Kind) && len(a.Found.PaymentIDs) == 0 && a.Found.Charge.At.Before(s.earliest) {
			found = append(found, a.ID)
		}
	}
	if len(found) == 0 || len(found)+len(s.historic) < fewestHistoric {
		return false
	}
	for _, id := range found {
		s.historic[id] = true
	}
	return true
}

// claimsMoney is true of the kinds that a paid or refunded order has without any payment.
func claimsMoney(kind reconcile.Kind) bool {
	return kind == reconcile.PaidWithoutPayment || kind == reconcile.RefundNotSent
}

func (s *snapshot) isHistoric(c *compare.Comparison) bool {
	g := &c.Group
	return len(g.Orders) > 0 && len(g.Payments) == 0 && s.historic[g.Orders[0].ID] && claimsMoney(c.Tally.Kind())
}

// restsAsHistoric spares the providers a question until the daily run, unless the shop has listed the order as changed.
func (s *snapshot) restsAsHistoric(c *compare.Comparison) bool {
	return s.scope.TrustsEvidence() && len(c.Group.LookedUp) > 0 && s.isHistoric(c)
}
