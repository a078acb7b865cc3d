package bank

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cespare/xxhash/v2"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

const (
	// cursorVersion rises when files must be read and listed again.
	cursorVersion = 5
	// daysOfInterest is how long before the first run a missing statement still matters, and how long an account may go without one.
	daysOfInterest = 35
	// maxFaultsNamed keeps a report short.
	maxFaultsNamed = 5
)

// cursor is what a scheduled run hands to the next.
type cursor struct {
	Settings uint64               `json:"settings,string"`
	Files    map[string]knownFile `json:"files"` // by fileKey
	// Writings tell of a file that has changed and kept its fileKey.
	Writings map[string]statement.Writing `json:"writings,omitzero"`
	// Latest is the last statement with balances of each account, which the next must follow even if its file has been put away.
	Latest  []*summary        `json:"latest,omitzero"`
	History statement.History `json:"history"`
}

type knownFile struct {
	// Coverage includes the days before its statements that the balances show to have had no lines.
	Coverage statement.Coverage `json:"coverage,omitzero"`
	// Follows is set once each of its statements was seen to follow an earlier one, which may then be put away.
	Follows bool `json:"follows,omitzero"`
}

func fileKey(file *archivedFile) string {
	return strconv.FormatUint(xxhash.Sum64String(file.Identity()), 36)
}

// forgetRewritten takes the files whose content has changed out of the cursor, and returns the Writings of the next.
func (c *cursor) forgetRewritten(files []*archivedFile) (map[string]statement.Writing, error) {
	writings := map[string]statement.Writing{}
	for _, file := range files {
		key := fileKey(file)
		if _, known := c.Files[key]; !known {
			writings[key] = file.Writing()
			continue
		}
		writing, rewritten, err := file.RewrittenSince(c.Writings[key])
		if err != nil {
			return nil, masked{err}
		}
		if rewritten {
			delete(c.Files, key)
		}
		writings[key] = writing
	}
	return writings, nil
}

func (p *Provider) window(from, to day) reconcile.Window {
	location := p.reader.parts.Location()
	return reconcile.Window{From: from.start(location), To: to.start(location)}
}

// chained is what the chain of balances shows.
type chained struct {
	files  map[string]knownFile
	breaks []link
	latest []*summary
}

// follow links the statements to one another, and to what the last run knew.
func (p *Provider) follow(a *archive, before cursor) chained {
	statements := slices.Clone(a.statements)
	for _, s := range before.Latest {
		isPresent := func(other *summary) bool {
			return other.Balances != nil && other.Last == s.Last && *other.Balances == *s.Balances
		}
		if s != nil && s.Balances != nil && !slices.ContainsFunc(a.statements, isPresent) {
			statements = slices.Insert(statements, 0, s)
		}
	}
	links := map[*summary]link{}
	var found chained
	for _, l := range linkStatements(statements) {
		links[l.statement] = l
		if l.previous == nil {
			found.latest = append(found.latest, l.statement)
		} else if last := &found.latest[len(found.latest)-1]; l.statement.Last >= (*last).Last && l.statement.Fault == "" && !l.broken {
			*last = l.statement
		}
	}
	found.files = map[string]knownFile{}
	for _, file := range a.files {
		if known := before.Files[fileKey(file)]; known.Follows {
			found.files[fileKey(file)] = known
			continue
		}
		known := knownFile{Follows: true}
		for _, s := range file.summaries {
			known.Coverage = append(known.Coverage, s.Coverage...)
			l := links[s]
			switch {
			case l.previous == nil:
				known.Follows = false
			case l.broken && !p.arrivals.IsQuietDate(p.window(l.between()).From):
				known.Follows = false
				found.breaks = append(found.breaks, l)
			case l.unproved:
				// The days between are judged by their dates, as for files without balances.
			case !l.broken && l.previous.Last < s.First:
				// The earlier statement's last day is included, as it may have been downloaded before that day was over.
				known.Coverage = append(known.Coverage, statement.CoverPeriod(p.window(l.previous.Last, s.First))...)
			}
		}
		found.files[fileKey(file)] = known
	}
	return found
}

// arrivalsFor expects no lines at weekends of a bank that has never booked one then.
func (p *Provider) arrivalsFor(a *archive) statement.Arrivals {
	for d := range a.filesOn {
		if weekday := d.start(time.UTC).Weekday(); weekday == time.Saturday || weekday == time.Sunday {
			return p.arrivals
		}
	}
	return p.arrivals.WithQuietWeekends()
}

