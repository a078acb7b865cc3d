package bank

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// Providers are the accounts, with each bank's lines presented as payments.
func (r *Reading) Providers() []reconcile.Account {
	accounts := slices.Clone(r.Accounts)
	for i, account := range accounts {
		if account.IsBank() {
			accounts[i].Provider = &provider{reading: r, account: account}
		}
	}
	return accounts
}

type provider struct {
	reading *Reading
	account reconcile.Account
}

func (p *provider) Abilities() reconcile.Abilities { return p.account.Provider.Abilities() }

func (p *provider) newBatch() *reconcile.Payments { return &reconcile.Payments{SavedAt: p.reading.Now} }

// cursor is stored as JSON.
type cursor struct {
	Files []byte `json:"files,omitempty"`
	// Days digest what the lines of each day were taken for, by the start of the day in seconds since 1970. That can change
	// although no file does: a payout becomes known, an order is restored, or a setting is edited.
	Days map[int64]uint64 `json:"days,omitempty"`
	// Withheld are the days that have credits which no listing has returned yet.
	Withheld []int64 `json:"withheld,omitempty"`
}

// recently is the time at the end of the statements that every scheduled run sorts again.
const recently = 7 * times.Day

// listing is a bank's, with what the last one left.
type listing struct {
	reconcile.BankListing
	before cursor
	// toSort are its days and the time that it covers, and the days whose lines may now be taken for something else.
	toSort []reconcile.Window
}

func (s *Statement) list(ctx context.Context, request reconcile.ListRequest) (listing, error) {
	before := reconcile.DecodeCursor[cursor](request.Cursor)
	request.Cursor = before.Files
	listed, err := s.source.ListDays(ctx, request)
	if err != nil {
		return listing{}, err
	}
	toSort := slices.Concat(listed.Days, []reconcile.Window{listed.Covered})
	if request.Resume {
		end := times.Earlier(s.booked.To, request.Window.To)
		toSort = append(toSort, reconcile.Window{From: end.Add(-recently), To: end})
	}
	for _, day := range before.Withheld {
		toSort = append(toSort, wholeDay(time.Unix(day, 0)))
	}
	return listing{listed, before, toSort}, nil
}

// List returns the payments of the days that the bank lists and, if it resumes, of the days whose lines are now taken for something else.
func (p *provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	statement := p.reading.Statements(ctx).of(p.account.Name)
	if statement.Err != nil {
		return reconcile.Listing{}, statement.Err
	}
	listed, err := statement.list(ctx, request)
	if err != nil {
		return reconcile.Listing{}, err
	}
	return withSorted(ctx, p.reading, Question{Days: listed.toSort}, func(s *Sorted) reconcile.Listing {
		isOthers := func(l *line) bool { return l.statement != statement }
		decided := slices.DeleteFunc(p.reading.decided(s), isOthers)
		after := s.cursorAfter(listed, decided)
		lines := slices.DeleteFunc(decided, func(l *line) bool {
			// A listing must have all payments of the time that it covers, and that reaches beyond the days of the new statements.
			isListed := listed.Covered.Contains(l.BookedAt) || contain(listed.Days, l.BookedAt)
			return !isListed && (!request.Resume || listed.before.Days[dayOf(l)] == after.Days[dayOf(l)])
		})
		notes := slices.Concat(listed.Notes, untracedNotes(lines))
		if request.Resume && !p.reading.excerpt.isWhole() {
			lines = append(lines, slices.DeleteFunc(s.related(lines), func(l *line) bool { return isOthers(l) || !l.restsOnOtherLines() })...)
		}
		answer := s.answer(slices.DeleteFunc(lines, func(l *line) bool { return l.head().role == withheld }), p.newBatch())
		encoded, _ := json.Marshal(after) // these types always encode
		return reconcile.Listing{
			Payments: answer.Payments, Links: answer.Links,
			Covered: listed.Covered, Gaps: listed.Gaps, Cursor: encoded, Notes: notes, Lacking: listed.Lacking,
		}
	})
}

// restsOnOtherLines reports whether a new line may have changed what this one is: by showing that a credit may have a typo,
// or by being the refund that a debit without a number was taken for.
func (l *line) restsOnOtherLines() bool {
	if l.credit() {
		return l.suspect && l.role != buyers
	}
	return len(l.orders) == 0 && (l.role == buyers || l.role == unplaced)
}

