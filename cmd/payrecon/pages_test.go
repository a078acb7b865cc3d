package main

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"testing"

	"payrecon/internal/sandbox"
)

// startPages runs a command that serves the pages until the test ends, and returns the link that it prints.
func (w *world) startPages(args ...string) *url.URL {
	w.Helper()
	return w.startPagesForAll(args...)[0]
}

// startPagesForAll returns each person's link. They are printed at once.
func (w *world) startPagesForAll(args ...string) (links []*url.URL) {
	w.Helper()
	w.write("payrecon.yaml", w.configuration())
	printed, stdout := io.Pipe()
	a := app{stdout: stdout, stderr: w.Output(), now: w.now, lookupEnv: func(name string) (string, bool) {
		value, ok := w.env[name]
		return value, ok
	}}
	ctx, stop := context.WithCancel(w.Context())
	var server sync.WaitGroup
	server.Go(func() {
		defer stdout.Close()
		equal(w, "the exit code", a.main(ctx, args), exitComplete)
	})
	w.Cleanup(func() {
		stop()
		server.Wait()
	})
	text := make([]byte, 4096)
	n, err := printed.Read(text)
	w.check(err)
	for line := range strings.Lines(string(text[:n])) {
		words := strings.Fields(line)
		links = append(links, must(url.Parse(words[len(words)-1])))
	}
	return links
}

// guest is a browser without a screen.
type guest struct {
	*world
	site   *url.URL
	client *http.Client
}

func (w *world) guest(site *url.URL) *guest {
	transport := &http.Transport{}
	w.Cleanup(transport.CloseIdleConnections)
	return &guest{w, site, &http.Client{Jar: must(cookiejar.New(nil)), Transport: transport}}
}

// owner serves the pages on loopback, and enters by the secret link.
func (w *world) owner() *guest {
	w.env["PAYRECON_USER"] = "finance"
	w.settings += "\nserve: {listen: \"127.0.0.1:0\"}"
	g := w.guest(w.startPages("serve", "--no-schedules"))
	g.get(http.StatusOK, g.site.String())
	return g
}

