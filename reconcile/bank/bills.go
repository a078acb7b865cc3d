package bank

import (
	"slices"
	"sort"
	"strings"
	"unicode"

	"payrecon/reconcile"
)

// The words are English, German, Dutch and Polish.
var (
	invoiceWords = strings.Fields(`invoice invoices inv rechnung factuur faktura faktury fakturę fv`)
	feeWords     = strings.Fields(`fee fees gebühr gebühren gebuehr gebuehren entgelt kosten opłata oplata prowizja`)
	// takingBackStems begin the words for money of sales that goes back, whatever fee comes with it.
	takingBackStems = strings.Fields(`chargeback chargebk disput refund recall revers return reserve negative clawback recover adjust fraud
		rückb rueckb ruckb rückl rueckl ruckl rückz rueckz ruckz rückf rueckf erstatt storn terugb terugv geschil zwrot reklamac spór spor`)
)

// A debit is small enough for a fee up to so many units of its currency, or one part in so many of the provider's recent payouts.
const smallFee, feeParts = 50, 20

// shouldBePayout reports whether a line moves money from or to a provider that shows payouts, other than to pay its bill.
func (l *line) shouldBePayout(payouts []reconcile.Payout) bool {
	ofProvider := slices.ContainsFunc(l.senders, showsPayouts) || l.Purpose == reconcile.ProviderPayout && len(l.senders) == 0
	return ofProvider && (l.credit() || l.Reversal || !l.isBill(payouts))
}

// isBill takes an invoice with a number at any size, since the books check it against that paper. Nothing else checks a fee.
func (l *line) isBill(payouts []reconcile.Payout) bool {
	words := wordsOf(l.Title)
	has := func(wanted []string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(wanted, word) })
	}
	switch {
	case slices.ContainsFunc(words, speaksOfTakingBack), strings.Contains(strings.Join(words, " "), "charge back"):
		return false
	case has(invoiceWords) && strings.ContainsFunc(l.Title, unicode.IsDigit):
		return true
	}
	return (has(invoiceWords) || has(feeWords)) && l.isSmallBeside(payouts)
}

func speaksOfTakingBack(word string) bool {
	return slices.ContainsFunc(takingBackStems, func(stem string) bool { return strings.HasPrefix(word, stem) })
}

func (l *line) isSmallBeside(payouts []reconcile.Payout) bool {
	first := sort.Search(len(payouts), func(i int) bool { return l.BookedAt.Sub(payouts[i].PaidAt) <= surroundings })
	var paid reconcile.Amount
	for i := first; i < len(payouts) && !payouts[i].PaidAt.After(l.BookedAt); i++ {
		if p := &payouts[i]; p.Currency == l.Currency && named(l.senders, p.Provider) && p.Sent().Positive() {
			paid = paid.Add(p.Sent())
		}
	}
	return !l.Amount.Abs().Sub(reconcile.MinorUnits(smallFee, 0)).Positive() || within(paid.Add(l.Amount), paid, feeParts)
}
