package alerts

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"payrecon/internal/report"
	"payrecon/reconcile"
)

// extent is how much of each list a post shows, and how many bytes of each sentence.
type extent struct{ cases, currencies, lines, sentenceBytes int }

var (
	inSummary = extent{cases: 5, currencies: 6, lines: 3, sentenceBytes: 280}
	inThread  = extent{cases: 20, currencies: 200, lines: 20, sentenceBytes: 900}
)

const maxIncidents = 8

// Compose renders a message for the main channel, and one for each team's channel that has findings.
func (s *Slack) Compose(original *reconcile.Report) ([][]byte, error) {
	r := masked(original, s.redact)
	views := []view{s.view(r, nil)}
	for _, teams := range s.settings.teamsByChannel() {
		if v := s.view(teamPart(r, teams), teams); len(v.listed) > 0 || r.OnlyChanges && len(v.Cleared) > 0 {
			views = append(views, v)
		}
	}
	stored := make([][]byte, len(views))
	for i, v := range views {
		m, err := v.message()
		if err == nil {
			stored[i], err = m.encode()
		}
		if err != nil {
			return nil, fmt.Errorf("compose the Slack message: %w", err)
		}
	}
	return stored, nil
}

// view is the part of a report that one channel is told.
type view struct {
	*reconcile.Report
	teams []string // none for the main channel
	zone  *time.Location
	shop  string
	pages string
	// listed are the findings to show one by one. The verdict and the sums are about all.
	listed []*reconcile.Finding
}

func (s *Slack) view(r *reconcile.Report, teams []string) view {
	v := view{r, teams, s.zone, s.Shop, s.Pages, r.Findings}
	if r.OnlyChanges {
		v.listed = slices.DeleteFunc(slices.Clone(r.Findings), func(f *reconcile.Finding) bool { return !f.Changed })
	}
	return v
}

func teamPart(r *reconcile.Report, teams []string) *reconcile.Report {
	theirs := func(findings []*reconcile.Finding) []*reconcile.Finding {
		return slices.DeleteFunc(slices.Clone(findings), func(f *reconcile.Finding) bool {
			return !slices.ContainsFunc(f.Teams, func(team string) bool { return slices.Contains(teams, team) })
		})
	}
	part := *r
	part.Findings = theirs(r.Findings)
	part.Cleared = theirs(r.Cleared)
	part.Totals = nil
	part.Notes = nil
	if !slices.ContainsFunc(part.Findings, func(f *reconcile.Finding) bool { return f.Outcome == reconcile.Withheld }) {
		part.Incidents = nil
	}
	return &part
}

func (v view) message() (*message, error) {
	m := &message{
		Teams:    v.teams,
		Urgent:   v.teams == nil && slices.ContainsFunc(v.Findings, urgent),
		Headline: report.Join(". ", title(v.shop), v.verdict(), v.atRiskLine()),
		Run:      escape(report.Join(" · run ", report.Period(v.Window, v.zone), v.RunID), inSummary.sentenceBytes),
		Details:  paginate(v.details()),
	}
	m.Summary = v.summary(m.Run)
	// A few changes need no file, unless some are folded into a line that names none of them.
	few := len(v.listed) == 0 || v.OnlyChanges && len(v.listed) <= inThread.cases && len(report.Shorten(v.listed, inThread.cases).Folds) == 0
	untold := v.untold()
	if few && len(untold) == 0 {
		return m, nil
	}
	rows := *v.Report
	rows.Findings = slices.Concat(v.listed, untold)
	csv, err := compress(func(w io.Writer) error { return report.CSV(w, &rows, v.zone) })
	name := report.Join("-", "payrecon", v.shop, v.Window.To.In(v.zone).Format("2006-01-02-1504"))
	m.File = &file{name + ".csv", csv}
	// A workbook is the whole report with its evidence, so a part of one has only the CSV.
	if err != nil || v.teams != nil || v.OnlyChanges || v.Basis == nil {
		return m, err
	}
	workbook, err := compress(func(w io.Writer) error { return report.XLSX(w, report.Of(v.Report, v.zone)) })
	m.Workbook = &file{name + ".xlsx", workbook}
	return m, err
}

// untold are the cases that opened and cleared between two reports, and for which the thread has no room.
func (v view) untold() (cases []*reconcile.Finding) {
	for _, f := range v.Cleared[min(len(v.Cleared), inThread.lines):] {
		if f.New {
			row := *f
			row.Outcome, row.AtRisk = "cleared", reconcile.Amount{}
			cases = append(cases, &row)
		}
	}
	return cases
}

// urgent is false for a case that was reported before, so that a mention always means news.
func urgent(f *reconcile.Finding) bool {
	return f.New && f.Changed && f.Severity == reconcile.Critical && f.Outcome != reconcile.Fixed
}

func (v view) verdict() string {
	if v.teams == nil {
		return report.Verdict(v.Report)
	}
	return "For " + escape(strings.Join(v.teams, " and "), maxIDBytes) + " · " + report.Verdict(v.Report)
}

func (v view) icon() string {
	_, open := report.Split(v.Findings)
	switch {
	case !v.Complete():
		return "⛔"
	case slices.ContainsFunc(open, func(f *reconcile.Finding) bool { return f.Severity == reconcile.Critical }):
		return "🚨"
	case len(open)+len(v.Incidents) > 0 || !v.CheckedAll():
		return "⚠️"
	}
	return "✅"
}

