package bank

import (
	"context"
	"slices"

	"payrecon/reconcile"
)

// Unplaced returns, by order, the lines that are linked to none and may be that order's.
// They are the debits that have been read, and those of the suggested lines that still lack an order.
func (r *Reading) Unplaced(ctx context.Context, orders []string, suggested map[string][]reconcile.Keyed) (map[string][]reconcile.UnplacedLine, error) {
	candidates := map[string][]reconcile.Keyed{}
	q, err := withSorted(ctx, r, Question{}, func(s *Sorted) (q Question) {
		debits := s.unplacedDebits()
		for _, order := range orders {
			for _, key := range slices.Concat(debits[order], suggested[order]) {
				if !slices.Contains(candidates[order], key) {
					candidates[order] = append(candidates[order], key)
					q.LineIDs = append(q.LineIDs, key.ID)
				}
			}
		}
		return q
	})
	if err != nil || len(candidates) == 0 {
		return nil, err
	}
	// A line may have seemed unplaced only because its own payment had not been read.
	return withSorted(ctx, r, q, func(s *Sorted) map[string][]reconcile.UnplacedLine {
		byOrder := map[string][]reconcile.UnplacedLine{}
		for order, keys := range candidates {
			for _, key := range keys {
				if l := s.byID[key]; l != nil && l.needsPerson() {
					byOrder[order] = append(byOrder[order], reconcile.UnplacedLine{Keyed: key, Money: l.money(), Debit: !l.credit()})
				}
			}
		}
		return byOrder
	})
}

func (l *line) needsPerson() bool {
	return (l.role == unplaced || l.role == withheld) && (!l.credit() || l.notRefunded().Positive())
}

// unplacedDebits are filed under the id of each order that they may refund.
func (s *Sorted) unplacedDebits() map[string][]reconcile.Keyed {
	debits := map[string][]reconcile.Keyed{}
	for _, l := range s.lines {
		for _, at := range l.mayRefund {
			debits[s.orders.id(at)] = append(debits[s.orders.id(at)], l.key())
		}
	}
	return debits
}

// IsBank reports whether the provider of a name is one.
func (r *Reading) IsBank(name string) bool {
	return slices.ContainsFunc(r.Accounts, func(a reconcile.Account) bool { return a.Name == name && a.IsBank() })
}
