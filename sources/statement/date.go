package statement

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
)

const (
	secondsPerHour = 60 * 60
	secondsPerDay  = 24 * secondsPerHour
	outOfRange     = 1e6 // for every part of a date
)

var (
	errNotADate   = errors.New("not a date")
	errOtherOrder = errors.New("not a date in the order that date_order names")
)

// stamp is a moment, with the offset that it was written in, which says where its day begins.
type stamp struct{ unix, offset int64 }

func (s stamp) time() time.Time { return time.Unix(s.unix, 0).UTC() }

// dateReader reads the dates of one table. The first side of its choice is day first.
type dateReader struct {
	order choice
	zones zoneReader
	// from1904 is set for workbooks that count days from 1904.
	from1904 bool
}

// read takes the time of day and the zone from their own cells, where date has none. Home is the last resort for the zone.
func (r *dateReader) read(date, clock, zone string, home *time.Location) (stamp, error) {
	if wall, rest, ok := isoTime(date); ok {
		return r.zones.place(wall, cmp.Or(rest, zone), home)
	}
	return r.readAny(date, clock, zone, home)
}

// isoTime is the quick path for 2026-03-04T10:00:00, with a T or a space, alone or before a Z or an offset.
func isoTime(t string) (wall int64, zone string, ok bool) {
	const length = len(time.DateTime)
	if len(t) < length || t[4] != '-' || t[7] != '-' || t[10] != 'T' && t[10] != ' ' || t[13] != ':' || t[16] != ':' {
		return 0, "", false
	}
	year, month, day := twoDigits(t[0], t[1])*100+twoDigits(t[2], t[3]), twoDigits(t[5], t[6]), twoDigits(t[8], t[9])
	hour, minute, second := twoDigits(t[11], t[12]), twoDigits(t[14], t[15]), twoDigits(t[17], t[18])
	zone = t[length:]
	if !isDate(year, month, day) || hour > 23 || minute > 59 || second > 59 || zone != "" && zone != "Z" && zone[0] != '+' && zone[0] != '-' {
		return 0, "", false
	}
	return daysSince1970(year, month, day)*secondsPerDay + int64(hour*3600+minute*60+second), zone, true
}

func twoDigits(tens, ones byte) int {
	if tens-'0' > 9 || ones-'0' > 9 {
		return outOfRange
	}
	return int(tens-'0')*10 + int(ones-'0')
}

func isDate(year, month, day int) bool {
	return year > 1970 && year <= 2200 && month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= daysIn(year, month))
}

func (r *dateReader) readAny(date, clock, zone string, home *time.Location) (stamp, error) {
	wall, rest, err := r.wallDate(date)
	if errors.Is(err, errNotADate) {
		if unix, ok := unixTime(date); ok {
			_, offset := time.Unix(unix, 0).In(home).Zone()
			return stamp{unix, int64(offset)}, nil
		}
		wall, err = r.serial(date)
	}
	if err != nil {
		return stamp{}, err
	}
	if rest == "" && wall%secondsPerDay == 0 {
		rest = clock
	}
	seconds, rest, ok := timeOfDay(rest)
	if !ok {
		return stamp{}, errNotADate
	}
	return r.zones.place(wall+seconds, cmp.Or(rest, zone), home)
}

// wallDate reads the date that text begins with, as seconds since 1970 on a clock without a zone.
func (r *dateReader) wallDate(text string) (wall int64, rest string, err error) {
	s := scanner{text: text}
	year, month, day := 0, 0, 0
	a, width := s.number()
	switch {
	case width == 4:
		s.separator()
		month, _ = s.number()
		s.separator()
		year = a
		day, _ = s.number()
	case width == 8 || width == 14:
		date, _ := strconv.Atoi(text[:8])
		year = date / 10000
		month = date / 100 % 100
		day = date % 100
		if width == 14 {
			s = scanner{text: text[8:10] + ":" + text[10:12] + ":" + text[12:]}
		}
	case width <= 2:
		if year, month, day, err = r.yearLast(&s, a, width); err != nil {
			return 0, "", err
		}
	}
	if !isDate(year, month, day) {
		return 0, "", errNotADate
	}
	return daysSince1970(year, month, day) * secondsPerDay, s.rest(), nil
}

