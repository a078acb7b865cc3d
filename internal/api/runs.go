package api

import (
	"cmp"
	"context"
	"io"
	"math"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"payrecon/internal/report"
)

type runsInput struct {
	Before int64 `query:"before" minimum:"1" doc:"Only runs with a lower number. Give the last page's next_before."`
	Limit  int   `query:"limit" default:"30" minimum:"1" maximum:"1000"`
}

func (a *API) addRuns(routes huma.API) {
	add[report.RunList](a, routes, huma.Operation{
		OperationID: "list-runs", Method: http.MethodGet, Path: "/runs", Summary: "List the runs, the newest first",
	}, a.listRuns)
	add[report.CoverageDocument](a, routes, huma.Operation{
		OperationID: "get-coverage", Method: http.MethodGet, Path: "/coverage", Summary: "Show how far each source has been read",
	}, a.coverage)
}

func (a *API) listRuns(ctx context.Context, input *runsInput) (writer, error) {
	runs, err := a.Desk.Store.PastRuns(ctx, cmp.Or(input.Before, math.MaxInt64), input.Limit+1)
	if err != nil {
		return nil, err
	}
	var list report.RunList
	if len(runs) > input.Limit {
		runs = runs[:input.Limit]
		list.NextBefore = &runs[input.Limit-1].Number
	}
	for _, run := range runs {
		list.Runs = append(list.Runs, report.SummarizeRun(run.Number, &run.Report, run.Changes, run.AtRisk, a.Desk.Zone))
	}
	return func(w io.Writer) error { return report.RunsJSON(w, list) }, nil
}

func (a *API) coverage(ctx context.Context, _ *struct{}) (writer, error) {
	coverage, err := a.Coverage(ctx)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error { return report.CoverageJSON(w, coverage, a.Desk.Zone) }, nil
}
