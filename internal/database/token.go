package database

import (
	"regexp"
	"strings"
)

// token matches what can hide a semicolon: the start of a comment or of a dollar quote, and a whole quoted text.
// Words are matched whole, so that a final e or a $ inside one starts nothing.
var token = regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*|\$(?:[\pL_][\pL\d_]*)?\$|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|[\pL_][\pL\d_$]*|.)`)

// MySQL has backslashes in all text, names in backticks, comments after #, and none within another.
var mysqlToken = regexp.MustCompile(`(?s)^(?:--(?:[ \t\r][^\n]*|\n|$)|#[^\n]*\n?|/\*.*?\*/|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\x60[^\x60]*\x60|[\pL_][\pL\d_$]*|.)`)

// NextToken returns the start of some SQL. It leaves a comment or quote that never closes for the database to complain about.
func (d Dialect) NextToken(text string) string {
	if d == MySQL {
		return mysqlToken.FindString(text)
	}
	start := token.FindString(text)
	switch {
	case start == "/*":
		for at, depth := 2, 1; at+2 <= len(text); at++ {
			switch text[at : at+2] {
			case "/*":
				at, depth = at+1, depth+1
			case "*/":
				at, depth = at+1, depth-1
				if depth == 0 {
					return text[:at+1]
				}
			}
		}
	case len(start) > 1 && start[0] == '$':
		if body, _, closed := strings.Cut(text[len(start):], start); closed {
			return text[:len(body)+2*len(start)]
		}
	}
	return start
}

// IsFiller reports whether a token is white space or a comment.
func IsFiller(token string) bool {
	return strings.TrimSpace(token) == "" || strings.HasPrefix(token, "--") || strings.HasPrefix(token, "/*") || len(token) > 1 && token[0] == '#'
}
