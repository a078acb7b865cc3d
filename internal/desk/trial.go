package desk

import (
	"context"
	"iter"
	"slices"
	"time"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// TryRules classifies the cases of past runs with another rule table, each as it stood when it was last judged.
func (d *Desk) TryRules(ctx context.Context, table reconcile.Classifier, runs store.Selection) (trial report.Trial, err error) {
	err = d.withSnapshot(ctx, runs, func(s *store.Snapshot) error {
		trial.Runs = len(s.Runs)
		trial.LastRun = s.Report.RunID
		trial.Ignored = s.Report.Counts.Ignored
		// starts maps the run that closed a case to the start of the run before it, which last judged the case. Key 0 is for open cases.
		starts := map[int64]time.Time{0: s.Report.StartedAt}
		for _, cases := range []iter.Seq2[*store.ReportedCase, error]{s.Open, s.Ended} {
			for c, err := range cases {
				if err != nil {
					return err
				}
				if _, known := starts[c.ClosedRun]; !known {
					before, err := d.Store.PastRuns(ctx, c.ClosedRun, 1)
					if err != nil {
						return err
					}
					starts[c.ClosedRun] = append(before, store.PastRun{})[0].Report.StartedAt
				}
				judged := slices.MaxFunc([]time.Time{starts[c.ClosedRun], c.OpenedAt, c.LastAttempt}, time.Time.Compare)
				trial.Add(&c.Finding, table.Classify(c.Mismatch(judged)))
			}
		}
		return nil
	})
	return trial, err
}
