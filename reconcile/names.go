package reconcile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plainSpelling has the letters that are not just a plain one with an accent. An apostrophe is left out.
var plainSpelling = map[rune]string{'ß': "ss", 'ł': "l", 'ø': "o", 'æ': "a", 'œ': "o", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", '’': ""}

// plainLetters returns the text in lower case and without accents. Since ü may be written as u or as ue, it makes u of all three.
func plainLetters(text string) string {
	plain := make([]byte, 0, len(text))
	var last rune
	for _, c := range norm.NFD.String(text) {
		c = unicode.ToLower(c)
		standsForAccent := c == 'e' && (last == 'a' || last == 'o' || last == 'u') || c == 'a' && last == 'a'
		switch {
		case standsForAccent || c == '\'':
			continue
		case c < utf8.RuneSelf:
			plain = append(plain, byte(c))
		case unicode.Is(unicode.Mn, c):
			continue
		default:
			spelling, special := plainSpelling[c]
			if !special {
				spelling = string(c)
			}
			plain = append(plain, spelling...)
		}
		last = c
	}
	return string(plain)
}

// notNames are forms of address, legal forms and the words that join two names.
var notNames = strings.Fields("mr mrs ms miss dr prof herr frau pan pani mme mlle dhr mevr gmbh ltd llc inc and und")

// bookingWords say how money moved. Banks write them before a name or in its place, as in "ONLINE TRANSFER" and "ZELLE FROM ANNA BERG".
var bookingWords = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(plainLetters(`account acct ach atm auto automatic bacs bank banking batch bgc bill billpay bpay branch bulk card cash
		chaps check checking cheque chk collection conf confirmation counter cr credit credits customer db dd debit debits dep deposit deposits direct domestic
		eft electronic entry etransfer ext external faster fedwire fpi fpo fps from funds giro in inbound incoming instant int interac internal international
		internet intl inward item misc miscellaneous mobile money online order osko other out outbound outgoing outward paid pay payment payments pmt pos
		preauthorized purchase pymt recall received recurring ref refund refunds remote return returned reversal savings scheduled send sent sepa standing swift
		teller tfr to transaction transfer transfers trf trsf unknown via web wire withdrawal xfer zelle
		ausgang belastung dauerauftrag echtzeitüberweisung eingang einzahlung erstattung gutschrift lastschrift sammelüberweisung überweisung
		überweisungsgutschrift zahlung zahlungseingang
		elixir internetowy krajowy obciążenie przelew przychodzący uznanie wpłata wychodzący wypłata zewnętrzny zwrot
		betaling bijschrijving afschrijving overboeking overschrijving émis paiement prélèvement reçu vir virement
		abono depósito emitida enviada enviado ingreso pago pix recebida recebido recibida transferencia accredito addebito bonifico pagamento
		odchozí platba příchozí úhrada`)) {
		set[word] = true
	}
	return set
}()

// NameWords are the words of a name, sorted and without what banks and people write in different ways: letter case, accents and forms of address.
// A text that only says how the money moved has none.
func NameWords(name string) []string {
	words := strings.FieldsFunc(plainLetters(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(notNames, word) })
	words = withoutBookingWords(words)
	slices.Sort(words)
	return words
}

// withoutBookingWords also leaves out the numbers and single letters that come with such words, as in "E-TRANSFER 4471".
func withoutBookingWords(words []string) []string {
	if !slices.ContainsFunc(words, func(word string) bool { return bookingWords[word] }) {
		return words
	}
	return slices.DeleteFunc(words, func(word string) bool {
		return bookingWords[word] || len(word) == 1 || strings.ContainsFunc(word, unicode.IsDigit)
	})
}

// FoldName is the same for the usual spellings of one name. Initials count only where fewer than two words would be left without them.
func FoldName(name string) string {
	words := NameWords(name)
	isInitial := func(word string) bool { return len(word) == 1 && unicode.IsLetter(rune(word[0])) }
	if full := slices.DeleteFunc(slices.Clone(words), isInitial); len(full) >= 2 {
		words = full
	}
	return FoldReference(strings.Join(words, ""))
}
