package adyen

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"payrecon/reconcile"
)

// gapRetryDays is how long scheduled runs ask again for a missing day.
const gapRetryDays = 35

type cursor struct {
	Next day   `json:"next"` // the first day that no listing has reached
	Gaps []day `json:"gaps,omitempty"`
}

func (p *downloads) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	p.archive.unsaved = nil
	r, w := p.newReading(), request.Window
	if err := r.eraseShoppers(ctx); err != nil {
		return reconcile.Listing{}, err
	}
	var before cursor
	if !request.Resume || json.Unmarshal(request.Cursor, &before) != nil || before.Next == 0 {
		before = cursor{Next: dayOf(w.From, r.zone)}
	}
	first, last := before.Next, min(dayOf(w.To.Add(-1), r.zone), r.today)
	days := slices.Concat(before.Gaps, daysFrom(first, last))
	r.oldest = min(r.oldest, first-backfillDays)
	// What became of a past window's payments is in the reports since.
	r.earliestSearched = min(r.earliestSearched, max(first, r.today-backfillDays))
	if _, err := r.fetchBatches(ctx); err != nil {
		return reconcile.Listing{}, err
	}
	if err := r.open(ctx, days, 0, true); err != nil {
		return reconcile.Listing{}, err
	}
	newest, current, err := r.newest(ctx)
	if err != nil {
		return reconcile.Listing{}, err
	}
	if !current && last >= newest {
		if err := r.checkNoRecentReport(ctx, newest); err != nil {
			return reconcile.Listing{}, err
		}
		newest-- // the last day whose report is overdue
	}

	gaps := slices.DeleteFunc(slices.Clone(days), func(d day) bool { return d > newest || r.has(d) })
	awaited := gaps
	if request.Resume && len(request.Cursor) == 0 {
		// A first run may reach back to before the reports were switched on.
		for d := first; len(awaited) > 0 && awaited[0] == d; d++ {
			awaited = awaited[1:]
		}
	}
	if err := r.checkGaps(awaited); err != nil {
		return reconcile.Listing{}, err
	}

	ids := newKeySet()
	if err := r.scan(ctx, days, anyKey, func(e entry) { ids.add(e.id) }); err != nil {
		return reconcile.Listing{}, err
	}
	listing := reconcile.Listing{}
	if listing.Payments, err = r.payments(ctx, ids, first-maxHistoryDays, reconcile.ListRequest{Window: w, Resume: request.Resume}); err != nil {
		return reconcile.Listing{}, err
	}
	if len(gaps) > 0 {
		// Orders from before the last gap have to be asked about, so that they get their doubt.
		first = max(first, gaps[len(gaps)-1]+1)
		listing.Notes = []string{noReportFor(gaps) + ": payments and refunds of that time were not checked"}
	}
	listing.Covered = covered(reconcile.Window{From: first.start(r.zone), To: (newest + 1).start(r.zone)}, request)
	if !request.Resume && listing.Covered.To.Before(w.To) {
		listing.Notes = append(listing.Notes, "its reports end with "+newest.String()+", before the window does")
	}
	awaited = slices.DeleteFunc(awaited, func(d day) bool { return d < r.today-gapRetryDays })
	listing.Cursor, err = json.Marshal(cursor{max(before.Next, min(newest, last)+1), awaited})
	return listing, err
}

// checkNoRecentReport takes days without any report for quiet ones if gaps are allowed and the last report is still served,
// which it is not at a wrong address.
func (r *reading) checkNoRecentReport(ctx context.Context, since day) error {
	for d := since - 1; r.allowGaps && d >= r.today-gapRetryDays; d-- {
		if err := r.open(ctx, []day{d}, r.oldest, false); err != nil {
			return err
		}
		if r.has(d) {
			if again, err := r.download(ctx, d.report(), accounting); err != nil || again != nil {
				return err
			}
			break
		}
	}
	return fmt.Errorf("no Payment accounting report has come for %s or any day since; check merchant_account and base_url, and that the report "+
		"is generated automatically, as CSV, under Reports in the Customer Area. If those days had no payments, set allow_gaps: true", since)
}

const gapRemedy = "ask Adyen to generate it, or set allow_gaps: true to go on without it"

// checkGaps fails once a missing day is later than a report can be.
func (r *reading) checkGaps(gaps []day) error {
	late := slices.DeleteFunc(slices.Clone(gaps), func(d day) bool { return !overdue((d + 1).start(r.zone), r.now) })
	if len(late) == 0 || r.allowGaps {
		return nil
	}
	return fmt.Errorf("%s; %s", noReportFor(late), gapRemedy)
}

// covered cuts the whole days that were read down to what the listing returns.
func covered(read reconcile.Window, request reconcile.ListRequest) reconcile.Window {
	if read.To.After(request.Window.To) {
		read.To = request.Window.To
	}
	if !request.Resume && read.From.Before(request.Window.From) {
		read.From = request.Window.From
	}
	if read.Empty() {
		read.From = read.To
	}
	return read
}

// noReportFor names sorted days, with those that follow each other as a range.
func noReportFor(days []day) string {
	var ranges []string
	for i, d := range days {
		if i == 0 || days[i-1] != d-1 {
			ranges = append(ranges, d.String())
		} else if i == len(days)-1 || days[i+1] != d+1 {
			ranges[len(ranges)-1] += " to " + d.String()
		}
	}
	return "there is no Payment accounting report for " + strings.Join(ranges, ", ")
}
