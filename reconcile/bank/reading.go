// Package bank says what each line of a bank statement is: a buyer's payment or a refund to one, a provider's payout, or other business.
//
// Sort decides that, and reads nothing. A Reading lasts for one check, and hands Sort the lines in question and all that bears on them.
// So a run, a look-up and the re-read before a fix get one answer, and none of them reads all history. The checker of orders sees
// the result as an ordinary provider's payments, and that of payouts as ties.
package bank

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"payrecon/reconcile"
)

// Reading reads nothing until it is asked, and no file twice. It is safe for concurrent use.
type Reading struct {
	// Accounts are all providers, the banks among them.
	Accounts []reconcile.Account
	Shop     reconcile.Shop
	// Links has those that people have made.
	Links reconcile.Memory
	// Remembered returns the payouts of a time that earlier runs saw.
	Remembered func(ctx context.Context, paid reconcile.Window) ([]reconcile.Payout, error)
	// Request returns what the check asks a bank to list. It is nil for a check of some keys.
	Request func(bank string) reconcile.ListRequest
	Now     time.Time

	opening    sync.Once
	statements Statements

	mutex   sync.Mutex
	listed  *Listed
	excerpt *excerpt
	sorted  *Sorted
	err     error
}

// Statements say what the files cover.
func (r *Reading) Statements(ctx context.Context) Statements {
	r.opening.Do(func() {
		for _, account := range r.Accounts {
			if account.IsBank() {
				r.statements = append(r.statements, openStatement(ctx, account))
			}
		}
	})
	return r.statements
}

// Listed is what a check has just read of the providers' payouts.
type Listed struct {
	Payouts []reconcile.Payout
	// Incomplete is set when some provider's were not read, so that a credit which fits nothing may yet be one.
	Incomplete bool
}

// SetPayouts must come before a check of a window looks at any order. Until then its payouts count as incomplete.
func (r *Reading) SetPayouts(listed Listed) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.listed = &listed
	r.sorted = nil
}

// Question names the lines that must be sorted just as they would be with all statements and orders at hand.
type Question struct {
	// Days are times of booking.
	Days    []reconcile.Window
	LineIDs []string
	// Payouts ask for the days in which they were due, and for the lines that they have received or that a person has linked to them.
	Payouts []reconcile.Payout
	// Completing asks also for all that Reservation needs to know of the lines.
	Completing bool

	orders []sought
}

// Sort says what the lines of a question are, and those of all earlier questions. In a check of a window, the first also asks
// for the lines of the listing. The result has other lines too, of which it may know too little.
func (r *Reading) Sort(ctx context.Context, q Question) (*Sorted, error) {
	statements := r.Statements(ctx)
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.excerpt == nil && r.err == nil {
		var days []reconcile.Window
		days, r.err = r.begin(ctx, statements)
		q.Days = slices.Concat(q.Days, days)
	}
	if r.err == nil {
		r.err = r.answer(ctx, q)
	}
	return r.sorted, r.err
}

// begin returns the days that the banks list.
func (r *Reading) begin(ctx context.Context, statements Statements) (days []reconcile.Window, err error) {
	links, err := reconcile.RecallLinks(ctx, r.Links)
	if err != nil {
		return nil, err
	}
	r.excerpt = newExcerpt(statements, r.Shop, links)
	if r.Request == nil {
		return nil, nil
	}
	for _, s := range statements.readable() {
		listing, err := s.list(ctx, r.Request(s.Bank))
		if err != nil {
			return nil, err
		}
		days = append(days, listing.toSort...)
	}
	return days, nil
}

// answer sorts what has been read, and reads what that shows to be lacking, until nothing is.
func (r *Reading) answer(ctx context.Context, q Question) error {
	e := r.excerpt
	q = q.withLinesOfPayouts(e.links)
	for _, days := range q.Days {
		e.undecided = reconcile.Without(e.undecided, days)
	}
	if err := e.surround(ctx, q.Days); err != nil {
		return err
	}
	if err := e.search(ctx, relatives{ids: q.LineIDs, orders: q.orders}); err != nil {
		return err
	}
	for {
		e.decideAllOnceWhole()
		if e.grown || r.sorted == nil {
			if err := r.sortAgain(ctx); err != nil {
				return err
			}
		}
		if !e.isWhole() {
			if err := e.fetchWhatBearsOn(ctx, r.sorted, q); err != nil {
				return err
			}
		}
		if !e.grown {
			return nil
		}
	}
}

func (r *Reading) sortAgain(ctx context.Context) error {
	e := r.excerpt
	var remembered []reconcile.Payout
	for _, span := range e.surrounded() {
		some, err := r.Remembered(ctx, PayoutsFor(widened(span, surroundings, surroundings)))
		if err != nil {
			return err
		}
		remembered = append(remembered, some...)
	}
	listed := cmp.Or(r.listed, &Listed{Incomplete: r.Request != nil})
	r.sorted = nil // It may be large, and is no longer needed.
	r.sorted = Sort(Input{
		Statements: e.statements, Orders: e.orders, Links: e.links, Accounts: r.Accounts,
		Payouts: newestOfEach(slices.Concat(listed.Payouts, remembered)), PayoutsIncomplete: listed.Incomplete,
	})
	e.grown = false
	return e.lookUpOrders(ctx, r.sorted.unknownNumbers())
}

// Decides reports whether a question has asked for all lines of a day.
func (r *Reading) Decides(day time.Time) bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return !contain(r.excerpt.undecided, day)
}

// withSorted lets read use the answer to a question, while no other question adds to the orders that it rests on.
func withSorted[T any](ctx context.Context, r *Reading, q Question, read func(*Sorted) T) (result T, err error) {
	if _, err := r.Sort(ctx, q); err != nil {
		return result, err
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.err != nil {
		return result, r.err
	}
	return read(r.sorted), nil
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
