package statement

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

// An export without rows says that its day had no sales. So does an export job that has broken, and only the other days tell them apart.

// daysCompared is how many days on each side of empty exports show what is usual.
const daysCompared = 14

// emptyStretch is exports without rows on days that follow each other.
type emptyStretch struct {
	exports coverage
	days    reconcile.Window
	// busy are those of its days that should have had rows, and usualRows is how many.
	busy      []time.Time
	usualRows float64
}

// unlikelyEmpty returns the stretches of empty exports that have a day on which the shop usually sells.
func (q quietDays) unlikelyEmpty(spans coverage) (unlikely []emptyStretch) {
	stretches := emptyStretches(spans)
	if len(stretches) == 0 {
		return nil
	}
	rows := spans.hourlyRows()
	exported := union(rows.times, union(stretches[0].days, stretches[len(stretches)-1].days))
	for _, stretch := range stretches {
		var around []time.Time
		from, to := stretch.days.From.In(q.location), stretch.days.To.In(q.location)
		for n := range daysCompared {
			around = append(around, from.AddDate(0, 0, -1-n), to.AddDate(0, 0, n))
		}
		usual := slices.DeleteFunc(daysWithin(around, rows.times), q.has)
		stretch.usualRows = rows.median(usual)
		if len(usual) < 2 || stretch.usualRows < rowsInAGap {
			continue
		}
		for day := from; day.Before(to); day = day.AddDate(0, 0, 1) {
			inOtherFiles := rows.on(day) >= stretch.usualRows/2
			if !q.has(day) && !inOtherFiles && rows.sellsOn(day.Weekday(), daysWithin(around, exported)) {
				stretch.busy = append(stretch.busy, day)
			}
		}
		if len(stretch.busy) > 0 {
			unlikely = append(unlikely, stretch)
		}
	}
	return unlikely
}

// daysWithin returns the days whose noon lies in a window.
func daysWithin(days []time.Time, w reconcile.Window) []time.Time {
	return slices.DeleteFunc(slices.Clone(days), func(day time.Time) bool { return !w.Contains(day.Add(duration.Day / 2)) })
}

func (q quietDays) has(day time.Time) bool {
	return len(q.within(reconcile.Window{From: day, To: day})) > 0
}

func emptyStretches(spans coverage) (stretches []emptyStretch) {
	empty := slices.DeleteFunc(slices.Clone(spans), func(s span) bool { return s.EmptyFile == "" })
	slices.SortFunc(empty, func(a, b span) int { return cmp.Or(a.From.Compare(b.From), cmp.Compare(a.EmptyFile, b.EmptyFile)) })
	for _, s := range empty {
		if len(stretches) == 0 || s.From.After(stretches[len(stretches)-1].days.To) {
			stretches = append(stretches, emptyStretch{})
		}
		last := &stretches[len(stretches)-1]
		last.exports = append(last.exports, s)
		last.days = union(last.days, reconcile.Window{From: s.From, To: s.To})
	}
	return stretches
}

// doubted are the stretch's exports that claim a busy day.
func (e emptyStretch) doubted() coverage {
	return slices.DeleteFunc(slices.Clone(e.exports), func(s span) bool {
		return !slices.ContainsFunc(e.busy, reconcile.Window{From: s.From, To: s.To}.Contains)
	})
}

func (e emptyStretch) complaint() string {
	files := e.doubted()
	subject, days := files[0].EmptyFile+" has", e.busy[0].Format(time.DateOnly)
	if len(files) > 1 {
		subject = fmt.Sprintf("the %d files from %s to %s have", len(files), files[0].EmptyFile, files[len(files)-1].EmptyFile)
	}
	if len(e.busy) > 1 {
		days += ".." + e.busy[len(e.busy)-1].Format(time.DateOnly)
	}
	return fmt.Sprintf("%s no rows, though a day usually has %.0f; export that time again, or add %s to quiet_days if nothing was sold",
		subject, e.usualRows, days)
}

// withoutUnlikelyEmpty leaves out the exports that are unlikely to be empty.
func (c coverage) withoutUnlikelyEmpty(unlikely []emptyStretch) coverage {
	doubted := map[string]bool{}
	for _, stretch := range unlikely {
		for _, s := range stretch.doubted() {
			doubted[s.EmptyFile] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(c), func(s span) bool { return doubted[s.EmptyFile] })
}

// emptyExports names those that a scheduled run cannot do without. As with gaps, one from long before the first run does not matter.
func (e *expectation) emptyExports(h history, unlikely []emptyStretch, now time.Time) (complaints []string) {
	if !e.period.Empty() && e.period.To.Before(now) {
		return nil
	}
	for _, stretch := range unlikely {
		if h.FirstRun.Sub(stretch.days.To) <= maxQuietDays*duration.Day {
			complaints = append(complaints, stretch.complaint())
		}
	}
	return firstFew(complaints)
}

// hourlyRows is like activity, but it also has the rows without a time of day, spread evenly over their span.
type hourlyRows struct {
	byHour map[int64]float64
	times  reconcile.Window
}

func (c coverage) hourlyRows() hourlyRows {
	rows := hourlyRows{byHour: map[int64]float64{}}
	for _, s := range c {
		if s.Rows == 0 {
			continue
		}
		rows.times = union(rows.times, reconcile.Window{From: s.From, To: s.midnight()})
		first := hourOf(s.First)
		for i, count := range s.Hours {
			rows.byHour[first+int64(i)] = max(rows.byHour[first+int64(i)], float64(count))
		}
		if len(s.Hours) > 0 {
			continue
		}
		hours := hourOf(s.midnight()) - first
		for i := range hours {
			rows.byHour[first+i] = max(rows.byHour[first+i], float64(s.Rows)/float64(hours))
		}
	}
	return rows
}

func (r hourlyRows) on(day time.Time) (rows float64) {
	for hour := range int64(24) {
		rows += r.byHour[hourOf(day)+hour]
	}
	return rows
}

func (r hourlyRows) median(days []time.Time) float64 {
	if len(days) == 0 {
		return 0
	}
	counts := make([]float64, len(days))
	for i, day := range days {
		counts[i] = r.on(day)
	}
	slices.Sort(counts)
	return counts[len(counts)/2]
}

// sellsOn is false of a weekday that is among the days, and has few rows on each of them.
func (r hourlyRows) sellsOn(weekday time.Weekday, days []time.Time) bool {
	same := slices.DeleteFunc(slices.Clone(days), func(day time.Time) bool { return day.Weekday() != weekday })
	return len(same) == 0 || slices.ContainsFunc(same, func(day time.Time) bool { return r.on(day) >= rowsInAGap })
}
