package web

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"payrecon/internal/config"
	"payrecon/internal/desk"
	"payrecon/sources"
)

const (
	callbackPath = "/signin/callback"
	signInWithin = 10 * time.Minute
)

// issuer signs people in by the authorization code flow, with PKCE.
type issuer struct {
	config.OIDC
	callback   string
	client     *http.Client
	discovered atomic.Pointer[oidc.Provider]
}

func newIssuer(settings config.OIDC, site string) (*issuer, error) {
	private := func(address string) bool {
		u, err := url.Parse(address)
		return err == nil && (u.Scheme == "https" && u.Host != "" || u.Scheme == "http" && loopback(u.Host))
	}
	members := slices.Concat(settings.Viewers, settings.Reviewers, settings.Approvers)
	switch {
	case !private(site):
		return nil, &sources.SettingError{Setting: "url", Remedy: "sign-in needs the pages' address, with https, such as https://payrecon.shop.example"}
	case !private(settings.Issuer):
		return nil, &sources.SettingError{Setting: "oidc.issuer", Remedy: "give the identity provider's address, with https, such as https://accounts.google.com"}
	case settings.ClientID == "":
		return nil, &sources.SettingError{Setting: "oidc.client_id", Remedy: "register " + site + callbackPath + " with the identity provider, and give the id that it assigns"}
	case len(members) == 0:
		return nil, &sources.SettingError{Setting: "oidc", Remedy: "nobody could sign in; list viewers, reviewers or approvers"}
	}
	settings.NameClaim = cmp.Or(settings.NameClaim, "email")
	settings.GroupsClaim = cmp.Or(settings.GroupsClaim, "groups")
	return &issuer{OIDC: settings, callback: site + callbackPath, client: &http.Client{Timeout: 15 * time.Second}}, nil
}

// discover waits for the first sign-in, so that an outage of the issuer never keeps the schedules from starting.
func (i *issuer) discover(ctx context.Context) (provider *oidc.Provider, flow *oauth2.Config, err error) {
	provider = i.discovered.Load()
	if provider == nil {
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, i.client), i.Issuer); err != nil {
			return nil, nil, fmt.Errorf("serve.oidc.issuer: %w", err)
		}
		i.discovered.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: i.ClientID, ClientSecret: string(i.ClientSecret), Endpoint: provider.Endpoint(), RedirectURL: i.callback,
		Scopes: append([]string{oidc.ScopeOpenID, "email", "profile"}, i.Scopes...),
	}, nil
}

func (p *Pages) redirectToIssuer(req *request) error {
	_, flow, err := p.Gate.issuer.discover(req.Context())
	if err != nil {
		return err
	}
	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "verifier": {verifier}, "next": {safeReturnPath(req.Form.Get("next"))}}
	http.SetCookie(req.w, p.Gate.cookie(req.Request, "signin", attempt.Encode(), signInWithin))
	http.Redirect(req.w, req.Request, flow.AuthCodeURL(state, oidc.Nonce(state), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
	return nil
}

// pagePath takes over a millisecond to compile, which other commands should not pay.
var pagePath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(/[\w-][\w.-]*)+(\?[\w%&=+.~-]{0,600})?$`) })

// safeReturnPath keeps a sign-in from redirecting to another site, or to another sign-in.
func safeReturnPath(path string) string {
	if len(path) > 800 || !pagePath().MatchString(path) || strings.HasPrefix(path, "/sign") {
		return "/"
	}
	return path
}

func (p *Pages) finishSignIn(req *request) error {
	g := p.Gate
	attempt, err := url.ParseQuery(g.cookieValue(req.Request, "signin"))
	if state := attempt.Get("state"); g.issuer == nil || err != nil || state == "" || state != req.Form.Get("state") {
		return &failure{http.StatusUnauthorized, "That sign-in took too long, or began in another browser."}
	}
	http.SetCookie(req.w, g.cookie(req.Request, "signin", "", -time.Second))
	person, err := g.issuer.identify(req.Context(), req.Form, attempt, g.now)
	if err != nil {
		p.log.Warn("a sign-in failed", "error", err)
		return &failure{http.StatusUnauthorized, "The sign-in failed; the log of payrecon serve says why."}
	}
	if person.Role == anyone {
		return &failure{http.StatusForbidden, person.Name + " has no role here. Ask to be listed under serve.oidc."}
	}
	return p.startSession(req, person, safeReturnPath(attempt.Get("next")))
}

func (i *issuer) identify(ctx context.Context, answer, attempt url.Values, now func() time.Time) (desk.Person, error) {
	if answer.Has("error") {
		return desk.Person{}, fmt.Errorf("the identity provider answered %.100q", answer.Get("error"))
	}
	provider, flow, err := i.discover(ctx)
	if err != nil {
		return desk.Person{}, err
	}
	tokens, err := flow.Exchange(oidc.ClientContext(ctx, i.client), answer.Get("code"), oauth2.VerifierOption(attempt.Get("verifier")))
	if err != nil {
		return desk.Person{}, err
	}
	signed, _ := tokens.Extra("id_token").(string)
	token, err := provider.Verifier(&oidc.Config{ClientID: i.ClientID, Now: now}).Verify(ctx, signed)
	if err != nil {
		return desk.Person{}, err
	}
	if token.Nonce != attempt.Get("state") {
		return desk.Person{}, errors.New("the token was issued for another sign-in")
	}
	var claims map[string]json.RawMessage
	if err := token.Claims(&claims); err != nil {
		return desk.Person{}, err
	}
	claims, err = i.withUserInfo(ctx, provider, tokens, token.Subject, claims)
	if err != nil {
		return desk.Person{}, err
	}
	return i.person(claims)
}

func (i *issuer) person(claims map[string]json.RawMessage) (desk.Person, error) {
	names, groups := claimValues(claims[i.NameClaim]), claimValues(claims[i.GroupsClaim])
	if len(names) != 1 || names[0] == "" {
		return desk.Person{}, fmt.Errorf("the token has no claim %q; set serve.oidc.name_claim", i.NameClaim)
	}
	// An unverified address could be anyone's claim to be an approver. Some issuers write the flag as text.
	if i.NameClaim == "email" && strings.Trim(string(claims["email_verified"]), `"`) != "true" {
		return desk.Person{}, errors.New("the token's email is not marked verified; set serve.oidc.name_claim to a claim that people cannot change")
	}
	name := names[0]
	listed := func(member string) bool {
		if group, ok := strings.CutPrefix(member, "group:"); ok {
			return slices.Contains(groups, group)
		}
		if domain, ok := strings.CutPrefix(member, "domain:"); ok {
			return strings.HasSuffix(lowerASCII(name), "@"+lowerASCII(domain))
		}
		return lowerASCII(member) == lowerASCII(name)
	}
	person := desk.Person{Name: name}
	for role, members := range map[desk.Role][]string{desk.Viewer: i.Viewers, desk.Reviewer: i.Reviewers, desk.Approver: i.Approvers} {
		if slices.ContainsFunc(members, listed) {
			person.Role = max(person.Role, role)
		}
	}
	return person, nil
}

// lowerASCII leaves alone what Unicode would fold onto another person's letters, such as the Kelvin sign.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= 'A' && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// claimValues reads a claim that is one text or a list of them. Any other is as good as absent.
func claimValues(claim json.RawMessage) (list []string) {
	if one := ""; json.Unmarshal(claim, &one) == nil {
		return []string{one}
	}
	if json.Unmarshal(claim, &list) != nil {
		return nil
	}
	return list
}
