package bank

import (
	"cmp"
	"slices"
	"sort"

	"payrecon/reconcile"
)

// A buyer may order again and pay with the old number, or pay several orders and name one. The money then looks like too much
// for the order that it names, and sending it back would leave the other order unpaid.

// mostOfACustomer bounds the open orders of one customer that a credit is compared with.
const mostOfACustomer = 10

const adviceLinkBeforeRefund = "Move no money yet. Ask the buyer which orders the transfer is for, and name them all in `payrecon cases link CASE ORDER`. " +
	"The next run says whether anything is left to send back."

// unlinkReorders leaves a credit to a person if its orders do not need it, and other orders of their customer await just that amount.
func (s *Sorted) unlinkReorders() {
	suspects := only(s.lines, func(l *line) bool {
		return l.suspect && l.role == buyers && l.undoneBy == nil && len(s.spareAmounts(l)) > 0
	})
	if len(suspects) == 0 {
		return
	}
	unpaid, debits := s.unpaidOrdersOfCustomers(suspects), byAmount{}
	for _, l := range s.lines {
		if l.Amount.Negative() {
			debits.add(l)
		}
	}
	// All are judged before any is unlinked, so that no credit's result rests on another's.
	awaiting := make([][]int, len(suspects))
	for i, l := range suspects {
		open := s.openAt(l, unpaid[s.orders.get(l.orders[0]).customer])
		for _, spare := range s.spareAmounts(l) {
			if !l.wasSentBack(debits[reconcile.Money{Currency: l.Currency, Amount: spare}]) {
				awaiting[i] = append(awaiting[i], costing(spare, open)...)
			}
		}
	}
	for i, l := range suspects {
		if len(awaiting[i]) == 0 {
			continue
		}
		rivals := slices.Compact(slices.Sorted(slices.Values(awaiting[i])))
		l.doubts = &doubts{
			doubt:  "the order that it names does not need that amount, and its buyer has an unpaid order that fits",
			advice: adviceLinkBeforeRefund, rivals: rivals, choices: slices.Concat(rivals, l.orders),
		}
		s.unlink(l)
	}
}

// spareAmounts are what other orders may have got of a credit: what its own do not need, or all of it if their number is a slip.
func (s *Sorted) spareAmounts(l *line) (amounts []reconcile.Amount) {
	if !reconcile.IsKey(s.orders.get(l.orders[0]).customer) {
		return nil
	}
	surplus, misfits := l.Amount, false
	for _, at := range l.orders {
		against := s.objections(l, at)
		unwanted := against.needless || against.repeated || against.abandoned
		misfits = misfits || unwanted || against.otherSum
		if !unwanted {
			surplus = surplus.Sub(s.orders.get(at).price.Amount)
		}
	}
	if !misfits {
		return nil
	}
	if surplus.Positive() && surplus != l.Amount {
		amounts = append(amounts, surplus)
	}
	return append(amounts, l.Amount)
}

// unpaidOrdersOfCustomers has the orders without a credit of each customer that one of the credits is for, the oldest first.
func (s *Sorted) unpaidOrdersOfCustomers(credits []*line) map[string][]order {
	unpaid := map[string][]order{}
	for _, l := range credits {
		unpaid[s.orders.get(l.orders[0]).customer] = nil
	}
	for at := range s.orders.rows {
		if !s.orders.byTransfer(at) || len(s.paidBy[at]) > 0 {
			continue
		}
		o := s.orders.get(at)
		if others, wanted := unpaid[o.customer]; wanted && !o.status.Abandoned() {
			unpaid[o.customer] = append(others, o)
		}
	}
	for _, orders := range unpaid {
		slices.SortFunc(orders, func(a, b order) int { return cmp.Or(a.created.Compare(b.created), cmp.Compare(a.id, b.id)) })
	}
	return unpaid
}

// openAt are the latest of a customer's unpaid orders that the credit could pay.
func (s *Sorted) openAt(l *line, unpaid []order) []order {
	end := sort.Search(len(unpaid), func(i int) bool { return !unpaid[i].existedAt(l) })
	latest := slices.Clone(unpaid[max(0, end-mostOfACustomer):end])
	return slices.DeleteFunc(latest, func(o order) bool {
		return !s.isOpen(o.at, l) || o.price.Currency != l.Currency || !o.price.Amount.Positive()
	})
}

// costing are the orders that cost the amount alone, in pairs or all together. Other choices would often fit by chance.
func costing(amount reconcile.Amount, orders []order) (fitting []int) {
	var all []int
	var sum reconcile.Amount
	for i, o := range orders {
		if o.price.Amount == amount {
			fitting = append(fitting, o.at)
		}
		for _, earlier := range orders[:i] {
			if earlier.price.Amount.Add(o.price.Amount) == amount {
				fitting = append(fitting, earlier.at, o.at)
			}
		}
		all = append(all, o.at)
		sum = sum.Add(o.price.Amount)
	}
	if sum == amount {
		return all
	}
	return fitting
}

// wasSentBack reports whether one of the first debits after a credit names its order or goes to its payer. They are the oldest first.
func (l *line) wasSentBack(debits []*line) bool {
	first := sort.Search(len(debits), func(i int) bool { return !debits[i].BookedAt.Before(l.BookedAt) })
	return slices.ContainsFunc(debits[first:min(len(debits), first+mostOfAParty)], func(debit *line) bool {
		namesOrder := slices.ContainsFunc(debit.orders, func(at int) bool { return slices.Contains(l.orders, at) })
		return debit.undoneBy == nil && (namesOrder || debit.compareParty(l) == sameParty)
	})
}
