package titles

import (
	"slices"
	"strings"
)

var (
	refundWords = labels("refund recall chargeback reversal returned. erstatt rückerstatt rueckerstatt ruckerstatt rückzahl rueckzahl " +
		"rücküberw rueckueberw rückbuch rueckbuch rückruf rueckruf retoure. widerruf storno zwrot terugbetal terugstort restitutie " +
		"rembours reembols devoluc rimbors vratk vrácen vracen")
	// returnWords are how banks say that a transfer could not be delivered.
	returnWords = labels("return. rtn. bounced. rejected. undeliver unapplied. closed. rückgabe rueckgabe rückläuf ruecklaeuf erloschen aufgelöst aufgeloest " +
		"retour. geweigerd opgeheven odrzuc zamknięt zamkniet rejet clôtur clotur devuelt rechazad respint")
	// goodsWords are those of both lists that buyers also write of goods which they have sent back.
	goodsWords = labels("retoure. retour. return. returned. widerruf storno zwrot devoluc vratk")
	// unpaidWords say that a deposit was not honoured, and correctionWords that the bank has changed a booking.
	unpaidWords     = labels("return. rtn. ret. retd. rtd. nsf. unpaid. dishono bounced. chgbk. chgback. rücklast ruecklast rückscheck rueckscheck impay")
	correctionWords = labels("correct corr. adjust adj. reversed. rev. korrektur berichtig fehlbuch korekt rectific rettific")
	depositWords    = labels("dep. deposit")
	feeWords        = labels("fee. fees. charge. gebühr gebuehr entgelt")
	// businessWords name what a business pays back to others than its buyers: expenses, loans, taxes and deposits.
	businessWords = labels("expense travel mileage loan. tax. reisekost fahrtkost auslage spesen darlehen kredit. steuer kaution " +
		"delegac kosztów. kosztow. pożyczk pozyczk podatk kaucj onkosten lening frais. prêt. pret. gastos. préstamo prestamo spese. prestito půjčk pujck")
	// plainWords say only that an order is being paid. Each must be the whole word.
	plainWords = labels(strings.Join(strings.Fields(
		"order orders ord no nr n num number id ref reference rf payment transfer sepa for of my the and thanks thank you "+
			"bestellung bestellungen bestellnummer bestellnr best auftrag auftragsnummer nummer zahlung vorkasse überweisung ueberweisung "+
			"für fuer fur vom meine die und danke vielen dank "+
			"zamówienie zamowienie zamówienia zamowienia zam numer przelew zapłata zaplata płatność platnosc opłata oplata za z i dziękuję dziekuje "+
			"bestelling bestelnummer ordernummer betaling voor en bedankt commande cde paiement règlement reglement virement pour de la et merci "+
			"pedido pago transferencia del para y gracias ordine pagamento bonifico per di e grazie "+
			"objednávka objednavka objednávky objednavky objednávku objednavku platba č děkuji dekuji",
	), ". ") + ".")
)

// SpeaksOfRefund reports whether a title says that a payment goes back.
func SpeaksOfRefund(title string) bool {
	var t text
	t.read(title)
	unpaidDeposit := t.hasWord(unpaidWords) && t.hasWord(depositWords) && !t.hasWord(feeWords)
	return (t.hasWord(refundWords) || unpaidDeposit) && !t.hasWord(businessWords)
}

// MayUndoCredit reports whether a debit's text has a word with which banks take a credit back. Other business has such words too.
func MayUndoCredit(written string) bool {
	var t text
	t.read(written)
	return (t.hasWord(unpaidWords) || t.hasWord(correctionWords)) && !t.hasWord(businessWords) && !t.hasWord(feeWords)
}

// SpeaksOfReturn reports whether a credit's title says that it is money which comes back.
func SpeaksOfReturn(title string) bool {
	var t text
	t.read(title)
	return t.hasWord(refundWords) || t.hasWord(returnWords)
}

// MaySpeakOfGoods reports whether a title's only words for a return may be a buyer's, as in "replacement for return".
// A bank that writes no more than "returned payment" has no words of its own beside them.
func MaySpeakOfGoods(title string) bool {
	var t text
	t.read(title)
	var ofGoods, saysMore bool
	for word := t.runAfter(0); word.length() > 0; word = t.runAfter(word.to) {
		switch {
		case t.digit[word.from] || t.isOneOf(word, plainWords):
		case t.isOneOf(word, goodsWords):
			ofGoods = true
		case t.isOneOf(word, refundWords) || t.isOneOf(word, returnWords):
			return false
		default:
			saysMore = true
		}
	}
	return ofGoods && saysMore
}

// IsPlain reports whether a transfer says nothing but orders' numbers, other digits, its sender's name, and words such as "payment for order".
// Any other word may mean that the money is something else, such as a courier's compensation for that order.
func (f *Finder) IsPlain(texts Texts, sender string) bool {
	var name text
	// Some files have the start of the title in place of a name.
	if len(f.scan(sender)) == 0 {
		name.read(sender)
	}
	for _, reference := range [...]string{texts.CreditorRef, texts.EndToEndID} {
		if len(f.scan(reference)) > 0 && !f.hasOnlyPlainWords(reference, &name) {
			return false
		}
	}
	return f.hasOnlyPlainWords(texts.Title, &name)
}

func (f *Finder) hasOnlyPlainWords(written string, name *text) bool {
	if f.pattern != nil {
		written = f.pattern.ReplaceAllString(written, " ")
	}
	mentions := f.scan(written)
	t := &f.title
	for word := t.runAfter(0); word.length() > 0; word = t.runAfter(word.to) {
		inNumber := slices.ContainsFunc(mentions, func(m Mention) bool { return m.at.from <= word.from && word.to <= m.at.to })
		chars := t.chars[word.from:word.to]
		if !t.digit[word.from] && !inNumber && !t.isOneOf(word, plainWords) && !slices.Contains(f.index.prefixes, string(chars)) && !name.has(chars) {
			return false
		}
	}
	return true
}

func (t *text) has(chars []rune) bool {
	for word := (span{}); word.to < len(t.chars); {
		word = t.runAfter(word.to)
		if slices.Equal(t.chars[word.from:word.to], chars) {
			return true
		}
	}
	return false
}
