package bank

import (
	"cmp"
	"slices"

	"payrecon/reconcile"
)

// openDebits are those that wait for a person. Each list has the oldest first.
type openDebits struct {
	all      []*line
	byAmount byAmount
	// byOrder has them under the id of each order that they suggest.
	byOrder map[string][]*line
}

func (s *Sorted) openDebitsOf(debits []*line, cases DebitCases) openDebits {
	open := openDebits{byAmount: byAmount{}, byOrder: map[string][]*line{}}
	open.all = only(debits, func(l *line) bool { return cases[l.key()] != reconcile.CaseAccepted })
	slices.SortStableFunc(open.all, func(a, b *line) int { return cmp.Or(a.BookedAt.Compare(b.BookedAt), cmp.Compare(a.ID, b.ID)) })
	open.all = slices.CompactFunc(open.all, func(a, b *line) bool { return a.key() == b.key() })
	for _, l := range open.all {
		open.byAmount.add(l)
		for _, at := range l.mayRefund {
			open.byOrder[s.orders.id(at)] = append(open.byOrder[s.orders.id(at)], l)
		}
	}
	return open
}

// candidates are the lines that an enquiry suggests and the debits that fit it, each once.
func (d openDebits) candidates(e *Enquiry, creditsByKey map[reconcile.Keyed]*line) (keys []reconcile.Keyed) {
	var credits []*line
	for _, key := range e.Credits {
		if credit := creditsByKey[key]; credit != nil {
			credits = append(credits, credit)
		}
	}
	debits := slices.Clone(d.byOrder[e.Order])
	if e.Owed.Amount.Positive() {
		debits = append(debits, d.mayHavePaid(e, credits)...)
	}
	if e.Recalls {
		for _, credit := range credits {
			debits = append(debits, d.mayHaveRecalled(credit)...)
		}
	}
	for _, l := range debits {
		keys = append(keys, l.key())
	}
	seen := map[reconcile.Keyed]bool{}
	return slices.DeleteFunc(append(keys, e.Suggested...), func(key reconcile.Keyed) bool {
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// mayHavePaid are the debits of the amount that is owed, and those of any amount that may have gone to the buyer: in a batch, or as a part.
// An order that was paid by card has no credits, so any payee may be its buyer.
func (d openDebits) mayHavePaid(e *Enquiry, credits []*line) []*line {
	since := e.PaidAt.Add(-longestLead)
	ofItsAmount := fittingSince(since, d.byAmount[e.Owed], func(*line) bool { return true })
	others := fittingSince(since, d.all, func(debit *line) bool {
		forOthers := len(debit.mayRefund) > 0 && debit.party() != ""
		return debit.Currency == e.Owed.Currency && !forOthers && (len(credits) == 0 || slices.ContainsFunc(credits, debit.mayShareParty))
	})
	return slices.AppendSeq(slices.Collect(ofItsAmount), others)
}

func (d openDebits) mayHaveRecalled(credit *line) []*line {
	return slices.Collect(fittingSince(credit.BookedAt, d.all, func(debit *line) bool { return debit.mayRecall(credit) }))
}
