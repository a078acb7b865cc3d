package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

// caseRow is a case as the tables show it.
type caseRow struct {
	*store.Case
	Ref, Status string
	Age         int
	Ticked      bool
}

type caseTable struct {
	Rows       []caseRow
	Selectable bool
}

func (p *Pages) caseRow(c *store.Case) caseRow {
	return caseRow{Case: c, Ref: desk.RefOf(c).String(), Status: p.Desk.Status(c), Age: p.Desk.Age(c)}
}

func (p *Pages) caseTable(cases []*store.Case, ticked []string) (t caseTable) {
	for _, c := range cases {
		row := p.caseRow(c)
		row.Ticked = slices.Contains(ticked, row.Ref)
		t.Rows = append(t.Rows, row)
	}
	return t
}

// form is the change that a page offers. After a refusal it holds what was typed, so that nothing is lost.
type form struct {
	desk.Change
	Verbs []desk.Verb
	// Assignees are offered, so that a name is spelt as before.
	Assignees []string
	Refusal   *failure
	Done      string
}

func (f form) status() int { return cmp.Or(f.Refusal, &failure{Status: http.StatusOK}).Status }

var outcomes = map[desk.Verb]string{
	desk.Note: "Noted on %s.", desk.Assign: "Assigned %s.", desk.Snooze: "Snoozed %s.", desk.Accept: "Accepted %s.", desk.Reopen: "Reopened %s.",
	desk.Approve: "Approved the fix for %s. The next run sends it if that is safe.",
}

// newForm is an empty form, with a confirmation of the change that redirected here. The URL carries only a verb and counts, so a crafted
// link cannot put its own text on the page.
func (p *Pages) newForm(req *request) form {
	f := form{Change: desk.Change{Verb: desk.Note, To: req.person.Name, Until: p.Desk.Now().In(p.Desk.Zone).AddDate(0, 0, 7).Format(time.DateOnly)}}
	f.Done = linkOutcomes[req.Form.Get("did")]
	done, _ := strconv.Atoi(req.Form.Get("done"))
	if outcome := outcomes[desk.Verb(req.Form.Get("did"))]; outcome != "" && done > 0 {
		f.Done = fmt.Sprintf(outcome, report.Count(done, "case"))
	}
	if waiting, _ := strconv.Atoi(req.Form.Get("waiting")); waiting > 0 {
		f.Done = report.Join(" ", f.Done, "A second person must confirm "+report.Count(waiting, "case")+".")
	}
	return f
}

// change applies a posted form and returns to the page, or shows the page again with the refusal.
func (p *Pages) change(req *request, show func(*request, form) error) error {
	posted := req.PostForm
	change := desk.Change{Verb: desk.Verb(posted.Get("verb")), Cases: posted["case"], Reason: posted.Get("reason"), To: posted.Get("to"), Until: posted.Get("until")}
	change.Since, _ = strconv.ParseInt(posted.Get("since"), 10, 64) // zero asks for no check
	if posted.Has("whole_page") {
		change.Cases = posted["on_page"]
	}
	cases, err := p.Desk.Apply(req.Context(), req.person, change)
	if err != nil {
		return show(req, form{Change: change, Refusal: p.failureFor(req, err)})
	}
	waiting := 0
	for _, c := range cases {
		if change.Verb == desk.Accept && c.ProposedBy != "" {
			waiting++
		}
	}
	back := withQuery(req.URL, "did", string(change.Verb), "done", strconv.Itoa(len(cases)-waiting), "waiting", strconv.Itoa(waiting))
	http.Redirect(req.w, req.Request, back, http.StatusSeeOther)
	return nil
}

