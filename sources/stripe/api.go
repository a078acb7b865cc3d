package stripe

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"payrecon/sources"
)

const (
	intentsPath   = "/v1/payment_intents"
	chargesPath   = "/v1/charges"
	refundsPath   = "/v1/refunds"
	disputesPath  = "/v1/disputes"
	sessionsPath  = "/v1/checkout/sessions"
	eventsPath    = "/v1/events"
	endpointsPath = "/v1/webhook_endpoints"

	subscriptionsPath   = "/v1/subscriptions"
	invoicesPath        = "/v1/invoices"
	invoicePaymentsPath = "/v1/invoice_payments"
	payoutsPath         = "/v1/payouts"
	transactionsPath    = "/v1/balance_transactions"

	pageSize = 100
	maxIDLen = 255
	// Stripe's limits on a search: clauses in a query, and the length of a metadata value.
	maxClauses     = 10
	maxMetadataLen = 500
)

func expand(path string) url.Values { return url.Values{"expand[]": {path}} }

// read acts as the connected account, if there is one.
func (p *Provider) read(ctx context.Context, request sources.Request, reply any) error {
	if p.settings.Account != "" {
		header := http.Header{"Stripe-Account": {p.settings.Account}}
		maps.Copy(header, request.Header)
		request.Header = header
	}
	return p.client.Read(ctx, request, reply)
}

func byID(collection, id string, query url.Values) sources.Request {
	return sources.Request{Path: collection + "/" + url.PathEscape(id), Endpoint: collection, Query: query}
}

// missing tells Stripe's own "no such object" from the 404 of a wrong base_url.
func missing(err error) bool {
	failure, ok := errors.AsType[*sources.StatusError](err)
	return ok && failure.Status == http.StatusNotFound && failure.Code == "resource_missing"
}

// rejected returns the failure if Stripe understood the request and will not serve it.
func rejected(err error) (*sources.StatusError, bool) {
	failure, ok := errors.AsType[*sources.StatusError](err)
	return failure, ok && (failure.Status == http.StatusBadRequest || failure.Status == http.StatusNotFound)
}

// get returns the object, or none if Stripe has no such id.
func get[T listed](ctx context.Context, p *Provider, collection, id string, query url.Values) ([]T, error) {
	var reply expandable[T]
	switch err := p.read(ctx, byID(collection, id, query), &reply); {
	case missing(err):
		return nil, nil
	case err != nil:
		return nil, err
	case !reply.expanded:
		return nil, fmt.Errorf("GET %s/%s: the reply is not a Stripe object; check base_url", collection, url.PathEscape(id))
	}
	return []T{reply.Object}, nil
}

// readPage adds the parameters that are not blank to the request's own.
func readPage[T listed](ctx context.Context, p *Provider, request sources.Request, paging map[string]string) (reply page[T], err error) {
	query := url.Values{"limit": {strconv.Itoa(pageSize)}}
	maps.Copy(query, request.Query)
	for name, value := range paging {
		if value != "" {
			query.Set(name, value)
		}
	}
	request.Query = query
	if err := p.read(ctx, request, &reply); err != nil {
		return page[T]{}, err
	}
	// Any other JSON would pass for an empty list, and a cursor that stands still would never end.
	if reply.Data == nil || reply.HasMore && (len(reply.Data) == 0 || lastID(reply.Data) == paging["starting_after"]) {
		return reply, fmt.Errorf("GET %s: the reply is not the next page of a Stripe list; check base_url", request.Path)
	}
	return reply, nil
}

func lastID[T listed](items []T) string { return items[len(items)-1].head().ID }

// listAll follows one cursor, which suits the short list that belongs to one payment.
func listAll[T listed](ctx context.Context, p *Provider, path string, query url.Values) (all []T, err error) {
	for after := ""; ; after = lastID(all) {
		reply, err := readPage[T](ctx, p, sources.Request{Path: path, Query: query}, map[string]string{"starting_after": after})
		all = append(all, reply.Data...)
		if err != nil || !reply.HasMore {
			return all, err
		}
	}
}

// listCreated returns what was created in the spans, in no order.
func listCreated[T listed](ctx context.Context, p *Provider, path string, query url.Values, created ...span) ([]T, error) {
	return scan(ctx, created, p.width(path), createdPages[T](p, path, query))
}

func (p *Provider) width(path string) func() int {
	return func() int { return p.client.Concurrency(path) }
}

func createdPages[T listed](p *Provider, path string, query url.Values) func(context.Context, cursor) (page[T], error) {
	return func(ctx context.Context, c cursor) (page[T], error) {
		reply, err := readPage[T](ctx, p, sources.Request{Path: path, Query: query}, map[string]string{
			"created[gte]": strconv.FormatInt(c.From, 10), "created[lt]": strconv.FormatInt(c.To, 10), "starting_after": c.after,
		})
		if path == intentsPath {
			p.env.Progress(len(reply.Data))
		}
		return reply, err
	}
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

func metadataClause(key, value string) string {
	return `metadata["` + quoteEscaper.Replace(key) + `"]:"` + quoteEscaper.Replace(value) + `"`
}

// search returns what matches any of the clauses. All searches share one limit at Stripe.
func search[T listed](ctx context.Context, p *Provider, collection string, query url.Values, clauses []string) (all []T, err error) {
	request := sources.Request{Path: collection + "/search", Endpoint: "search", Query: query}
	for next := ""; ; {
		reply, err := readPage[T](ctx, p, request, map[string]string{"query": strings.Join(clauses, " OR "), "page": next})
		all = append(all, reply.Data...)
		if err != nil || !reply.HasMore {
			return all, err
		}
		if reply.NextPage == "" || reply.NextPage == next {
			return nil, fmt.Errorf("GET %s: the reply has more results but names no next page", request.Path)
		}
		next = reply.NextPage
	}
}

// step is a read that can run beside others.
type step func(ctx context.Context) error

// runAll runs steps in parallel, and stops at the first error. The client does the pacing.
func runAll(ctx context.Context, steps ...step) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(64)
	for _, s := range steps {
		if ctx.Err() != nil {
			group.Go(ctx.Err)
			break
		}
		group.Go(func() error { return s(ctx) })
	}
	return group.Wait()
}
