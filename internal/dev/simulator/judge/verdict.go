package judge

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"
)

var runID = regexp.MustCompile(`\d{8}-\d{6}-\d+`)

// Verdicts are the texts that a person could read after a run.
type Verdicts struct {
	// Printed is the run's own, and Stored is that of `payrecon report`. Either may be blank.
	Printed, Stored string
	// Posted are the summaries that Slack has got since the last run ended.
	Posted []string
}

// checkVerdicts is given the run's report, or nil if it printed none.
func (j *Judge) checkVerdicts(run Run, r *report) {
	if r != nil {
		asOf := r.StartedAt
		if run.Partial {
			asOf = j.lastContinuing(asOf)
		}
		j.checkAllClear("run "+r.RunID, run.Verdicts.Printed, asOf)
	}
	j.checkAllClear("`payrecon report`", run.Verdicts.Stored, j.lastContinuing(time.Now()))
	for _, summary := range run.Verdicts.Posted {
		if !strings.Contains(summary, allClear) {
			continue
		}
		id := runID.FindString(summary)
		var startedAt int64
		if j.readable("the run of a summary", j.store.QueryRow("SELECT started_at FROM runs WHERE id = $1", id).Scan(&startedAt)) {
			j.checkAllClear("Slack, about run "+id+",", summary, j.lastContinuing(time.UnixMicro(startedAt).Add(rounding)))
		}
	}
}

const allClear = "All clear"

// checkAllClear holds the words to all the time until asOf, whichever window their run had.
func (j *Judge) checkAllClear(output, text string, asOf time.Time) {
	if !strings.Contains(text, allClear) {
		return
	}
	j.AllClears++
	for _, h := range j.histories {
		if truth, due := j.due(h, asOf); due && truth.Kind != "" && !truth.Accepted {
			j.breach(NoFalseAllClear, "%s says %q, although a fault was due at %s: %v", output, allClear, stamp(asOf), h)
			return
		}
	}
}

// lastContinuing is when the last run without an explicit window began, of those that began by the given time.
// Whatever was wrong by then, that run either found or failed to read.
func (j *Judge) lastContinuing(by time.Time) (last time.Time) {
	for _, started := range j.continuing {
		if !started.After(by) && started.After(last) {
			last = started
		}
	}
	return last
}

// Inquired requires `payrecon order KEY` to tell the same as the complete run before it, unless the sale has changed since.
// It reports whether the two could be compared.
func (j *Judge) Inquired(key string, runOutput, orderOutput []byte) (compared bool) {
	var run, order report
	if !j.readable("the report", json.Unmarshal(runOutput, &run)) || !j.readable("the answer of `order`", json.Unmarshal(orderOutput, &order)) {
		return false
	}
	h := j.byKey[key]
	if _, due := j.due(h, run.StartedAt); !due {
		return false
	}
	if inRun, inOrder := j.told(&run, h), j.told(&order, h); !slices.Equal(inRun, inOrder) || !order.Complete {
		j.breach(OneAnswer, "run %s lists %q, and `order %s` lists %q with the problems %v: %v", run.RunID, inRun, key, inOrder, order.Problems, h)
	}
	return true
}

// told returns what a report holds to be wrong with a sale.
func (j *Judge) told(r *report, h *History) (findings []string) {
	for _, f := range r.Findings {
		if f.Outcome != "fixed" && j.about(f.OrderIDs, f.PaymentIDs) == h {
			findings = append(findings, f.Kind+" "+f.Currency+" "+f.Difference.String())
		}
	}
	slices.Sort(findings)
	return findings
}

// followsIncompleteRun reports whether the last stored run before this one was incomplete.
func (j *Judge) followsIncompleteRun(r *report) bool {
	complete := true
	var id string
	rows, err := j.store.Query("SELECT id, complete FROM runs ORDER BY number DESC LIMIT 2")
	if !j.readable("the store", err) {
		return false
	}
	defer rows.Close()
	for rows.Next() && j.readable("the store", rows.Scan(&id, &complete)) {
		if id != r.RunID {
			return !complete
		}
	}
	j.readable("the store", rows.Err())
	return false
}
