package web

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"payrecon/internal/config"
	"payrecon/internal/desk"
	"payrecon/sources"
)

const sessionLifetime = 12 * time.Hour

// Gate authenticates people: by a secret link on loopback, or through an identity provider. Sessions are in the store, so every replica
// knows them and signing out ends one everywhere.
type Gate struct {
	issuer *issuer // nil for the secret link
	key    string
	// links maps each secret link's key to its person: the owner, and in the demo a second person.
	links  map[string]desk.Person
	secure bool
	now    func() time.Time
	// policy is the sign-in settings, or the secret link's key. It is part of each session's key, so changing it ends all sessions.
	policy string
}

// NewGate refuses to expose the pages without OIDC. Whoever has the secret link acts as owner.
// A bad setting is a *sources.SettingError.
func NewGate(settings config.Serve, owner desk.Person, now func() time.Time) (g *Gate, err error) {
	g = &Gate{links: map[string]desk.Person{}, now: now}
	public, err := url.Parse(settings.URL)
	if err != nil {
		return nil, err
	}
	_, _, malformed := net.SplitHostPort(settings.Listen) // a malformed address is reported when the server listens
	switch {
	case settings.OIDC != nil:
		g.secure = public.Scheme == "https"
		o := settings.OIDC
		g.policy = fmt.Sprintf("%q", [][]string{{o.Issuer, o.ClientID, o.NameClaim, o.GroupsClaim}, o.Viewers, o.Reviewers, o.Approvers})
		g.issuer, err = newIssuer(*o, settings.URL)
	case malformed == nil && !loopback(settings.Listen):
		err = &sources.SettingError{Setting: "listen", Remedy: "the review pages are served beyond loopback only with sign-in: add serve.oidc, " +
			"or listen on 127.0.0.1:8080 and give the metrics an address of their own in serve.metrics_listen"}
	case settings.URL != "" && !loopback(public.Host):
		err = &sources.SettingError{Setting: "url", Remedy: "the review pages are served beyond loopback only with sign-in: add serve.oidc, or remove this"}
	default:
		g.key = rand.Text()
		g.policy = g.key
		g.links[g.key] = owner
	}
	return g, err
}

// loopback takes a host with or without a port.
func loopback(address string) bool {
	host := (&url.URL{Host: address}).Hostname()
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// SignInPath is the path at which people sign in. Without OIDC it holds the secret.
func (g *Gate) SignInPath() string {
	if g.issuer != nil {
		return "/"
	}
	return "/signin?key=" + g.key
}

// AddSecretLink returns a secret link for another person. Call it only without OIDC, and before serving.
func (g *Gate) AddSecretLink(person desk.Person) string {
	key := rand.Text()
	g.links[key] = person
	return "/signin?key=" + key
}

// allowsHost accepts only loopback names unless there is OIDC. That stops DNS rebinding, and a proxy that would expose the pages.
func (g *Gate) allowsHost(host string) bool { return g.issuer != nil || loopback(host) }

// cookie is named for the port, because browsers share cookies between the ports of a host.
// It is Lax so that a link in Slack arrives signed in.
func (g *Gate) cookie(r *http.Request, name, value string, life time.Duration) *http.Cookie {
	name = "payrecon_" + name + (&url.URL{Host: r.Host}).Port()
	if g.secure {
		name = "__Host-" + name
	}
	return &http.Cookie{Name: name, Value: value, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, Secure: g.secure, SameSite: http.SameSiteLaxMode}
}

func (g *Gate) cookieValue(r *http.Request, name string) string {
	cookie, err := r.Cookie(g.cookie(r, name, "", 0).Name)
	if err != nil {
		return ""
	}
	return cookie.Value
}

// sessionKey hashes the token, so that reading the store does not let anyone sign in.
func (g *Gate) sessionKey(token string) []byte {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %s", g.policy, token))
	return digest[:]
}

// signedInPerson returns the zero Person for a visitor who is not signed in.
func (p *Pages) signedInPerson(r *http.Request) (person desk.Person, err error) {
	g := p.Gate
	token := g.cookieValue(r, "session")
	if token == "" {
		return person, nil
	}
	session, err := p.Desk.Store.Session(r.Context(), g.sessionKey(token), g.now())
	if session != nil {
		err = json.Unmarshal(session, &person)
	}
	return person, err
}

func (p *Pages) startSession(req *request, person desk.Person, next string) error {
	g, token := p.Gate, rand.Text()
	if err := p.endSession(req); err != nil {
		return err
	}
	session, _ := json.Marshal(person) // this type always encodes
	if err := p.Desk.Store.BeginSession(req.Context(), g.sessionKey(token), session, g.now().Add(sessionLifetime)); err != nil {
		return err
	}
	http.SetCookie(req.w, g.cookie(req.Request, "session", token, sessionLifetime))
	http.Redirect(req.w, req.Request, next, http.StatusSeeOther)
	return nil
}

func (p *Pages) endSession(req *request) error {
	g := p.Gate
	return p.Desk.Store.EndSession(req.Context(), g.sessionKey(g.cookieValue(req.Request, "session")), g.now())
}

// signInURL is blank without OIDC, where only the secret link signs people in.
func (g *Gate) signInURL(r *http.Request) string {
	if g.issuer == nil {
		return ""
	}
	return "/signin?" + url.Values{"next": {returnPath(r)}}.Encode()
}

// returnPath is the page to return to after signing in. A POST's own address may not be a page, so the page that held the form is used.
func returnPath(r *http.Request) string {
	if r.Method != http.MethodPost {
		return r.URL.RequestURI()
	}
	if from, err := url.Parse(r.Referer()); err == nil && from.Host == r.Host {
		return from.RequestURI()
	}
	for _, route := range Routes() {
		if path := strings.TrimPrefix(route.Pattern, "GET "); route.Title != "" && strings.HasPrefix(r.URL.Path, path) {
			return path
		}
	}
	return "/"
}

func (p *Pages) signIn(req *request) error {
	g := p.Gate
	if g.issuer != nil {
		return p.redirectToIssuer(req)
	}
	for key, person := range g.links {
		if subtle.ConstantTimeCompare([]byte(req.Form.Get("key")), []byte(key)) == 1 {
			return p.startSession(req, person, "/")
		}
	}
	return &failure{http.StatusUnauthorized, "That link is wrong, or from before the last start."}
}

func (p *Pages) signOut(req *request) error {
	if err := p.endSession(req); err != nil {
		return err
	}
	http.SetCookie(req.w, p.Gate.cookie(req.Request, "session", "", -time.Second))
	http.Redirect(req.w, req.Request, "/", http.StatusSeeOther)
	return nil
}
