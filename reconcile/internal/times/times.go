// Package times compares times of which some may be unknown.
package times

import "time"

const Day = 24 * time.Hour

// Never is later than any record.
var Never = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

func Later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

// Earlier treats the zero time as unknown.
func Earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
