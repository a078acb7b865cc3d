package sources

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
)

const testKey = "sk_test_verySecret"

func newClient(t *testing.T, baseURL string) *Client {
	t.Helper()
	client, err := NewClient(API{
		BaseURL: baseURL, RateLimit: 20, Header: http.Header{"Authorization": {testKey}}, Secrets: []secret.Value{testKey},
		Credential: "api_key", Remedy: "use another", RetryHeader: "Should-Retry",
		Explain: func(body []byte) (string, string) { return "", string(body) },
	})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

// socketless serves a client from a handler, so that a test can run on synctest's clock.
type socketless http.HandlerFunc

func (h socketless) RoundTrip(r *http.Request) (*http.Response, error) {
	reply := httptest.NewRecorder()
	h(reply, r)
	return reply.Result(), nil
}

func TestReadRetriesOnlyWhatMayPass(t *testing.T) {
	for name, c := range map[string]struct {
		status, tries       int
		header, value, body string
		wait                time.Duration
		want                string
	}{
		"server error":      {status: 500, tries: maxFailures, want: "HTTP 500"},
		"throttled":         {status: 429, tries: maxThrottles, want: "HTTP 429"},
		"told when":         {status: 503, tries: maxFailures, header: "Retry-After", value: "30", wait: 2 * time.Minute, want: "HTTP 503"},
		"told much later":   {status: 503, tries: 1, header: "Retry-After", value: "3600", want: "HTTP 503"},
		"told not to":       {status: 500, tries: 1, header: "Should-Retry", value: "false", want: "HTTP 500"},
		"told to":           {status: 409, tries: maxFailures, header: "Should-Retry", value: "true", want: "HTTP 409"},
		"bad request":       {status: 400, tries: 1, body: "bad " + testKey, want: "bad [redacted]"},
		"redirect":          {status: 302, tries: 1, header: "Location", value: "/elsewhere", want: "redirects are not followed"},
		"cut off":           {status: 200, tries: maxFailures, body: `{"a":`, want: "unreadable reply"},
		"another shape":     {status: 200, tries: 1, body: `[]`, want: "unreadable reply"},
		"too large":         {status: 200, tries: 1, body: strings.Repeat(" ", 1<<20+1), want: "larger than 1 MiB"},
		"wrong credential":  {status: 401, tries: 1, body: testKey, want: "api_key was refused for GET /things"},
		"missing privilege": {status: 403, tries: 1, want: "use another"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				client, tries, start := newClient(t, "http://127.0.0.1"), 0, time.Now()
				client.maxBodyBytes = 1 << 20
				client.pooled = socketless(func(w http.ResponseWriter, _ *http.Request) {
					tries++
					w.Header().Set(c.header, c.value)
					w.WriteHeader(c.status)
					_, _ = io.WriteString(w, c.body)
				})
				err := client.Read(t.Context(), Request{Path: "/things"}, &struct{}{})
				if text := fmt.Sprint(err); tries != c.tries || !strings.Contains(text, c.want) || strings.Contains(text, testKey) {
					t.Errorf("%d tries, then %v; want %d, then %q", tries, err, c.tries, c.want)
				}
				if took := time.Since(start); took < c.wait || c.status == 500 && took > 4*time.Second {
					t.Errorf("gave up after %v", took)
				}
				if _, setup := errors.AsType[*reconcile.SetupError](err); setup != (c.status == 401 || c.status == 403) {
					t.Errorf("SetupError is %t for %v", setup, err)
				}
			})
		})
	}
}

func TestPaceKeepsToEndpointLimitAndLearnsTheAccounts(t *testing.T) {
	for accountLimit, maxRefused := range map[int]int{100: 0, 25: 60} {
		synctest.Test(t, func(t *testing.T) {
			var mu sync.Mutex
			served, refused := map[string][]time.Time{}, 0
			full := func(key string, limit int) bool {
				served[key] = slices.DeleteFunc(served[key], func(at time.Time) bool { return time.Since(at) >= time.Second })
				return len(served[key]) >= limit
			}
			client := newClient(t, "http://127.0.0.1")
			client.pooled = socketless(func(w http.ResponseWriter, r *http.Request) {
				mu.Lock()
				defer mu.Unlock()
				if full(r.URL.Path, 20) || full("", accountLimit) {
					refused++
					w.WriteHeader(http.StatusTooManyRequests)
					return
				}
				served[""], served[r.URL.Path] = append(served[""], time.Now()), append(served[r.URL.Path], time.Now())
				_, _ = io.WriteString(w, "{}")
			})
			var requests sync.WaitGroup
			for i := range 900 {
				requests.Go(func() {
					if err := client.Read(t.Context(), Request{Path: fmt.Sprint("/", i%3)}, &struct{}{}); err != nil {
						t.Error(err)
					}
				})
			}
			requests.Wait()
			if refused > maxRefused {
				t.Errorf("an account limit of %d refused %d of 900 requests", accountLimit, refused)
			}
		})
	}
}

func TestBrokenConnectionRepeatsAReadButNotASend(t *testing.T) {
	var reads, sends atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/send" && sends.Add(1) > 1 || r.URL.Path == "/read" && reads.Add(1) == 1 {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, "{}")
	}))
	defer server.Close()
	client := newClient(t, server.URL)
	if err := client.Read(t.Context(), Request{Path: "/read"}, &struct{}{}); err != nil || reads.Load() != 2 {
		t.Errorf("%d reads, then %v", reads.Load(), err)
	}
	send := Request{Method: http.MethodPost, Path: "/send", Header: http.Header{"Idempotency-Key": {"k"}}, Body: []byte("a=b")}
	first, second := client.SendOnce(t.Context(), send), client.SendOnce(t.Context(), send)
	if first != nil || second == nil || sends.Load() != 2 {
		t.Errorf("two sends arrived %d times, with %v and %v", sends.Load(), first, second)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := client.Read(ctx, Request{Path: "/read"}, &struct{}{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a canceled read gave %v", err)
	}
}

func TestBaseURLMustProtectTheCredential(t *testing.T) {
	for address, valid := range map[string]bool{
		"https://api.example": true, "http://localhost:1": true, "http://[::1]:1/": true,
		"http://api.example": false, "http://127.0.0.1.example": false, "api.example": false, "https://u:p@api.example": false,
	} {
		if _, err := NewClient(API{BaseURL: address, RateLimit: 1}); (err == nil) != valid {
			t.Errorf("%s: %v", address, err)
		}
	}
}
