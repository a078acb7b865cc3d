package judge

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Thread is a summary in Slack, with the text of its replies and files.
type Thread struct{ Summary, Rest string }

var caseID = regexp.MustCompile(`C-\d+`)

// Close judges the end of a simulation, after runs that nothing disturbed. It returns how many summaries Slack got twice.
func (j *Judge) Close(threads []Thread, fixesWait bool) (repeats int) {
	if fixesWait {
		j.breach(NothingForgotten, "fixes are still neither made nor handed to a person")
	}
	for _, h := range j.histories {
		for _, f := range h.faults {
			if f.Case == "" {
				j.breach(NoFalseAllClear, "a %s was never found: %v", f.Kind, h)
			}
		}
	}

	told := map[string]bool{}
	var run storedRun
	j.each("SELECT id, started_at, complete FROM runs", []any{&run.id, &run.startedAt, &run.complete}, func() {
		repeats += max(j.checkPosted(run, threads, told)-1, 0)
	})
	for _, c := range j.cases {
		// Reports leave out an accepted case, which somebody has evidently seen.
		if !told[c.id()] && c.state != "accepted" {
			j.breach(NothingForgotten, "nobody was ever told of case %d of %v", c.number, c.sale)
		}
	}
	if repeats > j.mayRepeat {
		j.breach(NoNoise, "%d summaries were posted twice, although only %d runs were disturbed while posting", repeats, j.mayRepeat)
	}
	return repeats
}

type storedRun struct {
	id        string
	startedAt int64
	complete  bool
}

// checkPosted looks for a run in Slack, and adds the cases that it told of.
func (j *Judge) checkPosted(run storedRun, threads []Thread, told map[string]bool) (posts int) {
	mentioned := map[string]bool{}
	for _, thread := range threads {
		if !strings.Contains(thread.Summary, run.id+"\n") {
			continue
		}
		posts++
		if !run.complete && !strings.Contains(strings.ToLower(thread.Summary), "incomplete") {
			j.breach(NoFalseAllClear, "run %s was incomplete, and Slack was told:\n%s", run.id, thread.Summary)
		}
		for _, id := range caseID.FindAllString(thread.Summary+thread.Rest, -1) {
			mentioned[id], told[id] = true, true
		}
	}
	r := j.reports[run.id]
	if posts == 0 && !j.maySkipSlack(run, r) {
		j.breach(NothingForgotten, "run %s never reached Slack", run.id)
	}
	if r == nil {
		return posts
	}
	for _, f := range r.Findings {
		if !mentioned[f.Case] && (posts > 0 && !r.onlyChanges || f.New && r.onlyChanges) {
			j.breach(NothingForgotten, "run %s was posted %d times (only changes: %t), never with %+v", run.id, posts, r.onlyChanges, f)
		}
	}
	// Slack shows only the first of many cleared cases.
	for _, f := range r.Cleared {
		told[f.Case] = told[f.Case] || posts > 0
	}
	return posts
}

// maySkipSlack is given no report for a run that died before printing it.
func (j *Judge) maySkipSlack(run storedRun, r *report) bool {
	started := time.UnixMicro(run.startedAt + 1)
	return (r == nil || r.onlyChanges || !run.complete) &&
		slices.ContainsFunc(j.scheduled, func(p period) bool { return started.After(p.from) && started.Before(p.until) })
}
