// Package api serves /api/v1, for a helpdesk or a script. It calls what the review pages call, and writes the JSON that the commands write.
package api

import (
	"bytes"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"payrecon/internal/desk"
	"payrecon/reconcile"
)

// Prefix is the start of every path.
const Prefix = "/api/v1"

// API serves the requests. All its fields are required.
type API struct {
	Desk *desk.Desk
	// Ask looks up an order by whatever the caller gave as its key. It is called concurrently.
	Ask      func(ctx context.Context, typed string) (*reconcile.Inquiry, error)
	Coverage func(context.Context) (reconcile.CoverageNow, error)
	Tokens   Tokens
	Log      *slog.Logger
}

// Handler answers every path below Prefix. Only the description, which holds no data, needs no token.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	routes := humago.NewWithPrefix(mux, Prefix, humaConfig())
	a.addOrders(routes)
	a.addCases(routes)
	a.addRuns(routes)
	completeSchemas(routes.OpenAPI().Components.Schemas)
	guarded := a.Tokens.requireToken(mux)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		if r.URL.Path == Prefix+"/openapi.json" || r.URL.Path == Prefix+"/openapi.yaml" {
			mux.ServeHTTP(w, r)
			return
		}
		guarded.ServeHTTP(w, r)
	})
}

// document is a response that package report has written.
type document struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

// writer writes a response's JSON.
type writer func(io.Writer) error

// add registers an operation whose response has the shape of Document.
func add[Document, Input any](a *API, routes huma.API, op huma.Operation, serve func(context.Context, *Input) (writer, error)) {
	schema := routes.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[Document](), true, "")
	op.Responses = map[string]*huma.Response{"200": {Content: map[string]*huma.MediaType{"application/json": {Schema: schema}}}}
	op.Errors = append(op.Errors, http.StatusUnauthorized, http.StatusUnprocessableEntity, http.StatusInternalServerError)
	// A misspelt filter would otherwise select everything.
	op.RejectUnknownQueryParameters = true
	huma.Register(routes, op, func(ctx context.Context, input *Input) (*document, error) {
		var body bytes.Buffer
		write, err := serve(ctx, input)
		if err == nil {
			err = write(&body)
		}
		if err != nil {
			return nil, a.statusError(ctx, op.OperationID, err)
		}
		return &document{"application/json", body.Bytes()}, nil
	})
}

var statuses = map[desk.Cause]int{
	desk.Invalid: http.StatusUnprocessableEntity, desk.NotFound: http.StatusNotFound, desk.Forbidden: http.StatusForbidden, desk.Conflict: http.StatusConflict,
}

// statusError turns an error into a response. An unexpected error is only logged, without the path, since a key may name a buyer.
func (a *API) statusError(ctx context.Context, operation string, err error) huma.StatusError {
	if refusal, ok := errors.AsType[*desk.Refusal](err); ok {
		return huma.NewError(statuses[refusal.Cause], refusal.Reason)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return huma.Error503ServiceUnavailable("there was no answer in time, so nothing is known; try again in a moment")
	}
	if ctx.Err() == nil {
		a.Log.Error("a request to the API failed", "operation", operation, "error", err)
	}
	return huma.Error500InternalServerError("something went wrong; the log of payrecon serve says what")
}
