// Package stripe reads a Stripe account's payments, subscriptions and payouts, and has Stripe resend their completion events.
package stripe

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// apiVersion fixes the shape of the replies, whatever the account's own version is.
const apiVersion = "2026-09-30.endive"

type Settings struct {
	sources.Common `yaml:",inline"`

	APIKey    secret.Value     `yaml:"api_key"`
	BaseURL   string           `yaml:"base_url"`
	Account   string           `yaml:"account"` // a connected account, read with the platform's key
	OrderID   Places           `yaml:"order_id"`
	Only      map[Place]string `yaml:"only"`
	RateLimit float64          `yaml:"rate_limit"`
	// SiteURL is the WordPress site whose orders these are, for an account that other sites use too.
	SiteURL string `yaml:"site_url"`
	// RenewalEvent is for an endpoint that subscribes to both events of a paid invoice, and acts on one.
	RenewalEvent string `yaml:"renewal_event"`
}

func Defaults() sources.Settings {
	return &Settings{BaseURL: "https://api.stripe.com", OrderID: Places{"metadata.order_id"}, RateLimit: 20}
}

// Provider reads one Stripe account.
type Provider struct {
	settings Settings
	env      sources.Env
	client   *sources.Client
	links    sources.Links
	events   *eventLog
}

var (
	keyShape     = regexp.MustCompile(`^[[:graph:]]+$`)
	accountShape = regexp.MustCompile(`^(acct_\w+)?$`)
)

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	key := secret.Value(strings.TrimSpace(string(s.APIKey)))
	switch {
	case !keyShape.MatchString(string(key)) || strings.HasPrefix(string(key), "pk_") || strings.HasPrefix(string(key), "whsec_"):
		return nil, sources.BadSetting("api_key", "give a restricted (rk_…) or secret (sk_…) key from the Dashboard's API keys page")
	case !accountShape.MatchString(s.Account):
		return nil, sources.BadSetting("account", "give a connected account's id (acct_…), or leave it out")
	case len(s.OrderID) == 0:
		return nil, sources.BadSetting("order_id", "name at least one of %s", placeNames)
	case s.Fix.Event != "" && !slices.Contains(completionEvents, s.Fix.Event):
		return nil, sources.BadSetting("fix.event", "%q does not complete a payment; use one of %s", s.Fix.Event, strings.Join(completionEvents, ", "))
	case s.RenewalEvent != "" && !slices.Contains(renewalEvents, s.RenewalEvent):
		return nil, sources.BadSetting("renewal_event", "%q does not tell of a paid invoice; use %s", s.RenewalEvent, strings.Join(renewalEvents, " or "))
	}
	for _, place := range s.OrderID {
		if !place.valid() {
			return nil, sources.BadSetting("order_id", "%q is not a place on a payment; use %s", place, placeNames)
		}
	}
	for place := range s.Only {
		if !place.valid() {
			return nil, sources.BadSetting("only", "%q is not a place on a payment; use %s", place, placeNames)
		}
	}
	client, err := sources.NewClient(sources.API{
		BaseURL:     s.BaseURL,
		RateLimit:   s.RateLimit,
		Header:      http.Header{"Authorization": {"Bearer " + string(key)}, "Stripe-Version": {apiVersion}},
		Secrets:     []secret.Value{key},
		Credential:  "providers." + env.Name + ".api_key",
		Remedy:      "use a current key of this account, with the permissions listed in docs/providers/stripe.md",
		RetryHeader: "Stripe-Should-Retry",
		Explain:     explain,
		Transport:   env.Transport,
		Pace:        env.Pace,
		Now:         env.Now,
	})
	if err != nil {
		return nil, err
	}
	return &Provider{*s, env, client, sources.Links{Memory: env.Memory}, &eventLog{}}, nil
}

func (p *Provider) ClockLead() time.Duration { return p.client.ClockLead() }

func (*Provider) Abilities() reconcile.Abilities { return reconcile.Abilities{Lists: true} }
