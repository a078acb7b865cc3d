package bank

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// A debit that has nothing of an order but the amount of its refund is no case of its own: most such refunds were sent by a provider,
// and the debit pays a bill. It matters only where somebody is about to be told to send that refund.

// DebitsOfOwedAmount answers by order with the later debits of the amount that is owed, which belong to no order and have no case.
func (r *Reading) DebitsOfOwedAmount(ctx context.Context, enquiries []Enquiry, cases DebitCases) (map[string][]reconcile.UnplacedLine, error) {
	var query reconcile.BankQuery
	for _, e := range enquiries {
		if e.Owed.Amount.Positive() && !e.PaidAt.IsZero() {
			query.DebitsOf = append(query.DebitsOf, e.Owed)
			query.Since = times.Earlier(query.Since, e.PaidAt.Add(-longestLead))
		}
	}
	found, err := r.unsortedLines(ctx, query)
	if err != nil {
		return nil, err
	}
	found = only(found, func(l *line) bool { return l.Amount.Negative() && cases[l.key()] == "" })
	slices.SortStableFunc(found, func(a, b *line) int { return a.BookedAt.Compare(b.BookedAt) })
	debits := byAmount{}
	for _, l := range found {
		debits.add(l)
	}
	if len(debits) == 0 {
		return nil, nil
	}
	credits, err := r.creditsInQuestion(ctx, enquiries)
	if err != nil {
		return nil, err
	}
	candidates := map[string][]*line{}
	var q Question
	for _, e := range enquiries {
		later := only(bookedSince(debits[e.Owed], e.PaidAt.Add(-longestLead)), func(l *line) bool { return e.mayBeBuyer(l, credits) })
		for _, l := range later[:min(len(later), mostLaterDebits)] {
			candidates[e.Order] = append(candidates[e.Order], l)
			q.LineIDs = append(q.LineIDs, l.ID)
		}
	}
	if len(q.LineIDs) == 0 {
		return nil, nil
	}
	q.LineIDs = slices.Compact(slices.Sorted(slices.Values(q.LineIDs)))
	return withSorted(ctx, r, q, func(s *Sorted) map[string][]reconcile.UnplacedLine {
		byOrder := map[string][]reconcile.UnplacedLine{}
		for order, unsorted := range candidates {
			for _, candidate := range unsorted {
				if l := s.byID[candidate.key()]; l != nil && l.mayBeAnyRefund() {
					byOrder[order] = append(byOrder[order], reconcile.UnplacedLine{Keyed: l.key(), Money: l.money(), Debit: true})
				}
			}
		}
		return byOrder
	})
}

// mayBeBuyer is true of any payee unless the order was paid by transfer, which shows who its buyer is.
func (e *Enquiry) mayBeBuyer(debit *line, credits map[reconcile.Keyed]*line) bool {
	return len(e.Credits) == 0 || slices.ContainsFunc(e.Credits, func(key reconcile.Keyed) bool {
		return credits[key] == nil || debit.mayShareParty(credits[key])
	})
}

// mayBeAnyRefund reports whether nothing says what a debit was for.
func (l *line) mayBeAnyRefund() bool {
	return (l.role == other || l.role == unplaced) && l.partOf == nil && l.undoneBy == nil && l.mayGoToBuyer()
}
