package api

import (
	"context"
	"io"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"payrecon/internal/desk"
	"payrecon/internal/report"
)

type listInput struct {
	State    string `query:"state" default:"todo" enum:"todo,proposed,snoozed,open,accepted,closed,all" doc:"todo is open and not snoozed."`
	Kind     string `query:"kind" example:"duplicate_charge"`
	Severity string `query:"severity" example:"critical"`
	Provider string `query:"provider"`
	Currency string `query:"currency" example:"EUR"`
	Team     string `query:"team"`
	Assignee string `query:"assignee" doc:"A person, or nobody."`
	Age      string `query:"age" doc:"Days since the case opened: 8-30, or 31- for 31 and more."`
	Page     int    `query:"page" default:"1" minimum:"1"`
	Limit    int    `query:"limit" default:"50" minimum:"1" maximum:"1000"`
}

type caseInput struct {
	ID string `path:"id" example:"C-1042"`
}

type changeInput struct {
	Ref  string `path:"id" example:"C-1042.2" doc:"The case's ref as it was read. Accepting or approving is refused if the amounts have changed since."`
	Body change
}

type change struct {
	Verb   desk.Verb `json:"verb" enum:"note,assign,snooze,accept,approve,reopen"`
	Reason string    `json:"reason,omitempty" doc:"Why, or the note itself. Only assign may go without."`
	To     string    `json:"to,omitempty" doc:"For assign: a person, or nobody."`
	Until  string    `json:"until,omitempty" doc:"For snooze: a date such as 2026-12-20, or a time from now such as 7d."`
	Since  int64     `json:"since,omitempty" minimum:"1" doc:"The header Payrecon-Since of the response in which the case was read. The change is then made only once, and not over a decision that somebody else has made since."`
}

func (a *API) addCases(routes huma.API) {
	add[report.CaseList](a, routes, huma.Operation{
		OperationID: "list-cases", Method: http.MethodGet, Path: "/cases", Summary: "List cases, the worst first",
		Middlewares: huma.Middlewares{a.setSinceHeader(routes)},
	}, a.listCases)
	add[report.CaseDocument](a, routes, huma.Operation{
		OperationID: "get-case", Method: http.MethodGet, Path: "/cases/{id}", Summary: "Show a case with both sides and its history",
		Errors: []int{http.StatusNotFound}, Middlewares: huma.Middlewares{a.setSinceHeader(routes)},
	}, a.showCase)
	add[report.CaseDocument](a, routes, huma.Operation{
		OperationID: "change-case", Method: http.MethodPost, Path: "/cases/{id}/changes", Summary: "Change a case",
		Description: "Needs the role reviewer, or approver to approve a fix or to be the second to accept. The token's name goes into the history.",
		Errors: []int{
			http.StatusBadRequest, http.StatusForbidden, http.StatusNotFound, http.StatusConflict,
			http.StatusRequestEntityTooLarge, http.StatusUnsupportedMediaType,
		},
	}, a.changeCase)
}

// setSinceHeader sets the header Payrecon-Since. It does so before the cases are read, so the response includes every change before that
// number.
func (a *API) setSinceHeader(routes huma.API) func(huma.Context, func(huma.Context)) {
	return func(request huma.Context, next func(huma.Context)) {
		since, err := a.Desk.Store.NextEvent(request.Context())
		if err != nil {
			failure := a.statusError(request.Context(), request.Operation().OperationID, err)
			_ = huma.WriteErr(routes, request, failure.GetStatus(), failure.Error()) // a caller who has gone cannot be told
			return
		}
		request.SetHeader("Payrecon-Since", strconv.FormatInt(since, 10))
		next(request)
	}
}

func (a *API) listCases(ctx context.Context, input *listInput) (writer, error) {
	listing, err := a.Desk.List(ctx, desk.Filter{
		View: input.State, Kind: input.Kind, Severity: input.Severity, Provider: input.Provider, Currency: input.Currency,
		Team: input.Team, Assignee: input.Assignee, Age: input.Age, Page: input.Page, Size: input.Limit,
	})
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		return report.CasesJSON(w, a.Desk.Sheets(listing.Cases), listing.Total, a.Desk.Zone)
	}, nil
}

func (a *API) showCase(ctx context.Context, input *caseInput) (writer, error) {
	ref, err := desk.ParseRef(input.ID)
	if err != nil {
		return nil, err
	}
	file, err := a.Desk.Show(ctx, ref.Number)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error {
		return report.CaseJSON(w, a.Desk.Sheet(file.Case), file.Sides, file.History, a.Desk.Zone)
	}, nil
}

func (a *API) changeCase(ctx context.Context, input *changeInput) (writer, error) {
	asked := input.Body
	_, err := a.Desk.Apply(ctx, caller(ctx), desk.Change{
		Verb: asked.Verb, Cases: []string{input.Ref}, Reason: asked.Reason, To: asked.To, Until: asked.Until, Since: asked.Since,
	})
	if err != nil {
		return nil, err
	}
	return a.showCase(ctx, &caseInput{input.Ref})
}
