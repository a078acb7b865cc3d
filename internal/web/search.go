package web

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

const (
	inquireWithin = 30 * time.Second
	// A case's page has more to show than the verdict, and must not wait long for a provider.
	verdictWithin = 5 * time.Second
)

// inquiryView is an answer as the search page and a case's page both show it.
type inquiryView struct {
	*reconcile.Inquiry
	Headline string
	Answers  []answer
	Failure  *failure
}

type answer struct {
	*reconcile.Dossier
	Name, WhoActs string
	Replies       []report.Answered
	Sides         []sideRow
	Timeline      []timelineRow
	Zone          *time.Location
}

type searchView struct {
	Text    string
	Verdict inquiryView
	Cases   caseTable
	// ShowBuyer leads to the same answer with the buyer's columns.
	ShowBuyer string
	Zone      *time.Location
}

// search asks the shop and the providers, and lists the cases below the answer.
func (p *Pages) search(req *request) error {
	query, err := p.Desk.ParseQuery(req.Form.Get("q"))
	if err != nil {
		return err
	}
	maySeeBuyer, withBuyer := req.person.Role >= desk.Reviewer, req.Form.Has("buyer")
	if withBuyer && !maySeeBuyer {
		return &failure{http.StatusForbidden, "A buyer's name and address are personal data, so they need the role reviewer."}
	}
	cases, err := p.Desk.Search(req.Context(), query)
	if err != nil {
		return err
	}
	if ref, notACase := desk.ParseRef(query.ID); notACase == nil && len(cases) == 1 && cases[0].Number == ref.Number && !p.isOrder(req, query.Text) {
		http.Redirect(req.w, req.Request, "/cases/"+url.PathEscape(cases[0].ID()), http.StatusSeeOther)
		return nil
	}
	view := searchView{Text: query.Text, Verdict: p.inquire(req, query.Text, inquireWithin, withBuyer), Zone: p.Desk.Zone}
	status := http.StatusOK
	if q := view.Verdict.Inquiry; q == nil {
		status = view.Verdict.Failure.Status
	} else if cases, err = p.Desk.WithCasesOf(req.Context(), cases, q); err != nil {
		return err
	}
	if maySeeBuyer && !withBuyer && slices.ContainsFunc(view.Verdict.Answers, func(a answer) bool { return len(a.Orders) > 0 }) {
		view.ShowBuyer = withQuery(req.URL, "buyer", "1")
	}
	view.Cases = p.caseTable(cases, nil)
	return render(p, req, status, "search", "Search", view)
}

// isOrder tells an order whose id looks like a case's from that case.
func (p *Pages) isOrder(req *request, id string) bool {
	orders, err := p.Engine.Shop.Lookup(req.Context(), reconcile.Keys{OrderRefs: []string{id, strings.ToUpper(id)}})
	return err == nil && orders.Len() > 0
}

// Cut reports whether the cases have reached the most that a search returns.
func (s searchView) Cut() bool { return len(s.Cases.Rows) >= desk.MaxMatches }

func (p *Pages) inquire(req *request, typed string, within time.Duration, withBuyer bool) inquiryView {
	ctx, cancel := context.WithTimeout(req.Context(), within)
	defer cancel()
	q, err := p.Ask(ctx, typed)
	if err == nil && withBuyer {
		err = p.Engine.WithBuyers(ctx, q)
	}
	if err != nil && ctx.Err() != nil {
		err = &failure{http.StatusServiceUnavailable, "The shop or a provider took too long. Try again in a moment."}
	}
	if err != nil {
		return inquiryView{Failure: p.failureFor(req, err)}
	}
	view := inquiryView{Inquiry: q, Headline: report.InquiryHeadline(q)}
	for i := range q.Groups {
		d := &q.Groups[i]
		view.Answers = append(view.Answers, answer{
			Dossier: d, Name: report.DossierName(q, d), WhoActs: report.WhoActs(d), Replies: report.Replies(d),
			Sides: p.sideRows(d, report.SidesKnown(q, d)), Timeline: timelineRows(d.Timeline), Zone: p.Desk.Zone,
		})
	}
	return view
}

// keyOf is what to ask for the verdict on a case's order or payment. It is blank for a case about anything else.
func keyOf(c *store.Case) string {
	switch {
	case c.Topic() != reconcile.OrderTopic || c.Kind == reconcile.NotChecked:
		return ""
	case len(c.OrderIDs) == 0 && len(c.PaymentIDs) > 0:
		return c.PaymentIDs[0]
	}
	return c.OrderID()
}
