package web

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/store"
	"payrecon/reconcile"
)

const inquireWithin = 30 * time.Second

type searchView struct {
	Query desk.Query
	Cases caseTable
	// AskLive leads to the same search at the shop and the providers. It is blank once they were asked.
	AskLive string
	Inquiry *reconcile.Inquiry
	Answers []answer
	Orders  []reconcile.Order
	Failure *failure
	Zone    *time.Location
}

type answer struct {
	*reconcile.Dossier
	Sides    []sideRow
	Timeline []moment
	Zone     *time.Location
}

// search answers from the store when a case is still going on, and otherwise asks the shop and the providers.
func (p *Pages) search(v *visit) error {
	query, err := p.Desk.ParseQuery(v.Form.Get("q"))
	if err != nil {
		return err
	}
	cases, err := p.Desk.Search(v.Context(), query)
	if err != nil {
		return err
	}
	view := searchView{Query: query, Cases: p.caseTable(cases, nil), Zone: p.Desk.Zone}
	answers := func(c *store.Case) bool {
		return c.State != reconcile.CaseClosed || strings.EqualFold(c.ID(), query.Key)
	}
	if slices.ContainsFunc(cases, answers) && !v.Form.Has("live") {
		view.AskLive = withQuery(v.URL, "live", "1")
		return render(p, v, http.StatusOK, "search", "Search", view)
	}
	ctx, cancel := context.WithTimeout(v.Context(), inquireWithin)
	defer cancel()
	err = p.inquiring.take(ctx, func() (err error) {
		if query.Key == "" {
			view.Orders, err = desk.OrdersCharged(ctx, p.Engine.Shop, query)
		} else {
			view.Inquiry, err = p.Engine.Ask(ctx, query.Key)
		}
		return err
	})
	if err != nil {
		view.Failure = p.explain(v, err)
		return render(p, v, view.Failure.Status, "search", "Search", view)
	}
	if q := view.Inquiry; q != nil {
		for i := range q.Groups {
			d := &q.Groups[i]
			view.Answers = append(view.Answers, answer{d, p.sideRows(d, q.Complete() && d.Standing != reconcile.Unchecked), moments(d.Timeline), view.Zone})
		}
	}
	return render(p, v, http.StatusOK, "search", "Search", view)
}

// Cut reports whether a list has reached the most that a search returns.
func (s searchView) Cut() bool { return max(len(s.Cases.Rows), len(s.Orders)) >= desk.MaxMatches }
