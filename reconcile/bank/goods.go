package bank

import (
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// Buyers write "return" of goods, and banks of a refund that they could not deliver. This file tells the two apart.

// certainlyReturns reports whether a credit of a refund's amount and order can be nothing but that refund.
func (l *line) certainlyReturns(refund *line) bool {
	if l.Reversal {
		return true
	}
	refunded := refund.concerns()
	namesAnother := slices.ContainsFunc(l.orders, func(at int) bool { return !slices.Contains(refunded, at) })
	repeatsTitle := titles.SpeaksOfRefund(refund.Title) && strings.Contains(reconcile.FoldReference(l.Title), reconcile.FoldReference(refund.Title))
	return l.saysReturned() && !namesAnother && (repeatsTitle || !titles.MaySpeakOfGoods(l.Title))
}

// replacementsPaidBy are the orders that a credit names beside refunded ones, if it has just their price.
func (s *Sorted) replacementsPaidBy(l *line, debitsByOrder map[int][]*line) (orders []int) {
	if len(l.orders) < 2 || l.Reversal || !l.saysReturned() {
		return nil
	}
	var price reconcile.Sums
	for _, at := range l.orders {
		wasRefunded := slices.ContainsFunc(debitsByOrder[at], func(debit *line) bool { return !debit.BookedAt.After(l.BookedAt) })
		if !wasRefunded {
			o := s.orders.get(at)
			price.Add(o.price.Currency, o.price.Amount)
			orders = append(orders, at)
		}
	}
	if price.Of(l.Currency) != l.Amount {
		return nil
	}
	return orders
}

// paysForKeptGoods reports whether a credit is its order's only one, and has the price less what the shop has taken off.
func (s *Sorted) paysForKeptGoods(l *line) bool {
	if len(l.orders) != 1 || l.Reversal || !titles.MaySpeakOfGoods(l.Title) {
		return false
	}
	o := s.orders.get(l.orders[0])
	rest := reconcile.Money{Currency: o.price.Currency, Amount: o.price.Amount.Sub(o.paidBack)}
	if !o.awaits(l) || len(s.paidBy[o.at]) != 1 || l.money() != rest {
		return false
	}
	return !slices.ContainsFunc(s.lines[:l.place], func(earlier *line) bool {
		return earlier.Amount.Negative() && slices.Contains(earlier.concerns(), o.at)
	})
}
