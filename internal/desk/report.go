package desk

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// Report calls use with a document from the store, which is valid until use returns. It reads neither the shop nor a provider.
func (d *Desk) Report(ctx context.Context, runs store.Selection, use func(*report.Document) error) error {
	crashed, err := d.Store.LastCrash(ctx)
	if err != nil {
		return err
	}
	return d.withSnapshot(ctx, runs, func(s *store.Snapshot) error {
		document := d.document(s)
		if runs == (store.Selection{}) {
			document.Report = new(d.asOfNow(s.Report, crashed))
			document.AsOf = d.Now()
		}
		document.Period = runs.Period
		if !runs.Period.Empty() {
			for _, run := range s.Runs {
				document.Runs = append(document.Runs, report.PastRun{Report: &run.Report, Changes: run.Changes, NewBasis: slices.Contains(s.NewBasis, run.Report.RunID)})
			}
		}
		return use(document)
	})
}

func (d *Desk) withSnapshot(ctx context.Context, runs store.Selection, use func(*store.Snapshot) error) error {
	err := d.Store.WithSnapshot(ctx, runs, use)
	switch {
	case !errors.Is(err, store.ErrNoSuchRun):
		return err
	case runs.RunID != "":
		return refuse(NotFound, "there is no run %q; `payrecon report --since 30d --format json` lists the ids", report.Clip(runs.RunID, 80))
	case !runs.Period.Empty():
		return refuse(NotFound, "the store has no run that started from %s; to check that time now, use `payrecon run`", report.Period(runs.Period, d.Zone))
	}
	return refuse(Conflict, "no run has finished yet; start with `payrecon run`")
}

// document gives times in the zone that held at the run.
func (d *Desk) document(s *store.Snapshot) *report.Document {
	zone := d.Zone
	if basis := s.Report.Basis; basis != nil {
		if then, err := time.LoadLocation(basis.Zone); err == nil {
			zone = then
		}
	}
	return &report.Document{Report: &s.Report, Zone: zone, AsOf: s.Report.StartedAt, Open: rows(s.Open), Ended: rows(s.Ended), Stored: true}
}

func closingEvent(c *store.ReportedCase) reconcile.EventType {
	switch {
	case c.State == reconcile.CaseOpen:
		return ""
	case c.State == reconcile.CaseAccepted:
		return reconcile.EventAccepted
	case c.Outcome == reconcile.Fixed:
		return reconcile.EventFixed
	}
	return reconcile.EventCleared
}

func rows(cases iter.Seq2[*store.ReportedCase, error]) iter.Seq2[report.Row, error] {
	return func(yield func(report.Row, error) bool) {
		for c, err := range cases {
			var row report.Row
			if err == nil {
				row = report.Row{Finding: &c.Finding, Ending: closingEvent(c), ClosedAt: c.ClosedAt, Assignee: c.Assignee, Acceptance: c.Acceptance}
			}
			if !yield(row, err) {
				return
			}
		}
	}
}