// ask returns the page that the request ends at. Headers are given as names and values.
func (g *guest) ask(status int, method, path string, form url.Values, headers ...string) string {
	g.Helper()
	request := must(http.NewRequest(method, must(g.site.Parse(path)).String(), strings.NewReader(form.Encode())))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := g.client.Do(request)
	g.check(err)
	defer response.Body.Close()
	page := string(must(io.ReadAll(response.Body)))
	if _, rest, styled := strings.Cut(page, "</style>"); styled {
		page = rest
	}
	if response.StatusCode != status {
		g.Errorf("%s %s: status %d, want %d\n%s", method, path, response.StatusCode, status, page)
	}
	contains(g, response.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	return page
}

func (g *guest) get(status int, path string) string {
	g.Helper()
	return g.ask(status, http.MethodGet, path, nil)
}

func (g *guest) post(status int, path, form string) string {
	g.Helper()
	return g.ask(status, http.MethodPost, path, must(url.ParseQuery(form)))
}

func TestTheOverviewFollowsRunsAndPeople(t *testing.T) {
	onBothStores(t, func(w *world) {
		g := w.owner()
		contains(w, g.get(200, "/"), "Nothing has been checked yet")
		w.underpaid()
		contains(w, g.get(200, g.site.String()), "<strong>70.00</strong>", "2 critical", "Complete", "16 Dec: 2 open cases")

		contains(w, g.post(200, "/cases?team=finance", "verb=accept&case=C-1&reason=Goodwill"), "Accepted 1 case.", "1 case, the worst first")
		contains(w, g.get(200, "/"), "<strong>60.00</strong>", "1 critical")
		w.check(w.shop.Update(w.Context(), "1", func(o *sandbox.Order) { o.Total = "1300.00" }))
		w.check(w.shop.Update(w.Context(), "2", func(o *sandbox.Order) { o.Total = "40.00" }))
		w.wait(hour)
		w.run()
		contains(w, g.get(200, "/"), "<strong>1,210.00</strong>", "1 critical")
		contains(w, g.get(200, "/report/csv"), "C-1,amount_mismatch", "1210.00")
		contains(w, g.get(200, "/runs"), "Difference in EUR", "−1,210.00")

		w.env["STRIPE_KEY"] = "sk_live_revoked"
		w.json(exitIncomplete, "run")
		contains(w, g.get(200, "/"), "The last run was incomplete", "stripe: ")
		contains(w, g.get(200, "/report/csv"), "incomplete_run")
		w.wait(2 * day)
		contains(w, g.get(200, g.site.String()), "out of date")
	})
}

func TestARefusedFormKeepsWhatWasTyped(t *testing.T) {
	w := newWorld(t)
	w.underpaid()
	g := w.owner()
	w.check(w.shop.Update(w.Context(), "2", func(o *sandbox.Order) { o.Total = "900.00" }))
	w.wait(hour)
	w.run()
	contains(t, g.post(409, "/cases/C-2", "verb=accept&case=C-2&reason=A long story"), "amounts of C-2 have changed", ">A long story</textarea>", `value="C-2.2"`)
	contains(t, g.post(409, "/cases", "verb=accept&whole_page=on&on_page=C-2&on_page=C-1&reason=Both"), `aria-label="C-1" checked`, `aria-label="C-2">`)
	w.lists("C-2.2 C-1")
	contains(t, g.post(200, "/cases?page=2", "verb=assign&whole_page=on&on_page=C-2&on_page=C-1&to=support"), "Assigned 2 cases.", "<small>support</small>")

	contains(t, g.post(400, "/cases", "verb=note&reason=Hello"), "Choose at least one case")
	g.post(400, "/cases", "reason="+strings.Repeat("x", 1<<20))
	g.get(400, "/cases?age=old")
	g.get(404, "/cases/C-9")
	g.get(404, "/report/exe")
}

func TestSearchAnswersForAnOrderWithoutACase(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Paid, total("49.90", "EUR"))
	payment := w.pay("7", 4990)
	w.underpaid()
	g := w.owner()
	contains(t, g.get(200, "/search?q=2"), `Safe to ship</h2><strong class="reply no">`, "/cases/C-2")
	contains(t, g.get(200, "/search?q=49,90+2026-12-14"), "Order 7, checked just now")
	contains(t, g.get(200, "/search?q=8"), "no order and no payment has the id 8")

	// The race detector would notice two look-ups in one engine.
	var support sync.WaitGroup
	for _, key := range []string{"7", payment.ID(), "7"} {
		support.Go(func() { contains(t, g.get(200, "/search?q="+key), `Safe to ship</h2><strong class="reply yes">`) })
	}
	support.Wait()

	w.stripe.SetHook(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusUnauthorized)
		return true
	})
	contains(t, g.get(200, "/search?q=7"), "This does not mean that there is no payment", `Safe to ship</h2><strong class="reply could_not_check">`)
}

func TestHostileTextStaysText(t *testing.T) {
	const hostile = `"></textarea><img src=x onerror=alert(1)>{{.}}` + "\u202e"
	w := newWorld(t)
	w.order(hostile, sandbox.Paid)
	w.pay(hostile, 9000)
	w.run()
	g := w.owner()
	text := url.QueryEscape(hostile)
	for _, page := range []string{
		g.post(200, "/cases/C-1", "verb=note&case=C-1&reason="+text), g.post(400, "/cases", "verb=assign&case=C-1&to="+text+"&reason="+text),
		g.get(200, "/cases"), g.get(400, "/cases?team="+text+"&assignee="+text), g.get(400, "/cases?kind="+text),
		g.get(200, "/search?q="+text),
	} {
		contains(t, page, "&lt;img src=x")
		if strings.Contains(page, "<img") || strings.Contains(page, "\u202e") {
			t.Errorf("the text became markup:\n%s", page)
		}
	}
}

func TestSlackLinksToTheCase(t *testing.T) {
	w := newWorld(t)
	w.settings += "\nserve: {url: \"http://127.0.0.1:8080/\"}"
	w.underpaid()
	contains(t, w.lastSummary(), "http://127.0.0.1:8080/cases/C-2")
}
