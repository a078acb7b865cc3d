package report

import (
	"io"
	"time"

	"payrecon/reconcile"
)

// InquiryDocument is the shape of what InquiryJSON writes, for describing it. The lists are streamed, so it is never filled.
type InquiryDocument struct {
	inquiryJSON
	Findings []findingJSON `json:"findings"`
	Cleared  []findingJSON `json:"cleared"`
}

// RunSummary is a stored run without its findings.
type RunSummary struct {
	Number     int64               `json:"number"`
	RunID      string              `json:"run_id"`
	Complete   bool                `json:"complete"`
	CheckedAll bool                `json:"checked_all"`
	FirstRun   bool                `json:"first_run"`
	TestMode   []string            `json:"test_mode"`
	Window     reconcile.Window    `json:"window"`
	StartedAt  *string             `json:"started_at"`
	DurationMS int64               `json:"duration_ms"`
	Problems   []reconcile.Problem `json:"problems"`
	Unread     []string            `json:"unread"`
	Incidents  []string            `json:"incidents"`
	Notes      []string            `json:"notes"`
	Counts     reconcile.Counts    `json:"counts"`
	Changes    reconcile.Changes   `json:"changes"`
	AtRisk     []moneyJSON         `json:"at_risk"`
	Totals     []totalJSON         `json:"totals"`
	Coverage   []reconcile.Covered `json:"coverage"`
}

func SummarizeRun(number int64, r *reconcile.Report, changes reconcile.Changes, atRisk reconcile.Sums, zone *time.Location) RunSummary {
	return RunSummary{
		Number: number, RunID: r.RunID, Complete: r.Complete(), CheckedAll: r.CheckedAll(), FirstRun: r.FirstRun, TestMode: orEmpty(r.TestMode),
		Window: windowIn(r.Window, zone), StartedAt: timeJSON(r.StartedAt, zone), DurationMS: r.Duration.Milliseconds(),
		Problems: orEmpty(r.Problems), Unread: orEmpty(r.Unread), Incidents: orEmpty(r.Incidents), Notes: orEmpty(r.Notes),
		Counts: r.Counts, Changes: changes, AtRisk: each(atRisk, newMoneyJSON), Totals: each(r.Totals, newTotalJSON), Coverage: orEmpty(r.Coverage),
	}
}

// RunList is a page of runs, the newest first.
type RunList struct {
	Runs []RunSummary `json:"runs"`
	// NextBefore is null on the last page.
	NextBefore *int64 `json:"next_before"`
}

func RunsJSON(w io.Writer, list RunList) error {
	list.Runs = orEmpty(list.Runs)
	return writeIndented(w, list)
}

// CoverageDocument says how far each source has been read.
type CoverageDocument struct {
	Complete bool         `json:"complete"`
	Gaps     []string     `json:"gaps"`
	Sources  []sourceJSON `json:"sources"`
}

type sourceJSON struct {
	Source      string             `json:"source"`
	Topic       reconcile.Topic    `json:"topic"`
	Provider    string             `json:"provider"`
	Since       *string            `json:"since"`
	ReadThrough *string            `json:"read_through"`
	Unread      []reconcile.Window `json:"unread"`
	Lacking     []string           `json:"lacking"`
}

func CoverageJSON(w io.Writer, c reconcile.CoverageNow, zone *time.Location) error {
	sources := each(c.Sources, func(source reconcile.Source) sourceJSON {
		checkpoint := c.Coverage[source]
		return sourceJSON{
			Source: source.String(), Topic: source.Topic, Provider: source.Provider,
			Since: timeJSON(checkpoint.Since, zone), ReadThrough: timeJSON(checkpoint.Reached, zone), Lacking: orEmpty(checkpoint.Lacking),
			Unread: each(checkpoint.Unread, func(w reconcile.Window) reconcile.Window { return windowIn(w, zone) }),
		}
	})
	return writeIndented(w, CoverageDocument{Complete: len(c.Gaps) == 0, Gaps: orEmpty(c.Gaps), Sources: sources})
}

func windowIn(w reconcile.Window, zone *time.Location) reconcile.Window {
	return reconcile.Window{From: w.From.In(zone), To: w.To.In(zone)}
}
