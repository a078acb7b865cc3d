package statement

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	// defaultLateAfter is how old the files may be while nothing shows how often they come.
	defaultLateAfter = 7 * duration.Day
	// leastGrace is how much later than usual a file may come.
	leastGrace = 2 * duration.Day
	// endsKept is how many of the latest files show how often files come.
	endsKept = 12
	// maxGapsNamed keeps a report short.
	maxGapsNamed = 5
)

// Delivery is what a user may say about when files come. Other providers' settings can embed it.
type Delivery struct {
	LateAfter time.Duration `yaml:"late_after"` // by default, from how often files have come
	QuietDays []string      `yaml:"quiet_days"` // 2026-12-24, 2026-12-24..2026-12-26 or sunday
}

// quietDays are the days that the user has declared to have no sales.
type quietDays struct {
	location *time.Location
	weekdays []time.Weekday
	periods  []reconcile.Window
}

func parseQuietDays(entries []string, location *time.Location) (quietDays, error) {
	q := quietDays{location: location}
	for _, entry := range entries {
		if n := nameIndex(weekdays, entry); n > 0 {
			q.weekdays = append(q.weekdays, time.Weekday(n%7))
			continue
		}
		from, to, isRange := strings.Cut(entry, "..")
		if !isRange {
			to = from
		}
		period, err := Period{From: strings.TrimSpace(from), To: strings.TrimSpace(to)}.window(location)
		if err != nil {
			return q, sources.BadSetting("quiet_days", "%q is not a day such as 2026-12-24, 2026-12-24..2026-12-26 or sunday", entry)
		}
		q.periods = append(q.periods, period)
	}
	return q, nil
}

func (q quietDays) midnightBefore(t time.Time) time.Time {
	year, month, day := t.In(q.location).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, q.location)
}

// within returns a span for each quiet day that the window touches.
func (q quietDays) within(w reconcile.Window) (spans coverage) {
	if len(q.weekdays)+len(q.periods) == 0 {
		return nil
	}
	for day := q.midnightBefore(w.From); !day.After(w.To); day = day.AddDate(0, 0, 1) {
		listed := slices.ContainsFunc(q.periods, func(p reconcile.Window) bool { return p.Contains(day) })
		if listed || slices.Contains(q.weekdays, day.Weekday()) {
			spans = append(spans, wholeDays(day, day))
		}
	}
	return spans
}

// wholeDays covers the days that begin at first and at last, and those between.
func wholeDays(first, last time.Time) span {
	s := stated(reconcile.Window{From: first.UTC(), To: last.AddDate(0, 0, 1).UTC()})
	s.Joins = s.To.Add(joinsAfterMidnight)
	return s
}

// join joins spans, also across the quiet days between them.
func (q quietDays) join(spans coverage) coverage {
	joined := spans.joined()
	var quiet coverage
	for i := 1; i < len(joined); i++ {
		quiet = append(quiet, q.within(reconcile.Window{From: joined[i-1].To, To: joined[i].First})...)
	}
	if len(quiet) == 0 {
		return joined
	}
	return slices.Concat(spans, quiet).joined()
}

// entryFor returns the entry of quiet_days that closes the gap between two spans.
func (q quietDays) entryFor(before, after span, usual activity) string {
	first, last := q.midnightBefore(before.To), q.midnightBefore(after.First)
	for _, days := range [][2]time.Time{
		{first.AddDate(0, 0, 1), last.AddDate(0, 0, -1)}, {first, last.AddDate(0, 0, -1)}, {first.AddDate(0, 0, 1), last},
	} {
		quiet := wholeDays(days[0], days[1])
		if !days[1].Before(days[0]) && before.continuesIn(quiet, usual) && quiet.continuesIn(after, usual) {
			first, last = days[0], days[1]
			break
		}
	}
	if first.Equal(last) {
		return first.Format(time.DateOnly)
	}
	return first.Format(time.DateOnly) + ".." + last.Format(time.DateOnly)
}

var dateInName = regexp.MustCompile(`(?:^|\D)(20\d\d)[-_.]?(\d\d)[-_.]?(\d\d)`)

// daysInName is what an export without rows covers. A day that had not ended when the file was saved is taken for the day of the export.
func daysInName(file *File, location *time.Location) coverage {
	var days []time.Time
	for _, parts := range dateInName.FindAllStringSubmatch(file.Name, 2) {
		day, err := time.ParseInLocation("20060102", strings.Join(parts[1:], ""), location)
		if err != nil || day.After(file.SavedAt) {
			return nil
		}
		if day.AddDate(0, 0, 1).After(file.SavedAt) {
			day = day.AddDate(0, 0, -1)
		}
		days = append(days, day)
	}
	if len(days) == 0 {
		return nil
	}
	return coverage{wholeDays(slices.MinFunc(days, time.Time.Compare), slices.MaxFunc(days, time.Time.Compare))}
}

