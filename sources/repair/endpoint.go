package repair

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// Enough of an answer to recognise a firewall's or a maintenance page.
const maxPageBytes = 32 << 10

// net/http repeats some requests when a reused connection breaks, so none is reused.
// A bare transport neither follows redirects nor quotes the URL in its errors.
var transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}

// Endpoint is a handler of the shop. It is safe for concurrent use.
type Endpoint struct {
	// An answer that takes longer than Slow is diagnosed, and after Timeout none is awaited.
	Slow, Timeout time.Duration

	setting   string
	url       *url.URL
	handler   sources.Handler
	delivered func(status int) bool
	transport http.RoundTripper // nil for the network
}

// NewEndpoint checks the address, without any I/O. Errors and diagnoses call it by its setting, such as
// webhook.url, because it may hold a credential. Delivered is the sender's own test, usually Scheme.Delivered.
func NewEndpoint(setting string, address secret.Value, delivered func(status int) bool) (*Endpoint, error) {
	if address == "" {
		return nil, sources.BadSetting(setting, "missing; give the address of the shop's handler, as in https://shop.example/webhooks/payments")
	}
	parsed, err := url.Parse(strings.TrimSpace(string(address)))
	if err != nil || parsed.Hostname() == "" || parsed.Scheme != "https" && parsed.Scheme != "http" {
		return nil, sources.BadSetting(setting, "not a URL; write it as https://HOST/PATH")
	}
	return &Endpoint{
		Slow: 5 * time.Second, Timeout: 30 * time.Second,
		setting: setting, url: parsed, handler: sources.HandlerAt(string(address)), delivered: delivered,
	}, nil
}

// NewHandler is NewEndpoint for the handler of a provider's own notifications.
func NewHandler(webhook sources.Webhook, scheme sources.Scheme) (*Endpoint, error) {
	e, err := NewEndpoint("webhook.url", webhook.URL, scheme.Delivered)
	switch {
	case err != nil || webhook.Username == "" && webhook.Password == "":
		return e, err
	case webhook.Username == "" || strings.Contains(webhook.Username, ":"):
		return nil, sources.BadSetting("webhook.username", "give the user name that belongs to webhook.password; it cannot have a colon")
	case webhook.Password == "":
		return nil, sources.BadSetting("webhook.password", "missing; give the password that belongs to webhook.username")
	case e.url.User != nil:
		return nil, sources.BadSetting("webhook.url", "has a user too; remove it, since webhook.username and webhook.password are sent")
	}
	e.url.User = url.UserPassword(webhook.Username, string(webhook.Password))
	return e, nil
}

// Answer is what came of one post. It keeps nothing that the shop wrote.
type Answer struct {
	Status int // 0 if none came
	// Delivered is set if the provider would take the status for success, and it came from the handler and not from a cache or firewall.
	Delivered bool
	// Diagnosis is nil if nothing is wrong. A delivered answer may have one, such as a slow handler.
	Diagnosis *Diagnosis

	intercepted bool // the status is a success, but the event was not taken, as when a cache or a firewall answers
}

// Temporary reports whether a post that failed may succeed later, with nothing changed.
func (a Answer) Temporary() bool {
	return a.intercepted || a.Status == 0 || a.Status >= 500 ||
		a.Status == http.StatusRequestTimeout || a.Status == http.StatusTooEarly || a.Status == http.StatusTooManyRequests
}

// Post sends the notification at most once, and follows no redirect.
func (e *Endpoint) Post(ctx context.Context, n sources.Notification) Answer {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	started := time.Now()
	response, err := e.roundTrip(ctx, n)
	if err != nil {
		return Answer{Diagnosis: e.diagnoseNoAnswer(err)}
	}
	defer func() { _ = response.Body.Close() }()
	took := time.Since(started)
	// The status alone decides whether it was delivered, so an error in reading the body is ignored.
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxPageBytes))
	diagnosis, success := e.diagnose(response, body, took), e.delivered(response.StatusCode)
	handled := diagnosis == nil || diagnosis.Fault == Slow
	return Answer{Status: response.StatusCode, Delivered: success && handled, Diagnosis: diagnosis, intercepted: success && !handled}
}

func (e *Endpoint) roundTrip(ctx context.Context, n sources.Notification) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url.String(), bytes.NewReader(n.Body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "payrecon")
	maps.Copy(request.Header, n.Header)
	if user := e.url.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	return cmp.Or[http.RoundTripper](e.transport, transport).RoundTrip(request)
}

// deliver posts a fix. If the shop refuses it, the error includes steps, which tell a person how to resend it by hand.
func (e *Endpoint) deliver(ctx context.Context, n sources.Notification, steps string) error {
	switch answer := e.Post(ctx, n); {
	case answer.Delivered:
		return nil
	case answer.Temporary():
		return answer.Diagnosis
	default:
		return &reconcile.RefusedError{Reason: answer.Diagnosis.Error() + ". " + strings.TrimRight(steps, ". ")}
	}
}
