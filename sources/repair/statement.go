package repair

import (
	"slices"
	"strconv"
	"strings"

	"payrecon/internal/database"
	"payrecon/sources"
)

// parameters are the parameters of one execution, by name. Each is bound as text, which the database converts to the type that its place needs.
type parameters map[string]string

// statementRules says which parameters the user's UPDATE may use, and which it must.
type statementRules struct {
	setting, example string
	parameterNames   []string // all that it may use
	// The WHERE must pick the row by keyParameter. It must also test that the row has not changed, by guardParameter or by a column that
	// the statement sets. guardDescription names that test in an error.
	keyParameter, guardParameter, guardDescription string
	// assignedParameter, if set, must be assigned to a column.
	assignedParameter string
}

const statementExample = "UPDATE orders SET state = 'paid' WHERE number = :order_id AND state = :order_status"

var orderStatementRules = statementRules{
	setting: "fix.statement", example: statementExample,
	parameterNames: []string{"amount", "case", "currency", "order_id", "order_status", "paid_at", "payment_id", "provider"},
	keyParameter:   "order_id", guardParameter: "order_status", guardDescription: "the order's status, by :order_status or by a column that it sets",
}

// statement is the user's UPDATE with a placeholder for each use of a parameter.
type statement struct {
	rules *statementRules
	sql   string
	names []string
}

// parse does not use sqlx's named parameters, which would rewrite casts and quoted text.
func (rules *statementRules) parse(text string, dialect database.Dialect) (statement, error) {
	bad := func(format string, args ...any) (statement, error) {
		return statement{}, sources.BadSetting(rules.setting, format, args...)
	}
	sets := rules.assignedParameter == ""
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
			if !slices.Contains(rules.parameterNames, next) {
				return bad(":%s is not a parameter; use :%s", next, strings.Join(rules.parameterNames, ", :"))
			}
			names = append(names, next)
			text = text[len(next):]
			keyed = keyed || inWhere && next == rules.keyParameter
			conditional, sets = conditional || inWhere && next == rules.guardParameter, sets || !inWhere && next == rules.assignedParameter
			token = "?"
			if dialect == database.Postgres {
				token = "$" + strconv.Itoa(len(names))
			}
		case token == "$" || token == "?" && dialect != database.Postgres:
			return bad("has a positional parameter; name it, as in %s", rules.example)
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
		return bad("write one UPDATE, as in %s", rules.example)
	case !keyed:
		return bad("must choose its row by :%s, as in %s", rules.keyParameter, rules.example)
	// Otherwise it would overwrite a cancellation that came after the order was read.
	case !conditional:
		return bad("must also test %s, as in %s", rules.guardDescription, rules.example)
	case !sets:
		return bad("must set a column to :%s, as in %s", rules.assignedParameter, rules.example)
	}
	return statement{rules, sql.String(), names}, nil
}

func (s statement) arguments(about parameters) []any {
	arguments := make([]any, len(s.names))
	for i, name := range s.names {
		arguments[i] = about[name]
	}
	return arguments
}
