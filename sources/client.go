package sources

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"payrecon/internal/secret"
	"payrecon/reconcile"
)

const (
	requestTimeout = 60 * time.Second
	maxInFlight    = 40
	maxBodyBytes   = 64 << 20
	maxMessageLen  = 400
	userAgent      = "payrecon"
)

// API describes a provider's HTTP interface to the Client.
type API struct {
	BaseURL string
	// RateLimit is in requests a second on any one endpoint, retries included.
	RateLimit float64
	// Header goes with every request, and may hold the credential.
	Header http.Header
	// Secrets are masked in whatever an error quotes.
	Secrets []secret.Value
	// Credential is the setting that the error names after a 401 or 403, and Remedy is what to do about it.
	Credential, Remedy string
	// RetryHeader names a reply header whose "true" or "false" overrules the status code.
	RetryHeader string
	// Explain reads the provider's code and message from the body of a failure.
	Explain func(body []byte) (code, message string)
	// Inspect sees every whole reply first, for failures that the status hides. With a nil error the status
	// decides. Return a *StatusError of 429 for throttling, or of 401 or 403 for a refused credential.
	Inspect func(status int, body []byte) (retry bool, err error)
	OAuth   *OAuth
	// OnlyGET refuses any other method, for a credential that could also move money.
	OnlyGET bool
	// Transport is Env.Transport.
	Transport http.RoundTripper
	// Pace is Env.Pace.
	Pace *Pace
	// Now is Env.Now, the clock that is compared with the provider's. It is the real one if nil.
	Now func() time.Time
}

// Client calls one provider, paced and with retries. It follows no redirect, and is safe for concurrent use.
type Client struct {
	api           API
	pacer         *pacer
	pooled, fresh http.RoundTripper
	maxBodyBytes  int
	token         token
	clock         clock
}

type Request struct {
	Method string // GET if blank
	Path   string // escaped, below the base URL
	// Endpoint names the rate limit that the request counts against. Path is the default, so set it when Path holds an id.
	Endpoint string
	Query    url.Values
	Header   http.Header
	Body     []byte
	// Download allows a large, slow body, and follows redirects. Another host gets no header of ours.
	Download bool
}

// StatusError is a reply outside 2xx.
type StatusError struct {
	Status        int
	Code, Message string // the provider's own
	header        http.Header
}

func (e *StatusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s: %s", e.Status, http.StatusText(e.Status), e.Message), ": ")
}

// Refusal is the *reconcile.SetupError of an HTTP 401 or 403, with the code that API.Explain read from it.
type Refusal struct {
	error
	Code string
}

func (r *Refusal) Unwrap() error { return r.error }

// NotFound reports whether the reply was HTTP 404, and the code that API.Explain read from it.
// A proxy or a wrong base_url answers so too, so the status alone is no proof that a record is absent.
func NotFound(err error) (code string, ok bool) {
	if failure, ok := errors.AsType[*StatusError](err); ok && failure.Status == http.StatusNotFound {
		return failure.Code, true
	}
	return "", false
}

// NewClient reports a bad base_url or rate_limit as a *SettingError.
func NewClient(api API) (*Client, error) {
	base, err := url.Parse(api.BaseURL)
	switch {
	case err != nil || base.Host == "" || base.User != nil || base.RawQuery != "" || base.Fragment != "":
		return nil, &SettingError{"base_url", "write it as https://host, with no credentials or query"}
	case !isSecure(base):
		return nil, &SettingError{"base_url", "use https; plain http would expose the credential, and is allowed only to this machine"}
	case !(api.RateLimit > 0):
		return nil, &SettingError{"rate_limit", "give a number of requests a second above 0"}
	}
	api.BaseURL = strings.TrimRight(api.BaseURL, "/")
	if api.Now == nil {
		api.Now = time.Now
	}
	return &Client{
		api:   api,
		pacer: api.Pace.pacerFor(api.RateLimit),
		pooled: cmp.Or[http.RoundTripper](api.Transport, &http.Transport{
			Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: 30 * time.Second,
		}),
		// net/http replays a request that has an Idempotency-Key when a reused connection breaks, so none is reused.
		fresh:        cmp.Or[http.RoundTripper](api.Transport, &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}),
		maxBodyBytes: maxBodyBytes,
		token:        token{fetching: semaphore.NewWeighted(1)},
		clock:        clock{now: api.Now},
	}, nil
}

// isSecure reports whether a request to the address is encrypted or stays on this machine.
func isSecure(u *url.URL) bool { return u.Scheme == "https" || u.Scheme == "http" && isLoopback(u) }

func isLoopback(u *url.URL) bool {
	address, err := netip.ParseAddr(u.Hostname())
	return u.Hostname() == "localhost" || err == nil && address.IsLoopback()
}

// Read decodes the JSON reply to a request that is safe to repeat. A refused credential is a
// *reconcile.SetupError, and any other failing status a *StatusError.
func (c *Client) Read(ctx context.Context, request Request, reply any) error {
	return c.ReadWith(ctx, request, func(body []byte) error { return decodeJSON(body, reply) })
}

