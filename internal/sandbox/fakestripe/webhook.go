package fakestripe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// WebhookSecret signs the deliveries to every endpoint.
const WebhookSecret = "whsec_sandboxOnlySecret4242"

const eventRetention = 30 * 24 * time.Hour

type event struct {
	header
	Livemode        bool   `json:"livemode"`
	Type            string `json:"type"`
	Account         string `json:"account,omitempty"`
	APIVersion      string `json:"api_version"`
	PendingWebhooks int    `json:"pending_webhooks"`

	frozen  object
	pending []*Endpoint
}

// Endpoint is a webhook endpoint. Its ID is what a resend names.
type Endpoint struct {
	header
	URL           string   `json:"url"`
	EnabledEvents []string `json:"enabled_events"`
	Status        string   `json:"status"`
	Livemode      bool     `json:"livemode"`
	APIVersion    nullable `json:"api_version"`
	Metadata      struct{} `json:"metadata"`
}

// Delivery is one attempt to post an event to an endpoint.
type Delivery struct {
	EventID, EventType string
	ObjectID           string // the intent, session or other object in the event
	EndpointID         string
	Resent             bool
	Status             int // the handler's answer; zero if it gave none
}

// AddEndpoint subscribes the URL to the event types, or to all if none is given.
// An endpoint of the main account also hears its connected accounts.
func (a *Account) AddEndpoint(url string, eventTypes ...string) *Endpoint {
	if len(eventTypes) == 0 {
		eventTypes = []string{"*"}
	}
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	endpoint := &Endpoint{
		header: a.newHeader(kindEndpoint, "we", a.server.options.Now()),
		URL:    url, EnabledEvents: eventTypes, Status: "enabled", Livemode: a.key.live, APIVersion: apiVersion,
	}
	a.add(endpoint)
	a.endpoints = append(a.endpoints, endpoint)
	return endpoint
}

// PinEndpoint sets the API version that the endpoint's deliveries state. Blank is the account's default.
func (s *Server) PinEndpoint(endpoint *Endpoint, version string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	endpoint.APIVersion = nullable(version)
	endpoint.cached = nil
}

// DisableEndpoint stops deliveries to the endpoint, as Stripe does after days of failures.
func (s *Server) DisableEndpoint(endpoint *Endpoint) {
	s.mu.Lock()
	defer s.mu.Unlock()
	endpoint.Status, endpoint.cached = "disabled", nil
}

// Deliveries returns every attempt made so far, resends included.
func (s *Server) Deliveries() []Delivery {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.deliveries)
}

// Resends returns the deliveries that were asked for through the API.
func (s *Server) Resends() []Delivery {
	return slices.DeleteFunc(s.Deliveries(), func(d Delivery) bool { return !d.Resent })
}

// Sign returns the Stripe-Signature header of a body sent at the given time.
func Sign(secret string, at time.Time, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(fmt.Appendf(nil, "%d.%s", at.Unix(), body))
	return fmt.Sprintf("t=%d,v1=%x", at.Unix(), mac.Sum(nil))
}

func (e *Endpoint) hears(eventType string) bool {
	return e.Status == "enabled" && (slices.Contains(e.EnabledEvents, "*") || slices.Contains(e.EnabledEvents, eventType))
}

func (a *Account) reachableEndpoints() []*Endpoint {
	if a.key.connectedID == "" {
		return a.endpoints
	}
	return slices.Concat(a.endpoints, a.server.endpoints)
}

// record adds an event about frozen, which nothing may change afterwards.
func (a *Account) record(at time.Time, eventType string, frozen object) *event {
	e := &event{
		header:   a.newHeader(kindEvent, "evt", at),
		Livemode: a.key.live, Type: eventType, Account: a.key.connectedID, APIVersion: apiVersion, frozen: frozen,
	}
	for _, endpoint := range a.reachableEndpoints() {
		if endpoint.hears(eventType) {
			e.pending = append(e.pending, endpoint)
		}
	}
	e.PendingWebhooks = len(e.pending)
	a.add(e)
	return e
}

// deliver posts without holding the lock, since a handler may call the API.
func (s *Server) deliver(ctx context.Context, e *event, to *Endpoint, resent bool) {
	s.mu.Lock()
	delivered := *e
	delivered.APIVersion = cmp.Or(string(to.APIVersion), e.APIVersion)
	delivered.cached = nil
	body := s.render(nil, &delivered, nil)
	s.mu.Unlock()
	status := s.post(ctx, to.URL, body)

	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliveries = append(s.deliveries, Delivery{
		EventID: e.ID, EventType: e.Type, ObjectID: e.frozen.head().ID, EndpointID: to.ID, Resent: resent, Status: status,
	})
	if status >= http.StatusOK && status < http.StatusMultipleChoices {
		e.pending = slices.DeleteFunc(e.pending, func(waiting *Endpoint) bool { return waiting == to })
		e.PendingWebhooks = len(e.pending)
		e.cached = nil
	}
}

func (s *Server) post(ctx context.Context, url string, body []byte) (status int) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0
	}
	request.Header.Set("Content-Type", "application/json; charset=utf-8")
	request.Header.Set("Stripe-Signature", Sign(WebhookSecret, s.options.Now(), body))
	response, err := s.options.Webhooks.Do(request)
	if err != nil {
		return 0
	}
	_ = response.Body.Close()
	return response.StatusCode
}

// retry delivers before it answers, and answers 200 whatever the handler said.
// Stripe does not document whether it honours an idempotency key here, so the fake does not.
func retry(out []byte, a *Account, r *http.Request) ([]byte, *apiError) {
	e, endpoint, err := a.resendTarget(r.PathValue("id"), r.Form.Get("webhook_endpoint"), r.Form.Get("account"))
	if err != nil {
		return nil, err
	}
	a.server.deliver(context.WithoutCancel(r.Context()), e, endpoint, true)
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	return a.server.render(out, e, nil), nil
}

func (a *Account) resendTarget(eventID, endpointID, connectedID string) (*event, *Endpoint, *apiError) {
	a.server.mu.Lock()
	defer a.server.mu.Unlock()
	owner := a.server.accounts[accountKey{live: a.key.live, connectedID: cmp.Or(connectedID, a.key.connectedID)}]
	if owner == nil {
		return nil, nil, missing("account", connectedID, "account")
	}
	e, found := owner.find(kindEvent, eventID).(*event)
	if !found {
		return nil, nil, missing(kindEvent, eventID, "id")
	}
	for _, endpoint := range owner.reachableEndpoints() {
		if endpoint.ID != endpointID {
			continue
		}
		if !endpoint.hears(e.Type) {
			return nil, nil, badParam("webhook_endpoint", "The endpoint is disabled or does not listen to "+e.Type+".")
		}
		return e, endpoint, nil
	}
	return nil, nil, missing(kindEndpoint, endpointID, "webhook_endpoint")
}
