package orders

import (
	"regexp"
	"strings"
)

// token matches what can hide a semicolon: the start of a comment or of a dollar quote, and a whole quoted text.
// Words are matched whole, so that a final e or a $ inside one starts nothing.
var token = regexp.MustCompile(`(?s)^(?:--[^\n]*|/\*|\$(?:[\pL_][\pL\d_]*)?\$|[eE]'(?:[^'\\]|\\.|'')*'|'[^']*'|"[^"]*"|[\pL_][\pL\d_$]*|.)`)

// statement returns the user's query without its final semicolon, which a subquery cannot have.
func statement(query string) (string, error) {
	end, empty := len(query), true
	for at := 0; at < len(query); {
		text := nextToken(query[at:])
		switch {
		case strings.TrimSpace(text) == "" || strings.HasPrefix(text, "--") || strings.HasPrefix(text, "/*"):
		case text == ";":
			end = min(end, at)
		case end < at:
			return "", badSetting("query", "has a second statement on line %d; write one SELECT", 1+strings.Count(query[:at], "\n"))
		default:
			empty = false
		}
		at += len(text)
	}
	if empty {
		return "", badSetting("query", "missing; write one SELECT that returns %s", list(requiredFields))
	}
	return strings.TrimRight(query[:end], " \t\r\n"), nil
}

// nextToken leaves a comment or quote that never closes for the database to complain about.
func nextToken(text string) string {
	start := token.FindString(text)
	switch {
	case start == "/*":
		for at, depth := 2, 1; at+2 <= len(text); at++ {
			switch text[at : at+2] {
			case "/*":
				at, depth = at+1, depth+1
			case "*/":
				if at, depth = at+1, depth-1; depth == 0 {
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

// wrap makes a subquery of the user's statement. Its line 1 is line 2, and a final comment ends with its line.
func wrap(selected, statement, rest string) string {
	return "SELECT " + selected + " FROM (\n" + statement + "\n) AS orders_query " + rest
}
