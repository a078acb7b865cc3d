package bank

import (
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/titles"
)

// Where a shop counts its orders up, most typos give the number of another order. So a credit is left to a person if something
// speaks against the order that it names, and a rival fits better: an order one typo away that still lacks its money.

// objections are what speaks against an order that a credit names.
type objections struct {
	// needless is for an order that is paid another way, or that someone else has paid too.
	needless bool
	// repeated is for an order that was already paid.
	repeated  bool
	otherSum  bool
	abandoned bool
	// untimely is for an order that is months old, or newer than the credit. Weeks are no objection, since buyers often pay late.
	untimely    bool
	otherSender bool
}

// unlinkTypos repeats itself, since an order whose credit was unlinked lacks its money again, and so may be another credit's rival.
func (s *Sorted) unlinkTypos() {
	s.paidBy = byOrder(s.lines, (*line).credit)
	suspects := s.linesThat(s.lines, func(l *line, _ *titles.Finder) bool {
		isOpposed := func(at int) bool { return s.objections(l, at) != objections{} }
		return l.role == buyers && l.credit() && l.link == nil && slices.ContainsFunc(l.orders, isOpposed)
	})
	for _, l := range suspects {
		l.suspect = true
	}
	for {
		doubtful := s.linesThat(suspects, s.mayMeanAnother)
		if len(doubtful) == 0 {
			return
		}
		for _, l := range doubtful {
			s.unlink(l)
		}
	}
}

// linesThat asks on all processors.
func (s *Sorted) linesThat(lines []*line, holds func(*line, *titles.Finder) bool) (found []*line) {
	holding := make([]bool, len(lines))
	parallel.Ranges(len(lines), linesAtATime, func(from, to int) {
		finder := s.orders.index.Finder(nil)
		for i := from; i < to; i++ {
			holding[i] = holds(lines[i], finder)
		}
	})
	for i, l := range lines {
		if holding[i] {
			found = append(found, l)
		}
	}
	return found
}

func (s *Sorted) unlink(l *line) {
	for _, at := range l.orders {
		s.paidBy[at] = slices.DeleteFunc(s.paidBy[at], func(credit *line) bool { return credit == l })
	}
	l.role = unplaced
	l.orders = nil
	l.named = false
}

func (s *Sorted) objections(l *line, at int) objections {
	o := s.orders.get(at)
	// An id such as 4711 says nothing of who the customer is.
	namesCustomer := strings.ContainsAny(o.customer, "@ ") && l.Counterparty != ""
	return objections{
		needless:    !o.byTransfer || s.paidByAnother(l, at),
		repeated:    s.paidBefore(l, at),
		otherSum:    !s.lacking(l).IsZero() && !s.isInstalment(l, at) || o.price.Currency != l.Currency,
		abandoned:   o.status.Abandoned(),
		untimely:    !o.isTimelyFor(l),
		otherSender: namesCustomer && !l.isFromCustomerOf(o),
	}
}

func (o order) isTimelyFor(l *line) bool {
	return o.age(l) > -times.Day && o.age(l) <= longestWait
}

func (l *line) isFromCustomerOf(o order) bool { return hasName(o.customer, wordsOf(l.Counterparty)) }

// mayMeanAnother also notes the rivals that fit better.
func (s *Sorted) mayMeanAnother(l *line, finder *titles.Finder) bool {
	return slices.ContainsFunc(l.orders, func(at int) bool {
		against, o := s.objections(l, at), s.orders.get(at)
		if !l.named && against.needless {
			return true
		}
		if against == (objections{}) || l.isSureOf(at, o) {
			return false
		}
		share := o.price.Amount.Sub(s.lacking(l))
		var better []int
		for _, rival := range s.rivals(l, o, finder) {
			if against.favour(rival, o, l, share) {
				better = append(better, rival.at)
			}
		}
		if len(better) > 0 {
			l.doubts = &doubts{rivals: better}
		}
		return len(better) > 0
	})
}

// isSureOf reports whether a typo is ruled out, by check digits or because the sender is the order's customer.
func (l *line) isSureOf(at int, o order) bool {
	return l.isFromCustomerOf(o) || slices.ContainsFunc(l.mentions, func(m titles.Mention) bool { return m.Order == at && m.Checked })
}

