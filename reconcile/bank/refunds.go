package bank

import (
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/titles"
)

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
	// The debits that name an order come first, so that the others see which recorded refunds are still due.
	var withoutOrder, unexplained, unnamed []*line
	for _, l := range s.lines {
		switch {
		case !l.Amount.Negative() || l.partOf != nil:
		case l.role == buyers && len(l.orders) > 0:
			s.attachByOrder(l)
		case l.role == other && l.mayGoToBuyer():
			withoutOrder = append(withoutOrder, l)
		}
	}
	for _, l := range withoutOrder {
		s.attachByParty(l, payers.of(l))
		switch {
		case l.role == unplaced && len(l.mayRefund) == 0:
			unexplained = append(unexplained, l)
		case l.role == other && (l.party() == "" || l.mayUndoCredit()):
			unnamed = append(unnamed, l)
		}
	}
	if len(unexplained)+len(unnamed) > 0 {
		credits := s.creditsOfOrders()
		suggestRefunded(unexplained, credits)
		s.doubtUnnamed(unnamed, credits)
	}
}

func (l *line) mayGoToBuyer() bool {
	return mayBeBuyers(l.BankLine) && len(l.senders) == 0 && !l.betweenOwn
}

// saysRefund reports whether the bank, the settings or its own title say that a debit pays a buyer back.
func (l *line) saysRefund() bool {
	return l.Reversal || l.Purpose == reconcile.BuyersMoney || titles.SpeaksOfRefund(l.Title)
}

// isRecorded reports whether the shop shows refunds on the orders that are enough for the debit.
func (s *Sorted) isRecorded(debit *line, orders []int) bool {
	var recorded reconcile.Sums
	for _, at := range orders {
		o := s.orders.get(at)
		recorded.Add(o.price.Currency, o.paidBack)
	}
	return !debit.Amount.Abs().Exceeds(recorded.Of(debit.Currency))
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
	counted, payee := map[*line]bool{}, map[sameness]bool{}
	for _, credit := range credits {
		if !counted[credit] {
			paid.Add(credit.Currency, credit.Amount)
			payee[debit.compareParty(credit)] = true
		}
		counted[credit] = true
	}
	switch {
	case payee[otherParty] && !payee[sameParty] && !payee[partyUnknown]:
		return "it did not go to the payer of the order that it names"
	case debit.Amount.Abs().Exceeds(paid.Of(debit.Currency)):
		return "that is more than was paid in this currency for the order that it names"
	case !payee[sameParty] && debit.Amount.Abs() != paid.Of(debit.Currency) && !debit.saysRefund() && !s.isRecorded(debit, debit.orders):
		return "only a number in its title speaks for a refund"
	case !payee[sameParty] && !s.goesToCustomer(debit) && s.mayHaveOtherPurpose(debit):
		return "its title says more than the order's number, and nothing shows that it went to the buyer"
	}
	return ""
}

func (s *Sorted) goesToCustomer(debit *line) bool {
	return slices.ContainsFunc(debit.orders, func(at int) bool { return debit.isFromCustomerOf(s.orders.get(at)) })
}

// mayHaveOtherPurpose reports whether a debit's title has words of its own, such as "invoice" or "freight", and none for a refund.
func (s *Sorted) mayHaveOtherPurpose(debit *line) bool {
	return !debit.saysRefund() && !s.hasPlainTexts(debit)
}

