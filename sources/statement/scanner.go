package statement

import "strings"

var (
	months   = strings.Fields("january february march april may june july august september october november december")
	weekdays = strings.Fields("monday tuesday wednesday thursday friday saturday sunday")
)

// nameIndex counts from 1, and accepts a name's first three letters or more.
func nameIndex(names []string, word string) int {
	for i, name := range names {
		if len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(name[:len(word)], word) {
			return i + 1
		}
	}
	return 0
}

// scanner walks through a date.
type scanner struct {
	text string
	at   int
}

func (s *scanner) rest() string { return s.text[s.at:] }

func (s *scanner) take(c byte) bool {
	if s.at < len(s.text) && s.text[s.at] == c {
		s.at++
		return true
	}
	return false
}

func (s *scanner) number() (n, width int) {
	text, at := s.text, s.at
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		n = min(n*10+int(text[at]-'0'), outOfRange)
	}
	width, s.at = at-s.at, at
	return n, width
}

func (s *scanner) word() string {
	start := s.at
	for s.at < len(s.text) && (s.text[s.at]|' ')-'a' < 26 {
		s.at++
	}
	return s.text[start:s.at]
}

// separator skips what stands between the parts of a date, and returns its first character.
func (s *scanner) separator() byte {
	if s.at == len(s.text) {
		return 0
	}
	c := s.text[s.at]
	if c != '-' && c != '/' && c != '.' && c != ',' && c != ' ' {
		return 0
	}
	s.at++
	s.take(' ')
	return c
}
