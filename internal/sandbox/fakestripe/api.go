package fakestripe

import (
	"maps"
	"math"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// resource is a collection of the API, with the list filters that the fake supports.
type resource struct {
	path    string
	kind    kind
	filters []string
}

var resources = []resource{
	{"/v1/payment_intents", kindIntent, []string{"created", "customer"}},
	{"/v1/charges", kindCharge, []string{"created", "customer", "payment_intent"}},
	{"/v1/refunds", kindRefund, []string{"created", "charge", "payment_intent"}},
	{"/v1/disputes", kindDispute, []string{"created", "charge", "payment_intent"}},
	{"/v1/checkout/sessions", kindSession, []string{"created", "customer", "payment_intent", "status", "subscription"}},
	{"/v1/events", kindEvent, []string{"created", "delivery_success", "type", "types"}},
	{"/v1/webhook_endpoints", kindEndpoint, nil},
	{"/v1/subscriptions", kindSubscription, []string{"created", "customer", "status"}},
	{"/v1/invoices", kindInvoice, []string{"created", "customer", "status", "subscription"}},
	{"/v1/invoice_payments", kindInvoicePayment, []string{"created", "invoice", "payment", "status"}},
	{"/v1/payouts", kindPayout, []string{"created", "status"}},
	{"/v1/balance_transactions", kindMovement, []string{"created", "payout", "type"}},
}

// operation appends its reply to out.
type operation func(out []byte, a *Account, r *http.Request) ([]byte, *apiError)

func (s *Server) newRoutes() *http.ServeMux {
	routes := http.NewServeMux()
	for _, res := range resources {
		routes.Handle("GET "+res.path, s.handle(res.list, append([]string{"expand", "limit", "starting_after"}, res.filters...)...))
		routes.Handle("GET "+res.path+"/{id}", s.handle(res.get, "expand"))
		if searchFields[res.kind] != nil {
			routes.Handle("GET "+res.path+"/search", s.handle(res.search, "expand", "limit", "page", "query"))
		}
	}
	routes.Handle("GET /v1/balance", s.handle(balance))
	routes.Handle("POST /v1/events/{id}/retry", s.handle(retry, "webhook_endpoint", "account"))
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		refuse(http.StatusNotFound, "Unrecognized request URL ("+r.Method+": "+r.URL.Path+").").write(w)
	})
	return routes
}

var replyBuffers = sync.Pool{New: func() any { return new([]byte) }}

func (s *Server) handle(serve operation, params ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		account, err := s.authenticate(r)
		if err == nil {
			err = checkParams(r.Form, params)
		}
		buffer, _ := replyBuffers.Get().(*[]byte)
		defer replyBuffers.Put(buffer)
		if err == nil {
			*buffer, err = serve((*buffer)[:0], account, r)
		}
		if err != nil {
			err.write(w)
			return
		}
		writeJSON(w, http.StatusOK, *buffer)
	}
}

var (
	arrayParam = regexp.MustCompile(`^(expand|types)\[\d*\]$`)
	hashParam  = regexp.MustCompile(`^(created\[(gt|gte|lt|lte)|payment\[(type|payment_intent))\]$`)
)

func checkParams(form url.Values, known []string) *apiError {
	for _, param := range slices.Sorted(maps.Keys(form)) {
		name, _, hasBrackets := strings.Cut(param, "[")
		isPlain := !hasBrackets && name != "expand" && name != "types"
		isWellFormed := isPlain || arrayParam.MatchString(param) || hashParam.MatchString(param)
		if !isWellFormed || !slices.Contains(known, name) {
			return badParam(param, "Received unknown parameter: "+param).withCode("parameter_unknown")
		}
		if slices.Contains(form[param], "") {
			return badParam(param, "You passed an empty string for '"+param+"'.").withCode("parameter_invalid_empty")
		}
	}
	return nil
}

// array gathers name[] and name[0], name[1] and so on.
func array(form url.Values, name string) []string {
	var all []string
	for param, values := range form {
		if strings.HasPrefix(param, name+"[") {
			all = append(all, values...)
		}
	}
	return all
}

