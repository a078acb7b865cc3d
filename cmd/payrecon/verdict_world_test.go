package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// soundTrade adds paid orders from 1001 on, each of which stores the id of its payment.
func (w *world) soundTrade(count int) (payments []*fakestripe.Payment) {
	var orders []sandbox.Order
	for _, number := range numbers(count) {
		p := w.pay(number, 10000)
		payments = append(payments, p)
		orders = append(orders, sandbox.Order{
			Number: number, State: sandbox.Paid, Total: "100.00", Currency: "EUR", StripeID: p.ID(), CreatedAt: w.ago(3 * hour),
		})
	}
	w.check(w.shop.Add(w.Context(), orders...))
	return payments
}

// withSecondStripeAccount adds the provider "second".
func (w *world) withSecondStripeAccount() *fakestripe.Account {
	w.moreProviders = fmt.Sprintf(`second: {type: stripe, api_key: "${STRIPE_KEY}", account: acct_second, base_url: %q, rate_limit: 2000}`, w.stripe.URL)
	return w.stripe.Connected("acct_second")
}

// onMachineAheadBy is the same shop, providers and store, as seen from a machine whose clock is wrong.
func (w *world) onMachineAheadBy(lead time.Duration) *world {
	machine := &world{
		T: w.T, dir: w.dir, db: w.db, shop: w.shop, stripe: w.stripe, endpoint: w.endpoint, slack: w.slack, env: w.env,
		query: w.query, stripeSettings: w.stripeSettings, moreProviders: w.moreProviders, settings: w.settings, onlyProviders: w.onlyProviders,
	}
	machine.clock.Store(w.now().Add(lead).Unix())
	return machine
}

// jsonWhateverTheExit is for a run that may or may not notice that its source is wrong.
func (w *world) jsonWhateverTheExit(args ...string) *result {
	w.Helper()
	r := &result{outcome: w.command(append(args, "--format", "json")...), t: w.T}
	if err := json.Unmarshal([]byte(r.stdout), r); err != nil {
		w.Fatalf("payrecon %q: exit %d (%v)\n%s%s", args, r.code, err, r.stdout, r.stderr)
	}
	return r
}

// storedOutputs returns, by name, everything that gives a verdict from the store alone.
func (g *guest) storedOutputs() map[string]string {
	g.Helper()
	return map[string]string{
		"payrecon report": g.command("report").stdout,
		"the overview":    g.get(http.StatusOK, "/"),
		"the Cases page":  g.get(http.StatusOK, "/cases"),
		"the CSV file":    g.get(http.StatusOK, "/report/csv"),
		"the HTML file":   g.download("/report/html"),
	}
}

// download skips the check of the pages' security headers, which a file does not share.
func (g *guest) download(path string) string {
	g.Helper()
	response, err := g.client.Get(must(g.site.Parse(path)).String())
	g.check(err)
	defer response.Body.Close()
	equal(g, "the status of "+path, response.StatusCode, http.StatusOK)
	return string(must(io.ReadAll(response.Body)))
}

// mentions ignores case, since the same words may begin a sentence or fill a headline.
func mentions(text, words string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(words))
}

// isNotAllClear checks `payrecon report` and the last message in Slack.
func (w *world) isNotAllClear() {
	w.Helper()
	omits(w, w.command("report").stdout, "All clear")
	omits(w, w.lastSummary(), "All clear")
}

func (w *world) isAllClear() {
	w.Helper()
	contains(w, w.command("report").stdout, "All clear")
	contains(w, w.lastSummary(), "All clear")
}

func (r *result) ofKind(kind string) []finding {
	return slices.DeleteFunc(slices.Clone(r.Findings), func(f finding) bool { return f.Kind != kind })
}

// keepsOpen checks that every case of an earlier run is still listed.
func (r *result) keepsOpen(earlier *result) *result {
	r.t.Helper()
	for _, was := range earlier.Findings {
		if !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.Case == was.Case && f.Outcome != "fixed" }) {
			r.t.Fatalf("%s (%s of %q) is no longer open:\n%s", was.Case, was.Kind, was.OrderID, r.stdout)
		}
	}
	return r
}

// checkpointMetrics needs watchWithMonitor.
func (w *world) checkpointMetrics() string {
	var lines []string
	for line := range strings.Lines(w.textfile()) {
		if strings.HasPrefix(line, "payrecon_checkpoint_timestamp_seconds{") {
			lines = append(lines, line)
		}
	}
	if len(lines) == 0 {
		w.Fatal("the metrics have no checkpoint")
	}
	return strings.Join(lines, "")
}
