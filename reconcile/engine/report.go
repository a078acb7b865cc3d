package engine

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/cases"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/balances"
	"payrecon/reconcile/health"
	"payrecon/reconcile/repair"
)

// reported is a run's report, with its incidents in the form that tells one from another.
type reported struct {
	*reconcile.Report
	incidents []reconcile.Incident
}

// newReport says all that a check and its cases have to say. A run and a look-up both start from it.
func (e *Engine) newReport(s session, run cases.Run, result check.Result, current []*reconcile.Case, repaired repair.Result) reconcile.Report {
	r := reconcile.Report{
		RunID: runID(run.Now, run.Number, s.writes), StartedAt: run.Now, Window: result.Window, Payouts: result.Payouts,
		Problems: slices.Concat(result.Problems(e.Redact), repaired.Problems),
		Notes:    slices.Concat(result.Notes, result.UncheckedNotes()),
	}
	for _, account := range e.Accounts {
		if account.TestMode {
			r.TestMode = append(r.TestMode, account.Name)
			r.Notes = append(r.Notes, account.Name+": is in test mode, so its payments are no real money")
		}
	}
	for _, incident := range repaired.Incidents {
		r.Incidents = append(r.Incidents, incident.String())
	}
	r.Counts, r.Totals = result.Summarize()
	for _, t := range r.Totals {
		if !t.Unexplained.IsZero() {
			rest := reconcile.Money{Currency: t.Currency, Amount: t.Unexplained}
			r.Problems = append(r.Problems, reconcile.Problem{Source: "totals", Error: rest.String() + " is not explained by any finding; this is a fault in payrecon"})
		}
	}
	for _, c := range current {
		c.New = c.OpenedRun == run.Number
		addFinding(&r, c)
	}
	cases.SortWorstFirst(r.Findings, func(f *reconcile.Finding) *reconcile.Finding { return f })
	return r
}

// addFinding leaves out an accepted case.
func addFinding(r *reconcile.Report, c *reconcile.Case) {
	switch {
	case c.State == reconcile.CaseOpen || c.State == reconcile.CaseClosed && c.Outcome == reconcile.Fixed:
		r.Findings = append(r.Findings, &c.Finding)
	case c.State == reconcile.CaseClosed:
		r.Cleared = append(r.Cleared, &c.Finding)
	}
}

// report is a run's. progress is what the run is about to store.
func (e *Engine) report(s session, p plan, progress reconcile.Progress, c checked, u updated, repaired repair.Result) (reported, error) {
	r := new(e.newReport(s, p.run, c.result, u.current, repaired))
	r.DryRun = p.options.DryRun
	r.OnlyChanges = p.options.OnlyChanges
	r.FirstRun = p.run.Number == 1
	r.Basis = e.Basis
	r.Coverage = c.result.Covered
	r.Movements = reconcile.Netted(c.result.Movements)
	r.Month = c.result.Month
	r.Problems = append(r.Problems, r.Month.Problems...)
	balances.NameCases(r.Month.Lines, u.current)
	r.Notes = slices.Concat(firstRunNote(r), p.notes, r.Notes, e.uncheckedTopics())
	if p.scope.Continues() {
		r.Notes = append(e.newcomerNotes(progress.Newcomers), r.Notes...)
	}
	if s.reading.Err() != nil && !r.Complete() {
		r.Problems = slices.Insert(r.Problems, 0, reconcile.Problem{Source: "run", Error: "it was stopped: " + context.Cause(s.reading).Error()})
	}
	if c.result.Halt == nil {
		problems, unread := e.gaps(progress.Coverage, p.run, c.result)
		r.Problems = append(r.Problems, problems...)
		r.Unread = unread
		r.Notes = slices.Concat(unread, r.Notes)
	}
	r.UsualNotes = usualNotes(r, c.result, e.uncheckedTopics(), progress.Routine.Notes)
	troubles := e.healthIncidents(progress, r.Findings, p.run)
	for _, incident := range troubles {
		r.Incidents = append(r.Incidents, incident.String())
	}
	markChanges(p, c.before, u.current)
	return reported{r, slices.Concat(repaired.Incidents, troubles)}, e.addEarlierRuns(s.storing, p, u.current, r)
}

func firstRunNote(r *reconcile.Report) []string {
	if !r.FirstRun {
		return nil
	}
	return []string{"This is the store's first run, so nothing before its window was checked and no earlier fix is known. " +
		"If payrecon has run before, the store was lost: keep it on a volume or in PostgreSQL."}
}

// gaps are the times since the first run that this run has not read either: those that a run failed to read, and the others.
func (e *Engine) gaps(coverage reconcile.Coverage, run cases.Run, result check.Result) (problems []reconcile.Problem, unread []string) {
	for _, gap := range check.Missing(coverage, e.sources(), run.Now) {
		named := slices.ContainsFunc(result.Reads, func(read check.Read) bool {
			return read.Source.Provider == gap.Source.Provider && (read.Failed() || len(read.Lacking) > 0)
		})
		switch {
		case named:
		case gap.Failure:
			problems = append(problems, reconcile.Problem{Source: gap.Source.String(), Error: e.Redact(gap.Lack), Outside: true})
		default:
			unread = append(unread, gap.Source.String()+": "+gap.Lack)
		}
	}
	return problems, unread
}

func (e *Engine) healthIncidents(progress reconcile.Progress, findings []*reconcile.Finding, run cases.Run) (incidents []reconcile.Incident) {
	stuck := map[string]int{}
	for _, f := range findings {
		if f.Kind == reconcile.StuckPending {
			stuck[f.Provider]++
		}
	}
	for _, account := range e.Accounts {
		incidents = append(incidents, health.Incidents(account.Name, progress.Health[account.Name], stuck[account.Name], e.Thresholds, run.Now)...)
	}
	return incidents
}
