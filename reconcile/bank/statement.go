package bank

import (
	"context"
	"regexp"
	"slices"
	"time"

	"payrecon/reconcile"
)

// Statement is what one bank's files show.
type Statement struct {
	Bank string
	// Lines are those that have been read, the oldest first. All else is about all the files.
	Lines   []reconcile.BankLine
	Covered []reconcile.Window
	Pattern *regexp.Regexp
	Err     error

	source     reconcile.Bank
	booked     reconcile.Window
	gaps       []reconcile.Window
	currencies []reconcile.Currency
}

// Statements has one for each bank.
type Statements []*Statement

// openStatement reads no line.
func openStatement(ctx context.Context, account reconcile.Account) *Statement {
	source := account.Provider.(reconcile.Bank)
	answer, err := source.FindLines(ctx, reconcile.BankQuery{})
	if err != nil {
		return &Statement{Bank: account.Name, Err: err}
	}
	s := &Statement{
		Bank: account.Name, Covered: answer.Covered,
		source: source, booked: answer.Booked, gaps: answer.Gaps, currencies: answer.Currencies,
	}
	if patterned, ok := account.Provider.(reconcile.Patterned); ok {
		s.Pattern = patterned.OrderPattern()
	}
	return s
}

func (all Statements) of(bank string) *Statement {
	return all[slices.IndexFunc(all, func(s *Statement) bool { return s.Bank == bank })]
}

func (all Statements) readable() Statements {
	return slices.DeleteFunc(slices.Clone(all), func(s *Statement) bool { return s.Err != nil })
}

// Span reaches from the first day of any statement to the end of the last.
func (all Statements) Span() reconcile.Window {
	var spans []reconcile.Window
	for _, s := range all {
		spans = append(append(spans, s.Covered...), s.booked)
	}
	return hull(spans)
}

// Holds reports whether money in the currency could arrive on the account.
func (s *Statement) Holds(c reconcile.Currency) bool {
	return len(s.currencies) == 0 || slices.Contains(s.currencies, c)
}

// Reach is how far statements cover a time.
type Reach int

const (
	Covers Reach = iota
	// NotYet is for a time that the next statements will complete.
	NotYet
	// Lacks is for a time of which a part lies before the statements, or in a gap between them.
	Lacks
)

// Reach is for the time from one moment to another, both included.
func (s *Statement) Reach(from, to time.Time) Reach {
	last := len(s.Covered) - 1
	switch {
	case slices.ContainsFunc(s.Covered, func(w reconcile.Window) bool { return w.Contains(from) && w.Contains(to) }):
		return Covers
	case last >= 0 && !from.Before(s.Covered[last].From):
		return NotYet
	}
	return Lacks
}
