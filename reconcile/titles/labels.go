package titles

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The words that buyers put before a number, in English, German, Polish, Dutch, French, Spanish, Italian and Czech.
// A word counts if it begins with one of these. A dot after one means that it must be the whole word.
var (
	orderWords = labels("order ord. bestel best. auftrag zamow zamów zam. commande cde. pedido ordine objedn")
	// otherWords name numbers that are not orders'.
	otherWords = labels("invoice inv. rechnung re. rg. faktur fv. factu fattur " +
		"customer kunde kd. klient klant client member mitglied contract vertrag umow account konto policy tel. phone " +
		"nip. vat. pesel plz. zip. postcode box. postfach")
	// numberWords may stand between the word and the number.
	numberWords = labels("no. nr. n. num number id. ref")
	// denyingWords say that the money is not for the number after them, and linkingWords may stand between the two.
	denyingWords = labels("not. instead except nicht. kein statt. anstatt ausser nie. zamiast niet. geen. pas. sauf. non. invece nikoli")
	linkingWords = labels("for. of. the. für. fur. fuer. die. za. dla. voor. pour. la. per. para. di. pro.")
)

func labels(list string) []string { return strings.Fields(strings.Map(fold, list)) }

func (t *text) isOneOf(word span, list []string) bool {
	chars := t.chars[word.from:word.to]
	return slices.ContainsFunc(list, func(label string) bool {
		start, whole := strings.CutSuffix(label, ".")
		return startsWith(chars, start) && (!whole || len(chars) == utf8.RuneCountInString(start))
	})
}

// labelBefore is the word that says what the number at a position is.
func (t *text) labelBefore(at int) span {
	word := t.runBefore(at)
	if t.isOneOf(word, numberWords) {
		return t.runBefore(word.from)
	}
	return word
}

func (t *text) followsOrderWord(at int) bool {
	if slices.Contains(t.commas, at) {
		return false
	}
	label := t.labelBefore(at)
	return t.isOneOf(label, orderWords) || label.length() == 0 && slices.Contains(t.hashes, at)
}

// hasOtherLabel reports whether the digits follow a word such as "invoice", or have a prefix that is not the shop's.
func (t *text) hasOtherLabel(at span) bool {
	if slices.Contains(t.commas, at.from) {
		return false
	}
	word := t.runBefore(at.from)
	prefixed := at.from > 0 && !t.digit[word.from] && t.joints[at.from] != space && !t.isOneOf(word, numberWords)
	return t.isOneOf(t.labelBefore(at.from), otherWords) || prefixed && !t.followsOrderWord(at.from)
}

// SpeaksOfOrder reports whether a title has digits after a word for "order" or after the shop's prefix, whether or not an order has them.
func (x *Index) SpeaksOfOrder(title string) bool {
	var t text
	t.read(title)
	for at := range t.chars {
		if !t.digit[at] || t.joints[at] == glued {
			continue
		}
		if x.announcesOrder(&t, at) {
			return true
		}
	}
	return false
}

// announcesOrder reports whether a word for "order", or the shop's prefix, stands before a position.
func (x *Index) announcesOrder(t *text, at int) bool {
	word := t.runBefore(at)
	return t.isOneOf(t.labelBefore(at), orderWords) || slices.Contains(x.prefixes, string(t.chars[word.from:word.to]))
}
