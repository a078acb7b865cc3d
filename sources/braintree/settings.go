// Package braintree reads payments and disbursements through Braintree's GraphQL API, and subscriptions through its XML gateway.
package braintree

import (
	"cmp"
	"encoding/base64"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	production = "https://payments.braintree-api.com"
	sandbox    = "https://payments.sandbox.braintree-api.com"
)

// gateways are the XML gateways of Braintree's environments. Any other base_url serves both APIs.
var gateways = map[string]string{
	production: "https://api.braintreegateway.com",
	sandbox:    "https://api.sandbox.braintreegateway.com",
}

type Settings struct {
	sources.Common `yaml:",inline"`

	MerchantID       string       `yaml:"merchant_id"`
	PublicKey        string       `yaml:"public_key"`
	PrivateKey       secret.Value `yaml:"private_key"`
	MerchantAccounts []string     `yaml:"merchant_accounts"` // if set, other accounts' payments are excluded
	GrossPayouts     bool         `yaml:"gross_payouts"`     // the books hold each disbursement before fees and disputes
	BaseURL          string       `yaml:"base_url"`
	RateLimit        float64      `yaml:"rate_limit"`
}

func Defaults() sources.Settings {
	return &Settings{BaseURL: production, RateLimit: 10}
}

func (s *Settings) Mode() sources.Mode {
	return sources.ModeByHost(s.BaseURL, "payments.braintree-api.com", "payments.sandbox.braintree-api.com")
}

// Provider reads one gateway, with all its merchant accounts.
type Provider struct {
	settings         Settings
	env              sources.Env
	graphQL, gateway *sources.Client
	resultCap        int
	lastBilled       billedSubscriptions
}

var keyShape = regexp.MustCompile(`^[\w-]+$`)

func (s *Settings) Open(env sources.Env) (_ reconcile.Provider, err error) {
	const where = ", from the Control Panel's API page"
	p := &Provider{settings: *s, env: env, resultCap: resultCap}
	merchant, public, private := strings.TrimSpace(s.MerchantID), strings.TrimSpace(s.PublicKey), strings.TrimSpace(string(s.PrivateKey))
	switch {
	case !keyShape.MatchString(merchant):
		return nil, &sources.SettingError{Setting: "merchant_id", Remedy: "give the merchant ID" + where}
	case !keyShape.MatchString(public):
		return nil, &sources.SettingError{Setting: "public_key", Remedy: "give the public key" + where}
	case !keyShape.MatchString(private):
		return nil, &sources.SettingError{Setting: "private_key", Remedy: "give the private key" + where}
	}
	p.settings.PublicKey = public
	basic := base64.StdEncoding.EncodeToString([]byte(public + ":" + private))
	// Braintree's documentation gives the address with its path.
	base := strings.TrimSuffix(strings.TrimRight(s.BaseURL, "/"), graphQLPath)
	api := sources.API{
		BaseURL:   base,
		RateLimit: s.RateLimit,
		Header: http.Header{
			"Authorization": {"Basic " + basic}, "Braintree-Version": {"2019-01-01"}, "Content-Type": {"application/json"},
		},
		Secrets:    []secret.Value{secret.Value(private), secret.Value(basic)},
		Credential: "providers." + env.Name + ".private_key",
		Remedy:     "check public_key and merchant_id too, that base_url is the keys' environment, and the permissions in docs/providers/braintree.md",
		Inspect:    inspect,
		Transport:  env.Transport,
		Pace:       env.Pace,
		Now:        env.Now,
	}
	if p.graphQL, err = sources.NewClient(api); err != nil {
		return nil, err
	}
	api.BaseURL = cmp.Or(gateways[base], base) + "/merchants/" + merchant
	api.Header = http.Header{
		"Authorization": {"Basic " + basic}, "X-Apiversion": {"6"}, "Content-Type": {"application/xml"}, "Accept": {"application/xml"},
	}
	p.gateway, err = sources.NewClient(api)
	return p, err
}

func (p *Provider) ClockLead() time.Duration {
	return cmp.Or(p.graphQL.ClockLead(), p.gateway.ClockLead())
}

func (*Provider) Abilities() reconcile.Abilities {
	return reconcile.Abilities{Lists: true}
}

// isOtherShops reports whether the merchant account is another shop's.
func (p *Provider) isOtherShops(account string) bool {
	return len(p.settings.MerchantAccounts) > 0 && !slices.Contains(p.settings.MerchantAccounts, account)
}
