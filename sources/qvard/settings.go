// Package qvard looks up a shop's crypto payments at Qvard, which cannot list them.
package qvard

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

type Settings struct {
	sources.Common `yaml:",inline"`

	APIKey       secret.Value `yaml:"api_key"`
	BaseURL      string       `yaml:"base_url"`
	RateLimit    float64      `yaml:"rate_limit"`
	LookupBy     Key          `yaml:"lookup_by"`
	PaidAmountIn Unit         `yaml:"paid_amount_in"`
	Signature    Layout       `yaml:"signature"`
}

// Key is what Qvard knows a payment by.
type Key string

const (
	PaymentID Key = "payment_id" // what Qvard returned at creation, and the shop stored
	OrderID   Key = "order_id"   // what the shop sent at creation
)

// Unit is what paidAmount counts. Qvard does not say, so it is blank until the user does.
type Unit string

const (
	InCurrency Unit = "currency"
	InToken    Unit = "token"
)

func Defaults() sources.Settings {
	return &Settings{BaseURL: "https://api.qvard.com", RateLimit: 5, LookupBy: PaymentID}
}

type Provider struct {
	webhooks
	client   *sources.Client
	memory   reconcile.Memory
	unit     Unit
	progress func(int)
	early    sources.EarlyIDs
}

var keyShape = regexp.MustCompile(`^qvard_sk_[[:graph:]]+$`)

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	key := secret.Value(strings.TrimSpace(string(s.APIKey)))
	switch {
	case !keyShape.MatchString(string(key)):
		return nil, sources.BadSetting("api_key", "give the secret key (qvard_sk_…) from Shop settings > API keys; rotate an older key there")
	case s.LookupBy != PaymentID && s.LookupBy != OrderID:
		return nil, sources.BadSetting("lookup_by", "write payment_id or order_id")
	case s.PaidAmountIn != "" && s.PaidAmountIn != InCurrency && s.PaidAmountIn != InToken:
		return nil, sources.BadSetting("paid_amount_in", "write currency or token, or leave it out")
	case s.Signature == Layout{} && s.Fix.Via == sources.Replay:
		return nil, sources.BadSetting("signature", "%v", errNoLayout)
	}
	if err := s.Signature.check(); err != nil && s.Signature != (Layout{}) {
		return nil, err
	}
	client, err := sources.NewClient(sources.API{
		BaseURL:    s.BaseURL,
		RateLimit:  s.RateLimit,
		Transport:  env.Transport,
		Pace:       env.Pace,
		Now:        env.Now,
		Header:     http.Header{"Authorization": {"Bearer " + string(key)}, "Accept": {"application/json"}},
		Explain:    explain,
		Secrets:    []secret.Value{key},
		OnlyGET:    true, // the key can also pay out
		Credential: "providers." + env.Name + ".api_key",
		Remedy:     "use the current secret key from Shop settings > API keys",
	})
	if err != nil {
		return nil, err
	}
	return &Provider{webhooks{s.Signature, s.LookupBy}, client, env.Memory, s.PaidAmountIn, env.Progress, sources.EarlyIDs{Env: env}}, nil
}

func (p *Provider) ClockLead() time.Duration { return p.client.ClockLead() }

func (p *Provider) Abilities() reconcile.Abilities {
	a := reconcile.Abilities{WatchUnpaid: true, BlindSpots: []string{
		"cannot list payments: payments without an order are not detected",
		"does not show refunds",
	}}
	if p.unit != InCurrency {
		a.BlindSpots = append(a.BlindSpots, "states no exchange rate: an overpayment that it counts in coins is not detected")
	}
	return a
}
