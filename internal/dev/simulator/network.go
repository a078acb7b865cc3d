package simulator

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

// Nothing listens at these addresses, and nothing is dialled.
const (
	stripeHost = "127.0.0.1:1"
	slackHost  = "127.0.0.1:2"
	qvardHost  = "127.0.0.1:3"
	shopHost   = "127.0.0.1:4"
)

// replaceDefaultTransport catches Slack's client, which uses the default transport.
var replaceDefaultTransport = sync.OnceFunc(func() { http.DefaultTransport = network{} })

// network hands a process's requests to the fakes of its world.
type network struct{}

func (network) RoundTrip(r *http.Request) (*http.Response, error) {
	p, _ := r.Context().Value(processKey{}).(*process)
	switch {
	case p == nil:
		return nil, fmt.Errorf("a request to %s belongs to no simulated process", r.URL.Host)
	case r.URL.Host == slackHost:
		return p.exchange(r, p.slack, beforeSlack, afterSlack)
	case r.URL.Host == shopHost && r.URL.Path == hookPath && !p.options.DryRun:
		return p.exchange(r, http.HandlerFunc(p.interceptHook), beforeFix, afterFix)
	case r.URL.Host == shopHost && !p.options.DryRun:
		return p.exchange(r, http.HandlerFunc(p.interceptReplay), beforeFix, afterFix)
	case r.URL.Host == qvardHost && r.Method == http.MethodGet:
		return p.exchange(r, &p.qvard, beforeQvard, afterQvard)
	case r.Method == http.MethodGet:
		if strings.HasPrefix(r.URL.Path, "/v1/webhook_endpoints/") {
			p.prepares(preparingFix)
		}
		return p.exchange(r, http.HandlerFunc(p.readStripe), beforeStripe, afterStripe)
	case p.options.DryRun || !strings.HasPrefix(r.URL.Path, "/v1/events/") || !strings.HasSuffix(r.URL.Path, "/retry"):
		p.locked(func() { p.judge.Forbidden(r.Method + " " + r.URL.Path) })
	}
	return p.exchange(r, p.stripe, beforeFix, afterFix)
}

func (p *process) readStripe(w http.ResponseWriter, r *http.Request) {
	if !p.getsEmptyLists || !fakestripe.EmptyLists(w, r) {
		p.stripe.ServeHTTP(w, r)
	}
}

func (p *process) prepares(c runEvent) {
	p.withOwnLock(func() { p.seen.Prepared = time.Now() })
	p.locked(func() { p.signal(c) })
}

func (p *process) exchange(r *http.Request, service http.Handler, before, after step) (*http.Response, error) {
	if r.Body != nil {
		defer r.Body.Close()
	}
	switch err := p.reach(before); {
	case r.Context().Err() != nil:
		return nil, r.Context().Err()
	case errors.Is(err, errThrottled):
		service = refusing(http.StatusTooManyRequests)
	case errors.Is(err, errUnavailable):
		service = refusing(http.StatusServiceUnavailable)
	case err != nil:
		return nil, err
	}
	response, err := fakestripe.Direct(service).Transport.RoundTrip(r)
	if err != nil {
		return nil, err
	}
	// A server adds this header, and here a handler is called without one.
	response.Header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	// "Not found" says all by its status, however the rest is cut.
	if response.StatusCode == http.StatusNotFound {
		return response, nil
	}
	switch err := p.reach(after); {
	case r.Context().Err() != nil:
		return nil, r.Context().Err()
	case errors.Is(err, errCutOff):
		// With no declared length, nothing but the content shows that the rest is missing.
		body := must(io.ReadAll(response.Body))
		response.Body = io.NopCloser(bytes.NewReader(body[:len(body)*2/3]))
		response.ContentLength = -1
	case err != nil:
		return nil, err
	}
	return response, nil
}

func refusing(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "2")
		fakestripe.Fail(w, status)
	}
}
