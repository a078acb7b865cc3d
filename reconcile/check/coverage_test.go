package check

import (
	"errors"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/recordtest"
)

var stripe = reconcile.Source{Topic: reconcile.OrderTopic, Provider: "stripe"}

const settle = 15 * time.Minute

// aRun happens on a day, counted from the first run. It continues unless it has a window, in such days.
type aRun struct {
	day      float64
	from, to float64
	fails    bool
	lacks    bool
	unlisted bool
}

// play returns the coverage after the runs, and the scope that a continuing run would have a day after the last.
func play(runs ...aRun) (reconcile.Coverage, Scope) {
	var coverage reconcile.Coverage
	var sweptAt, now time.Time
	for _, r := range runs {
		now = recordtest.In(r.day)
		scope := Scope{Now: now, Coverage: coverage, Daily: now.Sub(sweptAt) >= 20*time.Hour}
		if r.from != r.to {
			scope = Scope{Purpose: Explicit, Now: now, Window: reconcile.Window{From: recordtest.In(r.from), To: recordtest.In(r.to)}}
		}
		read := Read{Source: stripe}
		if !r.unlisted {
			read.Asked = scope.WindowOf(stripe, settle)
			read.Covered = read.Asked
		}
		if scope.Daily {
			read.Relisted = now
		}
		if r.fails {
			read.Err = errors.New("down")
		}
		if r.lacks {
			read.Lacking = []string{"a file"}
		}
		coverage = Advance(coverage, []Read{read}, Advancing{Scope: &scope, Settle: settle, Now: now, SweptAt: sweptAt})
		if scope.Daily {
			sweptAt = now
		}
	}
	return coverage, Scope{Now: now.Add(24 * time.Hour), Coverage: coverage, Daily: true}
}

func TestWhatTheCoverageLacks(t *testing.T) {
	const nothing, failure, unread = "", "failure", "unread"
	for name, c := range map[string]struct {
		runs []aRun
		want string
		next float64 // the day from which the next run continues
	}{
		"nightly runs":                        {[]aRun{{}, {day: 1}, {day: 2}}, nothing, 2},
		"a night that failed":                 {[]aRun{{}, {day: 1, fails: true}}, failure, 0},
		"then a run of an earlier day":        {[]aRun{{}, {day: 1, fails: true}, {day: 1.1, from: -3, to: -2}}, failure, 0},
		"then a run of another provider":      {[]aRun{{}, {day: 1, fails: true}, {day: 1.1, unlisted: true}}, failure, 0},
		"then a run of half that time":        {[]aRun{{}, {day: 1, fails: true}, {day: 1.1, from: 0.5, to: 1.1}}, failure, 0},
		"then a run of all that time":         {[]aRun{{}, {day: 1, fails: true}, {day: 1.1, from: 0, to: 1.1}}, nothing, 0},
		"then the next night":                 {[]aRun{{}, {day: 1, fails: true}, {day: 2}}, nothing, 2},
		"a failure in the second of the last": {[]aRun{{}, {fails: true}}, failure, 0},
		"a first run that failed":             {[]aRun{{fails: true}, {day: 30, from: 29, to: 30}}, failure, -7},
		"a failure with time long read":       {[]aRun{{}, {day: 1}, {day: 1.1, from: -3, to: -2, fails: true}}, nothing, 1},
		"files that stopped, then an old day": {[]aRun{{}, {day: 1, lacks: true}, {day: 1.1, from: -3, to: -2}}, failure, 1},
		"cron stopped, then an old day":       {[]aRun{{}, {day: 9, from: -3, to: -2}}, unread, 0},
		"only ever yesterday":                 {[]aRun{{day: 0.1, from: -1}, {day: 1.1, to: 1}, {day: 2.1, from: 1, to: 2}}, nothing, -3.9},
		"and one night skipped":               {[]aRun{{day: 0.1, from: -1}, {day: 1.1, to: 1}, {day: 12.1, from: 11, to: 12}}, unread, 1},
	} {
		coverage, next := play(c.runs...)
		got := nothing
		for _, gap := range Missing(coverage, []reconcile.Source{stripe}, recordtest.In(c.runs[len(c.runs)-1].day)) {
			got = map[bool]string{true: failure, false: unread}[gap.Failure]
		}
		from := next.WindowOf(stripe, settle).From
		if early := recordtest.In(c.next).Sub(from); got != c.want || early < -2*time.Second || early > settle+2*time.Second {
			t.Errorf("%s: lacks %q, want %q; the next run begins %s before day %v", name, got, c.want, early, c.next)
		}
	}
}

func TestEveryStretchIsListedAgainOnAnotherDay(t *testing.T) {
	for name, c := range map[string]struct {
		runs     []aRun
		from, to float64
	}{
		"nightly":             {[]aRun{{}, {day: 1}, {day: 2}}, 1, 2},
		"with runs between":   {[]aRun{{}, {day: 1}, {day: 1.5}, {day: 1.8}, {day: 2}, {day: 2.5}}, 1, 2.5},
		"after a failure":     {[]aRun{{}, {day: 1}, {day: 2, fails: true}}, 0, 1},
		"after a long outage": {[]aRun{{}, {day: 1}, {day: 60}}, 1, 11},
	} {
		_, next := play(c.runs...)
		got := next.Relisting(stripe, settle)
		if !got.From.Equal(recordtest.In(c.from)) || recordtest.In(c.to).Sub(got.To) > settle || got.To.After(recordtest.In(c.to)) {
			t.Errorf("%s: the next daily run lists %v again, want day %v to %v", name, got, c.from, c.to)
		}
	}
}

func TestACheckpointAheadOfTheClockComesBack(t *testing.T) {
	coverage, _ := play(aRun{}, aRun{day: 5}, aRun{day: 2})
	if c := coverage[stripe]; !c.Reached.Equal(recordtest.In(2)) || c.Confirmed.After(c.Reached) || c.Through.After(c.Reached) {
		t.Errorf("got %+v", c)
	}
}
