// Package bank says what each line of a bank statement is: a buyer's payment or a refund to one, a provider's payout, or other business.
//
// A Reading lasts for one check. It sorts all the lines that the statements have, so that a run, a look-up and the re-read before a fix
// get one answer. The checker of orders sees the result as an ordinary provider's payments, and that of payouts as ties.
package bank

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sync"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// Reading reads nothing until it is asked, and then only once. It is safe for concurrent use.
type Reading struct {
	// Accounts are all providers, the banks among them.
	Accounts []reconcile.Account
	Shop     reconcile.Shop
	// Links has those that people have made.
	Links reconcile.Memory
	// Remembered returns the payouts of a time that earlier runs saw.
	Remembered func(ctx context.Context, paid reconcile.Window) ([]reconcile.Payout, error)
	// ByKeys is set for a check of a few orders, which need not sort the lines if no title could mean one of them.
	ByKeys bool
	Now    time.Time

	reading    sync.Once
	statements Statements

	sorting sync.Once
	sorted  *Sorted
	sortErr error
}

// Statement is all that one bank's files show.
type Statement struct {
	Bank    string
	Lines   []reconcile.BankLine
	Covered []reconcile.Window
	Pattern *regexp.Regexp
	// DueWithin is the setting of that name.
	DueWithin time.Duration
	Err       error

	currencies []reconcile.Currency
}

// Statements has one for each bank.
type Statements []*Statement

// Statements are read whole, since any line may bear on what another one is.
func (r *Reading) Statements(ctx context.Context) Statements {
	r.reading.Do(func() {
		for _, account := range r.Accounts {
			if account.IsBank() {
				r.statements = append(r.statements, readStatement(ctx, account))
			}
		}
	})
	return r.statements
}

func readStatement(ctx context.Context, account reconcile.Account) *Statement {
	answer, err := account.Provider.(reconcile.Bank).FindLines(ctx, reconcile.BankQuery{Spans: []reconcile.Window{reconcile.AllTime}})
	if err != nil {
		return &Statement{Bank: account.Name, Err: err}
	}
	s := &Statement{Bank: account.Name, Lines: answer.Lines, Covered: answer.Covered, DueWithin: account.DueWithin}
	if patterned, ok := account.Provider.(reconcile.Patterned); ok {
		s.Pattern = patterned.OrderPattern()
	}
	for i := range s.Lines {
		if currency := s.Lines[i].Currency; !slices.Contains(s.currencies, currency) {
			s.currencies = append(s.currencies, currency)
		}
	}
	return s
}

func (all Statements) of(bank string) *Statement {
	return all[slices.IndexFunc(all, func(s *Statement) bool { return s.Bank == bank })]
}

// HaveLine reports whether any has a line of that id.
func (all Statements) HaveLine(id string) bool {
	return slices.ContainsFunc(all, func(s *Statement) bool {
		return slices.ContainsFunc(s.Lines, func(l reconcile.BankLine) bool { return l.ID == id })
	})
}

// Span reaches from the first day of any statement to the end of the last.
func (all Statements) Span() (span reconcile.Window) {
	for _, s := range all {
		for _, w := range s.Covered {
			span = reconcile.Window{From: times.Earlier(span.From, w.From), To: times.Later(span.To, w.To)}
		}
		if n := len(s.Lines); n > 0 {
			span = reconcile.Window{From: times.Earlier(span.From, s.Lines[0].BookedAt), To: times.Later(span.To, s.Lines[n-1].BookedAt.Add(times.Day))}
		}
	}
	return span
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

// Listed is what a check has just read of the providers' payouts.
type Listed struct {
	Payouts []reconcile.Payout
	// Incomplete is set when some provider's were not read, so that a credit which fits nothing may yet be one.
	Incomplete bool
}

// Sort says what each line is. The first call decides, so a check that lists payouts does that before it looks at any order.
func (r *Reading) Sort(ctx context.Context, listed Listed) (*Sorted, error) {
	r.sorting.Do(func() { r.sorted, r.sortErr = r.sort(ctx, listed) })
	return r.sorted, r.sortErr
}

func (r *Reading) sort(ctx context.Context, listed Listed) (*Sorted, error) {
	statements := r.Statements(ctx)
	links, err := reconcile.RecallLinks(ctx, r.Links)
	if err != nil {
		return nil, err
	}
	span := statements.Span()
	if span.Empty() {
		return Sort(Input{Statements: statements, Orders: NewOrders(&reconcile.Orders{}, nil)}), nil
	}
	remembered, err := r.Remembered(ctx, PayoutsFor(span))
	if err != nil {
		return nil, err
	}
	orders, err := r.readOrders(ctx, statements, links)
	if err != nil {
		return nil, err
	}
	return Sort(Input{
		Statements: statements, Orders: orders, Links: links, Accounts: r.Accounts,
		Payouts: newestOfEach(slices.Concat(listed.Payouts, remembered)), PayoutsIncomplete: listed.Incomplete,
	}), nil
}

// newestOfEach keeps the first reading of each payout, and puts them in order.
func newestOfEach(payouts []reconcile.Payout) []reconcile.Payout {
	seen := map[reconcile.Keyed]bool{}
	payouts = slices.DeleteFunc(payouts, func(p reconcile.Payout) bool {
		repeated := seen[keyOf(&p)]
		seen[keyOf(&p)] = true
		return repeated
	})
	slices.SortFunc(payouts, func(a, b reconcile.Payout) int {
		return cmp.Or(a.PaidAt.Compare(b.PaidAt), cmp.Compare(a.Provider, b.Provider), cmp.Compare(a.ID, b.ID))
	})
	return payouts
}

func keyOf(p *reconcile.Payout) reconcile.Keyed {
	return reconcile.Keyed{Provider: p.Provider, ID: p.ID}
}

// readOrders lists those of the statements' time, and asks for the older ones that a title names just as the shop writes them.
func (r *Reading) readOrders(ctx context.Context, statements Statements, links []reconcile.Link) (*Orders, error) {
	span := statements.Span()
	listed, err := r.Shop.List(ctx, reconcile.Window{From: span.From.Add(-longestWait), To: span.To.Add(longestLead)})
	if err != nil {
		return nil, err
	}
	var banks []string
	for _, s := range statements {
		banks = append(banks, s.Bank)
	}
	orders := NewOrders(listed, banks)
	keys := orders.unknownKeys(statements, links)
	if len(keys) == 0 {
		return orders, nil
	}
	older, err := r.Shop.Lookup(ctx, reconcile.Keys{OrderRefs: keys})
	if err != nil {
		return nil, err
	}
	orders.add(older)
	return orders, nil
}

const surroundings = 35 * times.Day

func (s *Orders) unknownKeys(statements Statements, links []reconcile.Link) (keys []string) {
	for _, l := range links {
		keys = append(keys, l.Orders...)
	}
	finder := s.index.Finder(nil)
	for _, statement := range statements {
		for i := range statement.Lines {
			keys = append(keys, finder.Unknown(statement.Lines[i].Title+" "+statement.Lines[i].CreditorRef)...)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(keys)))
}
