package statement

import (
	"slices"
	"time"
)

// A file cannot show what happened after it was saved. A row with a later date is a mistake, and must not stretch the file's coverage.

// zoneLead is the most that a row can seem to be in the future because its local time was read as UTC.
const zoneLead = 14 * time.Hour

// isRealSavingTime is false of the dates that archives and container images give their files, such as 1970 and 1980.
func isRealSavingTime(savedAt time.Time) bool { return savedAt.Year() > 2000 }

func isAhead(t, savedAt time.Time) bool {
	return isRealSavingTime(savedAt) && t.Sub(savedAt) > zoneLead
}

// until cuts the spans off at a time.
func (c coverage) until(limit time.Time) (cut coverage) {
	for _, s := range c {
		if s.From.After(limit) {
			continue
		}
		if s.To.After(limit) {
			s.First = earlier(s.First, limit)
			s.To = limit
			s.Joins = earlier(s.Joins, limit.Add(joinsAfterMidnight))
		}
		cut = append(cut, s)
	}
	return cut
}

// statedUntil cuts off a period that a file states, if it had not ended when the file was saved.
func (c coverage) statedUntil(savedAt time.Time) coverage {
	if slices.ContainsFunc(c, func(s span) bool { return s.Rows == 0 && isAhead(s.To, savedAt) }) {
		return c.until(savedAt.UTC())
	}
	return c
}

// withoutRowsAfter ends each span with the hour of its last row that is not ahead of now. It is for files whose time of saving is wrong too.
func (c coverage) withoutRowsAfter(now time.Time) (cut coverage) {
	for _, s := range c {
		if !isAhead(s.To, now) || s.First.After(now) || len(s.Hours) == 0 {
			cut = append(cut, s)
			continue
		}
		s.Hours = s.Hours[:min(int64(len(s.Hours)), hourOf(now)-hourOf(s.First)+1)]
		for len(s.Hours) > 1 && s.Hours[len(s.Hours)-1] == 0 {
			s.Hours = s.Hours[:len(s.Hours)-1]
		}
		end := s.First.Truncate(time.Hour).Add(time.Duration(len(s.Hours)) * time.Hour)
		cut = append(cut, coverage{s}.until(earlier(end, now))...)
	}
	return cut
}

// lastSaving is when the newest file was saved, or zero if a file does not tell.
func (r *run) lastSaving() time.Time {
	if len(r.files) == 0 || !isRealSavingTime(r.files[0].SavedAt) {
		return time.Time{}
	}
	return r.files[len(r.files)-1].SavedAt.UTC()
}
