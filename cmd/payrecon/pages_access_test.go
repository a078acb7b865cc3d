package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"payrecon/internal/sandbox/fakeissuer"
	"payrecon/internal/web"
)

// behindSignIn serves the pages with OIDC behind a proxy, as in a cluster, and returns the proxy's address.
func (w *world) behindSignIn() (*url.URL, *fakeissuer.Server) {
	issuer, proxy := must(fakeissuer.Start(w.now)), httptest.NewUnstartedServer(nil)
	w.Cleanup(issuer.Close)
	// The port stays taken until just before the pages take it.
	spare := httptest.NewServer(nil)
	w.settings += fmt.Sprintf(`
serve:
  listen: %q
  url: http://%s
  oidc:
    issuer: %s
    client_id: %s
    client_secret: %s
    viewers: domain:shop.example
    reviewers: group:finance
    approvers: [Controller@shop.example]
`, spare.Listener.Addr(), proxy.Listener.Addr(), issuer.URL, fakeissuer.ClientID, fakeissuer.ClientSecret)
	spare.Close()
	site := w.startPages("serve", "--no-schedules")
	proxy.Config.Handler = httputil.NewSingleHostReverseProxy(must(url.Parse(spare.URL)))
	proxy.Start()
	w.Cleanup(proxy.Close)
	return site, issuer
}

func (w *world) signIn(site *url.URL, issuer *fakeissuer.Server, email string, groups ...string) *guest {
	issuer.SignIn(fakeissuer.Claims{Email: email, Verified: true, Groups: groups})
	g := w.guest(site)
	g.get(200, "/signin")
	return g
}

// everyRoute asks for each route with a form that would change C-1.
func everyRoute(ask func(method, path string, form url.Values)) {
	for _, route := range web.Routes() {
		method, path, _ := strings.Cut(strings.NewReplacer("{$}", "", "{id}", "C-1", "{format}", "csv").Replace(route.Pattern), " ")
		ask(method, path+"?q=1", url.Values{"verb": {"note"}, "case": {"C-1"}, "reason": {"Hello"}})
	}
}

func TestEveryRouteRefusesStrangersOtherSitesAndChangesByAViewer(t *testing.T) {
	w := newWorld(t)
	w.underpaid()
	site, issuer := w.behindSignIn()
	stranger, viewer, approver := w.guest(site), w.signIn(site, issuer, "support@shop.example"), w.signIn(site, issuer, "controller@shop.example")
	everyRoute(func(method, path string, form url.Values) {
		if page := stranger.ask(401, method, path, form); strings.Contains(page, "EUR") {
			t.Errorf("%s %s shows money to a stranger", method, path)
		}
		if method == http.MethodGet && strings.HasPrefix(path, "/closes/approve") {
			viewer.get(403, path)
			return
		}
		// No month is closed here, so a viewer gets as far as being told that.
		if method == http.MethodGet && strings.HasPrefix(path, "/closes/journal") {
			viewer.get(404, path)
			return
		}
		if method == http.MethodGet && strings.HasPrefix(path, "/closes/movements") {
			viewer.get(400, path)
			return
		}
		if method == http.MethodGet {
			viewer.get(200, path)
			return
		}
		approver.ask(403, method, path, form, "Sec-Fetch-Site", "same-site")
		approver.ask(403, method, path, form, "Origin", "https://other.example")
		if !strings.HasPrefix(path, "/signout") {
			viewer.ask(403, method, path, form)
		}
	})
	equal(t, "the history", w.showCase("C-1").events(), "payrecon opened")
	equal(t, "that a viewer is offered a change", strings.Contains(viewer.get(200, "/cases/C-1"), `name="verb"`), false)

	cookies := viewer.client.Jar.Cookies(site)
	viewer.post(401, "/signout", "")
	viewer.client.Jar.SetCookies(site, cookies)
	viewer.get(401, "/")
	w.wait(12 * hour)
	approver.get(401, "/")
}

func TestASessionHoldsAtEveryReplicaOfItsShopUntilTheRolesChange(t *testing.T) {
	onBothStores(t, func(w *world) {
		site, issuer := w.behindSignIn()
		approver, viewer := w.signIn(site, issuer, "controller@shop.example"), w.signIn(site, issuer, "support@shop.example")
		replica := func() string {
			spare := httptest.NewServer(nil)
			w.settings = regexp.MustCompile(`listen: ".*"`).ReplaceAllString(w.settings, fmt.Sprintf("listen: %q", spare.Listener.Addr()))
			spare.Close()
			w.startPages("serve", "--no-schedules")
			return spare.URL
		}
		second := replica()
		contains(w, approver.ask(200, http.MethodGet, second, nil, "Host", site.Host), "controller@shop.example")
		cookies := viewer.client.Jar.Cookies(site)
		viewer.post(401, "/signout", "")
		viewer.client.Jar.SetCookies(site, cookies)
		viewer.ask(401, http.MethodGet, second, nil, "Host", site.Host)

		for _, cookie := range approver.client.Jar.Cookies(site) {
			var stored []struct{ Key, Name, Value string }
			w.check(w.openStore().Select(&stored, "SELECT key, name, value FROM memory"))
			contains(w, fmt.Sprint(stored), "controller@shop.example")
			omits(w, fmt.Sprint(stored), cookie.Value)
		}
		settings := w.settings
		w.settings += "name: another\n"
		approver.ask(401, http.MethodGet, replica(), nil, "Host", site.Host)

		w.settings = strings.Replace(settings, "Controller@", "cfo@", 1)
		approver.ask(401, http.MethodGet, replica(), nil, "Host", site.Host)
	})
}

