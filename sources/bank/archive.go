package bank

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

// archive is the files as they are now. It reads a file when it is new, and after that only when one of its lines is wanted.
type archive struct {
	reader   *reader
	progress func(int)
	files    []*archivedFile // in the order of saving
	// References have an index of their own, which is small, as every run asks it about all of history.
	references, others *statement.Catalog

	// statements are those of all files.
	statements []*summary
	filesOn    map[day][]*archivedFile
	linesOn    map[day][]*line
	// covered and gaps are its wholeSpans.
	covered, gaps []reconcile.Window
}

type archivedFile struct {
	statement.File
	summaries []*summary
	// The contents and entriesOn are empty until the file is read.
	fileContents
	entriesOn map[day][]dayEntries
}

// openArchive returns the earlier archive if no file has changed, and else keeps what it has read of those that have not.
func (p *Provider) openArchive(ctx context.Context, earlier *archive) (*archive, error) {
	found, err := p.source(ctx)
	if err != nil {
		return nil, masked{err}
	}
	slices.SortFunc(found, func(a, b statement.File) int {
		return cmp.Or(a.SavedAt.Compare(b.SavedAt), cmp.Compare(a.Name, b.Name))
	})
	if earlier != nil && slices.EqualFunc(earlier.files, found, func(a *archivedFile, b statement.File) bool { return a.Version() == b.Version() }) {
		return earlier, nil
	}
	a := &archive{reader: p.reader, progress: p.progress, filesOn: map[day][]*archivedFile{}, linesOn: map[day][]*line{}}
	unchanged := map[string]*archivedFile{}
	if earlier != nil {
		for _, file := range earlier.files {
			unchanged[file.Version()] = file
		}
	}
	for _, file := range found {
		a.files = append(a.files, cmp.Or(unchanged[file.Version()], &archivedFile{File: file}))
	}
	settings := fmt.Sprint(cursorVersion, p.reading)
	if a.references, err = statement.OpenCatalog(ctx, p.memory, "bank-references", settings); err != nil {
		return nil, err
	}
	if a.others, err = statement.OpenCatalog(ctx, p.memory, "bank-texts", settings); err != nil {
		return nil, err
	}
	if err := a.summarize(ctx, p.memory != nil); err != nil {
		return nil, err
	}
	for rank, file := range a.files {
		for _, s := range file.summaries {
			a.statements = append(a.statements, s)
			s.rank = rank
			for _, total := range s.Days {
				if on := a.filesOn[total.Day]; len(on) == 0 || on[len(on)-1] != file {
					a.filesOn[total.Day] = append(on, file)
				}
			}
		}
	}
	a.identifyTables()
	a.covered, a.gaps = p.wholeSpans(a)
	return a, nil
}

// summarize recalls the summaries of the known files, and reads and enters the others.
func (a *archive) summarize(ctx context.Context, remembers bool) error {
	var references, others []statement.CatalogEntry
	for _, file := range a.files {
		stored, known := a.references.Summary(&file.File)
		_, indexed := a.others.Summary(&file.File)
		if known && indexed && file.recall(stored) {
			continue
		}
		if err := a.load(ctx, file); err != nil {
			return err
		}
		if !remembers {
			continue
		}
		encoded, err := json.Marshal(file.summaries)
		if err != nil {
			return err
		}
		referenceKeys, otherKeys := indexKeys(file.statements)
		references = append(references, statement.CatalogEntry{File: &file.File, Summary: encoded, Keys: referenceKeys})
		others = append(others, statement.CatalogEntry{File: &file.File, Keys: otherKeys})
	}
	present := plainFiles(a.files)
	if err := a.others.Enter(ctx, others, present); err != nil {
		return err
	}
	return a.references.Enter(ctx, references, present)
}

// recall reports whether the file now has its summaries.
func (f *archivedFile) recall(stored json.RawMessage) bool {
	if f.summaries == nil && json.Unmarshal(stored, &f.summaries) != nil {
		f.summaries = nil
	}
	return f.summaries != nil
}

func plainFiles(files []*archivedFile) (plain []*statement.File) {
	for _, file := range files {
		plain = append(plain, &file.File)
	}
	return plain
}

