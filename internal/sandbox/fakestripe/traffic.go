package fakestripe

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"
)

// Hook runs before each request is served. It may block or change the world.
// It returns true if it has answered the request itself, as with Fail or CutOff.
type Hook func(w http.ResponseWriter, r *http.Request) (answered bool)

// Request is an entry of the request log. Its times are real, not the injected clock's.
type Request struct {
	Method, Path string
	Query        url.Values // with the form of a POST
	Account      string     // Stripe-Account
	Version      string     // Stripe-Version
	Idempotency  string     // Idempotency-Key
	UserAgent    string
	Status       int // zero until the reply begins
	Start, End   time.Time
}

// traffic holds what concerns requests rather than payments.
type traffic struct {
	mu       sync.Mutex
	hook     Hook
	log      []*Request
	admitted map[string][]time.Time // the last second's requests, by endpoint
}

// SetHook replaces the hook; nil removes it.
func (s *Server) SetHook(hook Hook) {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	s.traffic.hook = hook
}

// Requests returns the request log in order of arrival.
func (s *Server) Requests() []Request {
	s.traffic.mu.Lock()
	defer s.traffic.mu.Unlock()
	requests := make([]Request, len(s.traffic.log))
	for i, request := range s.traffic.log {
		requests[i] = *request
	}
	return requests
}

// ResetLogs empties the logs of requests, deliveries and resends.
func (s *Server) ResetLogs() {
	s.traffic.mu.Lock()
	s.traffic.log = nil
	s.traffic.mu.Unlock()
	s.mu.Lock()
	s.deliveries = nil
	s.mu.Unlock()
}

// ServeHTTP logs the request, waits out the latency, and answers by the hook, the rate limits or the API.
func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	malformed := r.ParseForm()
	entry, hook := s.traffic.begin(r)
	w = &loggedWriter{ResponseWriter: w, traffic: &s.traffic, entry: entry}
	limit := s.exceededLimit(r)
	select {
	case <-time.After(s.options.Latency):
	case <-r.Context().Done():
		return
	}
	w.Header().Set("Date", s.options.Now().UTC().Format(http.TimeFormat))
	switch {
	case hook != nil && hook(w, r):
	case limit != "":
		w.Header().Set("Stripe-Rate-Limited-Reason", limit)
		Fail(w, http.StatusTooManyRequests)
	case malformed != nil:
		refuse(http.StatusBadRequest, malformed.Error()).write(w)
	default:
		s.routes.ServeHTTP(w, r)
	}
}

func (t *traffic) begin(r *http.Request) (*Request, Hook) {
	t.mu.Lock()
	defer t.mu.Unlock()
	entry := &Request{
		Method: r.Method, Path: r.URL.Path, Query: r.Form, UserAgent: r.UserAgent(), Start: time.Now(),
		Account:     r.Header.Get("Stripe-Account"),
		Version:     r.Header.Get("Stripe-Version"),
		Idempotency: r.Header.Get("Idempotency-Key"),
	}
	t.log = append(t.log, entry)
	return entry, t.hook
}

// exceededLimit admits the request, or returns Stripe's name for the limit it breaks.
func (s *Server) exceededLimit(r *http.Request) string {
	_, pattern := s.routes.Handler(r)
	endpointLimit := s.options.EndpointLimit
	if strings.HasSuffix(pattern, "/search") {
		endpointLimit = cmp.Or(s.options.SearchLimit, endpointLimit)
	}
	global := r.Header.Get("Stripe-Account")
	endpoint := global + " " + pattern

	t := &s.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	isFull := func(name string, limit int) bool {
		t.admitted[name] = slices.DeleteFunc(t.admitted[name], func(at time.Time) bool { return now.Sub(at) >= time.Second })
		return limit > 0 && len(t.admitted[name]) >= limit
	}
	if t.admitted == nil {
		t.admitted = map[string][]time.Time{}
	}
	if isFull(global, s.options.GlobalLimit) {
		return "global-rate"
	}
	if isFull(endpoint, endpointLimit) {
		return "endpoint-rate"
	}
	t.admitted[global] = append(t.admitted[global], now)
	t.admitted[endpoint] = append(t.admitted[endpoint], now)
	return ""
}

// loggedWriter completes the log entry before the client can see the reply.
type loggedWriter struct {
	http.ResponseWriter
	traffic *traffic
	entry   *Request
}

func (w *loggedWriter) WriteHeader(status int) {
	w.record(status)
	w.ResponseWriter.WriteHeader(status)
}

func (w *loggedWriter) Write(body []byte) (int, error) {
	w.record(http.StatusOK)
	return w.ResponseWriter.Write(body)
}

// Unwrap lets a hook flush or hijack through http.ResponseController.
func (w *loggedWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *loggedWriter) record(status int) {
	w.traffic.mu.Lock()
	defer w.traffic.mu.Unlock()
	w.entry.Status, w.entry.End = cmp.Or(w.entry.Status, status), time.Now()
}
