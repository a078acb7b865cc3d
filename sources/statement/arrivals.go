package statement

import (
	"slices"
	"time"

	"payrecon/reconcile"
)

type (
	// Coverage is the time that files cover. Several may be concatenated, and it can be stored as JSON.
	Coverage = coverage
	// History is what scheduled runs remember of the files. It can be stored as JSON.
	History = history
)

// CoverPeriod is the coverage of a file that states its period.
func CoverPeriod(period reconcile.Window) Coverage {
	return Coverage{stated(reconcile.Window{From: period.From.UTC(), To: period.To.UTC()})}
}

// CoverRows is the coverage of a file that has only the times of its rows to show, or else its name.
func CoverRows(file *File, rows []time.Time, location *time.Location) Coverage {
	if len(rows) == 0 {
		return daysInName(file, location)
	}
	var seen days
	for _, at := range rows {
		_, offset := at.Zone()
		seen.add(stamp{at.Unix(), int64(offset)})
	}
	return seen.coverage(file.SavedAt)
}

// Arrivals tells a reader in another package what its files cover, and which are lacking.
type Arrivals struct{ expectation }

// NewArrivals checks the settings.
func NewArrivals(delivery Delivery, period Period, location *time.Location) (a Arrivals, err error) {
	a.lateAfter = delivery.LateAfter
	if a.quiet, err = parseQuietDays(delivery.QuietDays, location); err != nil {
		return a, err
	}
	a.period, err = period.window(location)
	return a, err
}

// WithQuietWeekends expects no rows on Saturdays and Sundays.
func (a Arrivals) WithQuietWeekends() Arrivals {
	a.quiet.weekdays = append(slices.Clone(a.quiet.weekdays), time.Saturday, time.Sunday)
	return a
}

// IsQuietDate reports whether quiet_days names the day by its date.
func (a Arrivals) IsQuietDate(day time.Time) bool {
	return slices.ContainsFunc(a.quiet.periods, func(p reconcile.Window) bool { return p.Contains(day) })
}

func (a Arrivals) joined(c Coverage) Coverage {
	if !a.period.Empty() {
		return CoverPeriod(a.period)
	}
	return a.quiet.join(c)
}

// Windows returns the covered spans in order, with a gap between each and the next.
func (a Arrivals) Windows(c Coverage) (windows []reconcile.Window) {
	for _, s := range a.joined(c) {
		windows = append(windows, reconcile.Window{From: s.From, To: s.To})
	}
	return windows
}

// Covered is a listing's, given the coverage of all files and of each that was listed. Gaps are sentences on the gaps within it.
func (a Arrivals) Covered(request reconcile.ListRequest, all Coverage, listed []Coverage) (covered reconcile.Window, gaps []string) {
	joined := a.joined(all)
	if !a.period.Empty() && len(listed) > 0 {
		listed = []Coverage{joined}
	}
	covered = joined.covered(request, listed)
	return covered, joined.notes(covered)
}

// Lacking names the files that should be there at the end of a scheduled run's window. It takes the coverage of each present file,
// of those that have gone since the last run, and of gaps that need no naming.
func (a Arrivals) Lacking(before History, window reconcile.Window, present []Coverage, gone, named Coverage) (after History, lacking []string) {
	after = before.after(window, present, gone)
	return after, a.lacking(after, append(slices.Concat(present...), named...), window.To)
}

// covered is the span of a listing of some of the files, whose joined coverage c is.
func (c coverage) covered(request reconcile.ListRequest, listed []coverage) reconcile.Window {
	to := c.reach(request.Window.To)
	if to.IsZero() {
		to = request.Window.From
	}
	from := to
	for _, file := range listed {
		if len(file) > 0 {
			from = earlier(from, file.start())
		}
	}
	if !request.Resume {
		from = earlier(later(from, request.Window.From), to)
	}
	return reconcile.Window{From: from, To: to}
}
