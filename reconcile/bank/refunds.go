package bank

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// mostOfAParty bounds the lines of one party that another line is compared with.
const mostOfAParty = 1000

// parties has lines under the other party's account and under its name, the oldest first. Some files give only one of the two.
type parties map[string][]*line

func (l *line) partyKeys() []string {
	keys := []string{reconcile.FoldReference(l.CounterpartyAccount), reconcile.FoldReference(l.Counterparty)}
	return slices.DeleteFunc(keys, func(key string) bool { return key == "" })
}

func (p parties) add(l *line) {
	for _, key := range l.partyKeys() {
		p[key] = append(p[key], l)
	}
}

func (p parties) have(l *line) bool {
	return len(p) > 0 && slices.ContainsFunc(l.partyKeys(), func(key string) bool { return len(p[key]) > 0 })
}

// of returns the lines that have the same party as l. It may return one twice.
func (p parties) of(l *line) (same []*line) {
	for _, key := range l.partyKeys() {
		same = append(same, p[key][max(0, len(p[key])-mostOfAParty):]...)
	}
	return slices.DeleteFunc(same, l.hasOtherAccount)
}

func (l *line) hasOtherAccount(than *line) bool {
	a, b := reconcile.FoldReference(l.CounterpartyAccount), reconcile.FoldReference(than.CounterpartyAccount)
	return a != "" && b != "" && a != b
}

// hasOtherParty goes by the accounts. Without both, the names must have no word in common, since people shorten them.
func (l *line) hasOtherParty(than *line) bool {
	if l.CounterpartyAccount != "" && than.CounterpartyAccount != "" {
		return l.hasOtherAccount(than)
	}
	a, b := wordsOf(l.Counterparty), wordsOf(than.Counterparty)
	return len(a) > 0 && len(b) > 0 && !slices.ContainsFunc(a, func(word string) bool { return slices.Contains(b, word) })
}

// attachRefunds makes each debit that pays a credit back a part of it. One that only may be a refund is left to a person.
func (s *Sorted) attachRefunds() {
	payees, payers := parties{}, parties{}
	for _, l := range s.lines {
		if l.Amount.Negative() {
			payees.add(l)
		}
	}
	for _, l := range s.lines {
		if l.credit() && (l.role == buyers || l.role == unplaced || l.role == withheld) && payees.have(l) {
			payers.add(l)
		}
	}
	for _, l := range s.lines {
		switch {
		case !l.Amount.Negative() || l.partOf != nil:
		case l.role == buyers && len(l.orders) > 0:
			s.attachByOrder(l)
		case l.role == other && mayBeBuyers(l.BankLine) && len(l.senders) == 0:
			attachByParty(l, payers.of(l))
		}
	}
}

func (l *line) refundOf(credit *line) {
	l.role = buyers
	l.partOf = credit
	credit.refunds = append(credit.refunds, l)
}

// leaveToPerson takes the reason, and the orders that the debit may refund. One that has come back needs nobody.
func (l *line) leaveToPerson(doubt string, orders []int) {
	l.role = unplaced
	if l.undoneBy != nil {
		l.role = other
	}
	l.orders = nil
	l.doubts = &doubts{doubt: doubt, mayRefund: orders}
}

func (s *Sorted) attachByOrder(debit *line) {
	if doubt := s.doubtAboutRefund(debit); doubt != "" {
		debit.leaveToPerson(doubt, debit.orders)
	} else if credit := s.creditOfOrder(debit); credit != nil {
		debit.refundOf(credit)
	}
}

