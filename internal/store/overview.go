package store

import (
	"context"
	"encoding/json"

	"payrecon/reconcile"
)

func (s *Store) Overview(ctx context.Context) (o reconcile.Overview, err error) {
	if o.Progress, err = s.Progress(ctx); err != nil {
		return o, err
	}
	err = s.read(ctx, "read the overview", func(t tx) error {
		var last []struct {
			Number, Started int64
			Complete        bool
			Summary         []byte
		}
		if err := t.all(&last, "SELECT number, started_at AS started, complete, summary FROM runs WHERE shop = ? ORDER BY number DESC LIMIT 1", s.shop); err != nil {
			return err
		}
		for _, run := range last {
			var brief summary
			if err := json.Unmarshal(run.Summary, &brief); err != nil {
				return err
			}
			o.Runs = run.Number
			o.StartedAt = fromMicros(run.Started)
			o.Complete = run.Complete
			o.Duration = brief.Duration
			o.Counts = brief.Counts
			o.Incidents = len(brief.Incidents)
		}
		var lastComplete int64
		if err := t.get(&lastComplete, "SELECT coalesce(max(started_at), 0) FROM runs WHERE shop = ? AND complete", s.shop); err != nil {
			return err
		}
		o.LastComplete = fromMicros(lastComplete)
		if err := t.get(&o.Unsent, "SELECT count(*) FROM outbox WHERE shop = ?", s.shop); err != nil {
			return err
		}
		if o.UnsentEvents, err = s.events.count(t); err != nil {
			return err
		}
		// The queue's index has the urgency, and spares reading the rows.
		var open []struct {
			Kind           reconcile.Kind
			Provider       string
			Urgency, Cases int
		}
		err = t.all(&open, `SELECT kind, urgency, provider, count(*) AS cases FROM cases
			WHERE shop = ? AND state = 'open' GROUP BY kind, urgency, provider`, s.shop)
		for _, c := range open {
			o.OpenCases = append(o.OpenCases, reconcile.CaseCount{Kind: c.Kind, Severity: reconcile.Severities[c.Urgency], Provider: c.Provider, Cases: c.Cases})
		}
		return err
	})
	return o, err
}