// attachByParty is for a debit that names no order. credits are those that came from its payee.
func (s *Sorted) attachByParty(debit *line, credits []*line) {
	if credit := s.creditOfParty(debit, credits); credit != nil {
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
	hinted := s.hintedRefunds(debit)
	switch {
	case len(orders) == 1 && withRoom >= 0 && (debit.saysRefund() || s.isRecorded(debit, orders)) && !s.restsOnName(debit, recent[withRoom]):
		debit.refundOf(recent[withRoom])
	case len(orders) > 0:
		debit.leaveToPerson("it went to a recent buyer, and is not certainly the refund of one payment", orders)
	case debit.saysRefund():
		// A buyer's money has gone back, and nothing says whose.
		debit.leaveToPerson("", nil)
	case len(hinted) > 0:
		debit.leaveToPerson("only its amount and some digits in its title speak for a refund", hinted)
	}
}

// hintedRefunds are the orders whose digits a debit has, and whose buyers are owed about its amount, however they paid.
func (s *Sorted) hintedRefunds(debit *line) (orders []int) {
	for _, m := range debit.mentions {
		o := s.orders.get(m.Order)
		owed := o.paidBack
		if owed.IsZero() && o.status.Abandoned() {
			owed = o.price.Amount
		}
		fits := debit.Amount.Abs() == owed || m.Strength > titles.Hint && isAbout(debit.Amount.Abs(), owed)
		if fits && o.existedAt(debit) && o.price.Currency == debit.Currency && !slices.Contains(orders, m.Order) {
			orders = append(orders, m.Order)
		}
	}
	return orders
}

// isAbout allows a fifth for postage that a shop keeps, or a bank's fee.
func isAbout(amount, expected reconcile.Amount) bool {
	const parts = 5
	return within(amount, expected, parts)
}

func (s *Sorted) creditsOfOrders() byAmount {
	credits := byAmount{}
	for _, l := range s.lines {
		if l.credit() && len(l.orders) > 0 {
			credits.add(l)
		}
	}
	return credits
}

// suggestRefunded gives each debit the orders that its title hints at, or else the few whose recent credits have its amount and may be from its payee.
func suggestRefunded(debits []*line, credits byAmount) {
	for _, debit := range debits {
		var orders []int
		for _, m := range debit.mentions {
			orders = append(orders, m.Order)
		}
		if len(orders) == 0 {
			for _, credit := range credits.before(debit, surroundings) {
				if debit.mayPayBack(credit) && len(credit.refunds) == 0 && debit.mayShareParty(credit) {
					orders = append(orders, credit.orders...)
				}
			}
		}
		if orders = slices.Compact(slices.Sorted(slices.Values(orders))); len(orders) <= mostSuggestions {
			debit.leaveToPerson("", orders)
		}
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

// creditOfParty finds what a debit pays back to the party that it came from. The debit has the order's number in some form, or else
// its amount decides. If that fits the credits of several orders, it is none.
func (s *Sorted) creditOfParty(debit *line, credits []*line) *line {
	credits = only(credits, debit.mayPayBack)
	mentioned := only(credits, func(credit *line) bool {
		return slices.ContainsFunc(debit.mentions, func(m titles.Mention) bool { return slices.Contains(credit.orders, m.Order) })
	})
	if len(mentioned) > 0 {
		return lastOfOnePurchase(mentioned)
	}
	recent := only(credits, func(credit *line) bool { return debit.BookedAt.Sub(credit.BookedAt) <= longestWait })
	found := s.creditByAmount(debit, recent)
	if found == nil || len(found.orders) > 0 && s.restsOnName(debit, found) {
		return nil
	}
	return found
}

// creditByAmount goes by the refunds that the shop has recorded. Only where none of them could be the debit does a credit's own amount decide.
func (s *Sorted) creditByAmount(debit *line, credits []*line) *line {
	amount := debit.Amount.Abs()
	isWhole := func(credit *line) bool { return credit.Amount == amount && credit.notRefunded() == amount }
	recorded := only(credits, func(credit *line) bool { return !amount.Exceeds(s.refundDue(credit)) })
	if len(recorded) == 0 {
		return lastOfOnePurchase(only(credits, isWhole))
	}
	return lastOfOnePurchase(only(recorded, func(credit *line) bool {
		return isWhole(credit) || s.refundDue(credit) == amount && !amount.Exceeds(credit.notRefunded())
	}))
}

// refundDue is what the shop shows as refunded on a credit's orders, less what has gone back so far.
func (s *Sorted) refundDue(credit *line) (due reconcile.Amount) {
	counted := map[*line]bool{}
	for _, at := range credit.orders {
		due = due.Add(s.orders.get(at).paidBack)
		for _, paid := range s.firstCredits(at) {
			if !counted[paid] {
				due = due.Sub(paid.Amount.Sub(paid.notRefunded()))
			}
			counted[paid] = true
		}
	}
	return due
}

// restsOnName reports whether a name is all that ties a debit to a credit, and its title may say otherwise.
// The name may be a namesake's, or a word that the bank puts on many lines.
func (s *Sorted) restsOnName(debit, credit *line) bool {
	return (debit.CounterpartyAccount == "" || credit.CounterpartyAccount == "") && s.mayHaveOtherPurpose(debit)
}

// lastOfOnePurchase is nil unless all the credits are for the same orders.
func lastOfOnePurchase(credits []*line) *line {
	if len(credits) == 0 || slices.ContainsFunc(credits, func(credit *line) bool { return !slices.Equal(credit.orders, credits[0].orders) }) {
		return nil
	}
	return credits[len(credits)-1]
}

func only(lines []*line, wanted func(*line) bool) (found []*line) {
	for _, l := range lines {
		if wanted(l) {
			found = append(found, l)
		}
	}
	return found
}
