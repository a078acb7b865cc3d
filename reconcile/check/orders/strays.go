package orders

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// stray is a case's payment whose provider is no longer configured by that name, or whose files are now read by other settings.
type stray struct {
	of      *reconcile.Case
	payment *reconcile.Payment
}

func (s stray) key() reconcile.Keyed {
	return reconcile.Keyed{Provider: s.payment.Provider, ID: s.payment.ID}
}

// likeness is what stays of a payment in a file when its id is taken from another column.
type likeness struct {
	provider, orderRef string
	money              reconcile.Money
	createdAt          int64
}

func likenessOf(p *reconcile.Payment) likeness {
	return likeness{p.Provider, p.OrderRef, reconcile.Money{Currency: p.Currency, Amount: p.Amount}, p.CreatedAt.Unix()}
}

// followStrays asks for them, and returns the new ids of those from files.
func (s *snapshot) followStrays(ctx context.Context, cases []*reconcile.Case, strays []stray) (renamed []check.Renaming) {
	var q questions
	var fromFiles []stray
	for _, stray := range strays {
		switch p := s.provider(stray.payment.Provider); {
		case p != nil:
			fromFiles = append(fromFiles, stray)
			keys := reconcile.Keys{OrderRefs: []string{stray.payment.OrderRef}, PaymentIDs: []string{stray.payment.ID}}
			q.add(p, match.None, reconcile.Query{Keys: keys})
		// Without an order it cannot get a second case, so the daily run is soon enough.
		case (len(stray.of.OrderIDs) > 0 || !s.scope.TrustsEvidence()) && !s.hasUnderAnotherName(stray.payment):
			s.askForPayment(&q, stray.key())
		}
	}
	if len(fromFiles) > 0 {
		s.askForStoredIDs(&q, cases)
	}
	s.ask(ctx, &q)
	newIDs := s.newIDs(cases, fromFiles)
	for _, stray := range fromFiles {
		if id := newIDs[stray.key()]; id != "" {
			renamed = append(renamed, check.Renaming{Case: stray.of, Payment: stray.key(), NewID: id})
		}
	}
	return renamed
}

// addStrays adds those that have not turned up under a new id. It returns the cases whose provider has gone with their payment.
func (s *snapshot) addStrays(strays []stray, renamed []check.Renaming) (retired map[*reconcile.Case]bool) {
	retired = map[*reconcile.Case]bool{}
	found := map[reconcile.Keyed]bool{}
	for _, r := range renamed {
		found[r.Payment] = true
	}
	batches := map[string]*reconcile.Payments{}
	for _, p := range s.providers {
		batches[p.name()] = &reconcile.Payments{}
	}
	for _, stray := range strays {
		switch batch := batches[stray.payment.Provider]; {
		case found[stray.key()]:
		case batch != nil:
			batch.Add(stray.payment)
		case !s.hasUnderAnotherName(stray.payment):
			retired[stray.of] = true
		}
	}
	for _, p := range s.providers {
		s.records.AddPayments(p.name(), true, batches[p.name()])
	}
	return retired
}

// askForStoredIDs brings the payments that are about to end their orders' cases, since a stray that names no order may be one of them.
func (s *snapshot) askForStoredIDs(q *questions, cases []*reconcile.Case) {
	var stored reconcile.Keys
	for _, c := range cases {
		n := s.records.FindOrder(c.OrderID())
		if n == match.None {
			continue
		}
		if id := s.records.Order(n).PaymentID; reconcile.IsKey(id) && s.records.FindPayment("", id) == match.None {
			stored.PaymentIDs = append(stored.PaymentIDs, id)
		}
	}
	for _, p := range s.providers {
		if p.abilities.Reading != 0 {
			q.add(p, match.None, reconcile.Query{Keys: stored})
		}
	}
}

// newIDs pairs each payment whose id has gone from the files with one that is like it. Its file may only have been put away,
// so a payment is passed over if a case knows it, or if an order without a case stores its id.
func (s *snapshot) newIDs(cases []*reconcile.Case, strays []stray) map[reconcile.Keyed]string {
	gone := map[likeness][]reconcile.Keyed{}
	for _, stray := range strays {
		key, like := stray.key(), likenessOf(stray.payment)
		// Two cases may remember one payment.
		if s.records.FindPayment(key.Provider, key.ID) == match.None && !slices.Contains(gone[like], key) {
			gone[like] = append(gone[like], key)
		}
	}
	if len(gone) == 0 {
		return nil
	}
	ordersInCases, paymentsInCases := map[string]bool{}, map[string]bool{}
	for _, c := range cases {
		for _, id := range c.OrderIDs {
			ordersInCases[id] = true
		}
		for _, id := range c.PaymentIDs {
			paymentsInCases[id] = true
		}
	}
	ids := map[reconcile.Keyed]string{}
	var g match.Group
	for n, p := range s.records.Payments {
		alike := gone[likenessOf(p)]
		if len(alike) == 0 || paymentsInCases[p.ID] {
			continue
		}
		s.records.Load(n, &g)
		if len(g.Orders) == 0 || slices.ContainsFunc(g.Orders, func(o reconcile.Order) bool { return ordersInCases[o.ID] }) {
			ids[alike[0]] = p.ID
			gone[likenessOf(p)] = alike[1:]
		}
	}
	return ids
}

// hasUnderAnotherName goes by more than the id and the price, which two providers may each give to a payment of their own.
func (s *snapshot) hasUnderAnotherName(p *reconcile.Payment) bool {
	n := s.records.FindPayment("", p.ID)
	if n == match.None {
		return false
	}
	was, is := likenessOf(p), likenessOf(new(s.records.Payment(n)))
	return was.money == is.money && (was.createdAt == is.createdAt || reconcile.IsKey(was.orderRef) && was.orderRef == is.orderRef)
}
