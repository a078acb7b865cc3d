package fakestripe

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	maxClauses         = 10
	searchCursorPrefix = "page:"
)

var searchFields = map[kind][]string{
	kindIntent: {"amount", "created", "currency", "customer", "metadata", "status"},
	kindCharge: {"amount", "created", "currency", "customer", "metadata", "status", "disputed", "refunded"},
}

const quotedPattern = `"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`

var (
	// The groups are: negation, field, metadata key, operator, value.
	clausePattern = regexp.MustCompile(`(?s)^(-?)([a-z_]+)(?:\[(` + quotedPattern + `)\])?(:|>=|<=|>|<|=)(` + quotedPattern + `|\d+|(?i:null))`)
	joinPattern   = regexp.MustCompile(`^\s+(?:((?i:AND|OR))\s+)?`)
	escapePattern = regexp.MustCompile(`(?s)\\(.)`)
)

func (res resource) search(out []byte, a *Account, r *http.Request) ([]byte, *apiError) {
	keep, err := parseQuery(r.Form.Get("query"), res.kind)
	if err != nil {
		return nil, badParam("query", "Invalid search query: "+err.Error())
	}
	afterID, isCursor := strings.CutPrefix(r.Form.Get("page"), searchCursorPrefix)
	if afterID != "" && !isCursor {
		return nil, badParam("page", "Invalid page: pass the next_page of an earlier reply.")
	}
	indexedUpTo := a.server.options.Now().Add(-a.server.options.SearchLag).Unix()
	return res.page(out, a, r, selection{last: indexedUpTo, keep: keep, afterID: afterID, isSearch: true})
}

// parseQuery reads clauses joined all by OR, or all by AND or spaces.
func parseQuery(query string, of kind) (func(object) bool, error) {
	var clauses []func(object) bool
	var hasOr, hasAnd bool
	for rest := strings.TrimSpace(query); ; {
		parts := clausePattern.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("expected a clause at %q", rest)
		}
		test, err := parseClause(of, parts[2], parts[3], parts[4], parts[5])
		if err != nil {
			return nil, err
		}
		negated := parts[1] != ""
		clauses = append(clauses, func(o object) bool { return test(o) != negated })
		rest = rest[len(parts[0]):]
		if rest == "" {
			break
		}
		join := joinPattern.FindStringSubmatch(rest)
		if join == nil {
			return nil, fmt.Errorf("expected AND or OR at %q", rest)
		}
		isOr := strings.EqualFold(join[1], "OR")
		hasOr = hasOr || isOr
		hasAnd = hasAnd || !isOr
		rest = rest[len(join[0]):]
	}
	switch {
	case len(clauses) > maxClauses:
		return nil, fmt.Errorf("at most %d clauses are allowed", maxClauses)
	case hasOr && hasAnd:
		return nil, errors.New("AND and OR cannot be mixed")
	case hasOr:
		return func(o object) bool {
			return slices.ContainsFunc(clauses, func(test func(object) bool) bool { return test(o) })
		}, nil
	}
	return allOf(clauses), nil
}

func parseClause(of kind, field, quotedKey, operator, literal string) (func(object) bool, error) {
	if !slices.Contains(searchFields[of], field) || (field == "metadata") != (quotedKey != "") {
		return nil, fmt.Errorf("unsupported field %s%s", field, quotedKey)
	}
	value, isQuoted := unquote(literal)
	if field == "amount" || field == "created" {
		return numberClause(field, operator, value)
	}
	if strings.EqualFold(literal, "null") {
		value = ""
	} else if !isQuoted {
		return nil, fmt.Errorf("the value of %s must be quoted", field)
	}
	if operator != ":" {
		return nil, fmt.Errorf("%s does not support %s", field, operator)
	}
	// Stripe's exact match ignores case.
	if field != "metadata" {
		return func(o object) bool { return strings.EqualFold(textField(o, field), value) }, nil
	}
	key, _ := unquote(quotedKey)
	return func(o object) bool {
		holder, ok := o.(interface{ meta(key string) string })
		return ok && strings.EqualFold(holder.meta(key), value)
	}, nil
}

func numberClause(field, operator, value string) (func(object) bool, error) {
	bound, err := strconv.ParseInt(value, 10, 64)
	if err != nil {
		return nil, fmt.Errorf("%s needs a number", field)
	}
	return func(o object) bool {
		number, _ := strconv.ParseInt(textField(o, field), 10, 64)
		switch cmp.Compare(number, bound) {
		case -1:
			return operator[0] == '<'
		case 1:
			return operator[0] == '>'
		}
		return operator != "<" && operator != ">"
	}, nil
}

func unquote(literal string) (text string, wasQuoted bool) {
	if literal[0] != '"' && literal[0] != '\'' {
		return literal, false
	}
	return escapePattern.ReplaceAllString(literal[1:len(literal)-1], "$1"), true
}
