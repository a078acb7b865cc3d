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

// displayLimits caps how many items of each list a post shows, and how many bytes of each sentence.
type displayLimits struct{ cases, currencies, lines, sentenceBytes int }

var (
	summaryLimits = displayLimits{cases: 5, currencies: 6, lines: 3, sentenceBytes: 280}
	threadLimits  = displayLimits{cases: 20, currencies: 200, lines: 20, sentenceBytes: 900}
)

const maxIncidents = 8

// Compose renders a message for the main channel, and one for each team's channel that has findings.
func (s *Slack) Compose(original *reconcile.Report) ([][]byte, error) {
	r := maskReport(original, s.redact)
	views := []channelReport{s.reportFor(r, nil)}
	for _, teams := range s.settings.teamsByChannel() {
		if v := s.reportFor(reportForTeams(r, teams), teams); len(v.listed) > 0 || r.OnlyChanges && len(v.Cleared) > 0 {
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

// channelReport is the part of a report that is posted to one channel.
type channelReport struct {
	*reconcile.Report
	teams []string // none for the main channel
	zone  *time.Location
	shop  string
	pages string
	// listed are the findings that get a line each. The verdict and the sums still cover all findings.
	listed []*reconcile.Finding
}

func (s *Slack) reportFor(r *reconcile.Report, teams []string) channelReport {
	v := channelReport{r, teams, s.zone, s.Shop, s.Pages, r.Findings}
	if r.OnlyChanges {
		v.listed = slices.DeleteFunc(slices.Clone(r.Findings), func(f *reconcile.Finding) bool { return !f.Changed })
	}
	return v
}

func reportForTeams(r *reconcile.Report, teams []string) *reconcile.Report {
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

func (v channelReport) message() (*message, error) {
	m := &message{
		Teams:    v.teams,
		Urgent:   v.teams == nil && slices.ContainsFunc(v.Findings, isNewCritical),
		Headline: report.Join(". ", title(v.shop), v.verdict(), v.atRiskLine()),
		Run:      escape(report.Join(" · run ", report.Period(v.Window, v.zone), v.RunID), summaryLimits.sentenceBytes),
		Details:  paginate(v.details()),
	}
	m.Summary = v.summary(m.Run)
	// No file is attached if the thread names every finding. Findings that are folded into one line are not named.
	few := len(v.listed) == 0 || v.OnlyChanges && len(v.listed) <= threadLimits.cases && len(report.Shorten(v.listed, threadLimits.cases).Folds) == 0
	untold := v.unlistedClearedCases()
	if few && len(untold) == 0 {
		return m, nil
	}
	rows := *v.Report
	rows.Findings = slices.Concat(v.listed, untold)
	csv, err := compress(func(w io.Writer) error { return report.CSV(w, &rows, v.zone) })
	name := report.Join("-", "payrecon", v.shop, v.Window.To.In(v.zone).Format("2006-01-02-1504"))
	m.File = &file{name + ".csv", csv}
	// A workbook always holds the whole report, so a team's message and a message of changes get only the CSV.
	if err != nil || v.teams != nil || v.OnlyChanges || v.Basis == nil {
		return m, err
	}
	workbook, err := compress(func(w io.Writer) error { return report.XLSX(w, report.Of(v.Report, v.zone)) })
	m.Workbook = &file{name + ".xlsx", workbook}
	return m, err
}

// unlistedClearedCases returns the cases that opened and cleared between two reports and do not fit in the thread. They go in the CSV.
func (v channelReport) unlistedClearedCases() (cases []*reconcile.Finding) {
	for _, f := range v.Cleared[min(len(v.Cleared), threadLimits.lines):] {
		if f.New {
			row := *f
			row.Outcome, row.AtRisk = "cleared", reconcile.Amount{}
			cases = append(cases, &row)
		}
	}
	return cases
}

// isNewCritical is false for a case that was reported before, so that nobody is mentioned twice for the same case.
func isNewCritical(f *reconcile.Finding) bool {
	return f.New && f.Changed && f.Severity == reconcile.Critical && f.Outcome != reconcile.Fixed
}

func (v channelReport) verdict() string {
	if v.teams == nil {
		return report.Verdict(v.Report)
	}
	return "For " + escape(strings.Join(v.teams, " and "), maxIDBytes) + " · " + report.Verdict(v.Report)
}

func (v channelReport) icon() string {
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
func (v channelReport) atRisk(limit int) []string {
	cases := map[reconcile.Currency]int{}
	for _, f := range v.Findings {
		cases[f.Currency]++
	}
	sums := v.AtRisk()
	slices.SortStableFunc(sums, func(a, b reconcile.Money) int { return cmp.Compare(cases[b.Currency], cases[a.Currency]) })
	return report.Cut(sums, limit, func(m reconcile.Money) string { return escape(m.String(), maxIDBytes) })
}

func (v channelReport) atRiskLine() string {
	if sums := v.atRisk(summaryLimits.currencies); len(sums) > 0 {
		return "At risk: " + strings.Join(sums, ", ")
	}
	return ""
}

func (v channelReport) summary(run string) []block {
	e := summaryLimits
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

func (v channelReport) details() []block {
	e := threadLimits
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
	brief := func(f *reconcile.Finding) string { return escape(report.Brief(f), summaryLimits.sentenceBytes) }

	unlessShown("Problems", v.problems(e), v.problems(summaryLimits))
	unlessShown("Incidents", e.sentences("", v.Incidents, e.lines), summaryLimits.sentences("", v.Incidents, maxIncidents))
	unlessShown("At risk", v.atRisk(e.currencies), v.atRisk(summaryLimits.currencies))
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
	unlessShown("Notes", e.sentences("", v.notes(), e.lines), summaryLimits.sentences("", v.notes(), summaryLimits.lines))
	return blocks
}

// notes leaves out the notes that appear every night, because a new note would be overlooked among them. The report's files have them all.
func (v channelReport) notes() []string {
	return slices.DeleteFunc(slices.Clone(v.Notes), func(note string) bool { return slices.Contains(v.UsualNotes, note) })
}

func (v channelReport) problems(e displayLimits) []string {
	return report.Cut(v.Problems, e.lines, func(p reconcile.Problem) string {
		return escape("Problem with "+p.Source+": "+p.Error, e.sentenceBytes)
	})
}

func (e displayLimits) sentences(prefix string, texts []string, limit int) []string {
	return report.Cut(texts, limit, func(text string) string { return prefix + escape(text, e.sentenceBytes) })
}

func (e displayLimits) shortlist(list report.Shortlist, pages string, explain func(*reconcile.Finding) string) []block {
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
	return escape(report.Join(". Difference: ", nets, strings.Join(steps, ", ")), threadLimits.sentenceBytes)
}
