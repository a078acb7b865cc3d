package bank

import (
	"slices"

	"payrecon/reconcile/titles"
)

// A refund that the buyer's bank cannot deliver comes back as a credit that repeats its title. Many statements do not mark it as a
// reversal, and it must not be taken for a further payment.

const mayBeReturned = "it may be a refund that came back, which the buyer would then still be owed"

// pairReturnedRefunds lets such a credit undo the latest debit that has its amount and mentions its order.
func (s *Sorted) pairReturnedRefunds() {
	debits := map[int][]*line{}
	for _, l := range s.lines {
		if l.partOf != nil || l.undoneBy != nil || l.Pending || !l.mayGoToBuyer() {
			continue
		}
		if l.Amount.Negative() && !l.Reversal {
			for _, at := range l.concerns() {
				debits[at] = append(debits[at], l)
			}
		}
	}
	if len(debits) == 0 {
		return
	}
	for _, l := range s.lines {
		if !l.credit() || l.Pending || l.link != nil || l.partOf != nil || l.undoneBy != nil {
			continue
		}
		if replacements := s.replacementsPaidBy(l, debits); len(replacements) > 0 {
			l.orders = replacements
		} else if debit := l.returnedDebit(debits); debit != nil {
			l.undo(debit)
		}
	}
}

func (l *line) returnedDebit(debitsByOrder map[int][]*line) *line {
	for _, at := range l.concerns() {
		debits := debitsByOrder[at]
		for _, debit := range slices.Backward(debits[max(0, len(debits)-mostCompared):]) {
			sameMoney := debit.statement == l.statement && debit.money() == l.money() && !debit.hasOtherAccount(l)
			if sameMoney && debit.undoneBy == nil && !debit.BookedAt.After(l.BookedAt) && l.certainlyReturns(debit) {
				return debit
			}
		}
	}
	return nil
}

func (l *line) saysReturned() bool { return l.Reversal || titles.SpeaksOfReturn(l.Title) }

// unlinkReturns is for the rest, such as a refund that was sent in a batch or came back less a fee. Their orders need no such payment.
func (s *Sorted) unlinkReturns() {
	for _, l := range s.lines {
		if l.suspect && l.role == buyers && l.saysReturned() && !s.paysForKeptGoods(l) {
			s.unlink(l)
			l.doubts = &doubts{doubt: mayBeReturned}
		}
	}
}

// doubtReversedCredits is for the transfers that came back and show no line that they undo. One that fits a recent refund goes to a person.
func (s *Sorted) doubtReversedCredits() {
	returned := only(s.lines, func(l *line) bool {
		return l.Reversal && l.credit() && l.role == other && l.partOf == nil && l.undoneBy == nil && l.mayGoToBuyer()
	})
	if len(returned) == 0 {
		return
	}
	refunds := only(s.lines, func(l *line) bool {
		return l.Amount.Negative() && (l.role == buyers || l.role == unplaced) && l.undoneBy == nil
	})
	for _, l := range returned {
		fitting := only(bookedSince(refunds, l.BookedAt.Add(-surroundings)), l.mayReturn)
		var orders []int
		for _, refund := range fitting {
			orders = slices.Concat(orders, refund.head().orders, refund.mayRefund)
		}
		if len(fitting) > 0 {
			l.leaveToPerson(mayBeReturned, slices.Compact(slices.Sorted(slices.Values(orders))))
		}
	}
}

// mayReturn reports whether a credit could be the refund coming back. A bank may name itself as the sender, and keep a fee.
func (l *line) mayReturn(refund *line) bool {
	if refund.statement != l.statement || refund.Currency != l.Currency || refund.BookedAt.After(l.BookedAt) || l.Amount.Exceeds(refund.Amount.Abs()) {
		return false
	}
	party := l.compareParty(refund)
	return l.money() == refund.money() || party == sameParty || party == partyUnknown && isAbout(l.Amount, refund.Amount.Abs())
}
