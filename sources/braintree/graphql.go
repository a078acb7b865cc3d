package braintree

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"payrecon/sources"
)

const (
	graphQLPath = "/graphql"
	pageSize    = 50
	// A search takes one order id, so a request carries several searches.
	searchesPerRequest = 10
)

// collection is a field of Search.
type collection struct{ field, inputType, selection, fragments string }

var (
	payments   = &collection{"payments", "PaymentSearchInput", paymentSelection, paymentFragments}
	paymentIDs = &collection{"payments", "PaymentSearchInput", "id", ""}
	disbursed  = &collection{"payments", "PaymentSearchInput", disbursedSelection, ""}
	disputes   = &collection{"disputes", "DisputeSearchInput", disputeSelection, ""}
)

// criteria are a search's input. Braintree ignores a criterion with an empty value, and may then return everything.
type criteria struct {
	ID              oneOf             `json:"id,omitzero"`
	Status          oneOf             `json:"status,omitzero"`
	OrderID         exactly           `json:"orderId,omitzero"`
	MerchantAccount exactly           `json:"merchantAccountId,omitzero"`
	CreatedAt       bounds            `json:"createdAt,omitzero"`
	Transition      map[string]bounds `json:"statusTransition,omitempty"`
	DisbursedOn     bounds            `json:"disbursementDate,omitzero"`
	ReceivedDate    bounds            `json:"receivedDate,omitzero"`
	EffectiveDate   bounds            `json:"effectiveDate,omitzero"`
}

type oneOf struct {
	In []string `json:"in"`
}

type exactly struct {
	Is string `json:"is"`
}

type bounds struct {
	Min string `json:"greaterThanOrEqualTo,omitempty"`
	Max string `json:"lessThanOrEqualTo,omitempty"`
}

type page struct {
	Edges []struct {
		Node *node `json:"node"`
	} `json:"edges"`
	Info struct {
		More   *bool  `json:"hasNextPage"`
		Cursor string `json:"endCursor"`
	} `json:"pageInfo"`
}

func (p *page) complete() bool {
	for _, edge := range p.Edges {
		if edge.Node == nil || edge.Node.ID == "" {
			return false
		}
	}
	return p.Info.More != nil && (!*p.Info.More || p.Info.Cursor != "")
}

var errPartial = errors.New("the reply lacks a part that Braintree was asked for")

// search returns a page for each input, all from one request. Only a single input can continue after a cursor.
func (p *Provider) search(ctx context.Context, in *collection, after string, inputs ...criteria) ([]page, error) {
	var declared, fields strings.Builder
	variables := map[string]any{} // GraphQL variables differ in type
	if after != "" {
		variables["after"] = after
	}
	for i, input := range inputs {
		variables[alias(i)] = input
		fmt.Fprintf(&declared, ", $%s: %s!", alias(i), in.inputType)
		fmt.Fprintf(&fields, "%[1]s: %[2]s(input: $%[1]s, first: %[3]d, after: $after) { ...page }\n", alias(i), in.field, pageSize)
	}
	query := fmt.Sprintf("query Search($after: String%s) { search {\n%s} }\n"+
		"fragment page on %sConnection { pageInfo { hasNextPage endCursor } edges { node { %s } } }%s",
		&declared, &fields, strings.TrimSuffix(in.inputType, "SearchInput"), in.selection, in.fragments)
	data, err := runQuery[struct{ Search map[string]page }](ctx, p.graphQL, query, variables)
	if err != nil {
		return nil, fmt.Errorf("search %s: %w", in.field, err)
	}
	pages := make([]page, len(inputs))
	for i := range pages {
		pages[i] = data.Search[alias(i)]
		if !pages[i].complete() {
			return nil, fmt.Errorf("search %s: %w", in.field, errPartial)
		}
	}
	return pages, nil
}

// globalIDs converts the ids that the SDKs return into those that a search takes.
func (p *Provider) globalIDs(ctx context.Context, legacyIDs []string) ([]string, error) {
	var declared, fields strings.Builder
	variables := map[string]string{}
	for i, id := range legacyIDs {
		variables[alias(i)] = id
		fmt.Fprintf(&declared, "$%s: ID! ", alias(i))
		fmt.Fprintf(&fields, "%[1]s: idFromLegacyId(legacyId: $%[1]s, type: TRANSACTION)\n", alias(i))
	}
	data, err := runQuery[map[string]string](ctx, p.graphQL, fmt.Sprintf("query IDs(%s) {\n%s}", &declared, &fields), variables)
	if err != nil {
		return nil, fmt.Errorf("convert ids: %w", err)
	}
	ids := make([]string, len(legacyIDs))
	for i := range ids {
		ids[i] = data[alias(i)]
		if ids[i] == "" {
			return nil, fmt.Errorf("convert ids: %w", errPartial)
		}
	}
	return ids, nil
}

func alias(i int) string { return fmt.Sprint("q", i) }

func runQuery[Data, Variable any](ctx context.Context, client *sources.Client, query string, variables map[string]Variable) (Data, error) {
	var reply struct{ Data Data }
	body, err := json.Marshal(struct {
		Query     string              `json:"query"`
		Variables map[string]Variable `json:"variables"`
	}{query, variables})
	if err == nil {
		err = client.Read(ctx, sources.Request{Method: http.MethodPost, Path: graphQLPath, Body: body}, &reply)
	}
	return reply.Data, err
}

// errorStatuses say how the client should treat each class of error. Any other is final.
var errorStatuses = map[string]int{
	"AUTHENTICATION":       http.StatusUnauthorized,
	"AUTHORIZATION":        http.StatusForbidden,
	"RESOURCE_LIMIT":       http.StatusTooManyRequests,
	"INTERNAL":             http.StatusInternalServerError,
	"SERVICE_AVAILABILITY": http.StatusServiceUnavailable,
}

// inspect finds the failures that the HTTP status does not show. Data that come with an error are partial, and never used.
func inspect(status int, body []byte) (retry bool, err error) {
	if status == http.StatusUnprocessableEntity && bytes.Contains(body, []byte("timeout")) {
		return true, errors.New("the search timed out at Braintree")
	}
	var reply struct {
		Errors []struct {
			Message    string
			Extensions struct{ ErrorClass string }
		}
	}
	if status == http.StatusOK && bytes.Contains(body, []byte(`"errors"`)) && json.Unmarshal(body, &reply) == nil && len(reply.Errors) > 0 {
		class := reply.Errors[0].Extensions.ErrorClass
		status = cmp.Or(errorStatuses[class], http.StatusBadRequest)
		return status >= http.StatusTooManyRequests, &sources.StatusError{Status: status, Code: class, Message: reply.Errors[0].Message}
	}
	return false, nil
}
