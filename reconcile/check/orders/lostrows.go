package orders

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/words"
)

// moneyBack is a refund or a dispute that has a row and a date of its own.
type moneyBack struct {
	provider, paymentID string
	amount              reconcile.Amount
	at                  time.Time
}

// lostRow keeps a case from ending because the files no longer hold the row of a refund or a dispute.
// One that has failed or was won still has its row.
func (s *snapshot) lostRow(c *compare.Comparison, cases []*reconcile.Case, kind reconcile.Kind) *check.Doubt {
	for _, old := range cases {
		unaffected := old.Kind == kind && kind != reconcile.RefundNotRecorded
		if unaffected || old.State == reconcile.CaseAccepted {
			continue
		}
		before, _ := old.Sides() // Evidence that cannot be read has no row to miss.
		if lost := firstLost(s.moneyBackInFiles(before.Payments), s.moneyBackInFiles(c.Group.Payments)); lost != nil {
			return &check.Doubt{
				Provider: lost.provider, Cause: check.Vanished,
				Reason: "no file holds the refund or dispute of " + lost.paymentID + " from " + words.Date(lost.at) +
					" any more; bring its export back, or accept the case if the row was wrong",
			}
		}
	}
	return nil
}

func (s *snapshot) moneyBackInFiles(payments []reconcile.Payment) (all []moneyBack) {
	for i := range payments {
		p := &payments[i]
		if from := s.provider(p.Provider); from == nil || from.abilities.Reading == 0 {
			continue
		}
		for _, refund := range p.Refunds {
			all = append(all, moneyBack{p.Provider, p.ID, refund.Amount, refund.At})
		}
		for _, dispute := range p.Disputes {
			all = append(all, moneyBack{p.Provider, p.ID, dispute.Amount, dispute.At})
		}
	}
	return slices.DeleteFunc(all, func(back moneyBack) bool { return back.at.IsZero() })
}

// firstLost returns nil if the rows were only corrected, or if those that have gone were copies of others.
func firstLost(before, now []moneyBack) *moneyBack {
	if len(now) >= len(before) {
		return nil
	}
	for i, was := range before {
		if !slices.ContainsFunc(now, was.mayBeCopyOf) {
			return &before[i]
		}
	}
	return nil
}

// mayBeCopyOf allows for a corrected amount, for a time without its seconds, and for one in another zone.
func (b moneyBack) mayBeCopyOf(other moneyBack) bool {
	const widestZone = 14 * time.Hour
	shift := b.at.Sub(other.at).Abs()
	return shift < time.Minute || b.amount == other.amount && shift <= widestZone && shift%(15*time.Minute) == 0
}
