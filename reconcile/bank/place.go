package bank

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/titles"
)

const linesAtATime = 1024

// placeByTitle gives each line the orders that it certainly names.
func (s *Sorted) placeByTitle() {
	parallel.Ranges(len(s.lines), linesAtATime, func(from, to int) {
		finders := map[*Statement]*titles.Finder{}
		for _, statement := range s.Statements {
			finders[statement] = s.orders.index.Finder(statement.Pattern)
		}
		for _, l := range s.lines[from:to] {
			if l.role == unplaced && l.link == nil && mayBeBuyers(l.BankLine) {
				l.mentions = finders[l.statement].Find(textsOf(l.BankLine))
				s.place(l)
			}
		}
	})
}

func (s *Sorted) place(l *line) {
	usable := slices.DeleteFunc(slices.Clone(l.mentions), func(m titles.Mention) bool {
		o := s.orders.get(m.Order)
		switch {
		case !o.existedAt(l):
			return true
		case len(l.senders) > 0:
			// A courier's lump sum may list the orders that it collected for.
			return m.Strength != titles.Full || named(l.senders, o.provider)
		case len(l.hinted) > 0 && l.Counterparty == "":
			// It may be the provider's all the same, and its digits a reference.
			return m.Strength == titles.Bare
		}
		return m.Strength == titles.Bare && !o.awaits(l)
	})
	l.orders = titles.Choose(usable, l.money(), func(at int) reconcile.Money {
		o := s.orders.get(at)
		if l.credit() || l.Reversal {
			return o.price
		}
		return reconcile.Money{Currency: o.price.Currency, Amount: o.paidBack}
	})
	if len(l.orders) > 0 {
		l.role = buyers
		l.named = slices.ContainsFunc(usable, func(m titles.Mention) bool { return m.Strength >= titles.Broken && slices.Contains(l.orders, m.Order) })
	}
}

func byOrder(lines []*line, wanted func(*line) bool) map[int][]*line {
	lines = slices.DeleteFunc(slices.Clone(lines), func(l *line) bool { return l.role != buyers || !wanted(l) })
	found := make(map[int][]*line, len(lines))
	for _, l := range lines {
		for _, at := range l.orders {
			found[at] = append(found[at], l)
		}
	}
	return found
}
