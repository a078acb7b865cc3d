package titles

import (
	"slices"
	"strings"
	"unicode"
)

// form is how a shop writes the numbers that it counts up: a prefix, and digits that zeros may fill to a width.
type form struct {
	prefix string
	width  int
}

const mostForms = 8

func (x *Index) noteForm(written string) {
	if len(x.forms) == mostForms {
		return
	}
	f := form{prefix: strings.TrimRightFunc(written, isDigit)}
	if serial := written[len(f.prefix):]; strings.HasPrefix(serial, "0") {
		f.width = len(serial)
	}
	if !slices.Contains(x.forms, f) {
		x.forms = append(x.forms, form{strings.Clone(f.prefix), f.width})
	}
}

func isDigit(c rune) bool { return '0' <= c && c <= '9' }

// Unknown returns the numbers that a title may have and the index lacks, so that the shop can be asked for them.
// Each comes as the buyer wrote it, and as the shop writes its others.
func (f *Finder) Unknown(title string) (numbers []string) {
	t := &f.title
	for word := range strings.FieldsSeq(title) {
		word = strings.TrimFunc(word, unicode.IsPunct)
		if len(word) < fewestDigits || !strings.ContainsFunc(word, isDigit) {
			continue
		}
		t.read(word)
		if !f.knows(t.chars) {
			numbers = append(numbers, word, strings.ToUpper(word))
		}
	}
	t.read(title)
	for to := 1; to <= len(t.chars); to++ {
		if t.joints[to] == glued || !t.digit[to-1] {
			continue
		}
		run := t.runBefore(to)
		written := t.chars[run.from:run.to]
		likely := run.length() >= fewestDigits && !isYear(written) || f.index.announcesOrder(t, run.from)
		if !likely || run.length() > longestNumber || f.knows(written) {
			continue
		}
		serial := strings.TrimLeft(string(written), "0")
		for _, form := range f.index.forms {
			numbers = append(numbers, form.prefix+strings.Repeat("0", max(0, form.width-len(serial)))+serial)
		}
	}
	return numbers
}

func (f *Finder) knows(chars []rune) (known bool) {
	f.buffer = keyOf(f.buffer, chars)
	f.index.each(f.buffer, &f.number, func(int, bool) { known = true })
	return known
}

// Core is the part of a number that a title has in whichever way it writes the number: 10234 of ORD-010234, and all of a code.
func Core(number string) string {
	var t text
	t.read(number)
	parts := partsOf(&t)
	for _, part := range slices.Backward(parts[:]) {
		if core := keyOf(nil, t.chars[part.from:part.to]); len(core) > 0 && t.onlyDigits(part) {
			return string(core)
		}
	}
	return number
}
