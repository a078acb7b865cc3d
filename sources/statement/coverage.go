package statement

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
)

const (
	// maxQuietDays is the longest time without a row that a file is still taken to cover.
	maxQuietDays = 35
	// A daily export that is missing leaves a hole of at least this long, and of this many usual pauses.
	shortestDay, pausesInAGap = 23 * time.Hour, 5
	// The next file may begin this long after midnight, since it may be in another zone. A whole missing day is longer.
	joinsAfterMidnight = 12 * time.Hour

	minuteLayout = "2006-01-02 15:04 MST"
)

// span is a period that a file states, or else runs from the day of a first row to a last row.
type span struct {
	From  time.Time `json:"from"`
	First time.Time `json:"first"` // row
	To    time.Time `json:"to"`
	Rows  int64     `json:"rows"` // 0 for a stated period
	// Joins is the latest start of another span that continues this one.
	Joins time.Time `json:"joins"`
	// Hours are the rows of each hour from that of First, up to 255. Rows without a time of day give none.
	Hours []uint8 `json:"hours,omitempty"`
	// QuietDays is the longest run of days without a row inside the span's last file.
	QuietDays int64 `json:"quiet_days,omitempty"`
	// EmptyFile names the export without rows whose name alone says that it covers the span.
	EmptyFile string `json:"empty_file,omitempty"`

	// followsUsualPause is set when the files on both sides of the gap before this span have as many quiet days in a row themselves.
	followsUsualPause bool
}

func stated(period reconcile.Window) span {
	return span{From: period.From, First: period.From, To: period.To, Joins: period.To}
}

// pause is the usual time between rows. An export seldom begins or ends exactly at a row,
// so a span reaches half a pause beyond its first and last rows, but not into another day.
func (s span) pause() time.Duration {
	if s.Rows == 0 {
		return 0
	}
	return max(s.To.Sub(s.First), 24*time.Hour) / time.Duration(s.Rows)
}

func (s span) begins() time.Time   { return later(s.From, s.First.Add(-s.pause()/2)) }
func (s span) midnight() time.Time { return later(s.To, s.Joins.Add(-joinsAfterMidnight)) }

func (s span) ends(settle time.Duration) time.Time {
	return earlier(s.midnight(), s.To.Add(min(s.pause()/2, settle)))
}

// continuesIn reports whether the time between two spans is one without sales, and not one that the exports leave out.
func (s span) continuesIn(next span, usual activity) bool {
	hole := reconcile.Window{From: s.To, To: next.First}
	length := hole.To.Sub(hole.From)
	switch {
	case next.From.After(s.Joins):
		return false
	case length >= shortestDay && length >= pausesInAGap*max(s.pause(), next.pause()):
		return false
	}
	return !usual.usuallyBusy(hole)
}

type coverage []span

func (d *days) coverage(savedAt time.Time) (c coverage) {
	// Dates without times stand for whole days, once those are over.
	timed := slices.ContainsFunc(slices.Collect(maps.Values(d.seen)), func(d *day) bool { return d.last != d.start })
	var previous int64
	for _, number := range slices.Sorted(maps.Keys(d.seen)) {
		day := d.seen[number]
		if isAhead(time.Unix(day.first, 0), savedAt) {
			break
		}
		start := time.Unix(day.start, 0).UTC()
		if len(c) == 0 || number-previous-1 > maxQuietDays {
			c = append(c, span{From: start, First: time.Unix(day.first, 0).UTC()})
			previous = number
		}
		s := &c[len(c)-1]
		s.QuietDays = max(s.QuietDays, number-previous-1)
		if timed {
			s.Hours = withHours(s.Hours, hourOf(start)-hourOf(s.First), day.hours[:])
		}
		s.To = time.Unix(day.last, 0).UTC()
		s.Joins = start.Add(24*time.Hour + joinsAfterMidnight)
		s.Rows += day.rows
		if !timed && !savedAt.Before(s.midnight()) {
			s.To = s.midnight()
		}
		previous = number
	}
	return c
}

