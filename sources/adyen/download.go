package adyen

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

const (
	parallelDownloads = 3
	// backfillDays is how far before its window a run downloads, to find where older payments began.
	backfillDays = 90
)

// downloads answers from reports that it downloads once and keeps.
type downloads struct {
	webhooks
	env        sources.Env
	zone       *time.Location
	client     *sources.Client
	archive    *archive
	options    statement.Options
	firstBatch int
}

func (*downloads) Abilities() reconcile.Abilities { return abilities }

// reading is one listing or look-up, with what it knows of the days.
type reading struct {
	*downloads
	now     time.Time
	today   day
	oldest  day // no earlier report is downloaded unasked
	shelves map[day]shelf
}

func (p *downloads) newReading() *reading {
	now := p.env.Now()
	today := dayOf(now, p.zone)
	return &reading{p, now, today, today - backfillDays, map[day]shelf{}}
}

func (r *reading) has(d day) bool { return r.shelves[d][d.report()] }

func daysFrom(first, last day) (days []day) {
	for d := first; d <= last; d++ {
		days = append(days, d)
	}
	return days
}

// open makes the days' reports ready to scan. It asks Adyen again for an old one that was absent only if told to insist.
func (r *reading) open(ctx context.Context, days []day, insist bool) error {
	days = slices.DeleteFunc(slices.Clone(days), func(d day) bool { return r.shelves[d] != nil })
	if len(days) == 0 {
		return nil
	}
	shelves, err := r.archive.shelves(ctx, days)
	if err != nil {
		return err
	}
	maps.Copy(r.shelves, shelves)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for d, shelf := range shelves {
		stored, asked := shelf[d.report()]
		if stored || d >= r.today || !insist && (d < r.oldest || asked && d < r.today-maxLagDays) {
			continue
		}
		group.Go(func() error {
			report, err := r.download(ctx, d.report(), accounting)
			switch shelf[d.report()] = report != nil; {
			case report != nil:
				return r.archive.store(ctx, d, report)
			case err != nil || asked:
				return err
			}
			return r.archive.storeAbsence(ctx, d)
		})
	}
	return group.Wait()
}

// fetchBatches downloads the settlement reports that are new, and files each under the day of its last row.
func (r *reading) fetchBatches(ctx context.Context) error {
	if r.firstBatch == 0 {
		return nil
	}
	last, err := r.archive.lastBatch(ctx)
	for number := max(last+1, r.firstBatch); err == nil; number++ {
		var report *report
		if report, err = r.download(ctx, batchReport(number), settlement); report == nil {
			break
		}
		d := r.today
		if at, err := time.Parse(time.DateTime, report.lastDate); err == nil {
			d = min(d, dayOf(at, time.UTC))
		}
		err = r.archive.storeBatch(ctx, d, report, number)
	}
	return err
}

// download returns nil for a report that Adyen does not have.
func (r *reading) download(ctx context.Context, name string, layout *statement.Layout) (*report, error) {
	content, err := r.client.ReadBytes(ctx, sources.Request{
		Path: "/reports/download/MerchantAccount/" + r.account + "/" + name, Endpoint: "download", Download: true,
	})
	if failure, ok := errors.AsType[*sources.StatusError](err); ok && failure.Status == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return trim(name, content, layout)
}

// newest returns the last day that has a report. If even that is overdue, it returns a day on which one should have come.
func (r *reading) newest(ctx context.Context) (newest day, current bool, err error) {
	for newest = r.today - 1; !overdue((newest + 1).start(r.zone), r.now); newest-- {
		if err := r.open(ctx, []day{newest}, false); err != nil || r.has(newest) {
			return newest, true, err
		}
	}
	return newest + 1, false, nil
}