// history is what scheduled runs remember of files, whether or not those are still there.
type history struct {
	FirstRun time.Time `json:"first_run,omitzero"`
	// Gone is what files covered that were read, and then changed or put away.
	Gone coverage `json:"gone,omitempty"`
	// Ends are the days on which the latest files end, in order.
	Ends []time.Time `json:"ends,omitempty"`
}

// after returns the history once a listing has found the present files, and missed the gone ones.
func (h history) after(w reconcile.Window, present []coverage, gone coverage) history {
	if h.FirstRun.IsZero() {
		// A first window reaches back a week, and keeps its start for as long as runs fail.
		h.FirstRun = earlier(w.To, w.From.Add(7*duration.Day))
	}
	h.Gone = slices.Concat(h.Gone, gone).joined()
	ends := slices.Clone(h.Ends)
	for _, file := range present {
		if end := file.reach(w.To); !end.IsZero() {
			ends = append(ends, end.Truncate(duration.Day))
		}
	}
	slices.SortFunc(ends, time.Time.Compare)
	ends = slices.CompactFunc(ends, time.Time.Equal)
	h.Ends = ends[max(0, len(ends)-endsKept):]
	return h
}

// allowedAge is the usual time from one file to the next, with a grace.
func (h history) allowedAge() time.Duration {
	var intervals []time.Duration
	for i := 1; i < len(h.Ends); i++ {
		intervals = append(intervals, h.Ends[i].Sub(h.Ends[i-1]))
	}
	if len(intervals) == 0 {
		return defaultLateAfter
	}
	slices.Sort(intervals)
	usual := min(intervals[(len(intervals)-1)/2], maxQuietDays*duration.Day)
	allowedAge := usual + max(leastGrace, usual/4)
	if len(intervals) == 1 {
		return max(allowedAge, defaultLateAfter) // one interval does not show what is usual
	}
	return allowedAge
}

// expectation says which files should be there by now.
type expectation struct {
	lateAfter time.Duration // if 0, it follows from how often files have come
	quiet     quietDays
	period    reconcile.Window // what the user says that the files cover
}

// lacking names what no file has covered since the first run.
func (e *expectation) lacking(h history, present coverage, now time.Time) []string {
	spans := slices.Concat(h.Gone, present)
	reach := spans.reach(now)
	switch {
	case !e.period.Empty() && (e.period.To.Before(now) || reach.IsZero()):
		return e.lateness(h, earlier(e.period.To, now), now)
	case !e.period.Empty():
		// A period that reaches into the future does not show that files still come.
		return e.lateness(h, reach, now)
	case reach.IsZero():
		return []string{"the statements cover no time before now; add an export that has rows, or set period"}
	}
	return append(e.gaps(h, spans, now), e.lateness(h, reach, now)...)
}

func (e *expectation) lateness(h history, reach, now time.Time) []string {
	age, limit := now.Sub(reach), e.lateAfter
	if limit == 0 {
		quiet := len(e.quiet.within(reconcile.Window{From: reach, To: now}))
		limit = h.allowedAge() + time.Duration(min(quiet, maxQuietDays))*duration.Day
	}
	if age <= limit {
		return nil
	}
	remedy := "add the newer exports"
	if !e.period.Empty() && e.period.To.Before(now) {
		remedy += " and move period.to"
	}
	days := int(age / duration.Day)
	return []string{fmt.Sprintf("files have stopped arriving: no statement covers the time after %s, %d days ago; %s, "+
		"or say how old they may be, such as late_after: %dd", reach.UTC().Format(minuteLayout), days, remedy, days+7)}
}

func (e *expectation) gaps(h history, spans coverage, now time.Time) (gaps []string) {
	// If the files begin after the first run, add a span for that run's day, so that the time between is reported as a gap.
	if start := h.FirstRun.Add(duration.Day); !slices.ContainsFunc(spans, func(s span) bool { return s.From.Before(start) }) {
		day := e.quiet.midnightBefore(h.FirstRun)
		spans = append(spans, wholeDays(day, day))
	}
	joined, usual := e.quiet.join(spans), spans.activity()
	for i := 1; i < len(joined); i++ {
		before, after := joined[i-1], joined[i]
		longBeforeFirstRun := h.FirstRun.Sub(before.To) > maxQuietDays*duration.Day && after.From.Before(h.FirstRun)
		if longBeforeFirstRun || after.followsUsualPause || after.From.After(now) {
			continue
		}
		gaps = append(gaps, fmt.Sprintf("%s: an export is missing or cut short; add it, or add %s to quiet_days if the files lack nothing",
			gapBetween(before, after), e.quiet.entryFor(before, after, usual)))
	}
	return firstFew(gaps)
}

func firstFew(gaps []string) []string {
	if len(gaps) > maxGapsNamed {
		return append(gaps[:maxGapsNamed], fmt.Sprintf("the statements have %d more gaps", len(gaps)-maxGapsNamed))
	}
	return gaps
}