// withQuery is the same page with some parameters set, given as names and values, and without the last change's confirmation.
func withQuery(page *url.URL, pairs ...string) string {
	query := page.Query()
	maps.DeleteFunc(query, func(name string, _ []string) bool { return name == "did" || name == "done" || name == "waiting" })
	for pair := range slices.Chunk(pairs, 2) {
		query.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return (&url.URL{Path: page.Path, RawQuery: query.Encode()}).String()
}

type queueView struct {
	desk.Filter
	Table    caseTable
	Form     form
	Views    []link
	Choices  []choice
	Filtered bool
	// Dropped says which filters were left out, and why.
	Dropped            []string
	First, Last, Total int
	Previous, Next     string
}

// choice is a filter with a list of values.
type choice struct {
	Name, Value string
	Options     []string
}

var viewLabels = map[desk.View]string{desk.ToDo: "To do", desk.Proposed: "Awaiting a second person", desk.Open: "All open", desk.All: "Everything"}

func (p *Pages) queue(req *request) error       { return p.showQueue(req, p.newForm(req)) }
func (p *Pages) changeQueue(req *request) error { return p.change(req, p.showQueue) }

func (p *Pages) showQueue(req *request, f form) error {
	var err error
	if f.Since, err = p.Desk.Store.NextEvent(req.Context()); err != nil {
		return err
	}
	if f.Assignees, err = p.Desk.Store.Assignees(req.Context()); err != nil {
		return err
	}
	get := req.URL.Query().Get
	filter, dropped, err := p.Desk.DropInvalidFilters(req.Context(), desk.Filter{
		View: get("state"), Kind: get("kind"), Severity: get("severity"), Provider: get("provider"), Currency: get("currency"),
		Team: get("team"), Assignee: get("assignee"), Age: get("age"),
	}, f.Assignees)
	if err != nil {
		return err
	}
	view := queueView{Form: f, Filtered: filter != desk.Filter{View: filter.View}}
	status := f.status()
	for _, refusal := range dropped {
		view.Dropped = append(view.Dropped, capital(refusal.Reason)+". The list is shown without this filter.")
		status = max(status, http.StatusBadRequest)
	}
	filter.View = cmp.Or(filter.View, string(desk.ToDo))
	filter.Size = desk.PageSize
	page, _ := strconv.ParseInt(get("page"), 10, 24) // anything else is the first page, or the last
	filter.Page = max(int(page), 1)
	listing, err := p.Desk.List(req.Context(), filter)
	if err == nil && len(listing.Cases) == 0 && listing.Total > 0 {
		// The requested page no longer exists, as when its last case was just accepted, so show the last page that does.
		filter.Page = (listing.Total + desk.PageSize - 1) / desk.PageSize
		listing, err = p.Desk.List(req.Context(), filter)
	}
	if err != nil {
		return err
	}
	view.Filter = filter
	view.Table = p.caseTable(listing.Cases, f.Cases)
	view.First = listing.Offset + 1
	view.Last = listing.Offset + len(listing.Cases)
	view.Total = listing.Total
	if filter.Page > 1 {
		view.Previous = withQuery(req.URL, "page", strconv.Itoa(filter.Page-1))
	}
	if listing.More() {
		view.Next = withQuery(req.URL, "page", strconv.Itoa(filter.Page+1))
	}
	for _, each := range desk.Views {
		view.Views = append(view.Views, link{cmp.Or(viewLabels[each], capital(string(each))), withQuery(req.URL, "state", string(each), "page", ""), string(each) == filter.View})
	}
	view.Choices = []choice{
		newChoice("severity", filter.Severity, reconcile.Severities), newChoice("kind", filter.Kind, reconcile.Kinds),
		newChoice("provider", filter.Provider, slices.Sorted(maps.Keys(p.Desk.Providers))),
		newChoice("team", strings.ToLower(strings.TrimSpace(filter.Team)), p.Desk.Teams),
		newChoice("assignee", strings.ToLower(strings.TrimSpace(filter.Assignee)), append([]string{desk.Nobody}, f.Assignees...)),
	}
	view.Form.Verbs = p.verbsFor(req, f, listing.Cases...)
	view.Table.Selectable = len(view.Form.Verbs) > 0
	return render(p, req, status, "queue", "Cases", view)
}

func newChoice[T ~string](name, value string, options []T) choice {
	c := choice{Name: name, Value: value}
	for _, option := range options {
		c.Options = append(c.Options, string(option))
	}
	if value != "" && !slices.Contains(c.Options, value) {
		c.Options = append(c.Options, value)
	}
	return c
}

// verbsFor offers what the person could do with any of the cases, and what they have just tried.
func (p *Pages) verbsFor(req *request, f form, cases ...*store.Case) []desk.Verb {
	return slices.DeleteFunc(slices.Clone(desk.Verbs), func(verb desk.Verb) bool {
		tried := f.Refusal != nil && verb == f.Verb
		return !tried && !slices.ContainsFunc(cases, func(c *store.Case) bool { return p.Desk.CheckAllowed(req.person, verb, c) == nil })
	})
}

type caseView struct {
	caseRow
	Form     form
	NeedsTwo bool
	Linking  linkForm
	// Verdict is on the case's order, as it stands now.
	Verdict    inquiryView
	SidesTitle string
	Sides      []sideRow
	Timeline   []timelineRow
	Zone       *time.Location
}

// timelineRow is a line of a timeline.
type timelineRow struct {
	At               time.Time
	Who, What, Words string
	ByPerson         bool
}

type sideRow struct {
	Label, Shop, Provider string
	First, Differs        bool
}

func (p *Pages) showCase(req *request) error { return p.renderCase(req, p.newForm(req)) }

func (p *Pages) changeCase(req *request) error {
	if linkOutcomes[req.PostForm.Get("verb")] != "" {
		return p.changeLink(req)
	}
	return p.change(req, p.renderCase)
}

func (p *Pages) renderCase(req *request, f form) error {
	ref, err := desk.ParseRef(req.PathValue("id"))
	if err != nil {
		return &failure{http.StatusNotFound, "There is no such case."}
	}
	if f.Since, err = p.Desk.Store.NextEvent(req.Context()); err != nil {
		return err
	}
	file, err := p.Desk.Show(req.Context(), ref.Number)
	if err != nil {
		return err
	}
	f.Verbs = p.verbsFor(req, f, file.Case)
	view := caseView{
		caseRow: p.caseRow(file.Case), Form: f, NeedsTwo: p.Desk.NeedsTwo(file.Case), Zone: p.Desk.Zone,
		Sides: p.sideRows(report.Evidence(&file.Case.Case, file.Sides), true), Timeline: timelineRows(file.Sides.Moments()),
	}
	if view.Linking, err = p.linkForm(req, file); err != nil {
		return err
	}
	view.SidesTitle = strings.ToLower(report.EvidenceTitle(&file.Case.Case))
	if key := keyOf(file.Case); key != "" {
		view.Verdict = p.inquire(req, key, verdictWithin, false)
	}
	if q := view.Verdict.Inquiry; q != nil && q.ReadAs != "" {
		// The case's order no longer exists, and the search found another with a similar id. Do not show that one's verdict.
		view.Verdict = inquiryView{}
	}
	for _, e := range reconcile.InSequence(file.History) {
		view.Timeline = append(view.Timeline, timelineRow{e.At, e.Actor, string(e.Type), e.Detail, e.Actor != reconcile.SystemActor})
	}
	slices.SortStableFunc(view.Timeline, func(a, b timelineRow) int { return a.At.Compare(b.At) })
	return render(p, req, f.status(), "case", file.ID()+" "+report.Label(file.Kind), view)
}

// An order may have thousands of attempts.
const maxTimelineRows = 100

// timelineRows keeps the latest of what happened at the shop and the providers.
func timelineRows(timeline []reconcile.Moment) (shown []timelineRow) {
	if left := len(timeline) - maxTimelineRows; left > 0 {
		shown = []timelineRow{{At: timeline[0].At, Words: report.Count(left, "earlier event") + " not shown"}}
		timeline = timeline[left:]
	}
	for _, m := range timeline {
		shown = append(shown, timelineRow{At: m.When(), Who: m.Source, Words: capital(report.Clip(m.What, desk.MaxReason))})
	}
	return shown
}

func (p *Pages) sideRows(d *reconcile.Dossier, checked bool) (rows []sideRow) {
	cells := report.SideBySide(d, checked, p.Desk.Zone)
	for i := 1; i < len(cells); i++ {
		if row := cells[i]; row != nil {
			compared := slices.Contains([]string{"Amount", "Collected", "Refunded", "Customer", "Until"}, row[0]) && row[1] != "" && row[2] != ""
			rows = append(rows, sideRow{row[0], row[1], row[2], cells[i-1] == nil, compared && row[1] != row[2]})
		}
	}
	return rows
}
