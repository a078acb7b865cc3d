package bank

import (
	"iter"
	"slices"
	"strings"
	"unicode"
)

// A provider's word is also part of other names: Mollie Jones, Market Square Properties. This file tells them from the provider's own.

var (
	// closingWords end a company's name, or begin what a bank adds to it. Anything may follow one, such as an address.
	closingWords = strings.Fields(`ab ag aps bv corp corporation gmbh inc kg limited llc lp ltd nv oy plc pte pty sa sarl sas sca se sl
		sp spa spolka spółka spzoo srl uab ug
		payment payments payout payouts settlement settlements transfer xfer auszahlung uitbetaling wypłata wyplata przelew des orig ppd ccd`)

	// branchWords say which of a provider's companies it is.
	branchWords = strings.Fields(`acquiring bank client clients cod com commerce courier customer derdengelden deutsche ecommerce
		europe european express financial foundation funds gateway global group international intl kurier logistics
		merchant online operations paket parcel pay platform post service services stg stichting technologies technology
		america asia australia austria belgium benelux canada de deutschland emea espana eu france germany gb ireland italia luxembourg
		nederland netherlands nl nordic pl poland polska schweiz singapore spain uk us usa`)

	// bookingWords are what banks put around a sender's name.
	bookingWords = strings.Fields(`ach bacs bgc credit debit deposit direct eft electronic faster fpi from incoming sepa wire
		gutschrift lastschrift überweisung ueberweisung von van od`)

	// brands are words of no language and nobody's name, so that any title which has one speaks of the provider.
	brands = strings.Fields(`adyen dhl dpd gls inpost klarna paypal paypro payu przelewy24 qvard shopify sumup worldline worldpay`)
)

// isNameIn reports whether a sender's name is the provider's: its word, and around that only what a company's name or a bank adds.
func (n providerName) isNameIn(words []string) bool {
	words = withAbbreviationsJoined(words)
	for at := range n.placesIn(words) {
		before, after := words[:at], words[at+len(n.words):]
		// Some banks label the name, as in "ORIG CO NAME:".
		isLabelled := at > 0 && before[at-1] == "name"
		if rest := n.afterAdditions(after); (isLabelled || n.areAdditions(before)) && (len(rest) == 0 || isClosing(rest)) {
			return true
		}
	}
	return false
}

// isSenderIn is isNameIn for a title, in which any words may come before the name of a company.
func (n providerName) isSenderIn(title []string) bool {
	if n.isIn(title) && slices.Contains(brands, n.words[0]) {
		return true
	}
	words := withAbbreviationsJoined(title)
	for at := range n.placesIn(words) {
		if rest := n.afterAdditions(words[at+len(n.words):]); len(rest) > 0 && slices.Contains(closingWords, rest[0]) {
			return true
		}
	}
	return n.isNameIn(title)
}

func (n providerName) placesIn(words []string) iter.Seq[int] {
	return func(yield func(int) bool) {
		for at := range len(words) - len(n.words) + 1 {
			if n.isIn(words[at:at+len(n.words)]) && !yield(at) {
				return
			}
		}
	}
}

func (n providerName) isAddition(word string) bool {
	return slices.Contains(branchWords, word) || slices.Contains(bookingWords, word) || strings.ContainsFunc(word, unicode.IsDigit) ||
		slices.Contains(wordsOf(n.account.Name), word)
}

func (n providerName) areAdditions(words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !n.isAddition(word) && !slices.Contains(closingWords, word) })
}

// afterAdditions stops at a closing word.
func (n providerName) afterAdditions(words []string) []string {
	for len(words) > 0 && n.isAddition(words[0]) && !slices.Contains(closingWords, words[0]) {
		words = words[1:]
	}
	return words
}

// isClosing reports whether the words begin with a closing one, or are one word that the bank has cut short.
func isClosing(words []string) bool {
	const shortestCut = 5 // Shorter ones are surnames too.
	isCut := func(whole string) bool { return strings.HasPrefix(whole, words[0]) }
	if len(words) == 1 && len(words[0]) >= shortestCut {
		return slices.ContainsFunc(closingWords, isCut) || slices.ContainsFunc(branchWords, isCut)
	}
	return slices.Contains(closingWords, words[0])
}

// withAbbreviationsJoined makes one word of the letters of "B.V." or "S.à r.l.", where they begin with a legal form.
func withAbbreviationsJoined(words []string) (joined []string) {
	const mostLetters = 4
	for len(words) > 0 {
		word, taken, letters := words[0], 1, ""
		for i, next := range words[:min(len(words), mostLetters)] {
			if next = strings.ReplaceAll(next, "à", "a"); len(next) > 1 {
				break
			}
			letters += next
			if slices.Contains(closingWords, letters) {
				word, taken = letters, i+1
			}
		}
		joined = append(joined, word)
		words = words[taken:]
	}
	return joined
}
