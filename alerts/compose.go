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
	views := []channelView{s.reportFor(r, nil)}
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

// channelView is the part of a report that is posted to one channel.
type channelView struct {
	*reconcile.Report
	teams []string // none for the main channel
	zone  *time.Location
	shop  string
	pages string
	// listed are the findings that get a line each. The verdict and the sums still cover all findings.
	listed []*reconcile.Finding
}

func (s *Slack) reportFor(r *reconcile.Report, teams []string) channelView {
	v := channelView{r, teams, s.zone, s.Shop, s.Pages, r.Findings}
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

func (v channelView) message() (*message, error) {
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
func (v channelView) unlistedClearedCases() (cases []*reconcile.Finding) {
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

func (v channelView) verdict() string {
	if v.teams == nil {
		return report.Verdict(v.Report)
	}
	return "For " + escape(strings.Join(v.teams, " and "), maxIDBytes) + " · " + report.Verdict(v.Report)
}

func (v channelView) icon() string {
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
func (v channelView) atRisk(limit int) []string {
	cases := map[reconcile.Currency]int{}
	for _, f := range v.Findings {
		cases[f.Currency]++
	}
	sums := v.AtRisk()
	slices.SortStableFunc(sums, func(a, b reconcile.Money) int { return cmp.Compare(cases[b.Currency], cases[a.Currency]) })
	return report.Cut(sums, limit, func(m reconcile.Money) string { return escape(m.String(), maxIDBytes) })
}

func (v channelView) atRiskLine() string {
	if sums := v.atRisk(summaryLimits.currencies); len(sums) > 0 {
		return "At risk: " + strings.Join(sums, ", ")
	}
	return ""
}

func (v channelView) summary(run string) []block {
	limits := summaryLimits
	list := report.Shorten(v.listed, limits.cases)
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
		paragraphs(plain, slices.Concat(v.problems(limits), limits.sentences("Incident: ", v.Incidents, maxIncidents))...),
		limits.shortlist(list, v.pages, func(f *reconcile.Finding) string { return f.Explanation }),
		paragraphs(plain, left),
		paragraphs(small, slices.Concat([]string{scope, counts}, limits.sentences("Note: ", v.notes(), limits.lines), []string{run})...),
	)
}

func (v channelView) details() []block {
	limits := threadLimits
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

	unlessShown("Problems", v.problems(limits), v.problems(summaryLimits))
	unlessShown("Incidents", limits.sentences("", v.Incidents, limits.lines), summaryLimits.sentences("", v.Incidents, maxIncidents))
	unlessShown("At risk", v.atRisk(limits.currencies), v.atRisk(summaryLimits.currencies))
	if !v.OnlyChanges {
		section("Totals", paragraphs(plain, report.Cut(v.Totals, limits.currencies, bridgeLine)...))
	}
	list := report.Shorten(v.listed, limits.cases)
	cases := limits.shortlist(list, v.pages, func(f *reconcile.Finding) string {
		return report.Join(" Next: ", report.Clip(f.Explanation, limits.sentenceBytes/2), report.Join(" · ", f.NextStep, strings.Join(f.Teams, ", ")))
	})
	if list.Left > 0 {
		cases = append(cases, block{plain, "and " + report.Number(list.Left) + " more in the CSV"})
	}
	section("Open cases and next steps", cases)
	fixed, _ := report.Split(v.Findings)
	section("Fixed, and seen to agree", paragraphs(plain, report.Cut(fixed, limits.lines, brief)...))
	section("Cleared without a fix", paragraphs(plain, report.Cut(v.Cleared, limits.lines, brief)...))
	unlessShown("Notes", limits.sentences("", v.notes(), limits.lines), summaryLimits.sentences("", v.notes(), summaryLimits.lines))
	return blocks
}

// notes leaves out the notes that appear every night, because a new note would be overlooked among them. The report's files have them all.
func (v channelView) notes() []string {
	return slices.DeleteFunc(slices.Clone(v.Notes), func(note string) bool { return slices.Contains(v.UsualNotes, note) })
}

func (v channelView) problems(limits displayLimits) []string {
	return report.Cut(v.Problems, limits.lines, func(p reconcile.Problem) string {
		return escape("Problem with "+p.Source+": "+p.Error, limits.sentenceBytes)
	})
}

func (limits displayLimits) sentences(prefix string, texts []string, limit int) []string {
	return report.Cut(texts, limit, func(text string) string { return prefix + escape(text, limits.sentenceBytes) })
}

func (limits displayLimits) shortlist(list report.Shortlist, pages string, explain func(*reconcile.Finding) string) []block {
	var blocks []block
	for _, f := range list.Worst {
		blocks = append(append(blocks, caseTitle(f, pages)), paragraphs(small, escape(explain(f), limits.sentenceBytes))...)
	}
	for _, fold := range list.Folds {
		blocks = append(blocks, block{plain, escape(report.Join(". Next: ", report.Fold(fold), fold[0].NextStep), limits.sentenceBytes)})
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
