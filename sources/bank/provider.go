package bank

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

// Provider is a reconcile.Bank. Each call looks at the files anew, so it cannot go stale.
type Provider struct {
	source   statement.Source
	reader   *reader
	reading  uint64 // a hash of the reader's settings
	arrivals statement.Arrivals
	rules    []LineRule
	pattern  *regexp.Regexp
	memory   reconcile.Memory // nil if nothing is remembered of the files
	progress func(int)

	mutex sync.Mutex
	// recent keeps the lines of the files that this process has read, for as long as those do not change.
	recent *archive
}

func (p *Provider) Abilities() reconcile.Abilities {
	// A transfer that is ordered before a long weekend is booked after it.
	return reconcile.Abilities{Lists: true, FromFiles: true, MovesRefunds: true, RefundsWithin: 5 * 24 * time.Hour}
}

func (p *Provider) OrderPattern() *regexp.Regexp { return p.pattern }

// List says what the statements cover and lack. It returns no payments; see reconcile.Bank.
func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	l, err := p.ListDays(ctx, request)
	return reconcile.Listing{Covered: l.Covered, Gaps: l.Gaps, Cursor: l.Cursor, Notes: l.Notes, Lacking: l.Lacking}, err
}

func (p *Provider) Lookup(context.Context, []reconcile.Query) (reconcile.Answer, error) {
	return reconcile.Answer{}, nil
}

func (p *Provider) ListDays(ctx context.Context, request reconcile.ListRequest) (reconcile.BankListing, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a, err := p.openArchive(ctx, p.recent)
	if err != nil {
		return reconcile.BankListing{}, err
	}
	p.recent = a
	// Other rules make other payments of the same lines, so all are listed again.
	settings := xxhash.Sum64String(fmt.Sprint(cursorVersion, p.reading, p.rules, p.pattern))
	var before cursor
	if request.Resume {
		before = reconcile.DecodeCursor[cursor](request.Cursor)
	}
	writings, err := before.forgetRewritten(a.files)
	if err != nil {
		return reconcile.BankListing{}, err
	}
	listed := slices.DeleteFunc(slices.Clone(a.files), func(file *archivedFile) bool {
		_, known := before.Files[fileKey(file)]
		return known && before.Settings == settings
	})
	days := map[day]bool{}
	for _, file := range listed {
		for _, s := range file.summaries {
			for _, total := range s.Days {
				if request.Resume || request.Window.Contains(total.Day.start(p.reader.parts.Location())) {
					days[total.Day] = true
				}
			}
		}
	}
	listing, after, err := p.assess(ctx, a, request, before, listed)
	if err != nil {
		return reconcile.BankListing{}, err
	}
	after.Settings = settings
	after.Writings = writings
	for _, d := range slices.Sorted(maps.Keys(days)) {
		listing.Days = append(listing.Days, p.window(d, d+1))
	}
	listing.Cursor, err = json.Marshal(after)
	return listing, err
}

func (p *Provider) FindLines(ctx context.Context, query reconcile.BankQuery) (reconcile.BankAnswer, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	a, err := p.openArchive(ctx, p.recent)
	if err != nil {
		return reconcile.BankAnswer{}, err
	}
	p.recent = a
	var found []*line
	for _, find := range []func(context.Context, *archive, reconcile.BankQuery) ([]*line, error){p.findByID, p.findBySpan, p.findByText, p.findByParty, p.findByAmount} {
		lines, err := find(ctx, a, query)
		if err != nil {
			return reconcile.BankAnswer{}, err
		}
		found = append(found, lines...)
	}
	lines, err := p.answer(ctx, a, found)
	answer := reconcile.BankAnswer{Lines: lines, Covered: a.covered, Gaps: a.gaps}
	if days := slices.Collect(maps.Keys(a.filesOn)); len(days) > 0 {
		answer.Booked = p.window(slices.Min(days), slices.Max(days)+1)
	}
	for _, s := range a.statements {
		answer.Currencies = append(answer.Currencies, s.Currencies...)
	}
	answer.Currencies = slices.Compact(slices.Sorted(slices.Values(answer.Currencies)))
	return answer, err
}

func (p *Provider) findByID(ctx context.Context, a *archive, query reconcile.BankQuery) ([]*line, error) {
	ids, days := setOf(query.IDs), map[day]bool{}
	for _, id := range query.IDs {
		days[dayOfDigest(id)] = true
	}
	byDigest, err := a.lines(ctx, days, func(l *line) bool {
		return slices.ContainsFunc(l.sightings, func(s sighting) bool { return ids[s.digest] })
	})
	if err != nil {
		return nil, err
	}
	byReference, err := a.withReferences(ctx, query.IDs)
	return append(byDigest, byReference...), err
}

func (p *Provider) findBySpan(ctx context.Context, a *archive, query reconcile.BankQuery) ([]*line, error) {
	days := map[day]bool{}
	for d := range a.filesOn {
		start := d.start(p.reader.parts.Location())
		if slices.ContainsFunc(query.Spans, func(span reconcile.Window) bool { return span.Contains(start) }) {
			days[d] = true
		}
	}
	return a.lines(ctx, days, func(*line) bool { return true })
}

// searchSince finds the entries that fit, among those that are not older than the query allows.
func (p *Provider) searchSince(a *archive, query reconcile.BankQuery, fits func(*entry) bool) search {
	var since day
	if !query.Since.IsZero() {
		since = dayOf(query.Since.In(p.reader.parts.Location()))
	}
	return search{
		catalog: a.others,
		among:   func(s *summary) bool { return len(s.Days) > 0 && s.Days[len(s.Days)-1].Day >= since },
		fits:    func(e *entry) bool { return e.day >= since && fits(e) },
	}
}

func (p *Provider) findByParty(ctx context.Context, a *archive, query reconcile.BankQuery) ([]*line, error) {
	var keys []uint64
	for _, party := range query.CreditsFrom {
		keys = append(keys, partyKey(party, true))
	}
	for _, party := range query.DebitsTo {
		keys = append(keys, partyKey(party, false))
	}
	sought := setOf(keys)
	s := p.searchSince(a, query, func(e *entry) bool {
		return slices.ContainsFunc(e.partyKeys(), func(key uint64) bool { return sought[key] })
	})
	s.keys = keys
	return a.find(ctx, s)
}

func (p *Provider) findByText(ctx context.Context, a *archive, query reconcile.BankQuery) ([]*line, error) {
	finder := newTextFinder(query.Texts)
	s := p.searchSince(a, query, finder.finds)
	for text := range finder.texts {
		key, indexed := soughtKey(text)
		if !indexed {
			s.catalog = nil
		}
		s.keys = append(s.keys, key)
	}
	return a.find(ctx, s)
}
