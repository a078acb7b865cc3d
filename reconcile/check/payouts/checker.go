// Package payouts checks what the providers paid out against the shop's bank and its books.
package payouts

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/bank"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

const topic = reconcile.PayoutTopic

type Checker struct {
	Settings check.Settings
	// Books or Bank may be nil, but not both. Bank lasts for one check.
	Books    reconcile.Books
	Bank     *bank.Reading
	Accounts []reconcile.Account
	// Grace is how long the books may take over a payout.
	Grace time.Duration
}

// state is what the checker keeps between runs. It is stored as JSON.
type state struct {
	// Since is the start of the first window. Older entries of the books are not questioned.
	Since time.Time `json:"since,omitzero"`
	// Watched are the ids that the next run judges again.
	Watched []string `json:"watched,omitempty"`
	// BankSince is the start of the first window with a bank. ListedFrom is how far back each provider has listed for the bank's sake.
	BankSince  time.Time            `json:"bank_since,omitzero"`
	ListedFrom map[string]time.Time `json:"listed_from,omitempty"`
}

func (*Checker) Topic() reconcile.Topic { return topic }

func (c *Checker) payers() []reconcile.Account {
	return check.AccountsThat[reconcile.Payer](c.Accounts)
}

func (c *Checker) Sources() []reconcile.Source { return check.SourcesOf(topic, c.payers()) }

// Check judges the listed payouts, the books' entries, and the recent payouts that earlier runs saw.
func (c *Checker) Check(ctx context.Context, scope check.Scope, open []*reconcile.Case) (check.Result, error) {
	before, err := check.State[state](&scope, topic)
	if err != nil {
		return check.Result{}, err
	}
	feeds := check.Feeds(&scope, topic, c.payers(), c.Settings.Settle)
	rows, books, err := c.entries(ctx)
	if err != nil {
		return check.Result{Reads: check.Reads(&scope, topic, err, feeds, c.Settings.Settle)}, nil
	}
	after := c.begun(&scope, before)
	cases := check.CasesByID(open, topic)
	ids := scope.Keys
	if !scope.ByKeys() {
		ids = slices.Concat(before.Watched, slices.Collect(maps.Keys(cases)), c.entriesInScope(&scope, rows, after.Since), scope.RecallPayouts)
	}
	ids = slices.Compact(slices.Sorted(slices.Values(ids)))

	var widened map[string]time.Time
	if c.Bank != nil {
		widened = c.widenListings(ctx, &scope, feeds, before.ListedFrom)
	}
	payers := c.read(ctx, &scope, feeds, ids, cases)
	j := judge{settle: c.Settings.Settle, grace: c.Grace, now: scope.Now, books: books, withoutBooks: c.Books == nil}
	ids = c.withListed(&scope, ids, payers)
	if c.Bank != nil {
		q, err := question(ctx, &scope, ids, payers, cases)
		if err != nil {
			return check.Result{}, err
		}
		j.bank = c.readBank(ctx, &scope, payers, q, bankSince(&scope, after))
		after.ListedFrom = listedSince(before.ListedFrom, widened, feeds)
	}
	recalled, err := j.bank.recalledInScope(ctx, &scope, payers)
	if err != nil {
		return check.Result{}, err
	}
	ids = slices.Concat(ids, recalled, j.bank.depositsInScope(&scope))
	transfers := pair(ids, payers, byID(rows), cases)
	if err := j.bank.attach(ctx, transfers, payers); err != nil {
		return check.Result{}, err
	}
	result, watched := c.assessAll(&scope, transfers, payers, j)
	if scope.Continues() && check.FailedFeed(feeds, "") == nil {
		result.Assessments = c.Settings.Overdue(topic, result.Assessments, open, scope.Now)
	}
	after.Watched = stillWatched(watched, result.Assessments)
	result.Reads = check.Reads(&scope, topic, nil, feeds, c.Settings.Settle)
	result.Notes = notes(payers)
	if scope.Movements {
		result.Covered = covered(scope.Window, books, payers)
		result.Movements = movements(scope.Window, result.Payouts)
		if result.Month.Arrivals, err = j.bank.monthArrivals(ctx, scope.Window, payers, result.Payouts); err != nil {
			return check.Result{}, err
		}
	}
	result.States, err = check.KeepState(topic, after)
	return result, err
}

func (c *Checker) entries(ctx context.Context) ([]reconcile.Entry, []reconcile.Window, error) {
	if c.Books == nil {
		return nil, []reconcile.Window{reconcile.AllTime}, nil
	}
	return c.Books.Entries(ctx)
}

// begun notes where the first continuing run starts.
func (c *Checker) begun(scope *check.Scope, s state) state {
	if !scope.Continues() {
		return s
	}
	start := scope.WindowOf(reconcile.Source{Topic: topic}, c.Settings.Settle).From
	s.Since = cmp.Or(s.Since, start)
	if c.Bank != nil {
		s.BankSince = cmp.Or(s.BankSince, start)
	}
	return s
}

// bankSince is the time from which the statements must show what became of a payout.
func bankSince(scope *check.Scope, s state) time.Time {
	switch {
	case scope.ByKeys():
		return time.Time{}
	case scope.Continues():
		return s.BankSince
	}
	return times.Earlier(scope.Window.From, s.BankSince)
}

