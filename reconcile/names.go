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

// NameWords are the words of a name, sorted and without what banks and people write in different ways: letter case, accents and forms of address.
func NameWords(name string) []string {
	words := strings.FieldsFunc(plainLetters(name), func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) })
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
