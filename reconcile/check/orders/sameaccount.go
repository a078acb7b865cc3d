package orders

import (
	"fmt"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// checkAccountsDiffer halts the check when two providers are one account, so that every payment would count twice.
// A payment that was read twice cannot agree with its order, so only the groups that do not agree are searched.
func (s *snapshot) checkAccountsDiffer() {
	if len(s.providers) < 2 || s.stopped() {
		return
	}
	s.unsettled()
	var g match.Group
	for root := range s.records.RootsWithout(match.Agrees) {
		s.records.Load(root, &g)
		for i := range g.Payments {
			if other := s.alsoReadAt(&g, &g.Payments[i]); other != "" {
				s.haltOn(sameAccount(&g.Payments[i], other))
				return
			}
		}
	}
}

// alsoReadAt names another provider that has returned one of a group's payments, or is blank.
func (s *snapshot) alsoReadAt(g *match.Group, payment *reconcile.Payment) string {
	if slices.Contains(g.Remembered, reconcile.Keyed{Provider: payment.Provider, ID: payment.ID}) {
		return ""
	}
	for _, p := range s.providers {
		if p.name() == payment.Provider {
			continue
		}
		n := s.records.FindPayment(p.name(), payment.ID)
		if n == match.None || s.records.Origin(n).Remembered {
			continue
		}
		// Two entries may share out an account with `only`, so that each payment counts for one of them.
		other := s.records.Payment(n)
		counts := !other.Excluded || slices.ContainsFunc(g.Payments, func(own reconcile.Payment) bool {
			return own.Provider == other.Provider && own.ID == other.ID
		})
		if counts && isSamePayment(payment, &other) {
			return p.name()
		}
	}
	return ""
}

// shortestUniqueID is the length from which an id is taken to be no account's own counter.
const shortestUniqueID = 12

// isSamePayment compares two providers' payments that share an id. Two real accounts may each have a payment 17.
func isSamePayment(a, b *reconcile.Payment) bool {
	switch {
	case a.Amount != b.Amount || a.Currency != b.Currency:
		return false
	case reconcile.IsKey(a.OrderRef) && reconcile.IsKey(b.OrderRef):
		return a.OrderRef == b.OrderRef
	}
	// Where only the shop links payments to orders, the id is all that names the order.
	return len(a.ID) >= shortestUniqueID
}

func sameAccount(payment *reconcile.Payment, otherProvider string) *check.Halt {
	return &check.Halt{Source: "providers", Err: &reconcile.SetupError{Reason: fmt.Sprintf(
		"%s and %s both have payment %s, so they are one account and its money would count twice; nothing was judged; "+
			"remove one of them from providers, or give it the key or files of its own account",
		min(payment.Provider, otherProvider), max(payment.Provider, otherProvider), payment.ID)}}
}
