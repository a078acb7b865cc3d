// Package fakeslack is a Slack workspace for the demo and the tests, built from Slack's API reference.
// It enforces Slack's limits and records what it accepts.
package fakeslack

import (
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"
)

const (
	// Token is the only bot token that the fake accepts.
	Token = "xoxb-fake-token"
	// APIPath and WebhookPath are where the handler answers.
	APIPath     = "/api/"
	WebhookPath = "/services/T0FAKE/B0FAKE/fakewebhooksecret"
	// WebhookChannel is where the incoming webhook posts.
	WebhookChannel = "#webhook"
)

// Post is a message that the fake accepted.
type Post struct {
	Channel  string // by name with its #, or by id if it was only ever called that
	TS       string
	ThreadTS string // blank unless it is a reply
	Text     string
	Blocks   []Block
}

// File is an upload that was completed.
type File struct {
	Channel  string
	ThreadTS string
	Name     string
	Content  []byte
}

// Slack is the workspace and its http.Handler. Every channel exists and has the bot in it, unless Refuse says otherwise.
type Slack struct {
	mux    *http.ServeMux
	socket *socketMode

	mu         sync.Mutex
	channels   map[string]string // name by id
	posts      []Post
	files      []File
	uploads    map[string]*upload
	refusals   map[string]string
	scopes     []string
	joined     []conversation
	down       bool
	throttled  int
	retryAfter time.Duration
	requests   int
}

func New() *Slack {
	s := &Slack{mux: http.NewServeMux(), channels: map[string]string{}, uploads: map[string]*upload{}, refusals: map[string]string{}}
	s.socket = newSocketMode()
	s.mux.HandleFunc("POST "+responsePath+"{envelope}", s.socket.serveResponse)
	s.scopes = []string{"chat:write", "files:write"}
	s.mux.HandleFunc("POST "+APIPath+"{method}", s.serveAPI)
	s.mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	s.mux.HandleFunc("POST /services/", s.serveWebhook)
	return s
}

func (s *Slack) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	// A socket stays open, so it must not hold the lock.
	if r.URL.Path == socketPath {
		s.socket.serveSocket(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests++
	switch {
	case s.down:
		http.Error(w, "service unavailable", http.StatusServiceUnavailable)
	case s.throttled > 0:
		s.throttled--
		w.Header().Set("Retry-After", strconv.Itoa(int(s.retryAfter/time.Second)))
		http.Error(w, `{"ok":false,"error":"ratelimited"}`, http.StatusTooManyRequests)
	default:
		s.mux.ServeHTTP(w, r)
	}
}

// SetDown makes every request fail with 503, or work again.
func (s *Slack) SetDown(down bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.down = down
}

// Throttle answers the next requests with 429.
func (s *Slack) Throttle(requests int, retryAfter time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.throttled, s.retryAfter = requests, retryAfter
}

// Refuse answers with one of Slack's error codes for a method ("files.getUploadURLExternal") or a channel ("#support").
// A blank code lifts the refusal.
func (s *Slack) Refuse(methodOrChannel, code string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[methodOrChannel] = code
}

// Posts returns every message, replies too, the oldest first.
func (s *Slack) Posts() []Post {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.posts)
}

// Summaries returns the messages that are not replies.
func (s *Slack) Summaries() []Post {
	return slices.DeleteFunc(s.Posts(), func(p Post) bool { return p.ThreadTS != "" })
}

func (s *Slack) Files() []File {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.files)
}

// Requests counts every request, refused ones too.
func (s *Slack) Requests() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

// Server is a Slack that listens on loopback.
type Server struct {
	*Slack
	APIURL     string
	WebhookURL string
	server     *http.Server
}

func Start() (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("start the fake Slack: %w", err)
	}
	slack, base := New(), "http://"+listener.Addr().String()
	server := &http.Server{Handler: slack, ReadHeaderTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }()
	return &Server{slack, base + APIPath, base + WebhookPath, server}, nil
}

func (s *Server) Close() { _ = s.server.Close() }
