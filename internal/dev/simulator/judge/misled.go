package judge

import (
	"slices"
	"time"
)

// healing is how long a wrong answer that no run could notice may outlast the run that got it: until the next daily run.
const healing = 24 * time.Hour

// Excuses are the mistakes that a run cannot avoid when a source is wrong and nothing shows it.
// Without any, a run that was given wrong answers must either fail or be right.
type Excuses struct {
	// Findings may be missing or false, until the next daily run.
	Findings bool
	// Closing a case that is still true. It must open again.
	Closing bool
	// Fixes may be sent for orders that no longer need them.
	Fixes bool
}

type misledRun struct {
	period
	Excuses
}

// Mislead notes that a run with these excuses begins. Call ended when it has.
func (j *Judge) Mislead(excuses Excuses) (ended func()) {
	run := &misledRun{period{time.Now().Add(-rounding), forever}, excuses}
	j.misled = append(j.misled, run)
	return func() { run.until = time.Now() }
}

// Healed reports whether a complete run that began at the given time must be right, whatever earlier runs were told.
func (j *Judge) Healed(runStart time.Time) bool {
	return !slices.ContainsFunc(j.misled, func(m *misledRun) bool { return m.Findings && runStart.Add(-healing).Before(m.until) })
}

// excusesAt returns those of the runs that were under way at the time.
func (j *Judge) excusesAt(at time.Time) (all Excuses) {
	for _, m := range j.misled {
		if !at.Before(m.from) && !at.After(m.until) {
			all.Findings = all.Findings || m.Findings
			all.Closing = all.Closing || m.Closing
		}
	}
	return all
}

// due returns the truth about a sale if a complete run that began at the given time must know it.
func (j *Judge) due(h *History, runStart time.Time) (Truth, bool) {
	truth, steady := h.steady(runStart)
	if !steady || !j.Healed(runStart) {
		return truth, false
	}
	// An acceptance is for certain amounts, and lapses if a run saw others.
	mayHaveLapsed := truth.Accepted && slices.ContainsFunc(j.misled, func(m *misledRun) bool { return m.Findings && m.until.After(h.current().from) })
	return truth, !mayHaveLapsed
}