// atRisk lists first the currencies with the most cases, since amounts in different currencies do not compare.
func (v view) atRisk(limit int) []string {
	cases := map[reconcile.Currency]int{}
	for _, f := range v.Findings {
		cases[f.Currency]++
	}
	sums := v.AtRisk()
	slices.SortStableFunc(sums, func(a, b reconcile.Money) int { return cmp.Compare(cases[b.Currency], cases[a.Currency]) })
	return report.Cut(sums, limit, func(m reconcile.Money) string { return escape(m.String(), maxIDBytes) })
}

func (v view) atRiskLine() string {
	if sums := v.atRisk(inSummary.currencies); len(sums) > 0 {
		return "At risk: " + strings.Join(sums, ", ")
	}
	return ""
}

func (v view) summary(run string) []block {
	e := inSummary
	list := report.Shorten(v.listed, e.cases)
	var counts, left, scope string
	if v.OnlyChanges {
		scope = "Only what changed is listed."
	}
	if v.teams == nil {
		counts = report.Counts(v.Counts)
	}
	if list.Left > 0 {
		left = "and " + report.Count(list.Left, "more open case") + ". In all: " + report.Tally(v.listed)
	}
	return slices.Concat(
		paragraphs(markup, v.icon()+" *"+v.verdict()+"*", shopLine(v.shop), v.atRiskLine(), "Cases: "+report.Changes(v.Changes())),
		paragraphs(plain, slices.Concat(v.problems(e), e.sentences("Incident: ", v.Incidents, maxIncidents))...),
		e.shortlist(list, v.pages, func(f *reconcile.Finding) string { return f.Explanation }),
		paragraphs(plain, left),
		paragraphs(small, slices.Concat([]string{scope, counts}, e.sentences("Note: ", v.notes(), e.lines), []string{run})...),
	)
}

func (v view) details() []block {
	e := inThread
	var blocks []block
	section := func(title string, body []block) {
		if len(body) > 0 {
			blocks = append(append(blocks, block{markup, "*" + title + "*"}), body...)
		}
	}
	// What the summary showed whole is not said again.
	unlessShown := func(title string, whole, shown []string) {
		if !slices.Equal(whole, shown) {
			section(title, paragraphs(plain, whole...))
		}
	}
	brief := func(f *reconcile.Finding) string { return escape(report.Brief(f), inSummary.sentenceBytes) }

	unlessShown("Problems", v.problems(e), v.problems(inSummary))
	unlessShown("Incidents", e.sentences("", v.Incidents, e.lines), inSummary.sentences("", v.Incidents, maxIncidents))
	unlessShown("At risk", v.atRisk(e.currencies), v.atRisk(inSummary.currencies))
	if !v.OnlyChanges {
		section("Totals", paragraphs(plain, report.Cut(v.Totals, e.currencies, bridgeLine)...))
	}
	list := report.Shorten(v.listed, e.cases)
	cases := e.shortlist(list, v.pages, func(f *reconcile.Finding) string {
		return report.Join(" Next: ", report.Clip(f.Explanation, e.sentenceBytes/2), report.Join(" · ", f.NextStep, strings.Join(f.Teams, ", ")))
	})
	if list.Left > 0 {
		cases = append(cases, block{plain, "and " + report.Number(list.Left) + " more in the CSV"})
	}
	section("Open cases and next steps", cases)
	fixed, _ := report.Split(v.Findings)
	section("Fixed, and seen to agree", paragraphs(plain, report.Cut(fixed, e.lines, brief)...))
	section("Cleared without a fix", paragraphs(plain, report.Cut(v.Cleared, e.lines, brief)...))
	unlessShown("Notes", e.sentences("", v.notes(), e.lines), inSummary.sentences("", v.notes(), inSummary.lines))
	return blocks
}

// notes leaves the usual ones to the report's files. Beside them every night, a new one would go unread.
func (v view) notes() []string {
	return slices.DeleteFunc(slices.Clone(v.Notes), func(note string) bool { return slices.Contains(v.UsualNotes, note) })
}

func (v view) problems(e extent) []string {
	return report.Cut(v.Problems, e.lines, func(p reconcile.Problem) string {
		return escape("Problem with "+p.Source+": "+p.Error, e.sentenceBytes)
	})
}

func (e extent) sentences(prefix string, texts []string, limit int) []string {
	return report.Cut(texts, limit, func(text string) string { return prefix + escape(text, e.sentenceBytes) })
}

func (e extent) shortlist(list report.Shortlist, pages string, explain func(*reconcile.Finding) string) []block {
	var blocks []block
	for _, f := range list.Worst {
		blocks = append(append(blocks, caseTitle(f, pages)), paragraphs(small, escape(explain(f), e.sentenceBytes))...)
	}
	for _, fold := range list.Folds {
		blocks = append(blocks, block{plain, escape(report.Join(". Next: ", report.Fold(fold), fold[0].NextStep), e.sentenceBytes)})
	}
	return blocks
}

func caseTitle(f *reconcile.Finding, pages string) block {
	severity := string(f.Severity)
	if f.New {
		severity += ", new"
	}
	return block{markup, report.Join(" · ",
		"*"+report.Join(" ", cmp.Or(link(pages+"/cases/"+f.Case, f.Case), f.Case), report.Label(f.Kind))+"* ("+severity+")", escape(report.Stake(f), maxIDBytes),
		report.Subject(f, code), report.Progress(f), link(f.Link, "view payment"))}
}

func bridgeLine(t reconcile.Total) string {
	money := t.Currency.Format
	var steps []string
	for _, step := range report.Bridge(t) {
		steps = append(steps, step.Label+" "+money(step.Amount))
	}
	nets := fmt.Sprintf("%s: providers hold %s, orders say %s", t.Currency, money(t.ProviderNet), money(t.OrdersNet))
	return escape(report.Join(". Difference: ", nets, strings.Join(steps, ", ")), inThread.sentenceBytes)
}
