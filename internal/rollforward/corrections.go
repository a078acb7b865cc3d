package rollforward

import "payrecon/reconcile"

// bookingKey is the part of a line that decides its accounts. It omits the payout and the bank line, so learning those later needs no
// correction. Only an arrival has its payout, since one bank line may pay several.
type bookingKey struct {
	account
	kind          reconcile.LineType
	id, paymentID string
	lacksOrder    bool
	arrivalOf     string
}

// booking sums the lines of one key. It copies none of them, since nearly all sums come to nothing.
type booking struct {
	first               *reconcile.BalanceLine
	gross, fee, charged reconcile.Amount
}

func (b *booking) add(gross, fee, charged reconcile.Amount) {
	b.gross = b.gross.Add(gross)
	b.fee = b.fee.Add(fee)
	b.charged = b.charged.Add(charged)
}

// Corrections returns the lines that turn the known lines into the present ones. A payment that has since been matched to an order is
// reversed, and then added again with its order.
func Corrections(known, present []reconcile.BalanceLine) (corrections []reconcile.BalanceLine) {
	at := make(map[bookingKey]int, len(present))
	sums := make([]booking, 0, len(present))
	bookingOf := func(l *reconcile.BalanceLine) *booking {
		key := bookingKey{account{l.Provider, l.Currency}, l.Type, l.ID, l.PaymentID, l.LacksOrder(), ""}
		if l.Type == reconcile.ArrivalLine {
			key.arrivalOf = l.PayoutID
		}
		i, seen := at[key]
		if !seen {
			i = len(sums)
			at[key] = i
			sums = append(sums, booking{first: l})
		}
		return &sums[i]
	}
	for i := range present {
		l := &present[i]
		bookingOf(l).add(l.Gross, l.Fee, l.Charged.Amount)
	}
	for i := range known {
		l := &known[i]
		bookingOf(l).add(l.Gross.Neg(), l.Fee.Neg(), l.Charged.Amount.Neg())
	}
	for _, sum := range sums {
		if !sum.gross.IsZero() || !sum.fee.IsZero() {
			l := *sum.first
			l.Gross, l.Fee, l.Charged.Amount = sum.gross, sum.fee, sum.charged
			corrections = append(corrections, l)
		}
	}
	reconcile.SortLines(corrections)
	return corrections
}
