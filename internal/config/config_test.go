package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/duration"
	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

type gateway struct {
	sources.Common `yaml:",inline"`
	APIKey         secret.Value            `yaml:"api_key"`
	RateLimit      int                     `yaml:"rate_limit"`
	Headers        map[string]secret.Value `yaml:"headers"`
}

func (*gateway) Open(sources.Env) (reconcile.Provider, error) { return nil, errors.ErrUnsupported }

const minimal = `orders:
  database: ${SHOP}
  query: SELECT 1
providers:
  stripe:
    type: stripe
    api_key: ${KEY}
`

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "payrecon.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	env := map[string]string{"SHOP": "postgres://shop:hunter2@127.0.0.1/shop", "KEY": "sk_hunter2", "LIMIT": "7"}
	return Load(path, func(name string) (string, bool) { value, set := env[name]; return value, set },
		map[string]func() sources.Settings{"stripe": func() sources.Settings { return &gateway{RateLimit: 20} }})
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func describe(c *Config) string {
	return fmt.Sprintln(c.Name, c.Location, c.Settle, c.Horizon, c.MinLinked, c.Fixes, c.Slack != nil, c.ProviderNames())
}

func TestDefaults(t *testing.T) {
	c := mustLoad(t, minimal+"slack:\n  # channel: later\n")
	if got := describe(c); got != "default UTC 15m0s 2160h0m0s 5 {500 30s} false [stripe]\n" || c.Rules != "" {
		t.Errorf("got %s, rules %q", got, c.Rules)
	}
	if want := "sqlite:" + filepath.Join(c.Dir, "payrecon.db"); string(c.Store) != want {
		t.Errorf("store %s, want %s", string(c.Store), want)
	}
}

func TestEverySetting(t *testing.T) {
	c := mustLoad(t, minimal+`  another: {type: stripe, rate_limit: "${LIMIT}", headers: {a: header}, webhook: {secret: signing}}
name: shop-2
timezone: Europe/Warsaw
store: postgres://127.0.0.1/store
settle: 0
horizon: ${LIMIT}d
min_linked_percent: 0
fixes: {max_per_run: 3}
rules: rules.yaml
slack: {token: xoxb, channel: "#payments"}
`)
	if got := describe(c); got != "shop-2 Europe/Warsaw 0s 168h0m0s 0 {3 30s} true [stripe another]\n" || c.Rules != filepath.Join(c.Dir, "rules.yaml") {
		t.Errorf("got %s, rules %q", got, c.Rules)
	}
	for i, want := range []int{20, 7} {
		if g, ok := c.Providers[i].Settings.(*gateway); !ok || g.RateLimit != want || g.Type != "stripe" {
			t.Errorf("provider %d: %+v", i, g)
		}
	}
	want := []secret.Value{"postgres://127.0.0.1/store", "postgres://shop:hunter2@127.0.0.1/shop", "sk_hunter2", "signing", "header", "xoxb"}
	if got := c.Secrets(); !slices.Equal(got, want) {
		t.Errorf("%d secrets, want %d in order", len(got), len(want))
	}
}

func TestStorePathsStartBesideTheFile(t *testing.T) {
	for _, store := range []string{"data/a.db", "sqlite:data/a.db", "sqlite://data/a.db"} {
		if c := mustLoad(t, minimal+"store: "+store); string(c.Store) != "sqlite:"+filepath.Join(c.Dir, "data", "a.db") {
			t.Errorf("%s: %s", store, string(c.Store))
		}
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "payrecon.yaml: providers: no provider is configured",
		"providers: {a: {type: stripe}}":      "orders: missing",
		"providers: {a: {type: strip}}":       "providers.a.type: unknown type of provider; did you mean stripe?",
		"providers: {a: {api_key: hunter2}}":  "providers.a.type: missing",
		"providers: {a/b: {type: stripe}}":    "not a usable name",
		"providers: [stripe]":                 "providers: expected `key: value` pairs",
		minimal + "  Stripe: {type: stripe}":  "only in letter case",
		minimal + "  stripe: {type: stripe}":  "payrecon.yaml:8: providers.stripe: already set on line 5",
		minimal + "    apikey: hunter2":       "payrecon.yaml:8: providers.stripe.apikey: unknown key; did you mean api_key?",
		minimal + "    rate_limit: ${KEY}":    "payrecon.yaml:8: providers.stripe.rate_limit: expected a whole number",
		minimal + "store: ${STORE}":           "payrecon.yaml:8: store: the environment variable STORE is not set",
		minimal + "store: mysql://a:hunter2@": "store: use a URL that starts with postgres://",
		minimal + "store: password=hunter2":   "store: use a URL that starts with postgres://",
		minimal + "store: ~/a.db":             "write ${HOME}",
		minimal + "timezone: Warsaw":          "such as UTC, Europe/Warsaw",
		minimal + "settle: 15":                "settle: expected a length of time",
		minimal + "horizon: 0":                "horizon: must be longer than 0",
		minimal + "name: my shop":             "name: use up to 64 letters",
		minimal + "min_linked_percent: 101":   "from 1 to 100",
		minimal + "fixes: {max_per_run: -1}":  "fixes.max_per_run: use a positive number",
	} {
		if _, err := load(t, text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\n got %v\nwant %s", strings.TrimPrefix(text, minimal), err, want)
		}
	}
	_, err := Load(filepath.Join(t.TempDir(), "absent.yaml"), nil, nil)
	if !errors.Is(err, fs.ErrNotExist) || !strings.Contains(err.Error(), "payrecon demo") {
		t.Errorf("absent file: %v", err)
	}
}

func TestLocate(t *testing.T) {
	c := mustLoad(t, minimal+"    fix:\n      via: resend\n")
	for setting, line := range map[string]int{"fix.via": 9, "fix.webhook_endpoint": 8, "base_url": 5} {
		err := c.Locate("providers.stripe", fmt.Errorf("open: %w", &sources.SettingError{Setting: setting, Remedy: "100% wrong"}))
		if want := fmt.Sprintf("%s:%d: providers.stripe.%s: 100%% wrong", c.Path, line, setting); err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if c.Locate("orders", nil) != nil || !errors.Is(c.Locate("orders", fs.ErrClosed), fs.ErrClosed) {
		t.Error("another error was changed")
	}
}

func TestDurationFlag(t *testing.T) {
	var d Duration
	if err := d.Set("7d"); err != nil || time.Duration(d) != 7*duration.Day || d.String() != "7d" || d.Set("soon") == nil {
		t.Errorf("%v, %v", d, err)
	}
}
