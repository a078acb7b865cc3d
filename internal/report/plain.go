package report

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// Plain makes users' text safe to show on one line. Line breaks and tabs become spaces, and whatever
// else is invisible, such as a terminal's control codes and bidi marks, is spelled out.
func Plain(text string) string {
	if printableASCII(text) {
		return text
	}
	plain := make([]byte, 0, len(text))
	for _, r := range text {
		switch {
		case r == '\n' || r == '\r' || r == '\t':
			plain = append(plain, ' ')
		case unicode.IsGraphic(r):
			plain = utf8.AppendRune(plain, r)
		default:
			plain = appendEscape(plain, r)
		}
	}
	return string(plain)
}

func printableASCII[T string | []byte](text T) bool {
	for i := range len(text) {
		if text[i]-' ' > '~'-' ' {
			return false
		}
	}
	return true
}

// appendEscape spells a character as JSON does.
func appendEscape(text []byte, r rune) []byte {
	for _, unit := range utf16.AppendRune(nil, r) {
		text = fmt.Appendf(text, `\u%04x`, unit)
	}
	return text
}

// Clip is Plain, cut to the given number of bytes and then marked with an ellipsis.
func Clip(text string, limit int) string {
	text = Plain(text)
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
