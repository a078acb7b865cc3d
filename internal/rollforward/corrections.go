package rollforward

import (
	"slices"

	"payrecon/reconcile"
)

// bookingKey is the part of a line that decides its accounts. It omits the payout and the bank line, so learning those later needs no
// correction.
type bookingKey struct {
	account
	kind          reconcile.LineType
	id, paymentID string
	lacksOrder    bool
}

// Corrections returns the lines that turn the known lines into the present ones. A payment that has since been matched to an order is
// reversed, and then added again with its order.
func Corrections(known, present []reconcile.BalanceLine) (corrections []reconcile.BalanceLine) {
	at := map[bookingKey]int{}
	add := func(l reconcile.BalanceLine) {
		key := bookingKey{account{l.Provider, l.Currency}, l.Type, l.ID, l.PaymentID, l.LacksOrder()}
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
