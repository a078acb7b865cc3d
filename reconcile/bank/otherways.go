package bank

import (
	"slices"
	"strings"
)

// payrecon cannot see the payment of an order that was paid in a way which is not configured. A transfer would look like its only one.

var (
	// transferWords are parts of what shops call an order that is paid by transfer.
	transferWords = strings.Fields(`bacs bank bonifico ebics facture iban invoice overboeking overschrijving prepay przelew
		purchaseorder rechnung sepa transfer berweisung virement vorkasse wire`)
	// otherWayWords are whole words for ways to pay that bring no transfer from the buyer.
	otherWayWords = strings.Fields(`amazon applepay blik card cash cashondelivery cod coupon creditcard giftcard googlepay klarna kreditkarte
		nachnahme paypal pobranie rembours twint venmo voucher`)
)

const adviceCheckOtherWay = "Move no money yet. Look up whether the other payment arrived. If it did not, run `payrecon cases link CASE ORDER`. " +
	"Only if it did, send one of the two back."

// wasPaidInAnotherWay reports whether the shop has an order as paid, in a way that is neither configured nor a transfer.
func (s *Orders) wasPaidInAnotherWay(o order) bool {
	isPart := func(part string) bool { return strings.Contains(o.providerWord, part) }
	isOtherWay := func(word string) bool { return slices.Contains(otherWayWords, word) }
	switch {
	case !o.excluded || !o.status.Paid() || s.rows[o.at].way == paidByTransfer:
		return false
	case slices.ContainsFunc(wordsOf(o.providerWord), isOtherWay):
		return true
	}
	return s.namesBank && !slices.ContainsFunc(transferWords, isPart)
}

// unlinkSecondPayments leaves the credits for such orders to a person. One that has been sent back needs nobody.
func (s *Sorted) unlinkSecondPayments() {
	isPaidOtherwise := func(at int) bool { return s.orders.wasPaidInAnotherWay(s.orders.get(at)) }
	credits := only(s.lines, func(l *line) bool {
		mayBeExcluded := slices.ContainsFunc(l.orders, func(at int) bool { return s.orders.rows[at].way != paidByTransfer })
		return mayBeExcluded && l.role == buyers && l.credit() && l.link == nil && l.undoneBy == nil && slices.ContainsFunc(l.orders, isPaidOtherwise)
	})
	if len(credits) == 0 {
		return
	}
	debits := byOrder(s.lines, func(l *line) bool { return !l.credit() && l.link == nil })
	for _, l := range credits {
		if debit := l.wholeRefundAmong(debits[l.orders[0]]); debit != nil {
			debit.orders = nil
			debit.refundOf(l)
		}
		l.suspect = true
		l.doubts = &doubts{
			doubt:  "the shop has its order as paid in another way, which payrecon cannot check, so the buyer may have paid twice",
			advice: adviceCheckOtherWay, choices: l.orders,
		}
		s.unlink(l)
	}
}

func (l *line) wholeRefundAmong(debits []*line) *line {
	for _, debit := range debits[:min(len(debits), mostCompared)] {
		sameMoney := debit.money() == l.money() && debit.partOf == nil && debit.undoneBy == nil
		if sameMoney && !debit.BookedAt.Before(l.BookedAt) && debit.compareParty(l) != otherParty {
			return debit
		}
	}
	return nil
}