// doubtAboutRefund is why a debit that names orders may be something else, such as a supplier's order of the same number.
func (s *Sorted) doubtAboutRefund(debit *line) string {
	if debit.link != nil || debit.Reversal {
		return ""
	}
	var credits []*line
	var paid reconcile.Sums
	for _, at := range debit.orders {
		credits = append(credits, s.paidBy[at]...)
		if price := s.orders.get(at).price; len(s.paidBy[at]) == 0 {
			paid.Add(price.Currency, price.Amount)
		}
	}
	counted := map[*line]bool{}
	for _, credit := range credits {
		if !counted[credit] {
			paid.Add(credit.Currency, credit.Amount)
		}
		counted[credit] = true
	}
	switch {
	case len(credits) > 0 && !slices.ContainsFunc(credits, func(credit *line) bool { return !debit.hasOtherParty(credit) }):
		return "it did not go to the payer of the order that it names"
	case debit.Amount.Abs().Exceeds(paid.Of(debit.Currency)):
		return "that is more than was paid in this currency for the order that it names"
	}
	return ""
}

// attachByParty is for a debit that names no order. credits are those that came from its payee.
func attachByParty(debit *line, credits []*line) {
	if credit := creditOfParty(debit, credits); credit != nil {
		debit.refundOf(credit)
		return
	}
	recent := slices.DeleteFunc(credits, func(credit *line) bool {
		return len(credit.orders) == 0 || credit.BookedAt.After(debit.BookedAt) || debit.BookedAt.Sub(credit.BookedAt) > longestWait
	})
	var orders []int
	for _, credit := range recent {
		orders = append(orders, credit.orders...)
	}
	orders = slices.Compact(slices.Sorted(slices.Values(orders)))
	withRoom := slices.IndexFunc(recent, func(credit *line) bool {
		return debit.mayPayBack(credit) && !debit.Amount.Abs().Exceeds(credit.notRefunded())
	})
	switch {
	case len(orders) == 1 && withRoom >= 0:
		debit.refundOf(recent[withRoom])
	case len(orders) > 0:
		debit.leaveToPerson("it went to a recent buyer, and is not certainly the refund of one payment", orders)
	case debit.Purpose == reconcile.BuyersMoney || debit.Reversal:
		// A buyer's money has gone back, and nothing says whose.
		debit.leaveToPerson("", nil)
	}
}

func (l *line) notRefunded() reconcile.Amount {
	rest := l.Amount
	for _, refund := range l.refunds {
		if refund.undoneBy == nil {
			rest = rest.Add(refund.Amount)
		}
	}
	return rest
}

// mayPayBack reports whether the debit could be a refund of the credit.
func (l *line) mayPayBack(credit *line) bool {
	return credit.statement == l.statement && credit.Currency == l.Currency && credit.undoneBy == nil && !credit.Pending && !credit.BookedAt.After(l.BookedAt)
}

// creditOfOrder is the latest that paid the order which the debit names, and best one of the same amount.
func (s *Sorted) creditOfOrder(debit *line) (found *line) {
	for _, credit := range s.paidBy[debit.orders[0]] {
		coversAll := !slices.ContainsFunc(debit.orders, func(at int) bool { return !slices.Contains(credit.orders, at) })
		if debit.mayPayBack(credit) && coversAll && (found == nil || found.money() != debit.money() || credit.money() == debit.money()) {
			found = credit
		}
	}
	return found
}

// creditOfParty finds what a debit pays back to the account that it came from. The debit has the order's number in some form, or the
// credit's amount. If that fits the credits of several orders, it is none.
func creditOfParty(debit *line, credits []*line) (found *line) {
	for _, byNumber := range [...]bool{true, false} {
		for _, credit := range credits {
			fits := credit.money() == debit.money() && len(credit.refunds) == 0 && debit.BookedAt.Sub(credit.BookedAt) <= longestWait
			if byNumber {
				fits = slices.ContainsFunc(debit.mentions, func(m titles.Mention) bool { return slices.Contains(credit.orders, m.Order) })
			}
			if !fits || !debit.mayPayBack(credit) {
				continue
			}
			if found != nil && !slices.Equal(found.orders, credit.orders) {
				return nil
			}
			found = credit
		}
		if found != nil {
			break
		}
	}
	return found
}
