package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// An order that the shop does not return may be deleted, or the table restored or the query wrong.
// So its absence closes no case, unless a provider shows that the money in question has gone back.

const adviceOrderGone = "The shop no longer returns the order. Restore it; or, if it was deleted on purpose, accept the case."

// assessOrphans keeps open the cases that no longer have any record.
func (s *snapshot) assessOrphans(evidence attached) (assessments []check.Assessment) {
	for _, c := range evidence.orphans {
		// A row without an id cannot be looked up, so not finding it says nothing at all.
		if c.OrderID() == "" || s.anyFailed() {
			continue
		}
		a := check.Assessment{Topic: topic, Cases: []*reconcile.Case{c}}
		if evidence.replaced[c] != nil {
			assessments = append(assessments, s.numberTaken(a, c))
		} else {
			assessments = append(assessments, s.orderGone(a, c))
		}
	}
	return assessments
}

// keepCaseOfLostOrder is for a group whose payments are all that is left of a case's records.
func (s *snapshot) keepCaseOfLostOrder(c *compare.Comparison, a check.Assessment) check.Assessment {
	at := slices.IndexFunc(a.Cases, func(old *reconcile.Case) bool {
		// Money that a dispute took has not gone back by anyone's choice, and the order is still to be put right.
		byRefund := old.Kind != reconcile.InvalidRecord && old.Kind != reconcile.DisputeKind && !c.Tally.Lost.Positive()
		wentBack := byRefund && old.Difference.Positive() && !c.Tally.Held().Positive()
		return old.OrderID() != "" && old.Kind != reconcile.MissingOrder && !wentBack
	})
	if at < 0 || len(c.Group.Orders)+len(c.Group.SetAside) > 0 {
		return a
	}
	old := a.Cases[at]
	switch {
	case a.Settled() && !a.Blind:
		return s.orderGone(a, old)
	case a.Kind != reconcile.MissingOrder || a.Found == nil:
	case old.State == reconcile.CaseAccepted || a.Found.Action == reconcile.Ignore:
		// It stays as it is for when the order returns. The money without an order is a finding of its own.
		a.Cases = slices.Delete(a.Cases, at, at+1)
	default:
		// The case keeps its kind and its order, and says what is held now.
		found := *a.Found
		found.Kind = old.Kind
		found.OrderIDs = old.OrderIDs
		found.Explanation = "The shop no longer returns order " + old.OrderID() + ". " + found.Explanation
		found.Severity = reconcile.Severities[min(slices.Index(reconcile.Severities, old.Severity), slices.Index(reconcile.Severities, found.Severity))]
		a.Kind = old.Kind
		a.Found = &found
	}
	return a
}

// keepCaseOfUnknownProvider is for an order that is only excluded because the provider that it names is no longer configured.
func (s *snapshot) keepCaseOfUnknownProvider(g *match.Group, a check.Assessment) check.Assessment {
	if a.Standing != reconcile.Excluded || !slices.ContainsFunc(g.SetAside, func(o reconcile.Order) bool { return o.Excluded }) {
		return a
	}
	for _, old := range a.Cases {
		before, _ := old.Sides() // Evidence that cannot be read names no provider.
		for _, o := range before.Orders {
			if o.Provider != "" && s.provider(o.Provider) == nil {
				return s.keepOpen(a, old, "The order names provider "+o.Provider+", which is no longer configured. Configure it, or accept the case.")
			}
		}
	}
	return a
}

// looksUpExcluded reports whether a person asks about the case's order, and would otherwise only learn that it is excluded.
func (s *snapshot) looksUpExcluded(c *reconcile.Case) bool {
	n := s.records.FindOrder(c.OrderID())
	return s.scope.Purpose == check.LookUp && n != match.None && s.records.Order(n).Excluded
}

func (s *snapshot) orderGone(a check.Assessment, c *reconcile.Case) check.Assessment {
	return s.keepOpen(a, c, adviceOrderGone)
}

func (s *snapshot) keepOpen(a check.Assessment, c *reconcile.Case, advice string) check.Assessment {
	a.Verdict = check.Verdict{Standing: reconcile.Mismatched, Kind: c.Kind}
	a.ID = c.OrderID()
	a.Advice = advice
	a.Found = new(*c)
	a.Found.Decision = s.settings.Rules.Classify(c.Mismatch(s.now))
	if a.Found.Action == reconcile.AutoFix {
		a.Found.Action = reconcile.Review
	}
	if s.scope.Purpose == check.LookUp {
		sides, _ := c.Sides() // Evidence that cannot be read only leaves the answer without its records.
		a.Dossier = &reconcile.Dossier{Topic: topic, Sides: sides, Timeline: sides.Moments(), Charged: reconcile.No, SafeToShip: reconcile.No}
	}
	return a
}
