package bank

import (
	"context"

	"payrecon/reconcile"
)

// findByAmount uses the key that each entry has for its amount and day, by which a reversal finds it.
func (p *Provider) findByAmount(ctx context.Context, a *archive, query reconcile.BankQuery) ([]*line, error) {
	sought := setOf(query.DebitsOf)
	s := p.searchSince(a, query, func(e *entry) bool { return sought[reconcile.Money{Currency: e.currency, Amount: e.amount.Neg()}] })
	since := dayOf(query.Since.In(p.reader.parts.Location()))
	for money := range sought {
		for d := range a.filesOn {
			if d >= since {
				s.keys = append(s.keys, (&entry{amount: money.Amount, day: d}).reversalKeys(false)...)
			}
		}
	}
	return a.find(ctx, s)
}