func (a *archive) load(ctx context.Context, file *archivedFile) error {
	if file.statements != nil {
		return nil
	}
	contents, err := a.reader.read(ctx, &file.File)
	if err != nil {
		return err
	}
	isNew := file.summaries == nil
	if !isNew && len(file.summaries) != len(contents.statements) {
		return fmt.Errorf("%s changed while it was read; run again", maskAccounts(file.Name))
	}
	file.fileContents = contents
	file.entriesOn = map[day][]dayEntries{}
	for i, s := range file.statements {
		if isNew {
			file.summaries = append(file.summaries, s.summary)
		}
		s.summary = file.summaries[i]
		byDay := map[day][]*entry{}
		for n := range s.entries {
			e := &s.entries[n]
			byDay[e.day] = append(byDay[e.day], e)
		}
		for d, entries := range byDay {
			file.entriesOn[d] = append(file.entriesOn[d], dayEntries{s, entries})
		}
		if a.progress != nil {
			a.progress(len(s.entries))
		}
	}
	return nil
}

// entriesOf yields every entry, and every part of a batch.
func entriesOf(statements []*accountStatement) iter.Seq[*entry] {
	return func(yield func(*entry) bool) {
		for _, s := range statements {
			for i := range s.entries {
				for e := range s.entries[i].withParts {
					if !yield(e) {
						return
					}
				}
			}
		}
	}
}

// lines returns the lines of the days that are wanted, the oldest first.
func (a *archive) lines(ctx context.Context, days map[day]bool, wanted func(*line) bool) (found []*line, err error) {
	for _, d := range slices.Sorted(maps.Keys(days)) {
		if _, merged := a.linesOn[d]; !merged {
			if a.linesOn[d], err = a.merge(ctx, d); err != nil {
				delete(a.linesOn, d)
				return nil, err
			}
		}
		for _, l := range a.linesOn[d] {
			if wanted(l) {
				found = append(found, l)
			}
		}
	}
	return found, nil
}

func (a *archive) merge(ctx context.Context, d day) ([]*line, error) {
	var shown []dayEntries
	for _, file := range a.filesOn[d] {
		if err := a.load(ctx, file); err != nil {
			return nil, err
		}
		shown = append(shown, file.entriesOn[d]...)
	}
	ofDay := slices.DeleteFunc(slices.Clone(a.statements), func(s *summary) bool { return d < s.First || d > s.Last })
	return slices.DeleteFunc(mergeDay(shown), func(l *line) bool {
		if l.best().pending {
			return l.isNoLongerPending(a.statements)
		}
		return l.isDisproved(ofDay)
	}), nil
}

// isLater reports whether the statement shows the account at a later time than another, which is in another file.
func (s *summary) isLater(other *summary) bool {
	reach := func(s *summary) day {
		if s.Last == 0 && len(s.Days) > 0 {
			return s.Days[0].Day // it has only pending entries
		}
		return s.Last
	}
	return s.rank != other.rank && cmp.Or(cmp.Compare(reach(s), reach(other)), cmp.Compare(s.rank, other.rank)) > 0
}

// search is a way to find lines through an index.
type search struct {
	// catalog is nil if every file that is chosen must be read.
	catalog *statement.Catalog
	keys    []uint64
	// among chooses the files that could have such a line.
	among func(*summary) bool
	fits  func(*entry) bool
}

// fewKeys are quicker to look up in the index than in the files that are at hand.
const fewKeys = 1000

// find returns the lines of which a statement has an entry that fits.
func (a *archive) find(ctx context.Context, s search) ([]*line, error) {
	if s.catalog != nil && len(s.keys) == 0 {
		return nil, nil
	}
	var loaded, unread []*archivedFile
	for _, file := range a.files {
		switch {
		case !slices.ContainsFunc(file.summaries, s.among):
		case s.catalog == nil, file.statements != nil && len(s.keys) > fewKeys:
			loaded = append(loaded, file)
		default:
			unread = append(unread, file)
		}
	}
	if len(unread) > 0 {
		holding, err := s.catalog.Holding(ctx, plainFiles(unread), s.keys)
		if err != nil {
			return nil, err
		}
		holds := setOf(holding)
		loaded = append(loaded, slices.DeleteFunc(unread, func(file *archivedFile) bool { return !holds[&file.File] })...)
	}
	days := map[day]bool{}
	for _, file := range loaded {
		if err := a.load(ctx, file); err != nil {
			return nil, err
		}
		for e := range entriesOf(file.statements) {
			if !days[e.day] && s.fits(e) {
				days[e.day] = true
			}
		}
	}
	return a.lines(ctx, days, func(l *line) bool {
		return slices.ContainsFunc(l.sightings, func(seen sighting) bool { return s.fits(seen.entry) })
	})
}

func setOf[T comparable](values []T) map[T]bool {
	set := make(map[T]bool, len(values))
	for _, value := range values {
		set[value] = true
	}
	return set
}
