package orders

import (
	"strings"

	"payrecon/internal/database"
	"payrecon/sources"
)

// statement returns the user's query without its final semicolon, which a subquery cannot have.
func (s *shape) statement(query string, d database.Dialect) (string, error) {
	end, empty := len(query), true
	for at := 0; at < len(query); {
		text := d.NextToken(query[at:])
		switch {
		case database.IsFiller(text):
		case text == ";":
			end = min(end, at)
		case end < at:
			return "", sources.BadSetting("query", "has a second statement on line %d; write one SELECT", 1+strings.Count(query[:at], "\n"))
		default:
			empty = false
		}
		at += len(text)
	}
	if empty {
		return "", sources.BadSetting("query", "missing; write one SELECT that returns %s", list(s.required))
	}
	return strings.TrimRight(query[:end], " \t\r\n"), nil
}

// wrap makes a subquery of the user's statement. Its line 1 is line 2, and a final comment ends with its line.
func wrap(selected, statement, rest string) string {
	return "SELECT " + selected + " FROM (\n" + statement + "\n) AS orders_query " + rest
}