// favour reports whether a rival is free of an objection to the named order. share is the part of the credit that is for either.
func (against objections) favour(rival, named order, l *line, share reconcile.Amount) bool {
	if against.needless && against.otherSum {
		// With two objections, the rival's price need not fit.
		return true
	}
	miss := rival.price.Amount.Sub(share).Abs()
	if against.otherSum {
		// Buyers leave out the postage and banks keep fees, so a price within a fifth may be the right one.
		const parts = 5
		roughly := within(share, rival.price.Amount, parts)
		nearer := named.price.Amount.Sub(share).Abs().Exceeds(miss)
		return miss.IsZero() || roughly && nearer && (len(l.orders) > 1 || !within(share, named.price.Amount, parts))
	}
	// One sender who pays twice more likely did just that, unless the rival is theirs too.
	sameBuyer := l.party() == "" || l.isFromCustomerOf(rival) || reconcile.IsKey(named.customer) && named.customer == rival.customer
	unwanted := against.needless || against.repeated && sameBuyer || against.abandoned && !rival.status.Abandoned()
	likelier := against.untimely && rival.isTimelyFor(l) || against.otherSender && l.isFromCustomerOf(rival)
	return miss.IsZero() && (unwanted || likelier)
}

// lookalikes are the orders that await a transfer in the credit's currency, and are one typo away from an order.
func (s *Sorted) lookalikes(l *line, named order, finder *titles.Finder) []int {
	return slices.DeleteFunc(finder.Mistyped(strings.Join(named.numbers(), " ")), func(at int) bool {
		if !s.orders.byTransfer(at) || slices.Contains(l.orders, at) {
			return true
		}
		o := s.orders.get(at)
		return !o.awaits(l) || o.price.Currency != l.Currency
	})
}

// rivals are the lookalikes that lack their money.
func (s *Sorted) rivals(l *line, named order, finder *titles.Finder) (rivals []order) {
	for _, at := range s.lookalikes(l, named, finder) {
		if !s.isPaid(at) {
			rivals = append(rivals, s.orders.get(at))
		}
	}
	return rivals
}

// isPaid reports whether the order's credits reach its price.
func (s *Sorted) isPaid(at int) bool { return !s.orders.get(at).price.Amount.Exceeds(s.received(at)) }

// isInstalment reports whether a credit for one order adds up to its price together with its other credits.
func (s *Sorted) isInstalment(l *line, at int) bool {
	return len(l.orders) == 1 && s.received(at) == s.orders.get(at).price.Amount
}

func (s *Sorted) received(at int) (sum reconcile.Amount) {
	for _, l := range s.paidBy[at] {
		sum = sum.Add(l.Amount)
	}
	return sum
}

// lacking is the price of a credit's orders less its amount.
func (s *Sorted) lacking(l *line) reconcile.Amount {
	rest := l.Amount.Neg()
	for _, at := range l.orders {
		rest = rest.Add(s.orders.get(at).price.Amount)
	}
	return rest
}

// mostCompared bounds the credits of one order that each is compared with.
const mostCompared = 20

func (s *Sorted) firstCredits(at int) []*line {
	return s.paidBy[at][:min(len(s.paidBy[at]), mostCompared)]
}

// paidByAnother reports whether someone else claims to have paid the order. Parts that add up to no more than
// the price do not compete.
func (s *Sorted) paidByAnother(l *line, at int) bool {
	return slices.ContainsFunc(s.firstCredits(at), func(other *line) bool {
		if other == l || other.undoneBy != nil || other.party() == l.party() {
			return false
		}
		return other.Amount.Add(l.Amount).Exceeds(s.orders.get(at).price.Amount)
	})
}

// paidBefore reports whether an earlier credit has the order's whole price.
func (s *Sorted) paidBefore(l *line, at int) bool {
	for _, other := range s.firstCredits(at) {
		if other == l {
			break
		}
		if other.undoneBy == nil && s.lacking(other).IsZero() {
			return true
		}
	}
	return false
}