func TestOnlyAnApproverIsTheSecondPerson(t *testing.T) {
	w := newWorld(t)
	w.settings += "\ncases: {second_person_above: {EUR: 50}}"
	w.underpaid()
	site, issuer := w.behindSignIn()
	const accept = "verb=accept&case=C-2&reason=Written off"
	first := w.signIn(site, issuer, "finance@shop.example", "finance")
	contains(t, first.post(200, "/cases/C-2", accept), "A second person must confirm 1 case.")
	contains(t, first.post(403, "/cases/C-2", accept), "another person")
	contains(t, first.post(403, "/cases/C-1", "verb=approve&case=C-1&reason=Go"), "Only an approver")
	contains(t, w.signIn(site, issuer, "billing@shop.example", "finance").post(403, "/cases/C-2", accept), "only an approver")
	w.signIn(site, issuer, "controller@shop.example").post(200, "/cases/C-2", accept)
	equal(t, "the history", w.showCase("C-2").events(), "payrecon opened, finance@shop.example proposed, controller@shop.example accepted")
}

func TestSignInTakesOnlyASoundTokenOfAListedPerson(t *testing.T) {
	w := newWorld(t)
	site, issuer := w.behindSignIn()
	const email = "controller@shop.example"
	for _, c := range []struct {
		status int
		claims fakeissuer.Claims
	}{
		{401, fakeissuer.Claims{Email: email}},
		{401, fakeissuer.Claims{Verified: true, Groups: []string{"finance"}}},
		{401, fakeissuer.Claims{Email: email, Verified: true, Audience: "another-client"}},
		{401, fakeissuer.Claims{Email: email, Verified: true, Nonce: "another-sign-in"}},
		{401, fakeissuer.Claims{Email: email, Verified: true, Expiry: w.ago(hour).Unix()}},
		{403, fakeissuer.Claims{Email: "controller@workshop.example", Verified: true, Groups: []string{"finance-2"}}},
	} {
		issuer.SignIn(c.claims)
		g := w.guest(site)
		g.get(c.status, "/signin")
		g.get(401, "/")
	}
	issuer.SignIn(fakeissuer.Claims{Email: email, Verified: true})
	g := w.guest(site)
	g.get(401, "/signin/callback?code=1&state=")
	contains(t, g.get(401, "/cases?state=closed"), `href="/signin?next=%2Fcases%3Fstate%3Dclosed"`)
	contains(t, g.get(200, "/signin?next=%2Fcases%3Fstate%3Dclosed"), `aria-current="page">Closed`)
	for _, elsewhere := range []string{issuer.URL, strings.TrimPrefix(issuer.URL, "http:"), `/\` + issuer.Listener.Addr().String()} {
		contains(t, g.get(200, "/signin?next="+url.QueryEscape(elsewhere)), "<h1>Overview</h1>")
	}
}

func TestOnLoopbackOnlyTheSecretLinkLeadsIn(t *testing.T) {
	w := newWorld(t)
	owner := w.owner()
	stranger := w.guest(owner.site)
	for _, path := range []string{"/signin", "/signin?key=" + strings.Repeat("A", 26), "/signin/callback", "/elsewhere"} {
		stranger.get(401, path)
	}
	everyRoute(func(method, path string, form url.Values) {
		stranger.ask(401, method, path, form)
		owner.ask(421, method, path, form, "Host", "127.0.0.1.other.example:"+owner.site.Port())
	})
	stranger.ask(421, http.MethodGet, owner.site.String(), nil, "Host", "other.example")
}

func TestTheSecretLinkAndItsSessionsAreOfOneStart(t *testing.T) {
	w := newWorld(t)
	w.settings += "\nserve: {listen: '127.0.0.1:0'}"
	first := w.startPages("serve", "--no-schedules")
	owner := w.guest(first)
	owner.get(200, first.RequestURI())
	second := w.startPages("serve", "--no-schedules")
	owner.ask(401, http.MethodGet, "http://"+second.Host, nil, "Host", first.Host)
	w.guest(second).get(401, first.RequestURI())
}

func TestServeRefusesToExposeThePagesWithoutSignIn(t *testing.T) {
	w := newWorld(t)
	for settings, want := range map[string]string{
		`listen: "0.0.0.0:0"`:                "add serve.oidc",
		`listen: ":0"`:                       "add serve.oidc",
		`url: "https://pages.example"`:       "add serve.oidc",
		`url: "https://pages.example/money"`: "with no path",
		`url: "http://pages.example", oidc: {issuer: "http://127.0.0.1"}`:                "serve.url",
		`url: "https://pages.example", oidc: {issuer: "http://issuer.example"}`:          "serve.oidc.issuer",
		`url: "https://pages.example", oidc: {issuer: "http://127.0.0.1"}`:               "https://pages.example/signin/callback",
		`url: "https://pages.example", oidc: {issuer: "http://127.0.0.1", client_id: a}`: "nobody could sign in",
	} {
		w.settings = "serve: {" + settings + "}"
		o := w.command("serve")
		equal(t, "the exit code for "+settings, o.code, exitUsage)
		contains(t, o.stderr, want)
	}
}
