package braintree

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
	"payrecon/sources"
)

var (
	now      = time.Date(2026, 12, 15, 2, 0, 30, 0, time.UTC)
	lastDay  = reconcile.Window{From: now.Add(-day), To: now}
	today    = now.Add(-time.Hour)
	lastWeek = now.Add(-7 * day)
	env      = sources.Env{Name: "cards", Now: func() time.Time { return now }, Progress: func(int) {}}
)

func settingsFor(url string) *Settings {
	return &Settings{MerchantID: fake.MerchantID, PublicKey: fake.PublicKey, PrivateKey: fake.PrivateKey, BaseURL: url, RateLimit: 5000}
}

// gateway is a provider and its fake.
type gateway struct {
	*fake.Server
	t        *testing.T
	provider *Provider
}

func newGateway(t *testing.T, options fake.Options) *gateway {
	t.Helper()
	t.Parallel()
	server := fake.Start(options)
	t.Cleanup(server.Close)
	return &gateway{server, t, must(settingsFor(server.URL + "/graphql").Open(env)).(*Provider)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (g *gateway) sell(at time.Time, order string, statuses ...string) *fake.Transaction {
	if len(statuses) == 0 {
		statuses = fake.Paid
	}
	return g.Charge(at, fake.Sale{OrderID: order, Amount: "100.00", Currency: "EUR"}, statuses...)
}

func (g *gateway) list() (reconcile.Listing, error) {
	return g.provider.List(g.t.Context(), reconcile.ListRequest{Window: lastDay})
}

// checkPayments checks all payments, each given as "order status captured net".
func checkPayments(t *testing.T, batches []*reconcile.Payments, want ...string) {
	t.Helper()
	var got []string
	for _, batch := range batches {
		for p := range batch.All {
			got = append(got, fmt.Sprintf("%s %s %s %s%s", p.OrderRef, p.Status, p.Captured.Format(2), p.Net().Format(2), p.Invalid))
		}
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("payments are\n%q, want\n%q", got, want)
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for setting, spoil := range map[string]func(*Settings){
		"merchant_id": func(s *Settings) { s.MerchantID = "a/b" },
		"public_key":  func(s *Settings) { s.PublicKey = "" },
		"private_key": func(s *Settings) { s.PrivateKey = "public:private" },
		"base_url":    func(s *Settings) { s.BaseURL = "127.0.0.1" },
	} {
		settings := settingsFor("http://127.0.0.1")
		spoil(settings)
		_, err := settings.Open(env)
		if bad, ok := errors.AsType[*sources.SettingError](err); !ok || bad.Setting != setting {
			t.Errorf("%s: got %v", setting, err)
		}
	}
}

func TestOtherMerchantAccountsAreExcluded(t *testing.T) {
	g := newGateway(t, fake.Options{})
	g.provider.settings.MerchantAccounts = []string{"ours"}
	for _, account := range []string{"ours", "theirs"} {
		g.Charge(today, fake.Sale{OrderID: account, Amount: "1.00", Currency: "EUR", MerchantAccount: account}, fake.Paid...)
	}
	excluded := map[string]bool{}
	for p := range must(g.list()).Payments[0].All {
		excluded[p.OrderRef] = p.Excluded
	}
	if len(excluded) != 2 || excluded["ours"] || !excluded["theirs"] {
		t.Errorf("excluded: %v", excluded)
	}
}
