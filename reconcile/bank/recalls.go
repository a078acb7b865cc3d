package bank

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

// This file is about money that goes back to a provider without the bank marking it as a reversal.

// addTakenBack gives a payout that failed or was reversed the provider's credit of its amount, and then the debit that took
// that back. It comes last, since the same amount is often paid out again.
func (t ties) addTakenBack(free []*line, payouts []reconcile.Payout) {
	for i := range payouts {
		p := &payouts[i]
		if !p.Sent().IsZero() {
			continue
		}
		addOnly := func(amount reconcile.Amount, within time.Duration) {
			lines := slices.DeleteFunc(slices.Clone(bookedAround(free, p, within)), func(l *line) bool {
				return l.role != unplaced || l.Currency != p.Currency || l.Amount != amount || !named(l.senders, p.Provider)
			})
			if len(lines) == 1 {
				lines[0].role = paidOut
				t.of(p).Received = append(t.of(p).Received, lines[0].receipt(reconcile.TiedByAmount))
			}
		}
		if t[keyOf(p)] == nil {
			addOnly(p.Amount, DueWithin)
		}
		if tied := t[keyOf(p)]; tied != nil && len(tied.Received) == 1 {
			addOnly(tied.Received[0].Amount.Neg(), lateBy)
		}
	}
}

// addRecalls gives a payout that the provider still shows as paid the debit that took it back: one of the same amount,
// to the provider or to the sender of the payout's line. Of several such payouts the latest gets it.
func (s *Sorted) addRecalls(t ties, free []*line, payouts []reconcile.Payout) {
	debits := slices.DeleteFunc(slices.Clone(free), (*line).credit)
	for i := range slices.Backward(payouts) {
		p := &payouts[i]
		tied := t[keyOf(p)]
		if tied == nil || len(tied.Received) != 1 || !tied.Received[0].Amount.Positive() {
			continue
		}
		credit := s.lineOf(tied.Received[0])
		for _, l := range bookedAround(debits, p, lateBy) {
			if l.role == unplaced && l.recalls(credit, p.Provider) {
				l.role = paidOut
				tied.Received = append(tied.Received, l.receipt(reconcile.TiedByAmount))
				break
			}
		}
	}
}

func (l *line) recalls(credit *line, provider string) bool {
	if l.money() != credit.money() || l.BookedAt.Before(credit.BookedAt) {
		return false
	}
	return named(l.senders, provider) || l.party() != "" && l.sender() == credit.sender()
}

func (s *Sorted) lineOf(r reconcile.Receipt) *line {
	return s.byID[reconcile.Keyed{Provider: r.Bank, ID: r.LineID}]
}
