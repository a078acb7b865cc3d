package repair

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"payrecon/internal/database"
	"payrecon/reconcile"
	"payrecon/sources"
)

// subject is what one execution of the statement is about.
type subject struct {
	fix             *reconcile.Fix
	order           *reconcile.Order
	account, paidAt string
}

// Every value is bound as text, which the database converts to the type that its place needs.
var parameters = map[string]func(subject) string{
	"order_id":     func(s subject) string { return s.order.ID },
	"order_status": func(s subject) string { return s.order.RawStatus },
	"amount":       func(s subject) string { return s.order.Currency.Format(s.order.Amount) },
	"currency":     func(s subject) string { return string(s.order.Currency) },
	"payment_id":   func(s subject) string { return s.fix.Payment.ID },
	"paid_at":      func(s subject) string { return s.paidAt },
	"provider":     func(s subject) string { return s.account },
	"case":         func(s subject) string { return s.fix.Case },
}

// statement is the user's UPDATE with a placeholder for each use of a parameter.
type statement struct {
	sql   string
	names []string
}

const statementExample = "UPDATE orders SET state = 'paid' WHERE number = :order_id AND state = :order_status"

// parseStatement does not use sqlx's named parameters, which would rewrite casts and quoted text.
func parseStatement(text string, dialect database.Dialect) (statement, error) {
	bad := func(format string, args ...any) (statement, error) {
		return statement{}, sources.BadSetting("fix.statement", format, args...)
	}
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
			if parameters[next] == nil {
				return bad(":%s is not a parameter; use :%s", next, strings.Join(slices.Sorted(maps.Keys(parameters)), ", :"))
			}
			names, text, keyed = append(names, next), text[len(next):], keyed || inWhere && next == "order_id"
			conditional = conditional || inWhere && next == "order_status"
			if token = "?"; dialect == database.Postgres {
				token = "$" + strconv.Itoa(len(names))
			}
		case token == "$" || token == "?" && dialect != database.Postgres:
			return bad("has a positional parameter; name it, as in %s", statementExample)
		}
		if sql.WriteString(token); !database.IsFiller(token) {
			previous = strings.ToLower(strings.Trim(token, "\"`"))
			conditional = conditional || inWhere && slices.Contains(assigned, previous)
		}
	}
	switch {
	// The count of changed rows would not cover what a WITH changes.
	case !strings.EqualFold(first, "UPDATE"):
		return bad("write one UPDATE, as in %s", statementExample)
	case !keyed:
		return bad("must choose its row by :order_id, as in %s", statementExample)
	// Otherwise it would overwrite a cancellation that came after the order was read.
	case !conditional:
		return bad("must also test the order's status, by :order_status or by a column that it sets, as in %s", statementExample)
	}
	return statement{sql.String(), names}, nil
}

func (s statement) arguments(about subject) []any {
	arguments := make([]any, len(s.names))
	for i, name := range s.names {
		arguments[i] = parameters[name](about)
	}
	return arguments
}
