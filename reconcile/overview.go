package reconcile

import "time"

// Overview is how a shop stands, for monitoring. It holds counts and times, and no record.
type Overview struct {
	// Runs is the number of the last run. The next fields are about that run.
	Runs      int64
	StartedAt time.Time
	Duration  time.Duration
	Complete  bool
	Counts    Counts
	Incidents int

	LastComplete time.Time
	Progress     Progress
	OpenCases    []CaseCount
	Unsent       int
	UnsentEvents int
}

type CaseCount struct {
	Kind     Kind
	Severity Severity
	Provider string
	Cases    int
}
