// Package fakepaypal is a stateful PayPal account behind its REST API, written from PayPal's OpenAPI specifications.
package fakepaypal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"
)

const (
	ClientID     = "AfakePayPalClientID"
	ClientSecret = "EfakePayPalClientSecret"

	day       = 24 * time.Hour
	tokenLife = 9 * time.Hour
)

type Options struct {
	Now func() time.Time // the real clock if nil
	Cap int              // on the results of one search; 10,000 if zero
}

// Account is an http.Handler, and safe for concurrent use. Its webhooks are all lost until they are resent.
type Account struct {
	options Options
	mux     *http.ServeMux

	mu       sync.Mutex
	serial   int
	lag      time.Duration
	tokens   map[string]time.Time
	requests map[string]int

	rows          []*row
	objects       map[string]func() object // by path
	disputes      []*Dispute
	subscriptions []*Subscription
	events        []event
	webhookURL    string
	resends       []string
	refused       string
}

// object is a JSON object of the API.
type object = map[string]any

func New(options Options) *Account {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.Cap = cmp.Or(options.Cap, 10_000)
	a := &Account{
		options: options, mux: http.NewServeMux(), lag: 3 * time.Hour, tokens: map[string]time.Time{},
		requests: map[string]int{}, objects: map[string]func() object{},
	}
	a.route("POST /v1/oauth2/token", a.grant)
	a.route("GET /v1/reporting/transactions", a.authorized(a.search))
	a.route("GET /v1/reporting/balances", a.authorized(a.balances))
	a.route("GET /v1/customer/disputes", a.authorized(a.listDisputes))
	a.route("GET /v1/notifications/webhooks", a.authorized(a.listWebhooks))
	a.route("GET /v1/notifications/webhooks-events", a.authorized(a.listEvents))
	a.route("POST /v1/notifications/webhooks-events/{id}/resend", a.authorized(a.resend))
	a.route("GET /v1/billing/subscriptions", a.authorized(a.listSubscriptions))
	a.route("GET /v1/billing/subscriptions/{id}", a.authorized(a.showSubscription))
	a.route("GET /v1/billing/subscriptions/{id}/transactions", a.authorized(a.listTransactions))
	for _, collection := range []string{
		"/v2/payments/captures", "/v2/payments/authorizations", "/v2/checkout/orders", "/v1/payments/sale",
		"/v1/customer/disputes", "/v1/notifications/webhooks", "/v1/billing/plans",
	} {
		a.route("GET "+collection+"/{id}", a.authorized(a.show))
	}
	a.mux.HandleFunc("GET "+certificatePath, serveCertificate)
	return a
}

func (a *Account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Date", a.options.Now().UTC().Format(http.TimeFormat))
	a.mux.ServeHTTP(w, r)
}

// SetLag sets how far Transaction Search is behind. It starts at 3 hours.
func (a *Account) SetLag(lag time.Duration) {
	defer a.lock()()
	a.lag = lag
}

// Requests counts the requests whose route, such as "GET /v2/payments/captures/{id}", holds the text.
func (a *Account) Requests(text string) (count int) {
	defer a.lock()()
	for route, n := range a.requests {
		if strings.Contains(route, text) {
			count += n
		}
	}
	return count
}

func (a *Account) lock() (unlock func()) {
	a.mu.Lock()
	return a.mu.Unlock
}

// newID has the 17 characters of PayPal's ids.
func (a *Account) newID() string {
	a.serial++
	return fmt.Sprintf("%dPP%014d", a.serial%10, a.serial)
}

type reply struct {
	status int
	body   object
	then   func() // runs outside the lock, before the reply is sent
}

type handler func(*http.Request) reply

func ok(body object) reply { return reply{status: http.StatusOK, body: body} }

func failure(status int, name, message string) reply {
	return reply{status: status, body: object{"name": name, "message": message, "debug_id": "f4ke0000d3bu9"}}
}

func invalid(message string) reply { return failure(http.StatusBadRequest, "INVALID_REQUEST", message) }

func (a *Account) route(pattern string, handle handler) {
	a.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		unlock := a.lock()
		a.requests[pattern]++
		answer := handle(r)
		unlock()
		if answer.then != nil {
			answer.then()
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(answer.status)
		_ = json.NewEncoder(w).Encode(answer.body)
	})
}

func (a *Account) grant(r *http.Request) reply {
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret || r.FormValue("grant_type") != "client_credentials" {
		return reply{status: http.StatusUnauthorized, body: object{"error": "invalid_client", "error_description": "Client Authentication failed"}}
	}
	token := "A21AA" + a.newID()
	a.tokens["Bearer "+token] = a.options.Now().Add(tokenLife)
	return ok(object{"access_token": token, "token_type": "Bearer", "expires_in": tokenLife.Seconds()})
}

func (a *Account) authorized(handle handler) handler {
	return func(r *http.Request) reply {
		if !a.options.Now().Before(a.tokens[r.Header.Get("Authorization")]) {
			return failure(http.StatusUnauthorized, "AUTHENTICATION_FAILURE", "Authentication failed due to invalid authentication credentials.")
		}
		return handle(r)
	}
}

// Refuse denies the reading of objects whose path holds the text: an id for another account's, a collection for a missing permission.
func (a *Account) Refuse(text string) {
	defer a.lock()()
	a.refused = text
}

func (a *Account) show(r *http.Request) reply {
	if a.refused != "" && strings.Contains(r.URL.Path, a.refused) {
		return failure(http.StatusForbidden, "NOT_AUTHORIZED", "Authorization failed due to insufficient permissions.")
	}
	if render := a.objects[r.URL.Path]; render != nil {
		return ok(render())
	}
	return failure(http.StatusNotFound, "RESOURCE_NOT_FOUND", "The specified resource does not exist.")
}

func stamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }

func money(value, currency string) object { return object{"value": value, "currency_code": currency} }

func link(rel, path string) object {
	return object{"rel": rel, "href": "https://api-m.paypal.com" + path, "method": "GET"}
}

// moment is zero for a parameter that is absent or unreadable.
func moment(query url.Values, name string) time.Time {
	t, _ := time.Parse(time.RFC3339, query.Get(name))
	return t
}

func number(query url.Values, name string, otherwise int) int {
	if n, err := strconv.Atoi(query.Get(name)); err == nil {
		return n
	}
	return otherwise
}

// pageOf cuts out the page that the parameter numbers from 1, and links to the next.
func pageOf[T any](r *http.Request, all []T, parameter string, size int, render func(T) object) (page, links []object) {
	query := r.URL.Query()
	n := max(number(query, parameter, 1), 1)
	page = []object{}
	links = []object{link("self", r.URL.RequestURI())}
	for _, item := range all[min((n-1)*size, len(all)):min(n*size, len(all))] {
		page = append(page, render(item))
	}
	if n*size < len(all) {
		query.Set(parameter, strconv.Itoa(n+1))
		links = append(links, link("next", r.URL.Path+"?"+query.Encode()))
	}
	return page, links
}

// withoutBlanks drops empty texts, as PayPal does.
func withoutBlanks(o object) object {
	for key, value := range o {
		if value == "" {
			delete(o, key)
		}
	}
	return o
}
