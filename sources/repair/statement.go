package repair

import (
	"slices"
	"strconv"
	"strings"

	"payrecon/internal/database"
	"payrecon/sources"
)

// values are the parameters of one execution, by name. Each is bound as text, which the database converts to the type that its place needs.
type values map[string]string

// form is what a setting's statement may and must use.
type form struct {
	setting, example string
	names            []string // of its parameters
	// key chooses the row. The WHERE must also test what test describes: by the parameter guard, or by a column that the statement sets.
	key, guard, test string
	// sets, if any, is a parameter that it must assign.
	sets string
}

const statementExample = "UPDATE orders SET state = 'paid' WHERE number = :order_id AND state = :order_status"

var orderForm = form{
	setting: "fix.statement", example: statementExample,
	names: []string{"amount", "case", "currency", "order_id", "order_status", "paid_at", "payment_id", "provider"},
	key:   "order_id", guard: "order_status", test: "the order's status, by :order_status or by a column that it sets",
}

// statement is the user's UPDATE with a placeholder for each use of a parameter.
type statement struct {
	form  *form
	sql   string
	names []string
}

// parse does not use sqlx's named parameters, which would rewrite casts and quoted text.
func (f *form) parse(text string, dialect database.Dialect) (statement, error) {
	bad := func(format string, args ...any) (statement, error) {
		return statement{}, sources.BadSetting(f.setting, format, args...)
	}
	sets := f.sets == ""
	var (
		sql                                strings.Builder
		names                              []string
		first, previous                    string
		assigned                           []string // the columns that it sets
		ended, inWhere, keyed, conditional bool
	)
	for text != "" {
		token := dialect.NextToken(text)
		text = text[len(token):]
		switch next := dialect.NextToken(text); {
		case database.IsFiller(token):
		case token == ";":
			ended = true
			continue
		case ended:
			return bad("has a second statement; write one UPDATE")
		case first == "":
			first = token
		case strings.EqualFold(token, "WHERE"):
			inWhere = true
		case strings.EqualFold(token, "RETURNING"):
			inWhere = false
		case token == "=" && !inWhere:
			assigned = append(assigned, previous)
		case token == ":" && next == ":":
			token, text = "::", text[1:]
		case token == ":":
			if !slices.Contains(f.names, next) {
				return bad(":%s is not a parameter; use :%s", next, strings.Join(f.names, ", :"))
			}
			names = append(names, next)
			text = text[len(next):]
			keyed = keyed || inWhere && next == f.key
			conditional, sets = conditional || inWhere && next == f.guard, sets || !inWhere && next == f.sets
			token = "?"
			if dialect == database.Postgres {
				token = "$" + strconv.Itoa(len(names))
			}
		case token == "$" || token == "?" && dialect != database.Postgres:
			return bad("has a positional parameter; name it, as in %s", f.example)
		}
		sql.WriteString(token)
		if !database.IsFiller(token) {
			previous = strings.ToLower(strings.Trim(token, "\"`"))
			conditional = conditional || inWhere && slices.Contains(assigned, previous)
		}
	}
	switch {
	// The count of changed rows would not cover what a WITH changes.
	case !strings.EqualFold(first, "UPDATE"):
		return bad("write one UPDATE, as in %s", f.example)
	case !keyed:
		return bad("must choose its row by :%s, as in %s", f.key, f.example)
	// Otherwise it would overwrite a cancellation that came after the order was read.
	case !conditional:
		return bad("must also test %s, as in %s", f.test, f.example)
	case !sets:
		return bad("must set a column to :%s, as in %s", f.sets, f.example)
	}
	return statement{f, sql.String(), names}, nil
}

func (s statement) arguments(about values) []any {
	arguments := make([]any, len(s.names))
	for i, name := range s.names {
		arguments[i] = about[name]
	}
	return arguments
}
