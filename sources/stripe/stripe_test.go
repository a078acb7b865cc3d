package stripe

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/strictyaml"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

var (
	now       = time.Date(2026, 6, 15, 12, 0, 0, 0, time.UTC)
	today     = now.Add(-3 * time.Hour)
	lastWeek  = now.AddDate(0, 0, -7)
	march     = now.AddDate(0, -3, 0)
	lastNight = reconcile.Window{From: now.Add(-24 * time.Hour), To: now}
)

func start(t *testing.T) *fake.Server {
	t.Parallel()
	server := fake.Start(fake.Options{Now: func() time.Time { return now }})
	t.Cleanup(server.Close)
	return server
}

// tryOpen applies settings written as in payrecon.yaml.
func tryOpen(baseURL, config string) (reconcile.Provider, error) {
	settings := Defaults()
	for _, text := range []string{fmt.Sprintf("{api_key: %s, base_url: %q, rate_limit: 1000}", fake.LiveKey, baseURL), "{" + config + "}"} {
		node, err := strictyaml.Parse("payrecon.yaml", []byte(text), nil)
		if err != nil {
			return nil, err
		}
		if err := node.Decode(settings); err != nil {
			return nil, err
		}
	}
	return settings.Open(sources.Env{
		Name: "stripe", Now: func() time.Time { return now }, Progress: func(int) {},
		Memory: &sourcetest.Memory{},
	})
}

func open(t *testing.T, baseURL, config string) *Provider {
	t.Helper()
	provider, err := tryOpen(baseURL, config)
	if err != nil {
		t.Fatal(err)
	}
	opened, _ := provider.(*Provider)
	return opened
}

func byPaymentID(batches []*reconcile.Payments) map[string]reconcile.Payment {
	all := map[string]reconcile.Payment{}
	for _, batch := range batches {
		for p := range batch.All {
			copied := *p
			copied.AltIDs = slices.Clone(p.AltIDs)
			all[p.ID] = copied
		}
	}
	return all
}

func list(t *testing.T, p *Provider, window reconcile.Window) map[string]reconcile.Payment {
	t.Helper()
	listing, err := p.List(t.Context(), reconcile.ListRequest{Window: window})
	if err != nil {
		t.Fatal(err)
	}
	return byPaymentID(listing.Payments)
}

func look(t *testing.T, p *Provider, queries ...reconcile.Query) (map[string]reconcile.Payment, []reconcile.Doubt) {
	t.Helper()
	answer, err := p.Lookup(t.Context(), queries)
	if err != nil {
		t.Fatal(err)
	}
	return byPaymentID(answer.Payments), answer.Doubts
}

func forOrder(ref string, created time.Time) reconcile.Query {
	return reconcile.Query{Keys: reconcile.Keys{OrderRefs: []string{ref}}, Created: created, Changed: created}
}

func forIDs(ids ...string) reconcile.Query {
	return reconcile.Query{Keys: reconcile.Keys{PaymentIDs: ids}}
}

func TestBadSettingsAreNamed(t *testing.T) {
	for config, want := range map[string]string{
		`api_key: pk_live_abc`:               "api_key: ",
		`account: shop`:                      "account: ",
		`order_id: order_id`:                 `order_id: "order_id" is not a place`,
		`order_id: [description, metadata.]`: `order_id: "metadata." is not a place`,
		`only: {site: x}`:                    `only: "site" is not a place`,
		`rate_limit: 0`:                      "rate_limit: ",
		`fix: {via: resend}`:                 "fix.webhook_endpoint: ",
		`fix: {webhook_endpoint: we_1, event: charge.refunded}`: "fix.event: ",
	} {
		provider, err := tryOpen("http://127.0.0.1:1", config)
		if resender, ok := provider.(sources.Resender); ok {
			_, err = resender.Resender()
		}
		if !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s…", config, err, want)
		}
	}
}
