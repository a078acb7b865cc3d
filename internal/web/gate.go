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

const sessionLife = 12 * time.Hour

// Gate lets people in: by a secret link on loopback, or through an identity provider.
// Sessions are in the store, so every replica knows them and signing out ends one for good.
type Gate struct {
	issuer *issuer // nil for the secret link
	key    string
	// links has who comes in by each secret link: the owner by key, and in the demo a second person.
	links  map[string]desk.Person
	secure bool
	now    func() time.Time
	// terms are what people were let in by. A session holds only while they stay the same.
	terms string
}

// NewGate refuses to expose the pages without OIDC. Whoever has the secret link acts as owner.
// A bad setting is a *sources.SettingError.
func NewGate(settings config.Serve, owner desk.Person, now func() time.Time) (g *Gate, err error) {
	g = &Gate{links: map[string]desk.Person{}, now: now}
	public, err := url.Parse(settings.URL)
	if err != nil {
		return nil, err
	}
	_, _, malformed := net.SplitHostPort(settings.Listen) // listening reports that
	switch {
	case settings.OIDC != nil:
		g.secure = public.Scheme == "https"
		o := settings.OIDC
		g.terms = fmt.Sprintf("%q", [][]string{{o.Issuer, o.ClientID, o.NameClaim, o.GroupsClaim}, o.Viewers, o.Reviewers, o.Approvers})
		g.issuer, err = newIssuer(*o, settings.URL)
	case malformed == nil && !loopback(settings.Listen):
		err = &sources.SettingError{Setting: "listen", Remedy: "the review pages are served beyond loopback only with sign-in: add serve.oidc, " +
			"or listen on 127.0.0.1:8080 and give the metrics an address of their own in serve.metrics_listen"}
	case settings.URL != "" && !loopback(public.Host):
		err = &sources.SettingError{Setting: "url", Remedy: "the review pages are served beyond loopback only with sign-in: add serve.oidc, or remove this"}
	default:
		g.key = rand.Text()
		g.terms = g.key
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

// Entrance is the path at which people come in. Without OIDC it holds the secret.
func (g *Gate) Entrance() string {
	if g.issuer != nil {
		return "/"
	}
	return "/signin?key=" + g.key
}

// Invite returns another secret link, for a gate without OIDC that is not yet serving.
func (g *Gate) Invite(person desk.Person) string {
	key := rand.Text()
	g.links[key] = person
	return "/signin?key=" + key
}

// answersTo turns away a site that has pointed its own name at loopback, and a proxy that would expose the pages.
func (g *Gate) answersTo(host string) bool { return g.issuer != nil || loopback(host) }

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

// sessionKey is a digest, so that the store holds nothing to sign in with.
func (g *Gate) sessionKey(token string) []byte {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %s", g.terms, token))
	return digest[:]
}

// recognize returns the zero Person for a visitor who is not signed in.
func (p *Pages) recognize(r *http.Request) (person desk.Person, err error) {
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

func (p *Pages) admit(v *visit, person desk.Person, next string) error {
	g, token := p.Gate, rand.Text()
	if err := p.endSession(v); err != nil {
		return err
	}
	session, _ := json.Marshal(person) // this type always encodes
	if err := p.Desk.Store.BeginSession(v.Context(), g.sessionKey(token), session, g.now().Add(sessionLife)); err != nil {
		return err
	}
	http.SetCookie(v.w, g.cookie(v.Request, "session", token, sessionLife))
	http.Redirect(v.w, v.Request, next, http.StatusSeeOther)
	return nil
}

func (p *Pages) endSession(v *visit) error {
	g := p.Gate
	return p.Desk.Store.EndSession(v.Context(), g.sessionKey(g.cookieValue(v.Request, "session")), g.now())
}

// signInAt is blank where only the secret link leads in.
func (g *Gate) signInAt(r *http.Request) string {
	if g.issuer == nil {
		return ""
	}
	return "/signin?" + url.Values{"next": {pageOf(r)}}.Encode()
}

// pageOf is the page to come back to. The address to which a form is sent may be none.
func pageOf(r *http.Request) string {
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

func (p *Pages) signIn(v *visit) error {
	g := p.Gate
	if g.issuer != nil {
		return p.sendToIssuer(v)
	}
	for key, person := range g.links {
		if subtle.ConstantTimeCompare([]byte(v.Form.Get("key")), []byte(key)) == 1 {
			return p.admit(v, person, "/")
		}
	}
	return &failure{http.StatusUnauthorized, "That link is wrong, or from before the last start."}
}

func (p *Pages) signOut(v *visit) error {
	if err := p.endSession(v); err != nil {
		return err
	}
	http.SetCookie(v.w, p.Gate.cookie(v.Request, "session", "", -time.Second))
	http.Redirect(v.w, v.Request, "/", http.StatusSeeOther)
	return nil
}
