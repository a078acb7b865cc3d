package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var realIssuer = flag.Bool("real-issuer", false, "install oidc-provider with npm, and sign in at it")

// Our fake issuer shares our reading of OpenID Connect. oidc-provider is somebody else's.
func TestSignInAtARealIssuer(t *testing.T) {
	if !*realIssuer {
		t.Skip("it installs a package; run make real-issuer")
	}
	dir := t.TempDir()
	if output, err := exec.Command("npm", "install", "--prefix", dir, "--ignore-scripts", "oidc-provider@9.16.1").CombinedOutput(); err != nil {
		t.Fatalf("npm: %v\n%s", err, output)
	}
	script := filepath.Join(dir, "issuer.mjs")
	if err := os.WriteFile(script, must(os.ReadFile("testdata/issuer.mjs")), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, claimsIn := range []string{"id_token", "userinfo"} {
		t.Run(claimsIn, func(t *testing.T) {
			w := newWorld(t)
			w.underpaid()
			spare := httptest.NewServer(nil)
			issuer := w.startIssuer(script, spare.URL+"/signin/callback", claimsIn)
			w.settings += fmt.Sprintf(`
serve:
  listen: %q
  url: %s
  oidc: {issuer: %q, client_id: payrecon, client_secret: a-secret-of-the-test, scopes: [groups],
    viewers: [support@shop.example, unverified@shop.example], reviewers: ["group:finance"]}`, spare.Listener.Addr(), spare.URL, issuer)
			spare.Close()
			site := w.startPages("serve", "--no-schedules")

			const note = "verb=note&case=C-1&reason=Hello"
			w.guest(site).logIn(http.StatusOK, "support").post(403, "/cases/C-1", note)
			w.guest(site).logIn(http.StatusOK, "finance").post(200, "/cases/C-1", note)
			equal(w, "the history", w.showCase("C-1").events(), "payrecon opened, finance@shop.example noted")
			w.guest(site).logIn(http.StatusForbidden, "stranger").get(401, "/")
			w.guest(site).logIn(http.StatusUnauthorized, "unverified").get(401, "/")
		})
	}
}

func (w *world) startIssuer(args ...string) (address string) {
	node := exec.CommandContext(w.Context(), "node", args...)
	lines := bufio.NewScanner(must(node.StdoutPipe()))
	w.check(node.Start())
	w.Cleanup(func() { _ = node.Wait() }) // the end of the test kills it
	for lines.Scan() {
		if address, found := strings.CutPrefix(lines.Text(), "issuer "); found {
			return address
		}
	}
	w.Fatal("the issuer did not start")
	return ""
}

// logIn fills in the issuer's two pages, and expects to arrive back at payrecon with the status.
func (g *guest) logIn(status int, login string) *guest {
	g.Helper()
	response, err := g.client.Get(g.site.JoinPath("signin").String())
	g.check(err)
	for _, prompt := range []string{"login", "consent"} {
		g.check(response.Body.Close())
		response, err = g.client.PostForm(response.Request.URL.String(), url.Values{"prompt": {prompt}, "login": {login}, "password": {"any"}})
		g.check(err)
	}
	defer response.Body.Close()
	if response.StatusCode != status || response.Request.URL.Host != g.site.Host {
		_, page, _ := strings.Cut(string(must(io.ReadAll(response.Body))), "</style>")
		g.Fatalf("%s ends at %s with %d, want %d\n%s", login, response.Request.URL.Path, response.StatusCode, status, page)
	}
	return g
}
