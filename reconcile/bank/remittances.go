package bank

import (
	"slices"
	"strings"

	"payrecon/reconcile"
)

// A courier's remittance may come from a company of another name, and list the orders that it collected for.
// It must not be taken for their buyers' second payment.

// deliveryWords stand for cash on delivery.
var deliveryWords = strings.Fields(`cod contrassegno contrareembolso courier kurier nachnahme nachnahmen pobrania pobranie rembours remittance`)

// collectorOf is the provider that all orders of a credit are paid through, if it is known from files and shows payouts.
func (s *Sorted) collectorOf(l *line) *reconcile.Account {
	if l.role != buyers || len(l.orders) == 0 || s.orders.byTransfer(l.orders[0]) || !l.credit() || l.link != nil || l.Purpose != "" {
		return nil
	}
	provider := s.orders.get(l.orders[0]).provider
	if slices.ContainsFunc(l.orders, func(at int) bool { return s.orders.get(at).provider != provider }) {
		return nil
	}
	for _, name := range s.names {
		if account := name.account; account.Name == provider && account.Type == "statement" && showsPayouts(account) {
			return account
		}
	}
	return nil
}

// findRemittances takes a credit for the provider's own if it lists orders that no one buyer would pay by transfer.
func (s *Sorted) findRemittances() {
	for _, l := range s.lines {
		if len(l.orders) < 2 {
			continue
		}
		if collector := s.collectorOf(l); collector != nil && s.listsSeveralBuyers(l, collector) {
			l.role = unplaced
			l.orders = nil
			l.named = false
			l.naming = &naming{senders: []*reconcile.Account{collector}}
		}
	}
}

// listsSeveralBuyers goes by the customers. Where the shop names none, cash on delivery must do.
func (s *Sorted) listsSeveralBuyers(l *line, collector *reconcile.Account) bool {
	customers := map[string]bool{}
	for _, at := range l.orders {
		if customer := s.orders.get(at).customer; reconcile.IsKey(customer) {
			customers[customer] = true
		}
	}
	if len(customers) > 0 {
		return len(customers) > 1
	}
	return slices.ContainsFunc(wordsOf(collector.Name+" "+l.Title), func(word string) bool { return slices.Contains(deliveryWords, word) })
}

// addRemittances is for the other credits that name only a provider's orders, and have the amount of its payout that lacks a line.
// A buyer could have sent one, so it goes to a person unless its sender is known to pay for the provider.
func (s *Sorted) addRemittances(t ties, known carriers, payouts []reconcile.Payout) {
	credits := only(s.lines, func(l *line) bool { return l.suspect && l.undoneBy == nil && s.collectorOf(l) != nil })
	if len(credits) == 0 {
		return
	}
	fits := func(l *line, p *reconcile.Payout) bool {
		return l.Amount == p.Amount && l.role == buyers && s.orders.get(l.orders[0]).provider == p.Provider
	}
	isCarried := func(l *line, p *reconcile.Payout) bool { return fits(l, p) && known.vouchFor(l, p) }
	t.addByFit(fit{reconcile.TiedByAmount, lateBy, isCarried}, credits, payouts)
	fitting, _ := t.fitting(fit{within: lateBy, applies: fits}, credits, payouts)
	for i, lines := range fitting {
		for _, l := range lines {
			t.offer(l, &payouts[i])
			t.of(&payouts[i]).FromStranger = len(lines) == 1
		}
	}
	for _, l := range credits {
		if taken := l.role; taken != buyers {
			s.unlink(l)
			l.role = taken
		}
	}
}