// assess says what a listing of some of the files covers and lacks, and what the next must know.
func (p *Provider) assess(ctx context.Context, a *archive, request reconcile.ListRequest, before cursor, listed []*archivedFile) (listing reconcile.BankListing, after cursor, err error) {
	chain := p.follow(a, before)
	coverageOf := func(files []*archivedFile) (each []statement.Coverage) {
		for _, file := range files {
			each = append(each, chain.files[fileKey(file)].Coverage)
		}
		return each
	}
	present, arrivals := coverageOf(a.files), p.arrivalsFor(a)
	listing.Covered, listing.Notes = arrivals.Covered(request, slices.Concat(present...), coverageOf(listed))
	listing.Gaps = len(listing.Notes) > 0

	var gone, broken statement.Coverage
	for key, file := range before.Files {
		if _, found := chain.files[key]; !found {
			gone = append(gone, file.Coverage...)
		}
	}
	for _, l := range chain.breaks {
		if days := p.window(l.between()); !days.Empty() {
			broken = append(broken, statement.CoverPeriod(days)...)
		}
	}
	history, late := arrivals.Lacking(before.History, request.Window, present, gone, broken)

	matters := request.Window
	if request.Resume {
		matters = reconcile.Window{From: history.FirstRun.AddDate(0, 0, -daysOfInterest), To: request.Window.To.AddDate(1, 0, 0)}
	}
	if listing.Lacking, err = p.faults(ctx, a, chain.breaks, matters, request.Resume); err != nil {
		return listing, after, err
	}
	listing.Gaps = listing.Gaps || len(listing.Lacking) > 0
	if request.Resume && !slices.ContainsFunc(a.statements, func(s *summary) bool { return !s.Partial }) && listing.Covered.Empty() {
		late = []string{"the files are reports or notifications without closing balances, which need not show every line; add the statements, such as camt.053"}
	}
	if request.Resume {
		listing.Lacking = slices.Concat(listing.Lacking, late, p.stoppedAccounts(a, matters))
	}
	listing.Notes = append(listing.Notes, notesOn(listed, chain.latest)...)
	return listing, cursor{Files: chain.files, Latest: chain.latest, History: history}, nil
}

// faults names the broken proofs that touch a span of time or, with anyUnbalanced, also the statements of any age that do not add up.
func (p *Provider) faults(ctx context.Context, a *archive, breaks []link, span reconcile.Window, anyUnbalanced bool) ([]string, error) {
	touches := func(first, last day) bool {
		days := p.window(first, last+1)
		return days.From.Before(span.To) && span.From.Before(days.To)
	}
	faults, err := a.unidentifiedTables(ctx, touches)
	if err != nil {
		return nil, err
	}
	for _, s := range a.statements {
		if s.Fault != "" && (anyUnbalanced || touches(s.First, s.Last)) {
			faults = append(faults, fmt.Sprintf("%s does not add up: %s; download it again", s.Place, s.Fault))
		}
	}
	for _, l := range breaks {
		if touches(l.doubted()) {
			faults = append(faults, l.complaint())
		}
	}
	for _, step := range p.ledgerBreaks(a) {
		if touches(step.doubted()) {
			faults = append(faults, step.complaint())
		}
	}
	if len(faults) > maxFaultsNamed {
		faults = append(faults[:maxFaultsNamed], fmt.Sprintf("the statements' balances disagree in %d more places", len(faults)-maxFaultsNamed))
	}
	return faults, nil
}

// doubted returns the first and last day on which the lines of a broken link may be missing.
func (l link) doubted() (first, last day) {
	from, to := l.between()
	if from < to {
		return from, to - 1
	}
	return min(l.previous.Last, l.statement.First), l.statement.First
}

func notesOn(listed []*archivedFile, latest []*summary) (notes []string) {
	for _, file := range listed {
		for _, s := range file.summaries {
			notes = append(notes, s.Notes...)
		}
	}
	var newest day
	for _, s := range latest {
		newest = max(newest, s.Last)
	}
	for _, s := range latest {
		if newest-s.Last > daysOfInterest {
			notes = append(notes, fmt.Sprintf("the statements of one account end on %s, with %s, while those of another go on", s.Last, s.Place))
		}
	}
	slices.Sort(notes)
	return slices.Compact(notes)
}

// wholeSpans are the times that the statements cover, without the days of which a broken proof leaves a doubt.
// gaps are those days, and the days between two statements that neither covers.
func (p *Provider) wholeSpans(a *archive) (spans, gaps []reconcile.Window) {
	chain := p.follow(a, cursor{})
	var all statement.Coverage
	for _, file := range a.files {
		all = append(all, chain.files[fileKey(file)].Coverage...)
	}
	spans = p.arrivalsFor(a).Windows(all)
	if len(spans) > 0 {
		gaps = []reconcile.Window{{From: spans[0].From, To: spans[len(spans)-1].To}}
	}
	for _, s := range a.statements {
		if s.Fault != "" {
			spans = p.without(spans, s.First, s.Last+1)
		}
	}
	for _, l := range chain.breaks {
		first, last := l.doubted()
		spans = p.without(spans, first, last+1)
	}
	for _, step := range p.ledgerBreaks(a) {
		first, last := step.doubted()
		spans = p.without(spans, first, last+1)
	}
	for _, span := range spans {
		gaps = reconcile.Without(gaps, span)
	}
	return spans, gaps
}

// without keeps the times in UTC.
func (p *Provider) without(spans []reconcile.Window, from, to day) []reconcile.Window {
	hole := p.window(from, to)
	return reconcile.Without(spans, reconcile.Window{From: hole.From.UTC(), To: hole.To.UTC()})
}
