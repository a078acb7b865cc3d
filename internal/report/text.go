package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"time"

	"payrecon/reconcile"
)

const (
	maxWorst    = 20
	maxListed   = 10
	maxSentence = 1000
)

// Text writes the report for a person at a terminal.
func Text(w io.Writer, r *reconcile.Report, zone *time.Location) error {
	var p textPage
	p.line(Verdict(r))
	p.line(Join(" · ", Period(r.Window, zone), runName(r), "took "+r.Duration.Round(time.Millisecond).String()))
	p.problems(r.Problems)
	p.list("Incidents", sentences(r.Incidents))

	p.line("")
	p.line("Read     " + Counts(r.Counts))
	p.line("Cases    " + Changes(r.Changes()))
	if atRisk := r.AtRisk(); len(atRisk) > 0 {
		p.line("At risk  " + sumsText(atRisk))
	}
	p.totals(r.Totals)
	p.openCases(r.Findings)
	fixed, _ := Split(r.Findings)
	p.list("Fixed, and seen to agree", Cut(fixed, maxListed, Brief))
	p.list("Cleared without a fix", Cut(r.Cleared, maxListed, Brief))
	p.payouts(r.Payouts, zone)
	p.list("Notes", sentences(r.Notes))
	_, err := p.WriteTo(w)
	return err
}

func runName(r *reconcile.Report) string {
	if r.RunID == "" {
		return ""
	}
	return "run " + r.RunID
}

// textPage gathers text for a terminal. Everything passes through line, which makes it plain.
type textPage struct{ bytes.Buffer }

func (p *textPage) line(text string) {
	p.WriteString(strings.TrimRight(Plain(text), " ") + "\n")
}

func (p *textPage) heading(title string) {
	p.line("")
	p.line(title)
}

// field writes a labelled line unless its value is blank.
func (p *textPage) field(label, value string) {
	if value != "" {
		p.line(label + sentence(value))
	}
}

func (p *textPage) list(title string, lines []string) {
	if len(lines) > 0 {
		p.heading(title)
	}
	for _, line := range lines {
		p.line("  " + line)
	}
}

func (p *textPage) problems(problems []reconcile.Problem) {
	p.list("Problems", Cut(problems, len(problems), func(problem reconcile.Problem) string {
		return sentence(problem.Source + ": " + problem.Error)
	}))
}

func (p *textPage) totals(totals []reconcile.Total) {
	if len(totals) == 0 {
		return
	}
	var rows [][]string
	for _, t := range totals {
		money := t.Currency.Format
		rows = append(rows,
			[]string{string(t.Currency), "providers hold", money(t.ProviderNet)},
			[]string{"", "orders say", money(t.OrdersNet)},
			[]string{"", "difference", money(t.ProviderNet.Sub(t.OrdersNet))})
		for _, step := range Bridge(t) {
			rows = append(rows, []string{"", "  " + step.Label, money(step.Amount)})
		}
	}
	width := 0
	for _, row := range rows {
		width = max(width, len(row[2]))
	}
	for _, row := range rows {
		row[2] = fmt.Sprintf("%*s", width, row[2])
	}
	p.list("Totals", columns(rows))
}

func (p *textPage) openCases(findings []*reconcile.Finding) {
	list := Shorten(findings, maxWorst)
	if len(list.Worst)+len(list.Folds)+list.Left == 0 {
		return
	}
	p.heading("Open cases, the worst first")
	for _, f := range list.Worst {
		p.finding(f)
	}
	for _, fold := range list.Folds {
		p.line("  " + Fold(fold))
		p.field("      Next: ", nextStep(fold[0].NextStep, fold[0].Teams))
	}
	if list.Left > 0 {
		p.line("  and " + Number(list.Left) + " more; --format json or --out FILE.csv lists them all")
		p.line("  In all: " + Tally(findings))
	}
}

func (p *textPage) finding(f *reconcile.Finding) {
	severity := string(f.Severity)
	if f.New {
		severity += ", new"
	}
	p.line("  " + Join(" · ", "["+severity+"] "+Brief(f), Progress(f)))
	p.field("      ", f.Explanation)
	p.field("      Next: ", nextStep(f.NextStep, f.Teams))
	p.field("      ", f.Link)
}

func nextStep(step string, teams []string) string {
	if len(teams) == 0 {
		return step
	}
	return Join(" ", step, "("+strings.Join(teams, ", ")+")")
}

func sentence(text string) string { return Clip(text, maxSentence) }

func sentences(texts []string) []string { return Cut(texts, len(texts), sentence) }

func sumsText(sums reconcile.Sums) string {
	return strings.Join(Cut(sums, len(sums), reconcile.Money.String), ", ")
}
