// Package fakeissuer is an OpenID Connect provider on loopback, for tests. It signs in whoever it was last told to.
package fakeissuer

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

const (
	ClientID     = "payrecon-pages"
	ClientSecret = "issuer-client-secret"
)

// Claims are an ID token's. Those of the protocol are filled in when blank, so that a test can set a wrong one.
type Claims struct {
	Email    string   `json:"email,omitempty"`
	Verified bool     `json:"email_verified"`
	Groups   []string `json:"groups,omitempty"`
	Issuer   string   `json:"iss"`
	Subject  string   `json:"sub"`
	Audience string   `json:"aud"`
	Nonce    string   `json:"nonce"`
	Expiry   int64    `json:"exp"`
}

type Server struct {
	*httptest.Server
	key *ecdsa.PrivateKey
	now func() time.Time

	mu     sync.Mutex
	claims Claims
	grants map[string]url.Values // by code
}

func Start(now func() time.Time) (*Server, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	s := &Server{key: key, now: now, grants: map[string]url.Values{}}
	discovery := &oidctest.Server{Algorithms: []string{oidc.ES256}, PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "1", Algorithm: oidc.ES256}}}
	mux := http.NewServeMux()
	mux.Handle("/", discovery)
	mux.HandleFunc("GET /auth", s.authorize)
	mux.HandleFunc("POST /token", s.token)
	s.Server = httptest.NewServer(mux)
	discovery.SetIssuer(s.URL)
	return s, nil
}

// SignIn sets who the next tokens are for.
func (s *Server) SignIn(claims Claims) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.claims = claims
}

func (s *Server) authorize(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	request, code := r.URL.Query(), rand.Text()
	s.grants[code] = request
	http.Redirect(w, r, request.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {request.Get("state")}}.Encode(), http.StatusFound)
}

func (s *Server) token(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	grant, proof := s.grants[r.FormValue("code")], sha256.Sum256([]byte(r.FormValue("code_verifier")))
	delete(s.grants, r.FormValue("code"))
	if id, secret, _ := r.BasicAuth(); id != ClientID || secret != ClientSecret || grant.Get("redirect_uri") != r.FormValue("redirect_uri") ||
		grant.Get("code_challenge") != base64.RawURLEncoding.EncodeToString(proof[:]) {
		w.WriteHeader(http.StatusBadRequest)
		fmt.Fprint(w, `{"error": "invalid_grant"}`)
		return
	}
	c := s.claims
	c.Issuer = cmp.Or(c.Issuer, s.URL)
	c.Subject = cmp.Or(c.Subject, "1")
	c.Audience = cmp.Or(c.Audience, ClientID)
	c.Nonce = cmp.Or(c.Nonce, grant.Get("nonce"))
	c.Expiry = cmp.Or(c.Expiry, s.now().Add(time.Hour).Unix())
	claims, _ := json.Marshal(c) // it always encodes
	fmt.Fprintf(w, `{"access_token": "unused", "token_type": "Bearer", "id_token": %q}`, oidctest.SignIDToken(s.key, "1", oidc.ES256, string(claims)))
}