func (res resource) get(out []byte, a *Account, r *http.Request) ([]byte, *apiError) {
	expand, err := parseExpansion(array(r.Form, "expand"), res.kind, false)
	if err != nil {
		return nil, err
	}
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	o := a.find(res.kind, r.PathValue("id"))
	if o == nil {
		return nil, missing(res.kind, r.PathValue("id"), "id")
	}
	return a.server.render(out, o, expand), nil
}

// selection is what a list or a search asks for.
type selection struct {
	first, last int64 // creation times, inclusive
	keep        func(object) bool
	afterID     string
	isSearch    bool
}

func (res resource) list(out []byte, a *Account, r *http.Request) ([]byte, *apiError) {
	first, last, err := createdRange(r.Form)
	if err != nil {
		return nil, err
	}
	keep, err := listFilter(res.kind, r.Form)
	if err != nil {
		return nil, err
	}
	return res.page(out, a, r, selection{first: first, last: last, keep: keep, afterID: r.Form.Get("starting_after")})
}

func (res resource) page(out []byte, a *Account, r *http.Request, want selection) ([]byte, *apiError) {
	expand, err := parseExpansion(array(r.Form, "expand"), res.kind, true)
	if err != nil {
		return nil, err
	}
	limit := 10
	if r.Form.Has("limit") {
		limit, _ = strconv.Atoi(r.Form.Get("limit"))
		if limit < 1 || limit > 100 {
			return nil, badParam("limit", "Invalid limit: must be an integer from 1 to 100.")
		}
	}
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	all := a.lists[res.kind]
	// A benchmark has too many invoices to search them all for each subscription.
	if s, ok := a.byID[r.Form.Get("subscription")].(*subscription); ok && res.kind == kindInvoice {
		all = &s.owner.invoices
	}
	objects := all.between(max(want.first, a.oldestKept(res.kind)), want.last)
	if want.afterID != "" {
		cursor := a.find(res.kind, want.afterID)
		if cursor == nil {
			return nil, missing(res.kind, want.afterID, "starting_after")
		}
		end, _ := slices.BinarySearchFunc(objects, cursor, byAge)
		objects = objects[:end]
	}
	found := newestFirst(objects, limit, want.keep)
	found.isSearch = want.isSearch
	return a.server.renderPage(out, r.URL.Path, found, expand), nil
}

func createdRange(form url.Values) (first, last int64, err *apiError) {
	last = math.MaxInt64
	for param := range form {
		if !strings.HasPrefix(param, "created") {
			continue
		}
		at, parseErr := strconv.ParseInt(form.Get(param), 10, 64)
		if parseErr != nil {
			return 0, 0, badParam(param, "Invalid integer: "+form.Get(param)).withCode("parameter_invalid_integer")
		}
		switch param {
		case "created[gt]":
			first = max(first, at+1)
		case "created[gte]":
			first = max(first, at)
		case "created[lt]":
			last = min(last, at-1)
		case "created[lte]":
			last = min(last, at)
		default:
			first = max(first, at)
			last = min(last, at)
		}
	}
	return first, last, nil
}

func listFilter(of kind, form url.Values) (func(object) bool, *apiError) {
	const maxTypes = 20
	types, pattern := array(form, "types"), form.Get("type")
	if len(types) > maxTypes {
		return nil, badParam("types", "You may pass at most 20 event types.")
	}
	if len(types) > 0 && pattern != "" {
		return nil, badParam("types", "You may only specify one of these parameters: type, types.")
	}
	var tests []func(object) bool
	if len(types) > 0 {
		tests = append(tests, func(o object) bool { return slices.Contains(types, textField(o, "type")) })
	}
	if pattern != "" {
		tests = append(tests, func(o object) bool {
			matches, _ := path.Match(pattern, textField(o, "type"))
			return matches
		})
	}
	if of == kindSubscription && !form.Has("status") {
		tests = append(tests, func(o object) bool { return textField(o, "status") != "canceled" })
	}
	for _, name := range []string{"charge", "customer", "delivery_success", "invoice", "payment[payment_intent]", "payment_intent", "payout", "status", "subscription"} {
		if value := form.Get(name); value != "" && (of != kindSubscription || value != "all") {
			tests = append(tests, func(o object) bool { return textField(o, name) == value })
		}
	}
	return allOf(tests), nil
}

func allOf(tests []func(object) bool) func(object) bool {
	return func(o object) bool {
		return !slices.ContainsFunc(tests, func(test func(object) bool) bool { return !test(o) })
	}
}
