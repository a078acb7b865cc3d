package bank

import (
	"iter"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// looseDebits are those that are part of no payment, and so may have taken any back.
type looseDebits struct {
	byParty parties
	byOrder map[int][]*line
	// byAmount has those that may have gone to a buyer, and refunds those of them that say so and are left to a person.
	byAmount byAmount
	refunds  []*line
}

func looseDebitsOf(lines []*line) looseDebits {
	loose := looseDebits{byParty: parties{}, byOrder: map[int][]*line{}, byAmount: byAmount{}}
	for _, l := range lines {
		if !l.Amount.Negative() || l.partOf != nil || l.undoneBy != nil || l.role == paidOut || l.link != nil {
			continue
		}
		loose.byParty.add(l)
		for _, m := range l.mentions {
			loose.byOrder[m.Order] = append(loose.byOrder[m.Order], l)
		}
		if l.mayGoToBuyer() {
			loose.byAmount.add(l)
		}
		if l.role == unplaced && l.saysRefund() {
			loose.refunds = append(loose.refunds, l)
		}
	}
	return loose
}

// mayTakeBack returns a debit that could have returned some of the credit, or nil.
func (d looseDebits) mayTakeBack(credit *line) *line {
	debits := slices.Concat(credit.refunds, d.byParty.of(credit))
	for _, at := range credit.orders {
		debits = append(debits, d.byOrder[at]...)
	}
	for _, debit := range debits {
		if debit.undoneBy == nil && !debit.BookedAt.Before(credit.BookedAt) {
			return debit
		}
	}
	for _, debits := range [...][]*line{d.byAmount[credit.money()], d.refunds} {
		for debit := range fittingSince(credit.BookedAt, debits, func(debit *line) bool { return debit.mayRecall(credit) }) {
			return debit
		}
	}
	return nil
}

// mayRecall reports whether a debit that names neither a credit's order nor its sender could have taken it back all the same.
func (l *line) mayRecall(credit *line) bool {
	// A bank that recalls a transfer may name itself as the payee.
	mayNameBank := l.role == unplaced && len(l.mentions) == 0 && titles.SpeaksOfRefund(l.Title)
	if l.money() == credit.money() && (mayNameBank || l.mayShareParty(credit)) {
		return true
	}
	// The amount of a refund decides nothing, since banks add fees and keep some.
	isRefund := l.role == unplaced && l.saysRefund() && l.statement == credit.statement && l.Currency == credit.Currency
	byBank := l.Reversal && !l.hasOtherAccount(credit)
	return isRefund && (byBank || l.mayShareParty(credit))
}

func (d looseDebits) takingBack(lines []*line) (debits []*line) {
	for _, l := range lines {
		if !l.credit() {
			continue
		}
		if debit := d.mayTakeBack(l); debit != nil {
			debits = append(debits, debit)
		}
	}
	return debits
}

// mostLaterDebits bounds the debits that a credit is compared with.
const mostLaterDebits = 100

// fittingSince yields the debits that fit. Where there are too many to compare, the first of the rest counts as fitting.
func fittingSince(since time.Time, debits []*line, fits func(*line) bool) iter.Seq[*line] {
	return func(yield func(*line) bool) {
		for i, debit := range bookedSince(debits, since) {
			if i == mostLaterDebits {
				yield(debit)
				return
			}
			if fits(debit) && !yield(debit) {
				return
			}
		}
	}
}

// Reservation is why a person must look at one of a bank's payments before its order is completed. It is blank if nobody need.
func (s *Sorted) Reservation(bank string, paymentIDs []string) string {
	for _, id := range paymentIDs {
		l := s.byID[reconcile.Keyed{Provider: bank, ID: id}]
		if l == nil {
			continue
		}
		if debit := s.loose.mayTakeBack(l); debit != nil {
			return "The money may have gone back in " + debit.ID
		}
		if l.byBareDigits() {
			return "Only the amount and some digits in its title link the transfer to this order"
		}
		if s.saysMore(l) {
			return "The transfer's title says more than the order's number, so the money may be for something else"
		}
		if twins := s.twinsOf(l); len(twins) > 0 {
			return "The transfer may be for order " + s.orders.id(twins[0]) + ", which is one typo away and awaits the same amount"
		}
	}
	return ""
}

// byBareDigits reports whether any of the line's orders was found by digits that could as well be a postcode or a telephone number.
func (l *line) byBareDigits() bool {
	return l.link == nil && slices.ContainsFunc(l.orders, func(at int) bool {
		return !slices.ContainsFunc(l.mentions, func(m titles.Mention) bool { return m.Order == at && m.Strength >= titles.Broken })
	})
}

// saysMore reports whether a credit's number has a suffix, or its texts are not plain.
func (s *Sorted) saysMore(l *line) bool {
	if l.link != nil || len(l.orders) == 0 {
		return false
	}
	qualified := slices.ContainsFunc(l.mentions, func(m titles.Mention) bool { return m.Qualified && slices.Contains(l.orders, m.Order) })
	return qualified || !s.hasPlainTexts(l)
}

func (s *Sorted) hasPlainTexts(l *line) bool {
	return s.orders.index.Finder(l.statement.Pattern).IsPlain(textsOf(l.BankLine), l.Counterparty)
}

// twinsOf are the rivals that fit a credit just as well as an order that it names.
// Nothing speaks against the link, but the buyer may have mistyped, and no reader could tell.
func (s *Sorted) twinsOf(l *line) (twins []int) {
	if l.link != nil {
		return nil
	}
	finder := s.orders.index.Finder(nil)
	for _, at := range l.orders {
		o := s.orders.get(at)
		if l.isSureOf(at, o) {
			continue
		}
		for _, rival := range s.rivals(l, o, finder) {
			if rival.price == o.price && !rival.status.Abandoned() {
				twins = append(twins, rival.at)
			}
		}
	}
	return twins
}
