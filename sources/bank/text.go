package bank

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"payrecon/reconcile"
)

// tidy joins the texts with single spaces, and leaves no control character.
func tidy(texts ...string) string {
	var words []string
	for _, text := range texts {
		words = append(words, strings.FieldsFunc(text, func(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) })...)
	}
	return strings.Clone(strings.Join(words, " "))
}

// asciiKey keeps the ASCII letters and digits, in lower case. It is the same for a word in any of the usual encodings.
func asciiKey(text string) string {
	key := make([]byte, 0, len(text))
	for i := range len(text) {
		if c := text[i]; c-'0' <= 9 {
			key = append(key, c)
		} else if (c|' ')-'a' < 26 {
			key = append(key, c|' ')
		}
	}
	return string(key)
}

// digitRuns returns the numbers in a text that have at least the given length.
func digitRuns(text string, shortest int) []string {
	runs := strings.FieldsFunc(text, func(c rune) bool { return c < '0' || c > '9' })
	return slices.DeleteFunc(runs, func(run string) bool { return len(run) < shortest })
}

// givenReference is blank for the words that stand where a sender gave no reference.
func givenReference(text string) string {
	switch asciiKey(text) {
	case "", "notprovided", "nonref", "noref", "na", "nichtangegeben", "eref", "kref", "pref", "marf":
		return ""
	}
	return tidy(text)
}

// banksReference is blank for a text that cannot be an id: banks also write words and zeros in its place.
func banksReference(text string) string {
	if !strings.ContainsAny(text, "123456789") {
		return ""
	}
	return strings.ToValidUTF8(tidy(text), "?")
}

// searchText is what a query's texts are sought in.
func (e *entry) searchText() string {
	return reconcile.FoldReference(e.title) + " " + reconcile.FoldReference(e.creditorRef) + " " + reconcile.FoldReference(e.endToEndID)
}

// contradicts reports whether two entries name different accounts, or each has a number in its text that the other lacks.
func (e *entry) contradicts(other *entry) bool {
	if !accountOf(e.counterpartyAccount).mayBe(accountOf(other.counterpartyAccount)) {
		return true
	}
	own, others := e.title+" "+e.creditorRef, other.title+" "+other.creditorRef
	ownNumbers, otherNumbers := digitRuns(own, 3), digitRuns(others, 3)
	return len(ownNumbers) > 0 && len(otherNumbers) > 0 && !holdsAll(asciiKey(others), ownNumbers) && !holdsAll(asciiKey(own), otherNumbers)
}

func holdsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

var (
	longNumber = regexp.MustCompile(`\d{7,}|\d{4}(?: \d{4}){2,}(?: \d{1,3}\b)?`)
	timestamp  = regexp.MustCompile(`^20\d\d(0[1-9]|1[0-2])[0-3]\d(\d{4}|\d{6})?$`)
)

// maskAccounts shortens the long numbers in a file's name to their last four digits, since banks name files after the account.
func maskAccounts(name string) string {
	return longNumber.ReplaceAllStringFunc(name, func(number string) string {
		if timestamp.MatchString(number) {
			return number
		}
		return "…" + number[len(number)-4:]
	})
}

// masked is an error about a file, whose name it may hold.
type masked struct{ error }

func (m masked) Error() string { return maskAccounts(m.error.Error()) }
func (m masked) Unwrap() error { return m.error }

// unwrap joins the lines of a text. One whose length shows that it was cut at the field's width goes on without a space.
func unwrap(lines []string, leastWidth, mostWidth int) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(line)
		if width := utf8.RuneCountInString(line); width < leastWidth || width > mostWidth {
			text.WriteByte(' ')
		}
	}
	return strings.TrimSpace(text.String())
}

// statementNumber reads the 17 of 00017/002, whose second part counts the pages. It is zero for a text that is no number.
func statementNumber(text string) int {
	text, _, _ = strings.Cut(text, "/")
	number, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil {
		return 0
	}
	return number
}
