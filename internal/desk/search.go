package desk

import (
	"context"
	"slices"

	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/search"
)

// MaxMatches is the most that a search returns.
const MaxMatches = 50

// ParseQuery reads a text as `payrecon order` does.
func (d *Desk) ParseQuery(text string) (search.Query, error) {
	q := search.Parse(text, d.Now().In(d.Zone))
	if q.Text == "" {
		return q, refuse(Invalid, "search for an order id, a payment id, a case, or an amount and a date such as 49.90 2026-12-03")
	}
	return q, nil
}

// Search finds cases in any state. It reads only the store.
func (d *Desk) Search(ctx context.Context, q search.Query) ([]*store.Case, error) {
	if q.Charge != nil {
		return d.casesCharged(ctx, q.Charge)
	}
	cases, err := d.Store.CasesWithID(ctx, q.Text, MaxMatches)
	if err == nil && len(cases) == 0 && q.ID != "" && q.ID != q.Text {
		cases, err = d.Store.CasesWithID(ctx, q.ID, MaxMatches)
	}
	if err != nil {
		return nil, err
	}
	// An order may have an id that looks like a case's.
	ref, notACase := ParseRef(q.ID)
	if notACase != nil {
		return cases, nil
	}
	named, err := d.Store.Case(ctx, ref.Number)
	if named == nil {
		return cases, err
	}
	return withCases([]*store.Case{named}, cases), nil
}

func (d *Desk) casesCharged(ctx context.Context, charge *search.Charge) (all []*store.Case, err error) {
	for _, amount := range charge.Amounts {
		for _, days := range charge.Windows() {
			cases, err := d.Store.CasesCharged(ctx, reconcile.Money{Currency: charge.Currency, Amount: amount}, days, MaxMatches)
			if err != nil {
				return nil, err
			}
			all = withCases(all, cases)
		}
	}
	return all, nil
}

// WithCasesOf adds the cases about what an inquiry found.
func (d *Desk) WithCasesOf(ctx context.Context, all []*store.Case, q *reconcile.Inquiry) ([]*store.Case, error) {
	for _, group := range q.Groups {
		id := group.ID
		if id == "" && len(group.Orders) > 0 {
			id = group.Orders[0].ID
		} else if id == "" && len(group.Payments) > 0 {
			id = group.Payments[0].ID
		}
		if id == q.Key && q.ReadAs == "" && len(all) > 0 {
			continue
		}
		cases, err := d.Store.CasesWithID(ctx, id, MaxMatches)
		if err != nil {
			return nil, err
		}
		all = withCases(all, cases)
	}
	return all, nil
}

func withCases(all, more []*store.Case) []*store.Case {
	for _, c := range more {
		if len(all) < MaxMatches && !slices.ContainsFunc(all, func(other *store.Case) bool { return other.Number == c.Number }) {
			all = append(all, c)
		}
	}
	return all
}
