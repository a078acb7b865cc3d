package bank

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/titles"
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

	indexing sync.Once
	// byOrder has the lines of each order, by its id and its reference.
	byOrder map[string][]*line
}

func (p *provider) Abilities() reconcile.Abilities { return p.account.Provider.Abilities() }

func (p *provider) sorted(ctx context.Context) (*Sorted, error) {
	if err := p.reading.Statements(ctx).of(p.account.Name).Err; err != nil {
		return nil, err
	}
	return p.reading.Sort(ctx, Listed{})
}

func (p *provider) newBatch() *reconcile.Payments { return &reconcile.Payments{SavedAt: p.reading.Now} }

// cursor is stored as JSON.
type cursor struct {
	Files []byte `json:"files,omitempty"`
	// Days digest what the lines of each day were taken for, by the start of the day in seconds since 1970. That can change
	// although no file does: a payout becomes known, an order is restored, or a setting is edited.
	Days map[int64]uint64 `json:"days,omitempty"`
}

// List returns the payments of the lines that the bank lists and, if it resumes, of the days whose lines are now taken for something else.
func (p *provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	var before cursor
	if json.Unmarshal(request.Cursor, &before) != nil {
		// It is blank, or was left by a provider of another type. All files are then new.
		before = cursor{}
	}
	request.Cursor = before.Files
	s, err := p.sorted(ctx)
	if err != nil {
		return reconcile.Listing{}, err
	}
	listed, err := p.account.Provider.(reconcile.Bank).ListLines(ctx, request)
	if err != nil {
		return reconcile.Listing{}, err
	}
	own := slices.DeleteFunc(slices.Clone(s.lines), func(l *line) bool { return l.statement.Bank != p.account.Name })
	after := cursor{Files: listed.Cursor, Days: s.digestDays(own)}
	isListed := make(map[string]bool, len(listed.Lines))
	for i := range listed.Lines {
		isListed[listed.Lines[i].ID] = true
	}
	lines := slices.DeleteFunc(own, func(l *line) bool {
		day := dayOf(l)
		// A listing must have all payments of the time that it covers, and that reaches beyond the days of the new statements.
		isCovered := listed.Covered.Contains(l.BookedAt)
		return !isListed[l.ID] && !isCovered && (!request.Resume || before.Days[day] == after.Days[day])
	})
	notes := slices.Concat(listed.Notes, untracedNotes(lines))
	answer := s.answer(slices.DeleteFunc(lines, func(l *line) bool { return l.head().role == withheld }), p.newBatch())
	encoded, err := json.Marshal(after)
	return reconcile.Listing{
		Payments: answer.Payments, Links: answer.Links,
		Covered: listed.Covered, Gaps: listed.Gaps, Cursor: encoded, Notes: notes, Lacking: listed.Lacking,
	}, err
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
func (s *Sorted) Withheld() (ids []string) {
	for _, l := range s.lines {
		if l.role == withheld {
			ids = append(ids, l.ID)
		}
	}
	return ids
}

func (p *provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	statement := p.reading.Statements(ctx).of(p.account.Name)
	if statement.Err != nil {
		return reconcile.Answer{}, statement.Err
	}
	if p.reading.ByKeys && !statement.mayConcern(queries) {
		return reconcile.Answer{Doubts: statement.doubts(queries)}, nil
	}
	s, err := p.sorted(ctx)
	if err != nil {
		return reconcile.Answer{}, err
	}
	p.indexing.Do(func() { p.byOrder = s.linesByOrder(statement) })
	var lines []*line
	for _, query := range queries {
		for _, ref := range query.OrderRefs {
			lines = append(lines, p.byOrder[ref]...)
		}
		for _, id := range query.PaymentIDs {
			if l := s.byID[reconcile.Keyed{Provider: p.account.Name, ID: id}]; l != nil {
				lines = append(lines, l)
			}
		}
	}
	answer := s.answer(lines, p.newBatch())
	answer.Doubts = statement.doubts(queries)
	return answer, nil
}

func (s *Sorted) linesByOrder(statement *Statement) map[string][]*line {
	byOrder := map[string][]*line{}
	for _, l := range s.lines {
		if l.statement != statement {
			continue
		}
		for _, at := range l.orders {
			o := s.orders.get(at)
			byOrder[o.id] = append(byOrder[o.id], l)
			if o.number() != o.id {
				byOrder[o.number()] = append(byOrder[o.number()], l)
			}
		}
	}
	return byOrder
}

// mayConcern reports whether any line has one of the ids, or mentions one of the orders however weakly.
// A line that a person has linked is asked for by its id.
func (s *Statement) mayConcern(queries []reconcile.Query) bool {
	index := titles.NewIndex(len(queries))
	ids := map[string]bool{}
	for _, query := range queries {
		for _, ref := range query.OrderRefs {
			index.Add(ref, 0)
		}
		for _, id := range query.PaymentIDs {
			ids[id] = true
		}
	}
	finder := index.Finder(s.Pattern)
	for i := range s.Lines {
		l := &s.Lines[i]
		if ids[l.ID] || slices.ContainsFunc(l.AltIDs, func(id string) bool { return ids[id] }) || len(finder.Find(textsOf(l))) > 0 {
			return true
		}
	}
	return false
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
