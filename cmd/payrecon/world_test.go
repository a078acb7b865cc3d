package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"payrecon/internal/database"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
)

const (
	hour = time.Hour
	day  = 24 * time.Hour
)

// world is a shop in a real PostgreSQL, a fake Stripe and a fake Slack, under a clock that the test moves.
type world struct {
	*testing.T
	dir      string
	clock    atomic.Int64
	db       *database.DB
	shop     *sandbox.Shop
	stripe   *fakestripe.Server
	endpoint *fakestripe.Endpoint
	slack    *fakeslack.Server
	env      map[string]string

	// The parts of the configuration, which a test may change between runs.
	query, stripeSettings, moreProviders, settings string
	// slackSettings are added to those of Slack, and start with a comma.
	slackSettings string
	// onlyProviders, if set, stands in for Stripe and the others.
	onlyProviders string
}

// newWorld subscribes the shop's endpoint to the events, or to all.
func newWorld(t *testing.T, events ...string) *world {
	t.Helper()
	t.Parallel()
	w := &world{T: t, dir: t.TempDir(), query: sandbox.Query, settings: "fixes: {verify_within: 100ms}"}
	w.clock.Store(time.Date(2026, 12, 15, 2, 0, 0, 0, time.UTC).Unix())
	url := testdb.Postgres(t)
	w.db = must(database.Open(secret.Value(url), ""))
	w.shop = must(sandbox.NewShop(t.Context(), w.db.DB.DB, w.now))
	w.stripe, w.slack = fakestripe.Start(fakestripe.Options{Now: w.now}), must(fakeslack.Start())
	handler := httptest.NewServer(w.shop.StripeHandler(fakestripe.WebhookSecret))
	t.Cleanup(func() {
		w.stripe.Close()
		w.slack.Close()
		handler.Close()
		w.check(w.db.Close())
	})
	w.endpoint = w.stripe.AddEndpoint(handler.URL, events...)
	w.stripeSettings = "fix: {via: resend, webhook_endpoint: " + w.endpoint.ID + "}"
	w.env = map[string]string{
		"PAYRECON_CONFIG": filepath.Join(w.dir, "payrecon.yaml"),
		"SHOP_URL":        url, "STRIPE_KEY": fakestripe.LiveKey, "SLACK_TOKEN": fakeslack.Token, "STORE": "payrecon.db",
	}
	return w
}

