package adyen

import (
	"context"
	"maps"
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
	// recentDays is how far it downloads to find a key that has no date.
	recentDays = 7
	// batchesAhead is how many numbers past the last known batch are tried, so that a missing one hides no later ones.
	batchesAhead = 3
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
	allowGaps  bool
}

func (*downloads) Abilities() reconcile.Abilities { return abilities }

func (p *downloads) ClockLead() time.Duration { return p.client.ClockLead() }

// reading is one listing or look-up, with what it knows of the days.
type reading struct {
	*downloads
	now   time.Time
	today day
	// Reports before oldest are downloaded only for the window itself, and those before earliestSearched only if a payment is known to be that old.
	oldest, earliestSearched day
	byDay                    map[day]dayReports
}

func (p *downloads) newReading() *reading {
	now := p.env.Now()
	today := dayOf(now, p.zone)
	return &reading{p, now, today, today - backfillDays, today - recentDays, map[day]dayReports{}}
}

func (r *reading) has(d day) bool { return r.byDay[d][d.report()] }

func daysFrom(first, last day) (days []day) {
	for d := first; d <= last; d++ {
		days = append(days, d)
	}
	return days
}

// open makes the days' reports ready to scan. It downloads none from before since, and asks Adyen again
// for an old one that was absent only if retryAbsent is set.
func (r *reading) open(ctx context.Context, days []day, since day, retryAbsent bool) error {
	byDay, err := r.archive.reportsByDay(ctx, slices.DeleteFunc(slices.Clone(days), func(d day) bool { return r.byDay[d] != nil }))
	if err != nil {
		return err
	}
	maps.Copy(r.byDay, byDay)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelDownloads)
	for _, d := range days {
		ofDay := r.byDay[d]
		stored, asked := ofDay[d.report()]
		if stored || d >= r.today || d < since || asked && (byDay[d] == nil || !retryAbsent && d < r.today-maxLagDays) {
			continue
		}
		group.Go(func() error {
			layout := accounting
			if !r.keepsShoppers(d) {
				layout = accountingWithoutShoppers()
			}
			report, err := r.download(ctx, d.report(), layout)
			ofDay[d.report()] = report != nil
			switch {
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

// fetchBatches downloads the settlement reports that are not yet stored, and files each under the day of its last row.
// It returns the days of all, by number.
func (r *reading) fetchBatches(ctx context.Context) (map[int]day, error) {
	if r.firstBatch == 0 {
		return nil, nil
	}
	batches, err := r.archive.batches(ctx)
	last := r.firstBatch - 1
	for number := range batches {
		last = max(last, number)
		if number < r.firstBatch {
			delete(batches, number)
		}
	}
	for number := r.firstBatch; err == nil && number <= last+batchesAhead; number++ {
		if _, stored := batches[number]; stored {
			continue
		}
		var report *report
		report, err = r.download(ctx, batchReport(number), settlement, payoutColumns...)
		if report == nil {
			continue
		}
		batches[number] = r.today
		last = max(last, number)
		if at, unreadable := time.Parse(time.DateTime, report.lastDate); unreadable == nil {
			batches[number] = min(r.today, dayOf(at, time.UTC))
		}
		err = r.archive.storeBatch(ctx, batches[number], report, number)
	}
	return batches, err
}

// download returns nil for a report that Adyen does not have.
func (r *reading) download(ctx context.Context, name string, layout *statement.Layout, more ...string) (*report, error) {
	content, err := r.client.ReadBytes(ctx, sources.Request{
		Path: "/reports/download/MerchantAccount/" + r.account + "/" + name, Endpoint: "download", Download: true,
	})
	if _, absent := sources.NotFound(err); absent {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return trim(name, content, layout, more)
}

// newest returns the last day that has a report. If even that is overdue, it returns a day on which one should have come.
func (r *reading) newest(ctx context.Context) (newest day, current bool, err error) {
	for newest = r.today - 1; !overdue((newest + 1).start(r.zone), r.now); newest-- {
		if err := r.open(ctx, []day{newest}, r.oldest, false); err != nil || r.has(newest) {
			return newest, true, err
		}
	}
	return newest + 1, false, nil
}
