package rollforward

import (
	"slices"

	"payrecon/reconcile"
)

// booking is what decides a line's accounts. A payout or a bank line that becomes known later changes no entry.
type booking struct {
	account
	kind          reconcile.LineType
	id, paymentID string
	lacksOrder    bool
}

// Corrections are the lines that must be added to the known ones to arrive at the present ones.
// Money that has found its order since is taken back, and added again with it.
func Corrections(known, present []reconcile.BalanceLine) (corrections []reconcile.BalanceLine) {
	at := map[booking]int{}
	add := func(l reconcile.BalanceLine) {
		key := booking{account{l.Provider, l.Currency}, l.Type, l.ID, l.PaymentID, l.LacksOrder()}
		i, seen := at[key]
		if !seen {
			at[key] = len(corrections)
			corrections = append(corrections, l)
			return
		}
		sum := &corrections[i]
		sum.Gross = sum.Gross.Add(l.Gross)
		sum.Fee = sum.Fee.Add(l.Fee)
		sum.Charged.Amount = sum.Charged.Amount.Add(l.Charged.Amount)
	}
	for _, l := range present {
		add(l)
	}
	for _, l := range known {
		l.Gross, l.Fee, l.Charged.Amount = l.Gross.Neg(), l.Fee.Neg(), l.Charged.Amount.Neg()
		add(l)
	}
	corrections = slices.DeleteFunc(corrections, func(l reconcile.BalanceLine) bool { return l.Gross.IsZero() && l.Fee.IsZero() })
	reconcile.SortLines(corrections)
	return corrections
}
