package orders

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/match"
)

// linkByInference gives an order to the payments that no key has given one, after every source was asked.
// It reports whether it joined any. Such links come last, so that correcting a wrong id in the shop ends the wrong link.
func (s *snapshot) linkByInference() bool {
	former := s.linkFormerPayments()
	siblings := s.linkSiblingsPayments()
	return former || siblings
}

func (s *snapshot) hasNoOrder(payment match.Node) bool {
	hasOrder, _ := s.records.Sides(s.records.Root(payment))
	return !hasOrder
}

// linkFormerPayments joins a payment with the order that stored its id before the shop overwrote it.
func (s *snapshot) linkFormerPayments() (joined bool) {
	for _, rows := range s.history.rows {
		for _, k := range rows {
			order := s.records.FindOrder(k.ID)
			if order == match.None || !reconcile.IsKey(k.PaymentID) || !k.Is(new(s.records.Order(order))) {
				continue
			}
			for _, p := range s.providers {
				payment := s.records.FindPayment(p.name(), k.PaymentID)
				if payment != match.None && p.mayBe(k.Provider) && s.hasNoOrder(payment) {
					s.joinInferred(order, payment)
					joined = true
				}
			}
		}
	}
	return joined
}

// linkSiblingsPayments joins an order with the payment whose id it stores, if that is in another account at the same company.
// Two accounts may each have a payment of one id, so the amounts must agree too.
func (s *snapshot) linkSiblingsPayments() (joined bool) {
	if !slices.ContainsFunc(s.providers, func(p *provider) bool { return len(p.siblings) > 0 }) {
		return false
	}
	for _, order := range s.records.LooseOrders() {
		o := s.records.Order(order)
		named := s.provider(o.Provider)
		if named == nil {
			continue
		}
		for _, sibling := range named.siblings {
			payment := s.records.FindPayment(sibling, o.PaymentID)
			if payment == match.None || !s.hasNoOrder(payment) {
				continue
			}
			if p := s.records.Payment(payment); p.Currency == o.Currency && p.Amount == o.Amount {
				s.joinInferred(order, payment)
				joined = true
			}
		}
	}
	return joined
}

func (s *snapshot) joinInferred(order, payment match.Node) {
	s.wanted(order)
	s.records.Join(order, payment)
}