// ReadBytes is Read for a reply that is not JSON.
func (c *Client) ReadBytes(ctx context.Context, request Request) (reply []byte, err error) {
	err = c.ReadWith(ctx, request, func(body []byte) error {
		reply = body
		return nil
	})
	return reply, err
}

// ReadWith is Read with another decoder. What does not decode is retried, as that is how a cut-off
// body of undeclared length looks.
func (c *Client) ReadWith(ctx context.Context, request Request, decode func(body []byte) error) error {
	var tries retries
	for {
		body, err := c.attemptWithToken(ctx, c.pooled, request)
		if c.tokenRefused(err) && !tries.renewed {
			tries.renewed = true
			continue
		}
		if err == nil {
			if err = decode(body); err == nil {
				return nil
			}
			err = fmt.Errorf("unreadable reply: %w", err)
		}
		wait, again := tries.next(err, c.api.RetryHeader)
		if !again || ctx.Err() != nil {
			return c.describe(request, err)
		}
		if err := pause(ctx, wait); err != nil {
			return c.describe(request, err)
		}
	}
}

// SendOnce sends the request at most once, with no retry of any kind. Its errors are those of Read.
func (c *Client) SendOnce(ctx context.Context, request Request) error {
	if _, err := c.attemptWithToken(ctx, c.fresh, request); err != nil {
		return c.describe(request, err)
	}
	return nil
}

// attempt sends the request once. It calls the transport directly, because an http.Client would follow redirects and quote the URL in
// errors.
func (c *Client) attempt(ctx context.Context, transport http.RoundTripper, request Request) ([]byte, error) {
	if c.api.OnlyGET && cmp.Or(request.Method, http.MethodGet) != http.MethodGet {
		return nil, &classifiedError{err: errors.New("payrecon sends this provider nothing but GET")}
	}
	done, err := c.pacer.acquire(ctx, cmp.Or(request.Endpoint, request.Path))
	if err != nil {
		return nil, err
	}
	defer done()
	timeout, limit := requestTimeout, c.maxBodyBytes
	if request.Download {
		timeout = downloadTimeout
		limit = maxDownloadBytes
		transport = redirectFollower{transport}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	out, err := http.NewRequestWithContext(ctx, request.Method, c.api.BaseURL+request.Path, bytes.NewReader(request.Body))
	if err != nil {
		return nil, err
	}
	out.URL.RawQuery = request.Query.Encode()
	out.Header.Set("User-Agent", userAgent)
	maps.Copy(out.Header, c.api.Header)
	maps.Copy(out.Header, request.Header)
	sent := c.api.Now()
	reply, err := transport.RoundTrip(out)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	c.clock.observe(sent, reply)

	body, err := io.ReadAll(io.LimitReader(reply.Body, int64(limit)+1))
	if err == nil && len(body) > limit {
		err = &classifiedError{err: fmt.Errorf("the reply is larger than %d MiB", limit>>20)}
	}
	if err == nil && c.api.Inspect != nil {
		if retry, hidden := c.api.Inspect(reply.StatusCode, body); hidden != nil {
			if hasStatus(hidden, http.StatusTooManyRequests) {
				c.pacer.slowDown()
			}
			return nil, &classifiedError{hidden, retry}
		}
	}
	// Only the body of a 404 tells a missing record from a wrong address, so one that is cut off is tried again.
	if reply.StatusCode/100 != 2 && (err == nil || reply.StatusCode != http.StatusNotFound) {
		return nil, c.failure(reply, body)
	}
	return body, err
}

func hasStatus(err error, statuses ...int) bool {
	failure, ok := errors.AsType[*StatusError](err)
	return ok && slices.Contains(statuses, failure.Status)
}

func (c *Client) redact(text string) string {
	return secret.Redactor(slices.Concat(c.api.Secrets, c.oauthSecrets())...)(text)
}

func (c *Client) failure(reply *http.Response, body []byte) *StatusError {
	if reply.StatusCode == http.StatusTooManyRequests {
		c.pacer.slowDown()
	}
	failure := StatusErrorOf(reply)
	if reply.StatusCode/100 == 3 {
		failure.Message = "redirects are not followed; set base_url to the API's own address"
	} else if c.api.Explain != nil {
		code, message := c.api.Explain(body)
		failure.Code = code
		failure.Message = fmt.Sprintf("%.*s", maxMessageLen, c.redact(message))
	}
	return failure
}

func (c *Client) describe(request Request, err error) error {
	if setup, ok := errors.AsType[*reconcile.SetupError](err); ok {
		return &reconcile.SetupError{Reason: c.redact(setup.Reason)}
	}
	what := c.redact(cmp.Or(request.Method, http.MethodGet) + " " + request.Path)
	if hasStatus(err, http.StatusUnauthorized, http.StatusForbidden) {
		failure, _ := errors.AsType[*StatusError](err)
		return &Refusal{c.credentialError(what, err), failure.Code}
	}
	if masked := c.redact(err.Error()); masked != err.Error() {
		err = errors.New(masked)
	}
	return fmt.Errorf("%s: %w", what, err)
}

func (c *Client) credentialError(what string, err error) error {
	return &reconcile.SetupError{Reason: c.redact(fmt.Sprintf("%s was refused for %s (%v); %s", c.api.Credential, what, err, c.api.Remedy))}
}
