package titles

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// joint is what stands between two neighbouring letters or digits of a text.
type joint uint8

const (
	glued  joint = iota // nothing, and both are letters or both are digits
	change              // nothing, and one is a letter and the other a digit
	mark                // punctuation
	space               // white space, with or without punctuation; also the two ends of the text
)

// text is a title or an order number as its letters and digits, in upper case and with the letter O as a zero.
type text struct {
	chars []rune
	// digit tells a zero from the letter O. An O that stands alone beside a digit counts as a digit.
	digit []bool
	// joints has what stands before each character, and one more for the end.
	joints []joint
	// hashes are the positions that follow a number sign, and commas those that follow a comma or a semicolon.
	hashes, commas []int
}

// longestText is far beyond the 140 characters of a SEPA title. What follows it is not read.
const longestText = 1000

// read replaces the text, and keeps its memory.
func (t *text) read(written string) {
	*t = text{t.chars[:0], t.digit[:0], t.joints[:0], t.hashes[:0], t.commas[:0]}
	next := space
	for _, c := range written {
		switch {
		case len(t.chars) == longestText:
		case isDigit(c) || unicode.IsLetter(c):
			t.chars = append(t.chars, fold(c))
			t.digit = append(t.digit, isDigit(c))
			t.joints = append(t.joints, next)
			next = glued
		case unicode.IsSpace(c):
			next = space
		case c == '#':
			t.hashes = append(t.hashes, len(t.chars))
			next = space
		case c == ',' || c == ';':
			t.commas = append(t.commas, len(t.chars))
			next = max(next, mark)
		default:
			next = max(next, mark)
		}
	}
	t.joints = append(t.joints, space)
	t.readOsAsDigits()
	for i := 1; i < len(t.chars); i++ {
		if t.joints[i] == glued && t.digit[i] != t.digit[i-1] {
			t.joints[i] = change
		}
	}
}

func fold(c rune) rune {
	if c == 'o' || c == 'O' {
		return '0'
	}
	return unicode.ToUpper(c)
}

func (t *text) readOsAsDigits() {
	for from := 0; from < len(t.chars); {
		to := from + 1
		for to < len(t.chars) && t.joints[to] == glued && t.digit[to] == t.digit[from] {
			to++
		}
		onlyOs := !t.digit[from] && !slices.ContainsFunc(t.chars[from:to], func(c rune) bool { return c != '0' })
		if onlyOs && (t.joints[from] == glued || t.joints[to] == glued) {
			for i := from; i < to; i++ {
				t.digit[i] = true
			}
		}
		from = to
	}
}

// span is a part of a text, without its end.
type span struct{ from, to int }

func (s span) length() int              { return s.to - s.from }
func (s span) overlaps(other span) bool { return s.from < other.to && other.from < s.to }

func (t *text) whole() span { return span{0, len(t.chars)} }

// runBefore is the letters or the digits that end at a position. It is empty at the start of the text.
func (t *text) runBefore(at int) span {
	from := max(at-1, 0)
	for from > 0 && t.joints[from] == glued {
		from--
	}
	return span{from, at}
}

func (t *text) countDigits(s span) (n int) {
	for _, digit := range t.digit[s.from:s.to] {
		if digit {
			n++
		}
	}
	return n
}

func (t *text) onlyDigits(s span) bool { return t.countDigits(s) == s.length() }

// breaks has a bit for each place, counted from the end, where something stands between two digits.
func (t *text) breaks(s span) (bits uint64) {
	for i := s.from + 1; i < s.to; i++ {
		if t.joints[i] >= mark && t.digit[i] && t.digit[i-1] {
			bits |= 1 << (s.to - i)
		}
	}
	return bits
}

// key is how a number is filed: without the zeros that lead a run of digits, which buyers leave out.
type key []byte

func (k key) with(c rune) key {
	if c == '0' && (len(k) == 0 || k[len(k)-1] < '0' || k[len(k)-1] > '9') {
		return k
	}
	return utf8.AppendRune(k, c)
}

func keyOf(buffer key, chars []rune) key {
	buffer = buffer[:0]
	for _, c := range chars {
		buffer = buffer.with(c)
	}
	return buffer
}