func byID(rows []reconcile.Entry) map[string][]reconcile.Entry {
	entries := map[string][]reconcile.Entry{}
	for _, e := range rows {
		if reconcile.IsKey(e.ID) {
			entries[e.ID] = append(entries[e.ID], e)
		}
	}
	return entries
}

// entriesInScope are those of an explicit window, or the recent ones since payouts were first checked.
func (c *Checker) entriesInScope(scope *check.Scope, rows []reconcile.Entry, since time.Time) (ids []string) {
	window := scope.Window
	if scope.Continues() {
		window = reconcile.Window{From: times.Later(since, scope.Now.Add(-c.Settings.Horizon)), To: times.Never}
	}
	for _, e := range rows {
		if reconcile.IsKey(e.ID) && !e.Excluded && (window.Contains(e.PaidAt) || e.PaidAt.IsZero()) {
			ids = append(ids, e.ID)
		}
	}
	return ids
}

// read takes the payouts with the ids from memory, and asks the providers for those that may have changed unlisted.
func (c *Checker) read(ctx context.Context, scope *check.Scope, feeds []*check.Feed, ids []string, cases map[string][]*reconcile.Case) []*payer {
	payers := make([]*payer, len(feeds))
	for i, f := range feeds {
		checkpoint := scope.Coverage[f.Read.Source]
		payers[i] = &payer{feed: f, span: reconcile.Window{From: checkpoint.Since, To: checkpoint.Reached}}
	}
	check.ReadFeeds(feeds, func(i int, f *check.Feed) (err error) {
		payers[i].known, err = recallPayouts(ctx, &f.Account, ids)
		return err
	})
	mayHaveChanged := func(p *reconcile.Payout) bool {
		hasOpenCase := cases[p.ID] != nil && !check.AllAccepted(cases[p.ID])
		awaitsItems := p.Breakdown == nil && scope.Now.Sub(p.PaidAt) < bankDelay
		return p.Status == reconcile.Pending || scope.ByKeys() || scope.Sums(p.PaidAt) || !scope.TrustsEvidence() && (hasOpenCase || awaitsItems)
	}
	unsure := slices.DeleteFunc(slices.Clone(ids), func(id string) bool {
		known := payoutsWithID(payers, id)
		accepted := scope.Continues() && check.AllAccepted(cases[id])
		return (len(known) > 0 || accepted) && !slices.ContainsFunc(known, mayHaveChanged)
	})
	check.ReadFeeds(feeds, func(i int, _ *check.Feed) error { return payers[i].read(ctx, scope, unsure) })
	return payers
}

// withListed leaves out the payouts after an explicit window and long before it, which were listed only for the bank's sake.
func (c *Checker) withListed(scope *check.Scope, ids []string, payers []*payer) []string {
	if scope.ByKeys() {
		return ids
	}
	for _, p := range payers {
		for _, payout := range p.listing.Payouts {
			longBefore := scope.Movements && payout.PaidAt.Before(scope.Window.From.Add(-bankDelay))
			if c.Bank == nil || scope.Continues() || payout.PaidAt.Before(scope.Window.To) && !longBefore {
				ids = append(ids, payout.ID)
			}
		}
	}
	return ids
}

// assessAll also returns the payouts to judge again: those that are unsettled, and the recent ones, whose entry may yet be changed.
func (c *Checker) assessAll(scope *check.Scope, transfers []*transfer, payers []*payer, j judge) (result check.Result, watched []string) {
	news := map[*reconcile.Payout]bool{}
	for _, p := range payers {
		for _, payout := range p.news {
			news[payout] = true
		}
	}
	for _, t := range transfers {
		if t.payout != nil {
			t.payout.Booked = t.booked()
		}
		a := c.assess(scope, t, payers, j)
		if !a.Settled() || t.payout != nil && scope.Now.Sub(t.paidAt()) < c.Settings.Horizon {
			watched = append(watched, t.id)
		}
		wanted := news[t.payout] || t.newlyTied || len(a.Cases) > 0 || scope.ByKeys() || t.payout != nil && scope.Sums(t.paidAt())
		if t.payout == nil && len(t.entries)+len(t.deposits)+len(a.Cases) == 0 && !a.Blind || a.Settled() && !wanted {
			continue
		}
		if a.Standing != reconcile.Excluded {
			result.Counts.Payouts++
		}
		if a.Standing == reconcile.Matched && len(a.Cases) == 0 && !scope.ByKeys() {
			result.Counts.Matched++
		} else {
			result.Assessments = append(result.Assessments, a)
		}
		if t.payout != nil {
			result.Payouts = append(result.Payouts, *t.payout)
		}
	}
	slices.SortStableFunc(result.Payouts, func(a, b reconcile.Payout) int { return a.PaidAt.Compare(b.PaidAt) })
	return result, watched
}

// stillWatched leaves out, once each, what a person has given up.
func stillWatched(watched []string, assessments []check.Assessment) []string {
	for _, a := range assessments {
		if !a.GivenUp {
			continue
		}
		if at := slices.Index(watched, a.ID); at >= 0 {
			watched = slices.Delete(watched, at, at+1)
		}
	}
	return watched
}

func notes(payers []*payer) (notes []string) {
	for _, p := range payers {
		for _, note := range p.listing.Notes {
			notes = append(notes, p.feed.Account.Name+": "+note)
		}
	}
	return notes
}
