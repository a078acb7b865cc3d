// Package fakestripe is a stateful Stripe for the demo, the tests and the benchmarks.
//
//	stripe := fakestripe.Start(fakestripe.Options{})
//	defer stripe.Close()
//	stripe.Pay(monday, 10000, "eur", fakestripe.Order("1042")).Refund(friday, 3000)
//
// Amounts are Stripe's integers. A step takes effect when it is called; its time is only its timestamp.
// Everything is safe for concurrent use, also from a Hook or a webhook handler.
package fakestripe

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// The keys that the server accepts. Each mode has its own data.
const (
	LiveKey = "rk_live_sandboxOnlyKey4242"
	TestKey = "rk_test_sandboxOnlyKey4242"
)

const apiVersion = "2026-09-30.endive"

// Options shape a Server. The zero value is instant and unlimited, on the real clock.
type Options struct {
	Now       func() time.Time // decides event retention and search lag, and dates signatures and replies
	SearchLag time.Duration    // search misses objects younger than this
	Latency   time.Duration    // real time that each reply takes
	Pad       bool             // grow an intent with its charge to Stripe's 4.5 KB

	// Requests allowed in any real second; zero is unlimited. Stripe's are 100, 25 and 20.
	GlobalLimit, EndpointLimit, SearchLimit int

	// Webhooks carries deliveries to endpoints; the default is a client that follows no redirect.
	Webhooks *http.Client
}

// Server is the fake. Its embedded Account is the one that LiveKey opens.
type Server struct {
	*Account
	URL string // set by Start

	options Options
	routes  *http.ServeMux
	socket  *httptest.Server
	traffic traffic

	mu         sync.Mutex // guards all accounts and their objects
	accounts   map[accountKey]*Account
	serial     int
	deliveries []Delivery
}

// New returns a Server with no socket, to be used as an http.Handler or through Direct.
func New(options Options) *Server {
	if options.Now == nil {
		options.Now = time.Now
	}
	if options.Webhooks == nil {
		options.Webhooks = &http.Client{
			Timeout:       30 * time.Second,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	}
	s := &Server{options: options, accounts: map[accountKey]*Account{}}
	s.Account = s.account(accountKey{live: true})
	s.account(accountKey{})
	s.routes = s.newRoutes()
	return s
}

// Start returns a Server that listens on loopback until Close.
func Start(options Options) *Server {
	s := New(options)
	s.socket = httptest.NewServer(s)
	s.URL = s.socket.URL
	return s
}

// Close stops listening and waits for the requests under way.
func (s *Server) Close() {
	if s.socket != nil {
		s.socket.CloseClientConnections()
		s.socket.Close()
	}
}

// TestMode returns the account that TestKey opens.
func (s *Server) TestMode() *Account { return s.account(accountKey{}) }

// Connected returns the live connected account with this id, creating it on first use.
func (s *Server) Connected(id string) *Account {
	return s.account(accountKey{live: true, connectedID: id})
}

func (s *Server) account(key accountKey) *Account {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.accounts[key] == nil {
		s.accounts[key] = &Account{server: s, key: key, byID: map[string]object{}, lists: map[kind]*timeline{}}
	}
	return s.accounts[key]
}

// authenticate finds the account that the key and the Stripe-Account header name.
func (s *Server) authenticate(r *http.Request) (*Account, *apiError) {
	key, isBearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if !isBearer {
		key, _, _ = r.BasicAuth()
	}
	if key == "" {
		return nil, refuse(http.StatusUnauthorized, "You did not provide an API key.")
	}
	if key != LiveKey && key != TestKey {
		return nil, refuse(http.StatusUnauthorized, "Invalid API Key provided: "+mask(key))
	}
	connectedID := r.Header.Get("Stripe-Account")
	s.mu.Lock()
	defer s.mu.Unlock()
	account := s.accounts[accountKey{live: key == LiveKey, connectedID: connectedID}]
	if account == nil {
		message := fmt.Sprintf("The provided key '%s' does not have access to account '%s'.", mask(key), connectedID)
		return nil, refuse(http.StatusForbidden, message).withCode("account_invalid")
	}
	return account, nil
}

// mask shows as much of a key as Stripe's errors do.
func mask(key string) string {
	const head, tail = 8, 4
	if len(key) <= head+tail {
		return key
	}
	return key[:head] + strings.Repeat("*", len(key)-head-tail) + key[len(key)-tail:]
}
