package adyen

import (
	"bytes"
	"context"
	"io"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources/statement"
)

const (
	// maxHistoryDays is how far back a payment's first row is sought. Card schemes allow a chargeback for 540 days.
	maxHistoryDays = 550
	// daysAtATime keeps downloads parallel on the way back, and few of them needless.
	daysAtATime = parallelDownloads
)

type keySet struct {
	keys   map[string]bool
	hashes map[uint32]bool
}

func newKeySet() keySet { return keySet{map[string]bool{}, map[uint32]bool{}} }

func (s keySet) add(key string) {
	if key != "" {
		s.keys[key], s.hashes[hashOf(key)] = true, true
	}
}

func (s keySet) mayHave(hash uint32) bool { return s.hashes[hash] }

// scan visits the entries of opened days that may have a wanted key.
func (r *reading) scan(ctx context.Context, days []day, wanted func(hash uint32) bool, visit func(entry)) error {
	for _, d := range days {
		for _, name := range r.byDay[d].reports() {
			if err := r.archive.scan(ctx, name, wanted, func(_ []byte, e entry) { visit(e) }); err != nil {
				return err
			}
		}
	}
	return nil
}

// paymentHistories gathers all the rows of the payments. It goes back from today only until each has shown its first row,
// and at most to the floor, so its cost follows the payments' age and not the archive's.
func (r *reading) paymentHistories(ctx context.Context, ids keySet, floor day) (files []statement.File, err error) {
	unopened, unfinished := len(ids.keys), map[string]bool{} // those that have shown only later rows
	for d := r.today; d >= floor && unopened > 0; d-- {
		if _, asked := r.byDay[d][d.report()]; !asked {
			since := max(r.earliestSearched, r.oldest)
			if len(unfinished) > 0 {
				since = r.oldest
			}
			if err := r.open(ctx, daysFrom(max(d-daysAtATime+1, floor), d), since, false); err != nil {
				return nil, err
			}
		}
		for _, name := range r.byDay[d].reports() {
			var content []byte
			err := r.archive.scan(ctx, name, ids.mayHave, func(header []byte, e entry) {
				open, wanted := ids.keys[e.id]
				if !wanted {
					return
				}
				if content == nil {
					content = slices.Clone(header)
				}
				content = append(content, e.rows...)
				if e.opens && open {
					ids.keys[e.id], unopened = false, unopened-1
					delete(unfinished, e.id)
				} else if open {
					unfinished[e.id] = true
				}
			})
			if err != nil {
				return nil, err
			}
			if content != nil {
				files = append(files, r.file(name, d, content))
			}
		}
	}
	return files, nil
}

func (r *reading) file(name string, d day, content []byte) statement.File {
	return statement.File{
		Name: name, Size: int64(len(content)), SavedAt: (d + 1).start(r.zone),
		Open: func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil },
	}
}

// payments folds the payments that have the ids, and returns those that the request takes.
func (r *reading) payments(ctx context.Context, ids keySet, floor day, request reconcile.ListRequest) ([]*reconcile.Payments, error) {
	files, err := r.paymentHistories(ctx, ids, floor)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	source := func(context.Context) ([]statement.File, error) { return files, nil }
	ledger, err := statement.New(r.env, source, r.options, accounting, settlement)
	if err != nil {
		return nil, err
	}
	listing, err := ledger.List(ctx, request)
	return listing.Payments, err
}
