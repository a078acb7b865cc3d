package bank

import (
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

// This file says which other lines and orders the sorting of a line rests on. A rule that looks further must be added here.

// sought is an order's number or a party, and the time before which no line of it matters.
type sought struct {
	text  string
	since time.Time
}

func soughtOrder(number string, created time.Time) sought {
	if created.IsZero() {
		return sought{text: number}
	}
	return sought{number, created.Add(-longestLead)}
}

// relatives are the lines that have one of the ids or mention one of the orders, the credits from the payers, and the debits to the payees.
type relatives struct {
	ids                    []string
	orders, payers, payees []sought
}

func (q Question) withLinesOfPayouts(links []reconcile.Link) Question {
	q.Days = slices.Clip(q.Days)
	q.LineIDs = slices.Clip(q.LineIDs)
	asked := map[reconcile.Keyed]bool{}
	for i := range q.Payouts {
		p := &q.Payouts[i]
		asked[keyOf(p)] = true
		q.Days = append(q.Days, reconcile.Window{From: p.PaidAt.Add(-earlyBy), To: p.PaidAt.Add(DueWithin)})
		for _, r := range p.Received {
			q.Days = append(q.Days, wholeDay(r.BookedAt))
		}
	}
	for _, l := range links {
		if slices.ContainsFunc(l.Parts(), func(part reconcile.Link) bool { return asked[part.Payout] }) {
			q.LineIDs = append(q.LineIDs, l.Payment.ID)
		}
	}
	return q
}

// kinship finds the lines that share an order or a party.
type kinship struct {
	byOrder map[int][]*line
	byParty parties
}

func (s *Sorted) kin() *kinship {
	s.relating.Do(func() {
		s.kinship = kinship{map[int][]*line{}, parties{}}
		for _, l := range s.lines {
			for _, at := range l.concerns() {
				s.kinship.byOrder[at] = append(s.kinship.byOrder[at], l)
			}
			if l.mayBeWithBuyer() {
				s.kinship.byParty.add(l)
			}
		}
	})
	return &s.kinship
}

// concerns are the orders that a line is for, or may be.
func (l *line) concerns() []int {
	if l.role == buyers && l.credit() {
		return l.orders
	}
	orders := slices.Concat(l.orders, l.mayRefund)
	for _, m := range l.mentions {
		if m.Strength > titles.Hint || !l.credit() {
			orders = append(orders, m.Order)
		}
	}
	return orders
}

func (l *line) mayBeWithBuyer() bool {
	return l.role == buyers || mayBeBuyers(l.BankLine) && len(l.senders) == 0 && l.role != paidOut
}

// linesIn are those that a question names.
func (s *Sorted) linesIn(q Question) (lines []*line) {
	if len(q.Days) > 0 {
		lines = slices.DeleteFunc(slices.Clone(s.lines), func(l *line) bool { return !contain(q.Days, l.BookedAt) })
	}
	for _, id := range q.LineIDs {
		for _, statement := range s.Statements {
			if l := s.byID[reconcile.Keyed{Provider: statement.Bank, ID: id}]; l != nil {
				lines = append(lines, l)
			}
		}
	}
	for _, o := range q.orders {
		for _, at := range s.orders.index.Exactly(o.text) {
			lines = append(lines, s.kin().byOrder[at]...)
		}
	}
	return lines
}

// related are the lines, those that share a payment or an order with one, and those that one may refund or be refunded by.
func (s *Sorted) related(lines []*line) (all []*line) {
	seen, seenOrders := map[*line]bool{}, map[int]bool{}
	add := func(more []*line) {
		for _, l := range more {
			if !seen[l] {
				seen[l] = true
				all = append(all, l)
			}
		}
	}
	add(lines)
	for i := 0; i < len(all); i++ {
		l := all[i]
		add(l.head().parts())
		for _, at := range l.concerns() {
			if !seenOrders[at] {
				seenOrders[at] = true
				add(s.kin().byOrder[at])
			}
		}
		if l.mayBeWithBuyer() {
			add(slices.DeleteFunc(s.kin().byParty.of(l), func(other *line) bool { return !l.mayFollow(other) && !other.mayFollow(l) }))
		}
	}
	return all
}

// mayFollow reports whether a line is a debit that is near enough after a credit to refund it without naming its order.
func (l *line) mayFollow(credit *line) bool {
	after := l.BookedAt.Sub(credit.BookedAt)
	return !l.credit() && credit.credit() && after >= 0 && after <= longestWait
}

// relativesOf also has the orders that were taken to lack their money, since a line that was not read may have it.
func (s *Sorted) relativesOf(lines []*line, completing bool) (r relatives) {
	for _, l := range lines {
		orders := slices.Concat(l.concerns(), l.rivals)
		if l.role == unplaced && l.credit() {
			orders = append(orders, s.suggested(l)...)
		}
		if completing {
			orders = append(orders, s.twinsOf(l)...)
		}
		for _, at := range orders {
			o := s.orders.get(at)
			for _, number := range o.numbers() {
				r.orders = append(r.orders, soughtOrder(number, o.created))
			}
		}
		if !l.mayBeWithBuyer() {
			continue
		}
		for _, party := range l.partyKeys() {
			if l.credit() {
				r.payees = append(r.payees, sought{party, l.BookedAt})
			}
			if !l.credit() || l.role == unplaced {
				r.payers = append(r.payers, sought{party, l.BookedAt.Add(-longestWait)})
			}
		}
	}
	return r
}

// isPlain reports whether a line belongs to orders that nothing speaks against, so that its surroundings have no say.
func (s *Sorted) isPlain(l *line) bool {
	head := l.head()
	// Whether a way of payment that is not configured means a transfer shows only in the other orders.
	unsure := slices.ContainsFunc(head.orders, func(at int) bool { return s.orders.get(at).excluded })
	return head.role == buyers && !head.suspect && !unsure
}

// unknownNumbers may be those of orders that were not listed: the linked ones, and those in the titles that leave a doubt.
func (s *Sorted) unknownNumbers() (numbers []string) {
	finder := s.orders.index.Finder(nil)
	for _, l := range s.lines {
		switch {
		case l.link != nil:
			numbers = append(numbers, l.link.Orders...)
		case mayBeBuyers(l.BankLine) && (!l.named || l.suspect):
			numbers = append(numbers, finder.Unknown(l.Title+" "+l.CreditorRef)...)
		}
	}
	return numbers
}
