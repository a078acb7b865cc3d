package statement

import (
	"math"
	"slices"
	"time"

	"payrecon/reconcile"
)

const (
	// By chance alone, a stretch that usually has this many rows is empty at one in 2,000 ends of files.
	rowsInAGap = 10
	// shortestGap lets a very busy shop pause for some minutes.
	shortestGap = 15 * time.Minute
)

// activity is how many rows the files have in each hour, counted from 1970.
// It tells a night without sales from an afternoon that an export has left out.
type activity struct {
	rows        map[int64]uint8
	first, last time.Time
}

func hourOf(t time.Time) int64 { return t.Unix() / secondsPerHour }

func (c coverage) activity() activity {
	a := activity{rows: map[int64]uint8{}}
	for _, s := range c {
		if len(s.Hours) == 0 {
			continue
		}
		if a.first.IsZero() || s.First.Before(a.first) {
			a.first = s.First
		}
		a.last = later(a.last, s.To)
		for i, rows := range s.Hours {
			if hour := hourOf(s.First) + int64(i); rows > 0 {
				// Exports may overlap, so their rows are not added up.
				a.rows[hour] = max(a.rows[hour], rows)
			}
		}
	}
	return a
}

// usuallyBusy reports whether the same time of day has many rows on most of the days around it.
// Where the files hold the same weekday of other weeks, one of those must be busy too.
func (a activity) usuallyBusy(w reconcile.Window) bool {
	if w.To.Sub(w.From) < shortestGap {
		return false
	}
	days := a.rowsOnOtherDays(w, -6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6)
	weeks := a.rowsOnOtherDays(w, -14, -7, 7, 14)
	if len(days) == 0 || days[len(days)/2] < rowsInAGap {
		return false
	}
	return len(weeks) == 0 || slices.Max(weeks) >= rowsInAGap
}

// rowsOnOtherDays moves a window by each number of days, and returns its rows in rising order. Days beyond the files are left out.
func (a activity) rowsOnOtherDays(w reconcile.Window, shifts ...int) (rows []float64) {
	for _, days := range shifts {
		from, to := w.From.AddDate(0, 0, days), w.To.AddDate(0, 0, days)
		if middle := from.Add(to.Sub(from) / 2); middle.Before(a.first) || middle.After(a.last) {
			continue
		}
		sum := 0.0
		for hour := from.Truncate(time.Hour); hour.Before(to); hour = hour.Add(time.Hour) {
			share := earlier(to, hour.Add(time.Hour)).Sub(later(from, hour)).Hours()
			sum += share * float64(a.rows[hourOf(hour)])
		}
		rows = append(rows, sum)
	}
	slices.Sort(rows)
	return rows
}

// withHours enters the rows of some hours, of which the first lies offset hours after the first of all.
func withHours(all []uint8, offset int64, some []uint8) []uint8 {
	for i, rows := range some {
		at := int(offset) + i
		if rows == 0 || at < 0 {
			continue
		}
		if at >= len(all) {
			all = append(all, make([]uint8, at+1-len(all))...)
		}
		all[at] = max(all[at], rows)
	}
	return all
}

// days notes when a table has rows, by the days of the rows' own zone.
type days struct {
	seen   map[int64]*day
	recent [32]*day // by the day's number, which spares most rows a search
}

type day struct {
	number, start, first, last, rows int64
	hours                            [26]uint8 // from the hour of start; a day on which the clocks change is longer
}

func (d *days) add(at stamp) {
	number := (at.unix + at.offset) / secondsPerDay
	recent := &d.recent[uint64(number)%uint64(len(d.recent))] //nolint:gosec // any slot will do
	if *recent == nil || (*recent).number != number {
		*recent = d.find(number, at)
	}
	own := *recent
	own.first = min(own.first, at.unix)
	own.last = max(own.last, at.unix)
	own.rows++
	hour := at.unix/secondsPerHour - own.start/secondsPerHour
	if hour >= 0 && hour < int64(len(own.hours)) && own.hours[hour] < math.MaxUint8 {
		own.hours[hour]++
	}
}

func (d *days) find(number int64, at stamp) *day {
	if d.seen == nil {
		d.seen = map[int64]*day{}
	}
	if d.seen[number] == nil {
		d.seen[number] = &day{number: number, start: number*secondsPerDay - at.offset, first: at.unix}
	}
	return d.seen[number]
}
