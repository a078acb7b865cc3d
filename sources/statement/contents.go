package statement

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

// contents are the rows of the files that a run has loaded.
type contents struct {
	loaded map[*File]bool
	ledger *ledger
	tables *paymentTables
}

func newContents() contents {
	return contents{loaded: map[*File]bool{}, ledger: newLedger(), tables: &paymentTables{}}
}

// loader is the sink that fills the contents from one file.
type loader struct {
	contents
	isLedger bool
	// keys are collected for the index if wantsKeys is set.
	wantsKeys bool
	keys      keyList
	// recent, if set, leaves a file out of the index whose first row is not older.
	recent  time.Time
	scratch []uint64
	payout  string
}

func (l *loader) begin(file *File, h *header, again bool) {
	l.isLedger = h.isLedger()
	if l.isLedger {
		l.ledger.begin(file, again)
	} else {
		l.tables.begin(file, again)
	}
}

func (l *loader) add(row *Row) {
	if !l.recent.IsZero() {
		l.wantsKeys = l.wantsKeys && row.CreatedAt.Before(l.recent)
		l.recent = time.Time{}
	}
	if l.wantsKeys {
		l.noteKeys(row)
	}
	switch {
	case row.Effect.isOtherBusiness():
	case l.isLedger:
		l.ledger.add(row)
	default:
		l.tables.add(row)
	}
}

func (l *loader) noteKeys(row *Row) {
	if payout := row.payoutName(); payout != "" && payout != l.payout {
		l.payout = strings.Clone(payout)
		l.keys.add(payoutKey(payout))
	}
	if row.Effect.isOtherBusiness() {
		return
	}
	keys := appendPaymentKeys(l.scratch[:0], &row.Payment)
	if row.ofParent {
		keys = append(keys, idKey(row.MovementID))
	}
	if row.typing != typeKnown {
		keys = append(keys, idKey(typeID(row.RawStatus, row.Currency)))
	}
	for _, key := range keys {
		l.keys.add(key)
	}
	l.scratch = keys
}

// findFiles keeps what is known of the files that have not changed, and forgets the rest.
func (r *run) findFiles(ctx context.Context) error {
	found, err := r.source(ctx)
	if err != nil {
		return err
	}
	before, now, identities := map[string]*File{}, map[string]*File{}, map[string]bool{}
	for _, file := range r.files {
		before[file.version()] = file
	}
	for _, file := range found {
		version := file.version()
		now[version] = cmp.Or(before[version], &file)
		identities[file.identity()] = true
	}
	if r.index != nil && maps.Equal(before, now) {
		return nil
	}
	r.contents = newContents()
	maps.DeleteFunc(r.covers, func(identity string, _ coverage) bool { return !identities[identity] })
	r.files = slices.SortedFunc(maps.Values(now), func(a, b *File) int {
		return cmp.Or(a.SavedAt.Compare(b.SavedAt), cmp.Compare(a.Name, b.Name))
	})
	r.index, err = r.openIndex(ctx)
	if err != nil {
		return err
	}
	r.summaries = map[*File]summary{}
	for rank, file := range r.files {
		file.rank = rank
		if known, ok := r.index.files[file.version()]; ok {
			r.note(file, known.summary)
		}
	}
	return nil
}

func (r *run) note(file *File, s summary) {
	r.summaries[file] = s
	r.covers[file.identity()] = s.Coverage
}

func (r *run) filesThat(chosen func(*File) bool) []*File {
	return slices.DeleteFunc(slices.Clone(r.files), func(file *File) bool { return !chosen(file) })
}

// load reads those of the files that are not yet loaded, and enters the new ones in the index.
func (r *run) load(ctx context.Context, files []*File) error {
	var news []newFile
	for _, file := range slices.SortedFunc(slices.Values(files), func(a, b *File) int { return cmp.Compare(a.rank, b.rank) }) {
		if r.loaded[file] {
			continue
		}
		// A single file is not indexed, because any look-up that finds something has to read it anyway.
		l := loader{contents: r.contents, wantsKeys: r.memory != nil && len(r.files) > 1 && !r.index.hasKeysOf(file)}
		if r.index.files == nil {
			l.recent = r.recent
		}
		s, err := r.read(ctx, file, &l)
		if err != nil {
			r.index = nil // half a file was loaded, so another look-up must begin anew
			return err
		}
		before, known := r.summaries[file]
		if !known {
			before = r.index.earlierVersion(file)
		}
		s.Thinned = s.thinnedSince(&before)
		if l.wantsKeys || !known {
			news = append(news, newFile{file.version(), s, l.keys, l.wantsKeys})
		}
		r.tables.finish(file, s.Times)
		r.note(file, s)
		r.loaded[file] = true
	}
	if err := r.index.enter(ctx, news, r.files); err != nil {
		return err
	}
	if err := r.checkDates(); err != nil {
		return err
	}
	return r.checkIDs()
}

func (r *run) allLoaded() bool { return len(r.loaded) == len(r.files) }

// loadRelated loads every file that holds one of the keys, or another key of a row that does: all of a payment's rows, and all of its order's.
func (r *run) loadRelated(ctx context.Context, keys *keySet) error {
	for len(keys.fresh) > 0 && !r.allLoaded() {
		files, err := r.index.holding(ctx, r.filesThat(func(file *File) bool { return !r.loaded[file] }), keys.fresh)
		if err != nil {
			return err
		}
		keys.fresh = nil
		if err := r.load(ctx, files); err != nil {
			return err
		}
		if r.allLoaded() {
			break
		}
		r.tables.addRelatedKeys(keys, func(_ *File, _ *reconcile.Payment, own []uint64) bool { return keys.hasAny(own) })
		r.ledger.addRelatedKeys(keys, func(m *movement, own []uint64) bool {
			return keys.hasAny(own) || m.typing != typeKnown && keys.all[idKey(typeID(m.word, m.currency))]
		})
	}
	return nil
}