// onBothStores runs a test with the store in SQLite and in PostgreSQL.
func onBothStores(t *testing.T, test func(w *world)) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) { test(newWorld(t)) })
	t.Run("postgres", func(t *testing.T) {
		w := newWorld(t)
		w.env["STORE"] = testdb.Postgres(t)
		test(w)
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) now() time.Time                { return time.Unix(w.clock.Load(), 0).UTC() }
func (w *world) ago(d time.Duration) time.Time { return w.now().Add(-d) }
func (w *world) wait(d time.Duration)          { w.clock.Add(int64(d.Seconds())) }

// order adds an order of EUR 100.00 from three hours ago.
func (w *world) order(number, state string, edits ...func(*sandbox.Order)) {
	w.Helper()
	o := sandbox.Order{Number: number, State: state, Total: "100.00", Currency: "EUR", CreatedAt: w.ago(3 * hour)}
	for _, edit := range edits {
		edit(&o)
	}
	w.check(w.shop.Add(w.Context(), o))
}

func createdAt(t time.Time) func(*sandbox.Order) { return func(o *sandbox.Order) { o.CreatedAt = t } }
func storing(id string) func(*sandbox.Order)     { return func(o *sandbox.Order) { o.StripeID = id } }

func total(amount, currency string) func(*sandbox.Order) {
	return func(o *sandbox.Order) { o.Total, o.Currency = amount, currency }
}

func (w *world) setState(number, state string) {
	w.Helper()
	w.check(w.shop.Update(w.Context(), number, func(o *sandbox.Order) { o.State = state }))
}

func (w *world) state(number string) string { return must(w.shop.Order(w.Context(), number)).State }

// start begins a payment in EUR for the order. Its webhooks are lost, so only a resend changes the shop.
func (w *world) start(order string, at time.Time, cents int64, options ...fakestripe.Option) *fakestripe.Payment {
	if order != "" {
		options = append(options, fakestripe.Order(order))
	}
	return w.stripe.Create(at, cents, "eur", append(options, fakestripe.LostWebhooks())...)
}

// pay collects the amount two hours ago.
func (w *world) pay(order string, cents int64, options ...fakestripe.Option) *fakestripe.Payment {
	return w.start(order, w.ago(2*hour), cents, options...).Succeed(w.ago(2 * hour))
}

func (w *world) write(name, text string) {
	w.Helper()
	w.check(os.WriteFile(filepath.Join(w.dir, name), []byte(text), 0o600))
}

func (w *world) configuration() string {
	providers := fmt.Sprintf(`stripe:
    type: stripe
    api_key: ${STRIPE_KEY}
    base_url: %s
    rate_limit: 2000
    %s
  %s`, w.stripe.URL, w.stripeSettings, w.moreProviders)
	return fmt.Sprintf(`store: ${STORE}
orders:
  database: ${SHOP_URL}
  query: %q
  statuses: %s
providers:
  %s
slack: {token: "${SLACK_TOKEN}", channel: "#payments", api_url: %q%s}
%s
`, w.query, sandbox.Statuses, cmp.Or(w.onlyProviders, providers), w.slack.APIURL, w.slackSettings, w.settings)
}

// outcome is what a command left behind.
type outcome struct {
	code           int
	stdout, stderr string
}

// command runs payrecon with the world's configuration.
func (w *world) command(args ...string) outcome {
	w.write("payrecon.yaml", w.configuration())
	return w.commandAsConfigured(args...)
}

func (w *world) commandAsConfigured(args ...string) outcome {
	var stdout, stderr bytes.Buffer
	a := app{stdout: &stdout, stderr: &stderr, now: w.now, lookupEnv: func(name string) (string, bool) {
		value, ok := w.env[name]
		return value, ok
	}}
	code := a.main(w.Context(), args)
	return outcome{code, stdout.String(), stderr.String()}
}

// result is the JSON of run and order, declared apart from the code that writes it.
type result struct {
	outcome
	t        *testing.T
	Complete bool
	DryRun   bool `json:"dry_run"`
	Window   struct{ From, To time.Time }
	Problems []struct{ Source, Error string }
	Counts   struct {
		Orders, Payments, Matched, Mismatched, Unchecked, Excluded int
		InFlight                                                   int `json:"in_flight"`
	}
	Totals []struct {
		Currency    string
		ProviderNet decimal.Decimal `json:"provider_net"`
		OrdersNet   decimal.Decimal `json:"orders_net"`
		Explained   map[string]string
		Unexplained decimal.Decimal
	}
	Findings, Cleared []finding
	Notes, Incidents  []string
	Found             bool
	Groups            []struct {
		Standing, Charged, Summary string
		SafeToShip                 string `json:"safe_to_ship"`
		Timeline                   []struct{ What string }
	}
}

type finding struct {
	Link                                                                                     string
	Case, Kind, Rule, Action, Severity, Outcome, Provider, Currency, Difference, Explanation string
	New                                                                                      bool
	OrderID                                                                                  string   `json:"order_id"`
	PaymentIDs                                                                               []string `json:"payment_ids"`
	NextStep                                                                                 string   `json:"next_step"`
}

// json runs a command that must exit with the code, and checks that every cent is explained.
func (w *world) json(code int, args ...string) *result {
	w.Helper()
	r := &result{outcome: w.command(append(args, "--format", "json")...), t: w.T}
	if err := json.Unmarshal([]byte(r.stdout), r); err != nil || r.code != code {
		w.Fatalf("payrecon %s: exit %d, want %d (%v)\n%s%s", strings.Join(args, " "), r.code, code, err, r.stdout, r.stderr)
	}
	for _, total := range r.Totals {
		rest := total.ProviderNet.Sub(total.OrdersNet)
		for _, amount := range total.Explained {
			rest = rest.Sub(decimal.RequireFromString(amount))
		}
		if !rest.IsZero() || !total.Unexplained.IsZero() {
			w.Errorf("%s %s is unexplained:\n%s", total.Currency, rest, r.stdout)
		}
	}
	return r
}

func (w *world) run(args ...string) *result {
	w.Helper()
	return w.json(exitComplete, append([]string{"run"}, args...)...)
}

// finds checks all findings, each given as "order kind difference outcome".
func (r *result) finds(want ...string) *result {
	r.t.Helper()
	var got []string
	for _, f := range r.Findings {
		got = append(got, strings.TrimSpace(strings.Join([]string{f.OrderID, f.Kind, f.Difference, f.Outcome}, " ")))
	}
	slices.Sort(got)
	want = slices.Sorted(slices.Values(want))
	if !slices.Equal(got, want) {
		r.t.Fatalf("findings are %q, want %q\n%s", got, want, r.stdout)
	}
	return r
}

// counts checks the groups that are not findings.
func (r *result) counts(matched, inFlight, unchecked int) *result {
	r.t.Helper()
	if c := r.Counts; c.Matched != matched || c.InFlight != inFlight || c.Unchecked != unchecked {
		r.t.Fatalf("want %d matched, %d in flight and %d unchecked:\n%s", matched, inFlight, unchecked, r.stdout)
	}
	return r
}

func (r *result) explains(parts ...string) *result {
	r.t.Helper()
	contains(r.t, r.Findings[0].Explanation+" "+r.Findings[0].NextStep, parts...)
	return r
}

func contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func (w *world) resends(want int) {
	w.Helper()
	equal(w, "the number of resends", len(w.stripe.Resends()), want)
}

// lastSummary is the newest message in Slack, as text.
func (w *world) lastSummary() string {
	w.Helper()
	summaries := w.slack.Summaries()
	if len(summaries) == 0 {
		w.Fatal("nothing was posted to Slack")
	}
	return summaries[len(summaries)-1].Render()
}