// decided are the lines of the days that questions have asked for. The caller holds the mutex.
func (r *Reading) decided(s *Sorted) []*line {
	return slices.DeleteFunc(slices.Clone(s.lines), func(l *line) bool { return contain(r.excerpt.undecided, l.BookedAt) })
}

// cursorAfter keeps the digests of the days that were not sorted again.
func (s *Sorted) cursorAfter(listed listing, decided []*line) cursor {
	after := cursor{Files: listed.Cursor, Days: map[int64]uint64{}}
	maps.Copy(after.Days, listed.before.Days)
	maps.Copy(after.Days, s.digestDays(decided))
	for _, l := range decided {
		if l.role == withheld && !slices.Contains(after.Withheld, dayOf(l)) {
			after.Withheld = append(after.Withheld, dayOf(l))
		}
	}
	return after
}

func dayOf(l *line) int64 { return l.BookedAt.Truncate(times.Day).Unix() }

func (s *Sorted) digestDays(lines []*line) map[int64]uint64 {
	days := map[int64]uint64{}
	var d reconcile.Digest
	for _, l := range lines {
		d = d[:0].Text(l.ID).Text(l.head().ID).Amount(l.Amount).Number(uint64(l.role))
		if l.Pending {
			d = d.Text("pending")
		}
		for _, at := range l.orders {
			d = d.Text(s.orders.id(at))
		}
		days[dayOf(l)] += d.Sum()
	}
	return days
}

func untracedNotes(lines []*line) (notes []string) {
	counts := map[string]int{}
	for _, l := range lines {
		if l.role == untraced {
			counts[l.senders[0].Name]++
		}
	}
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		notes = append(notes, fmt.Sprintf("deposits from %s are counted as excluded (%d), since it shows no payouts to compare them with", name, counts[name]))
	}
	return notes
}

// Withheld are the ids of the credits that no listing returns until all providers' payouts are known.
func (r *Reading) Withheld(ctx context.Context) ([]string, error) {
	return withSorted(ctx, r, Question{}, func(s *Sorted) (ids []string) {
		for _, l := range r.decided(s) {
			if l.role == withheld {
				ids = append(ids, l.ID)
			}
		}
		return ids
	})
}

func (p *provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	statement := p.reading.Statements(ctx).of(p.account.Name)
	if statement.Err != nil {
		return reconcile.Answer{}, statement.Err
	}
	var q Question
	for _, query := range queries {
		q.LineIDs = append(q.LineIDs, query.PaymentIDs...)
		for _, ref := range query.OrderRefs {
			q.orders = append(q.orders, soughtOrder(ref, query.Created))
		}
	}
	return withSorted(ctx, p.reading, q, func(s *Sorted) reconcile.Answer {
		lines := s.linesIn(Question{LineIDs: q.LineIDs})
		for _, o := range q.orders {
			lines = append(lines, s.linesOfOrder(o.text)...)
		}
		answer := s.answer(slices.DeleteFunc(lines, func(l *line) bool { return l.statement != statement }), p.newBatch())
		for _, id := range q.LineIDs {
			// A case may remember such a line as a payment of its own, from before the statement of the line that it undoes came.
			if l := s.byID[reconcile.Keyed{Provider: p.account.Name, ID: id}]; l != nil && l.partOf != nil {
				answer.Payments[0].Add(&reconcile.Payment{ID: l.ID, Method: Method, Currency: l.Currency, CreatedAt: l.BookedAt, Excluded: true})
			}
		}
		answer.Doubts = statement.doubts(queries)
		return answer
	})
}

// linesOfOrder are those that pay or refund the orders with an id or a reference.
func (s *Sorted) linesOfOrder(number string) (lines []*line) {
	for _, at := range s.orders.index.Exactly(number) {
		lines = slices.Concat(lines, s.paidBy[at], s.refundedBy[at])
	}
	return lines
}

// doubts are about the orders whose transfer could be on a day that the statements lack.
func (s *Statement) doubts(queries []reconcile.Query) (doubts []reconcile.Doubt) {
	for i, query := range queries {
		if query.Created.IsZero() {
			continue
		}
		switch s.Reach(query.Created, times.Later(query.Created, query.Changed)) {
		case NotYet:
			doubts = append(doubts, reconcile.Doubt{Query: i, Lagging: true, Reason: "the statements end at " + words.Date(s.end())})
		case Lacks:
			doubts = append(doubts, reconcile.Doubt{Query: i, Reason: "the statements do not cover the time of the order"})
		}
	}
	return doubts
}

func (s *Statement) end() time.Time { return s.Covered[len(s.Covered)-1].To }
