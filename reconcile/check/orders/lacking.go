package orders

import (
	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// lackingPayment returns a payment of which the provider names a record that it does not return, or nil.
func lackingPayment(g *match.Group) *reconcile.Payment {
	for i := range g.Payments {
		if g.Payments[i].Lacks != "" {
			return &g.Payments[i]
		}
	}
	return nil
}

// withdrawAdviceIfLacking keeps a case from advising a refund of money that may have gone back already.
func withdrawAdviceIfLacking(g *match.Group, a check.Assessment) check.Assessment {
	if p := lackingPayment(g); p != nil && a.Standing == reconcile.Unchecked {
		a.Overtaken = a.Cases
		advice := "Move no money yet. Payment " + p.ID + " " + p.Lacks + ", so look at it in the provider's panel."
		a.Waits = nil
		for _, c := range a.Cases {
			if c.State == reconcile.CaseOpen {
				a.Waits = append(a.Waits, check.Wait{Case: c, Advice: advice})
			}
		}
	}
	return a
}