// yearLast reads on after a first number of the given width, which is 0 if the date begins with a word.
func (r *dateReader) yearLast(s *scanner, a, width int) (year, month, day int, err error) {
	if width == 0 {
		word := s.word()
		s.separator()
		if nameIndex(weekdays, word) > 0 {
			a, width = s.number()
		} else {
			month = nameIndex(months, word)
		}
	}
	b, separator := 0, s.separator()
	if month == 0 {
		month = nameIndex(months, s.word())
		if month == 0 {
			b, _ = s.number()
		}
	}
	s.separator()
	if width == 0 {
		a, _ = s.number()
		s.separator()
	}
	year, yearWidth := s.number()
	// 26-03-04 could begin with its year.
	if yearWidth == 2 && (month != 0 || separator != '-' || r.order.fixed != undecided) {
		year += 2000
	}
	switch {
	case month != 0:
		return year, month, a, nil
	case year < 1971 || min(a, b) < 1 || min(a, b) > 12 || max(a, b) > daysIn(year, min(a, b)):
		return 0, 0, 0, errNotADate
	case a > 12 && !r.order.prove(first) || b > 12 && !r.order.prove(second):
		return 0, 0, 0, errOtherOrder
	case a > 12 || a == b || b <= 12 && r.order.assume(separator == '.') == first:
		return year, b, a, nil
	}
	return year, a, b, nil
}

// serial reads a spreadsheet's count of days.
func (r *dateReader) serial(text string) (wall int64, err error) {
	const days1900To1970, days1900To1904, year1990, year2100 = 25569, 1462, 32874, 73051
	text = strings.Replace(text, ",", ".", 1)
	days, err := strconv.ParseFloat(text, 64)
	if r.from1904 {
		days += days1900To1904
	}
	if err != nil || !isPlain(text) || days < year1990 || days > year2100 {
		return 0, errNotADate
	}
	return wholeSeconds(days - days1900To1970), nil
}

// wholeSeconds drops a fraction of a second as text does, once the float's own error is rounded away.
func wholeSeconds(days float64) int64 { return int64(days*secondsPerDay + 0.05) }

// unixTime reads seconds or milliseconds since 1970.
func unixTime(text string) (int64, bool) {
	whole, _, _ := strings.Cut(text, ".")
	if len(whole) != 10 && len(whole) != 13 || !isPlain(text) {
		return 0, false
	}
	seconds, err := strconv.ParseInt(whole[:10], 10, 64)
	return seconds, err == nil && seconds >= 1e9 && seconds < math.MaxUint32
}

// timeOfDay reads the time that text may begin with, and leaves the zone.
func timeOfDay(text string) (seconds int64, zone string, ok bool) {
	s := scanner{text: text}
	for s.take('T') || s.take(' ') || s.take(',') {
	}
	hour, width := s.number()
	if width == 0 {
		return 0, strings.TrimSpace(text), true
	}
	if !s.take(':') {
		// A spreadsheet keeps a time as a fraction of a day.
		days, err := strconv.ParseFloat(text, 64)
		return wholeSeconds(days), "", err == nil && days >= 0 && days < 1
	}
	minute, minuteWidth := s.number()
	second, secondWidth := 0, 2
	if s.take(':') {
		second, secondWidth = s.number()
		if s.take('.') || s.take(',') {
			s.number()
		}
	}
	zone = s.rest()
	if len(zone) > 1 {
		zone = strings.TrimSpace(zone)
		if len(zone) >= 2 && zone[1]|' ' == 'm' && (len(zone) == 2 || zone[2] == ' ') && hour <= 12 {
			switch zone[0] | ' ' {
			case 'a':
				hour %= 12
				zone = strings.TrimSpace(zone[2:])
			case 'p':
				hour = hour%12 + 12
				zone = strings.TrimSpace(zone[2:])
			}
		}
	}
	ok = width <= 2 && minuteWidth == 2 && secondWidth == 2 && hour < 24 && minute < 60 && second <= 60
	return int64(hour*3600 + minute*60 + second), zone, ok
}

func daysIn(year, month int) int {
	return int(daysSince1970(year+month/12, month%12+1, 1) - daysSince1970(year, month, 1))
}

// daysSince1970 counts years from March, which puts the leap day last. It is several times quicker than time.Date.
func daysSince1970(year, month, day int) int64 {
	if month < 3 {
		year, month = year-1, month+12
	}
	return int64(365*year + year/4 - year/100 + year/400 + (153*(month-3)+2)/5 + day - 719469)
}
