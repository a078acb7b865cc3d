package desk

import (
	"context"
	"math"
	"slices"
	"time"

	"payrecon/reconcile"
)

// LastRun returns the last run's report without its findings, marked if runs have crashed or stopped since. It is nil before the first
// run.
func (d *Desk) LastRun(ctx context.Context) (*reconcile.Report, error) {
	runs, err := d.Store.PastRuns(ctx, math.MaxInt64, 1)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	crashed, err := d.Store.LastCrash(ctx)
	return new(d.asOfNow(runs[0].Report, crashed)), err
}

// asOfNow keeps the last run's report from being all clear when runs have crashed or stopped since.
func (d *Desk) asOfNow(r reconcile.Report, crashed time.Time) reconcile.Report {
	minute := func(t time.Time) string { return t.In(d.Zone).Format("2006-01-02 15:04 MST") }
	switch {
	case crashed.After(r.StartedAt):
		problem := reconcile.Problem{Source: "run", Error: "payrecon crashed at " + minute(crashed) + ", and no run has begun and finished since", Outside: true}
		r.Problems = append(slices.Clone(r.Problems), problem)
	case d.Now().Sub(r.StartedAt) > reconcile.LongestPause:
		unread := []string{"no run has finished since that of " + minute(r.StartedAt)}
		r.Unread = slices.Concat(r.Unread, unread)
		r.Notes = slices.Concat(unread, r.Notes)
	}
	return r
}
