package xlsx

import (
	"bytes"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

// sharedTexts are those that cells refer to by number. They lie in one string, since a large workbook has millions.
type sharedTexts struct {
	all  string
	ends []int
}

func (w *Workbook) readSharedTexts(part string) (shared sharedTexts, err error) {
	source, err := w.open(part)
	if err != nil {
		return shared, err
	}
	defer source.Close()
	m := newMarkup(source)
	var all strings.Builder
	var text []byte
	for m.child(1) {
		if string(m.name) == "si" {
			text = appendRichText(text[:0], m)
			all.Write(text)
			shared.ends = append(shared.ends, all.Len())
		}
	}
	shared.all = all.String()
	return shared, m.finish()
}

func (s *sharedTexts) find(number []byte) (string, bool) {
	i, err := strconv.Atoi(string(bytes.TrimSpace(number)))
	switch {
	case err != nil || i < 0 || i >= len(s.ends):
		return "", false
	case i == 0:
		return s.all[:s.ends[0]], true
	}
	return s.all[s.ends[i-1]:s.ends[i]], true
}

// appendRichText joins the current element's runs of text, which may each have a font. It leaves out guides to pronunciation.
func appendRichText(text []byte, m *markup) []byte {
	start := len(text)
	for depth := m.depth(); m.child(depth); {
		switch string(m.name) {
		case "t":
			text = m.appendText(text)
		case "r":
			for m.child(depth + 1) {
				if string(m.name) == "t" {
					text = m.appendText(text)
				}
			}
		}
	}
	if bytes.Contains(text[start:], []byte("_x")) {
		text = append(text[:start], escaped.ReplaceAllFunc(text[start:], unescape)...)
	}
	return text
}

// escaped is how a workbook writes a character that XML cannot hold: _x000D_ is a carriage return.
var escaped = regexp.MustCompile(`_x[[:xdigit:]]{4}_`)

func unescape(escape []byte) []byte {
	code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // the pattern has checked it
	return utf8.AppendRune(nil, rune(code))
}
