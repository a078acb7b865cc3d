package api

import (
	"context"
	"io"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"payrecon/internal/report"
)

type orderInput struct {
	Key string `path:"key" maxLength:"500" pattern:"\\S" patternDescription:"more than spaces" doc:"Whatever payrecon order takes, percent-encoded."`
}

func (a *API) addOrders(routes huma.API) {
	add[report.InquiryDocument](a, routes, huma.Operation{
		OperationID: "get-order", Method: http.MethodGet, Path: "/orders/{key}", Summary: "Was the customer charged, and may we ship?",
		Description: "Asks the shop and the providers now, and changes nothing. The status is 200 also when nothing was found or a source failed: " +
			"found=false means that there is no such order only if checked=true.",
		Errors: []int{http.StatusServiceUnavailable},
	}, a.order)
}

func (a *API) order(ctx context.Context, input *orderInput) (writer, error) {
	inquiry, err := a.Ask(ctx, input.Key)
	if err != nil {
		return nil, err
	}
	return func(w io.Writer) error { return report.InquiryJSON(w, inquiry, a.Desk.Zone) }, nil
}
