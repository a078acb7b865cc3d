package judge

import (
	"regexp"
	"strings"
)

// Thread is a summary in Slack, with the text of its replies and files.
type Thread struct{ Summary, Rest string }

var caseID = regexp.MustCompile(`C-\d+`)

// Close judges the end of the shop's life, after runs that nothing disturbed. It returns how many summaries Slack got twice.
func (j *Judge) Close(threads []Thread, fixesWait bool) (repeats int) {
	if fixesWait {
		j.breach(NothingForgotten, "fixes are still neither made nor handed to a person")
	}
	for _, h := range j.histories {
		for _, f := range h.faults {
			if !f.isFound {
				j.breach(NoFalseAllClear, "a %s was never found: %v", f.Kind, h)
			}
		}
	}

	told := map[string]bool{}
	var id string
	var complete bool
	j.each("SELECT id, complete FROM runs", nil, []any{&id, &complete}, func() {
		posts, mentioned := 0, map[string]bool{}
		for _, thread := range threads {
			if !strings.Contains(thread.Summary, id+"\n") {
				continue
			}
			if posts++; !complete && !strings.Contains(strings.ToLower(thread.Summary), "incomplete") {
				j.breach(NoFalseAllClear, "run %s was incomplete, and Slack was told:\n%s", id, thread.Summary)
			}
			for _, id := range caseID.FindAllString(thread.Rest, -1) {
				mentioned[id], told[id] = true, true
			}
		}
		if repeats += posts - 1; posts == 0 {
			j.breach(NothingForgotten, "run %s never reached Slack", id)
		} else if r := j.reports[id]; r != nil {
			for _, f := range r.Findings {
				if !mentioned[f.Case] {
					j.breach(NothingForgotten, "Slack's thread of run %s lacks case %s", id, f.Case)
				}
			}
			// Slack shows only the first of many cleared cases.
			for _, f := range r.Cleared {
				told[f.Case] = true
			}
		}
	})
	for _, c := range j.cases {
		if !told[c.id()] {
			j.breach(NothingForgotten, "nobody was ever told of case %d of %v", c.number, c.sale)
		}
	}
	if repeats > j.mayRepeat {
		j.breach(NoNoise, "%d summaries were posted twice, although only %d runs were disturbed while posting", repeats, j.mayRepeat)
	}
	return repeats
}