// joined returns the spans in order, with a gap between each and the next.
func (c coverage) joined() (joined coverage) {
	usual := c.activity()
	for _, s := range slices.SortedFunc(slices.Values(c), func(a, b span) int { return a.First.Compare(b.First) }) {
		s.Hours = slices.Clone(s.Hours)
		s.EmptyFile = ""
		if len(joined) == 0 {
			joined = append(joined, s)
			continue
		}
		last := &joined[len(joined)-1]
		if last.continuesIn(s, usual) {
			last.extend(s)
			continue
		}
		missingDays := int64(s.From.Sub(last.midnight()).Round(24*time.Hour) / (24 * time.Hour))
		s.followsUsualPause = missingDays > 0 && missingDays <= min(last.QuietDays, s.QuietDays)
		joined = append(joined, s)
	}
	return joined
}

func (s *span) extend(next span) {
	if next.To.After(s.To) {
		s.To = next.To
		s.QuietDays = next.QuietDays
	}
	s.From = earlier(s.From, next.From)
	s.Joins = later(s.Joins, next.Joins)
	s.Rows += next.Rows
	s.Hours = withHours(s.Hours, hourOf(next.First)-hourOf(s.First), next.Hours)
}

// reach is the last time, up to limit, that the spans hold. It is zero if they all begin later.
func (c coverage) reach(limit time.Time) (reach time.Time) {
	for _, s := range c {
		if s.From.Before(limit) {
			reach = later(reach, earlier(s.To, limit))
		}
	}
	return reach
}

// start is the day of one file's first row. It ignores a single day that lies long before all the other rows.
func (c coverage) start() time.Time {
	c = c.joined()
	for len(c) > 1 && c[0].To.Sub(c[0].From) < 24*time.Hour && c[1].From.Sub(c[0].To) > maxQuietDays*24*time.Hour {
		c = c[1:]
	}
	return c[0].From
}

// gaps describes what joined spans leave out: before the first, and after each.
func (c coverage) gaps() []string {
	if len(c) == 0 {
		return []string{"the statements hold no rows, so they cover no time"}
	}
	gaps := []string{"no statement covers the time before " + c[0].begins().UTC().Format(minuteLayout)}
	for i, s := range c[1:] {
		gaps = append(gaps, gapBetween(c[i], s))
	}
	return append(gaps, "no statement covers the time after "+c[len(c)-1].To.UTC().Format(minuteLayout))
}

func gapBetween(before, after span) string {
	return fmt.Sprintf("no statement covers %s to %s", before.To.UTC().Format(minuteLayout), after.begins().UTC().Format(minuteLayout))
}

// doubts names the queries whose orders were not created and last changed inside one of the joined spans.
func (c coverage) doubts(queries []reconcile.Query, settle time.Duration) (doubts []reconcile.Doubt) {
	gaps := c.gaps()
	for i := range queries {
		q := &queries[i]
		if q.Created.IsZero() {
			continue
		}
		begun, exactly := slices.BinarySearchFunc(c, q.Created, func(s span, t time.Time) int { return s.From.Compare(t) })
		if exactly {
			begun++
		}
		if begun == 0 {
			doubts = append(doubts, reconcile.Doubt{Query: i, Reason: gaps[0]})
			continue
		}
		s, changed := c[begun-1], later(q.Created, q.Changed)
		atEdge := !changed.After(s.ends(settle)) && !changed.Add(settle).After(s.midnight())
		if changed.Add(settle).After(s.ends(settle)) {
			doubts = append(doubts, reconcile.Doubt{Query: i, AtEdge: atEdge, Reason: gaps[begun]})
		} else if q.Created.Before(s.begins()) {
			doubts = append(doubts, reconcile.Doubt{Query: i, AtEdge: atEdge, Reason: gaps[begun-1]})
		}
	}
	return doubts
}

// notes names the first few gaps between joined spans inside a window.
func (c coverage) notes(w reconcile.Window) (notes []string) {
	gaps := c.gaps()
	for i := 1; i < len(c); i++ {
		if c[i].From.After(w.From) && c[i].From.Before(w.To) {
			notes = append(notes, gaps[i])
		}
	}
	return firstFew(notes)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
