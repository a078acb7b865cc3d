package adyen

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

// closings say when batches were closed, by number.
type closings map[int]time.Time

// payoutReading reads the settlement reports that its cursor does not know.
type payoutReading struct {
	reader      *statement.Provider
	memory      reconcile.Memory
	before, now map[string]closings // by report; they are the cursor
	closed      closings
	batches     map[int]batch
}

func newPayoutReading(env sources.Env, format statement.Format, request *reconcile.PayoutRequest) (r *payoutReading, err error) {
	r = &payoutReading{memory: env.Memory, now: map[string]closings{}, closed: closings{}, batches: map[int]batch{}}
	if !request.Resume || json.Unmarshal(request.Cursor, &r.before) != nil {
		r.before = nil
	}
	r.reader, err = statement.New(env, nil, statement.Options{Format: format}, batchRows, noRows)
	return r, err
}

// take lets a report replace what an earlier one said of the same batch.
func (r *payoutReading) take(key string, read func() ([]batch, error)) error {
	closed, known := r.before[key]
	if !known {
		batches, err := read()
		if err != nil {
			return err
		}
		closed = closings{}
		for _, b := range batches {
			b.lines = nil // only a close needs them
			r.batches[b.number], closed[b.number] = b, b.closed
		}
	}
	r.now[key] = closed
	maps.Copy(r.closed, closed)
	return nil
}

// listing covers the time up to the first missing batch, which it returns, or 0. A gap before an explicit window does not end it.
func (r *payoutReading) listing(ctx context.Context, request *reconcile.PayoutRequest, ifNone string) (listing reconcile.PayoutListing, missing int, err error) {
	if listing, err = payoutsOf(ctx, r.memory, r.batches); err != nil {
		return listing, 0, err
	}
	numbers := slices.Sorted(maps.Keys(r.closed))
	for i, number := range numbers {
		if i == 0 {
			listing.Covered.From = r.closed[number]
		} else if number != numbers[i-1]+1 {
			missing = numbers[i-1] + 1
			if request.Resume || r.closed[number].After(request.Window.From) {
				break
			}
			listing.Covered.From = r.closed[number]
		}
		listing.Covered.To = r.closed[number].Add(time.Second)
	}
	if len(numbers) == 0 {
		listing.Notes = append(listing.Notes, ifNone)
	} else if missing != 0 {
		listing.Notes = append(listing.Notes, noBatch(missing)+": its payout was not checked")
	}
	listing.Cursor, err = json.Marshal(r.now)
	return listing, missing, err
}

func noBatch(number int) string {
	return fmt.Sprintf("there is no Settlement details report for batch %d", number)
}

func (f *folder) Payouts(ctx context.Context, request reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	r, err := newPayoutReading(f.env, f.format, &request)
	if err != nil {
		return reconcile.PayoutListing{}, err
	}
	files, err := f.source(ctx)
	if err != nil {
		return reconcile.PayoutListing{}, err
	}
	slices.SortStableFunc(files, func(a, b statement.File) int { return a.SavedAt.Compare(b.SavedAt) })
	for _, file := range files {
		if strings.HasPrefix(path.Base(file.Name), accountingPrefix) {
			continue
		}
		key := fmt.Sprint(file.Name, " ", file.Size, file.SavedAt.UnixNano())
		if err := r.take(key, func() ([]batch, error) { return readBatches(ctx, r.reader, &file) }); err != nil {
			return reconcile.PayoutListing{}, err
		}
	}
	listing, missing, err := r.listing(ctx, &request, "path holds no Settlement details report, so payouts are not seen")
	if missing != 0 && request.Resume && !f.allowGaps {
		return reconcile.PayoutListing{}, fmt.Errorf("%s; save it under path, or set allow_gaps: true to go on without it", noBatch(missing))
	}
	return listing, err
}

func (p *downloads) Payouts(ctx context.Context, request reconcile.PayoutRequest) (reconcile.PayoutListing, error) {
	if p.firstBatch == 0 {
		return reconcile.PayoutListing{Notes: []string{"set first_batch to download the Settlement details reports, which show payouts"}}, nil
	}
	r, err := newPayoutReading(p.env, p.options.Format, &request)
	if err != nil {
		return reconcile.PayoutListing{}, err
	}
	reading := p.newReading()
	days, err := reading.fetchBatches(ctx)
	if err != nil {
		return reconcile.PayoutListing{}, err
	}
	for number, d := range days {
		name, filed := batchReport(number), d.window(p.zone)
		// A report without rows, or outside the window, is still no gap.
		r.closed[number] = filed.From
		// The report of the window's last batch may be filed on the day after.
		if w := request.Window; !request.Resume && (w.Empty() || !filed.From.Before(w.To.AddDate(0, 0, 1)) || !filed.To.After(w.From)) {
			continue
		}
		if err := r.take(name, func() ([]batch, error) { return reading.storedBatches(ctx, r.reader, name, d) }); err != nil {
			return reconcile.PayoutListing{}, err
		}
	}
	listing, missing, err := r.listing(ctx, &request, noBatch(p.firstBatch)+" yet, so payouts are not seen; check first_batch")
	if missing != 0 && !p.allowGaps {
		return reconcile.PayoutListing{}, fmt.Errorf("%s; %s", noBatch(missing), gapRemedy)
	}
	// If there is still no report after some days, there was no payout.
	if quiet := reading.now.AddDate(0, 0, -maxLagDays); len(days) > 0 && missing == 0 && quiet.After(listing.Covered.To) {
		listing.Covered.To = quiet
	}
	return listing, err
}

func (r *reading) storedBatches(ctx context.Context, reader *statement.Provider, name string, d day) ([]batch, error) {
	var content []byte
	err := r.archive.scan(ctx, name, anyKey, func(header []byte, e entry) {
		if content == nil {
			content = slices.Clone(header)
		}
		content = append(content, e.rows...)
	})
	if err != nil || content == nil {
		return nil, err
	}
	return readBatches(ctx, reader, new(r.file(name, d, content)))
}
