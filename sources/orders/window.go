package orders

import (
	"time"

	"payrecon/reconcile"
)

// clock is the way in which a column stores times.
type clock int

const (
	absolute clock = iota // with a zone
	wall                  // as a clock in orders.timezone shows it
	calendar              // the day there
	clockCount
)

// stamp is a time as the shop holds it. A reading without a zone is held as if it were UTC.
type stamp struct {
	reading time.Time
	clock   clock
}

func (s stamp) in(zone *time.Location) time.Time {
	if s.clock == absolute || zone == time.UTC {
		return s.reading
	}
	year, month, day := s.reading.Date()
	hour, minute, second := s.reading.Clock()
	return time.Date(year, month, day, hour, minute, second, s.reading.Nanosecond(), zone).UTC()
}

// window is one span of time, as each kind of column would store it.
type window [clockCount]reconcile.Window

// clockChangeReach is above the size of any daylight-saving change.
const clockChangeReach = 3 * time.Hour

// newWindow widens an edge that is near a clock change, where readings repeat or are skipped.
// A row read by two runs does no harm; one read by none does.
func newWindow(w reconcile.Window, zone *time.Location) *window {
	offsets := func(t time.Time) (least, most time.Duration) {
		_, before := t.Add(-clockChangeReach).In(zone).Zone()
		_, after := t.Add(clockChangeReach).In(zone).Zone()
		return time.Duration(min(before, after)) * time.Second, time.Duration(max(before, after)) * time.Second
	}
	least, _ := offsets(w.From)
	_, most := offsets(w.To)
	from, to := w.From.UTC().Add(least), w.To.UTC().Add(most)
	return &window{
		absolute: {From: w.From.UTC(), To: w.To.UTC()},
		wall:     {From: from, To: to},
		calendar: {From: from.Truncate(24 * time.Hour), To: to},
	}
}

// endlessYear is the year from which the end of a window means that it has none.
const endlessYear = 9999

func (w *window) endless() bool { return w[absolute].To.Year() >= endlessYear }

func (w *window) contains(s stamp) bool {
	if w.endless() {
		return !s.reading.Before(w[s.clock].From)
	}
	return w[s.clock].Contains(s.reading)
}
