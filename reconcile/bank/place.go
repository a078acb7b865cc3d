package bank

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/titles"
)

// placeByTitle gives each line the orders that it certainly names.
func (s *Sorted) placeByTitle() {
	const linesAtATime = 1024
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
	paidBy := creditsByOrder(s.lines)
	finder := s.orders.index.Finder(nil)
	doubtful := slices.DeleteFunc(slices.Clone(s.lines), func(l *line) bool { return !s.mayMeanAnother(l, paidBy, finder) })
	for _, l := range doubtful {
		l.role = unplaced
		l.orders = nil
		l.named = false
	}
}

func (s *Sorted) place(l *line) {
	all := s.orders.all
	usable := slices.DeleteFunc(slices.Clone(l.mentions), func(m titles.Mention) bool {
		o := &all[m.Order]
		switch {
		case !o.existedAt(l):
			return true
		case len(l.senders) > 0:
			// A courier's lump sum may list the orders that it collected for.
			return m.Strength != titles.Full || named(l.senders, o.provider)
		}
		return m.Strength == titles.Bare && !o.awaits(l)
	})
	l.orders = titles.Choose(usable, l.money(), func(at int) reconcile.Money {
		if l.credit() || l.Reversal {
			return all[at].price
		}
		return reconcile.Money{Currency: all[at].price.Currency, Amount: all[at].paidBack}
	})
	if len(l.orders) > 0 {
		l.role = buyers
		l.named = slices.ContainsFunc(usable, func(m titles.Mention) bool { return m.Strength >= titles.Broken && slices.Contains(l.orders, m.Order) })
	}
}

func creditsByOrder(lines []*line) map[int][]*line {
	paidBy := map[int][]*line{}
	for _, l := range lines {
		if l.role == buyers && l.credit() {
			for _, at := range l.orders {
				paidBy[at] = append(paidBy[at], l)
			}
		}
	}
	return paidBy
}

// mayMeanAnother reports whether a credit's number is more likely a slip. Where a shop counts its orders up, most slips give the number
// of another order. They show when that order needed no transfer or has another price, while one with a similar number lacks its money.
func (s *Sorted) mayMeanAnother(l *line, paidBy map[int][]*line, finder *titles.Finder) bool {
	if l.role != buyers || !l.credit() || l.link != nil {
		return false
	}
	needless := slices.ContainsFunc(l.orders, func(at int) bool { return !s.orders.all[at].byTransfer || s.paidByAnother(l, paidBy[at]) })
	exact := s.isExact(l)
	if !l.named || exact && !needless {
		return needless
	}
	return slices.ContainsFunc(finder.Mistyped(l.Title+" "+l.CreditorRef), func(at int) bool {
		o := &s.orders.all[at]
		fits := o.price == l.money() || needless && (!exact || len(l.orders) > 1)
		return fits && o.awaits(l) && !slices.Contains(l.orders, at) && !s.isPaid(at, paidBy[at])
	})
}

// isPaid reports whether the order's credits reach its price.
func (s *Sorted) isPaid(at int, credits []*line) bool {
	var sum reconcile.Amount
	for _, l := range credits {
		sum = sum.Add(l.Amount)
	}
	return !s.orders.all[at].price.Amount.Exceeds(sum)
}

// isExact reports whether a credit is the price of its orders.
func (s *Sorted) isExact(l *line) bool {
	rest := l.Amount
	for _, at := range l.orders {
		if s.orders.all[at].price.Currency != l.Currency {
			return false
		}
		rest = rest.Sub(s.orders.all[at].price.Amount)
	}
	return rest.IsZero()
}

// paidByAnother reports whether someone else has a better claim to have paid the order: the exact price, where this line
// has not got that or has only digits, or came later.
func (s *Sorted) paidByAnother(l *line, credits []*line) bool {
	const mostCompared = 20
	earlier := true
	for _, rival := range credits[:min(len(credits), mostCompared)] {
		earlier = earlier && rival != l
		better := !s.isExact(l) || rival.link != nil || rival.named && !l.named || earlier && rival.named == l.named
		if rival != l && rival.undoneBy == nil && s.isExact(rival) && better && rival.party() != l.party() {
			return true
		}
	}
	return false
}
