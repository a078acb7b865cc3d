// Package fakeqvard is a stateful Qvard, written from its SDKs' manuals and its webhook guide. It announces
// no payment, as if every webhook were lost. What Qvard leaves unpublished is marked as this fake's choice.
package fakeqvard

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"
)

const (
	// Key is the secret key, which also signs webhooks.
	Key = "qvard_sk_sandbox4f7a1c"
	// Layout describes Sign as the setting `signature`.
	Layout = `{header: "t={timestamp},v1={signature}", signed: "{timestamp}.{body}", timestamp: seconds, encoding: hex}`
)

// Sign returns the header X-Qvard-Signature. Its layout is this fake's choice.
func Sign(key string, at time.Time, body []byte) string {
	mac := hmac.New(sha256.New, []byte(key))
	fmt.Fprintf(mac, "%d.%s", at.Unix(), body)
	return fmt.Sprintf("t=%d,v1=%s", at.Unix(), hex.EncodeToString(mac.Sum(nil)))
}

// Payment is the reply to a look-up. Numbers and ISO times are this fake's choice.
type Payment struct {
	ID         string      `json:"id"`
	Status     string      `json:"status"`
	CreatedAt  time.Time   `json:"createdAt"`
	PaidAt     *time.Time  `json:"paidAt"`
	Price      json.Number `json:"price"`
	Currency   string      `json:"currency"`
	PaidAmount json.Number `json:"paidAmount"`
	Token      string      `json:"token"`
	ExpiresAt  time.Time   `json:"expiresAt"`
}

type Request struct{ Method, Path string }

// Server is an http.Handler. The zero value has no payments.
type Server struct {
	// Now dates the replies. The real clock does if it is nil.
	Now func() time.Time

	mu       sync.Mutex
	payments map[string]Payment
	requests []Request
}

// Create opens an invoice, which waits for the buyer.
func (s *Server) Create(id string, at time.Time, price, currency string) {
	s.edit(id, func(p *Payment) {
		*p = Payment{
			ID: id, Status: "wait", CreatedAt: at, ExpiresAt: at.Add(time.Hour),
			Price: json.Number(price), Currency: currency, PaidAmount: "0", Token: "USDT",
		}
	})
}

// Complete pays an invoice in full.
func (s *Server) Complete(id string, at time.Time) {
	s.edit(id, func(p *Payment) { p.Status, p.PaidAt, p.PaidAmount = "completed", &at, p.Price })
}

// Pay creates an invoice and completes it.
func (s *Server) Pay(id string, at time.Time, price, currency string) {
	s.Create(id, at, price, currency)
	s.Complete(id, at)
}

// Receive completes an invoice with the given paidAmount and token.
func (s *Server) Receive(id string, at time.Time, amount, token string) {
	s.Complete(id, at)
	s.edit(id, func(p *Payment) { p.PaidAmount, p.Token = json.Number(amount), token })
}

func (s *Server) Underpay(id string, at time.Time, amount string) {
	s.edit(id, func(p *Payment) { p.Status, p.PaidAt, p.PaidAmount = "partial", &at, json.Number(amount) })
}

func (s *Server) Reject(id string) { s.edit(id, func(p *Payment) { p.Status = "rejected" }) }

func (s *Server) edit(id string, change func(*Payment)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.payments == nil {
		s.payments = map[string]Payment{}
	}
	p := s.payments[id]
	change(&p)
	s.payments[id] = p
}

// TakeRequests returns those since the last call.
func (s *Server) TakeRequests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken := slices.Clone(s.requests)
	s.requests = nil
	return taken
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	now := time.Now
	if s.Now != nil {
		now = s.Now
	}
	w.Header().Set("Date", now().UTC().Format(http.TimeFormat))
	s.mu.Lock()
	s.requests = append(s.requests, Request{r.Method, r.URL.Path})
	s.mu.Unlock()
	if r.Header.Get("Authorization") != "Bearer "+Key {
		http.Error(w, `{"message":"Unauthorized"}`, http.StatusUnauthorized)
		return
	}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /api/v1/payment/{id}", s.lookUp)
	routes.ServeHTTP(w, r)
}

func (s *Server) lookUp(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	p, ok := s.payments[r.PathValue("id")]
	s.mu.Unlock()
	if !ok {
		http.Error(w, `{"message":"Not found"}`, http.StatusNotFound) // this fake's choice
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(p)
}
