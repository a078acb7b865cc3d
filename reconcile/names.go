package reconcile

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// plainLetters spells the letters that are no plain letter with an accent, and an umlaut that is written as two letters.
var plainLetters = strings.NewReplacer(
	"ß", "ss", "ł", "l", "ø", "o", "æ", "a", "œ", "o", "đ", "d", "ð", "d", "þ", "th", "ı", "i", "'", "", "’", "",
	"ae", "a", "oe", "o", "ue", "u", "aa", "a",
)

// notNames are forms of address, legal forms and the words that join two names.
var notNames = strings.Fields("mr mrs ms miss dr prof herr frau pan pani mme mlle dhr mevr gmbh ltd llc inc and und")

// NameWords are the words of a name, sorted and without what banks and people write in different ways: letter case, accents and forms of address.
func NameWords(name string) []string {
	withoutAccents := strings.Map(func(c rune) rune {
		if c >= utf8.RuneSelf && unicode.Is(unicode.Mn, c) {
			return -1
		}
		return unicode.ToLower(c)
	}, norm.NFD.String(name))
	words := strings.FieldsFunc(plainLetters.Replace(withoutAccents), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
	words = slices.DeleteFunc(words, func(word string) bool { return slices.Contains(notNames, word) })
	slices.Sort(words)
	return words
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
