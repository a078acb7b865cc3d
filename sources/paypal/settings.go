// Package paypal reads a PayPal account through its REST API or its exports, and has PayPal resend completion events.
package paypal

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// Place is a field of a payment that may hold the order's id.
type Place string

const (
	InvoiceID Place = "invoice_id"
	CustomID  Place = "custom_id"
)

type Settings struct {
	sources.Common `yaml:",inline"`

	ClientID     string       `yaml:"client_id"`
	ClientSecret secret.Value `yaml:"client_secret"`
	BaseURL      string       `yaml:"base_url"`
	RateLimit    float64      `yaml:"rate_limit"`
	OrderID      []Place      `yaml:"order_id"`
	// Exclude lists the event codes of payments that are not this shop's, or that another provider reports.
	Exclude []string `yaml:"exclude"`
}

func Defaults() sources.Settings {
	return &Settings{BaseURL: "https://api-m.paypal.com", RateLimit: 10, OrderID: []Place{InvoiceID, CustomID}}
}

// Provider reads one PayPal account.
type Provider struct {
	settings Settings
	env      sources.Env
	client   *sources.Client
	links    sources.Links
	scheme   *scheme
}

var paymentCode = regexp.MustCompile(`^T00\d\d$`)

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	id, key := strings.TrimSpace(s.ClientID), secret.Value(strings.TrimSpace(string(s.ClientSecret)))
	switch {
	case id == "":
		return nil, sources.BadSetting("client_id", "give the client id of the REST app that takes the shop's payments")
	case key == "":
		return nil, sources.BadSetting("client_secret", "give the secret of the REST app that takes the shop's payments")
	case len(s.OrderID) == 0:
		return nil, sources.BadSetting("order_id", "name invoice_id, custom_id or both")
	}
	for _, place := range s.OrderID {
		if place != InvoiceID && place != CustomID {
			return nil, sources.BadSetting("order_id", "%q is not a place on a payment; use invoice_id or custom_id", place)
		}
	}
	for _, code := range s.Exclude {
		if !paymentCode.MatchString(code) {
			return nil, sources.BadSetting("exclude", "%q is not the event code of a payment; use one such as T0003", code)
		}
	}
	client, err := sources.NewClient(sources.API{
		BaseURL:    s.BaseURL,
		RateLimit:  s.RateLimit,
		OAuth:      &sources.OAuth{Path: "/v1/oauth2/token", ClientID: id, ClientSecret: key},
		Secrets:    []secret.Value{key},
		Credential: "providers." + env.Name + ".client_secret",
		Remedy:     "check client_id and base_url (live or sandbox), and give the app the features listed in docs/providers/paypal.md",
		Explain:    explain,
		Transport:  env.Transport,
		Pace:       env.Pace,
		Now:        env.Now,
	})
	if err != nil {
		return nil, err
	}
	return &Provider{*s, env, client, sources.Links{Memory: env.Memory}, &scheme{client: client, places: s.OrderID}}, nil
}

func (p *Provider) ClockLead() time.Duration { return p.client.ClockLead() }

func (*Provider) Abilities() reconcile.Abilities {
	return reconcile.Abilities{Lists: true, BlindSpots: []string{
		"lists payments 3 hours late: a newer one is seen only if its order stores its id, and otherwise by a later run",
	}}
}

func explain(body []byte) (code, message string) {
	var failure struct {
		Name, Message string
		OAuth         string `json:"error_description"`
	}
	_ = json.Unmarshal(body, &failure) // a proxy's page has nothing to quote
	return failure.Name, strings.TrimSpace(failure.Name + " " + failure.Message + failure.OAuth)
}

// get reads one object, and reports whether PayPal has it.
func (p *Provider) get(ctx context.Context, collection, id string, reply identified) (bool, error) {
	return p.getWith(ctx, collection, id, nil, reply)
}

func (p *Provider) getWith(ctx context.Context, collection, id string, query url.Values, reply identified) (bool, error) {
	err := p.client.Read(ctx, sources.Request{Path: collection + "/" + url.PathEscape(id), Endpoint: collection, Query: query}, reply)
	// A 404 without one of PayPal's names for it is a proxy's, or a wrong base_url.
	if code, _ := sources.NotFound(err); code != "" {
		return false, nil
	}
	if err == nil && reply.identity() != id {
		err = fmt.Errorf("GET %s/%s: the reply does not hold that object", collection, id)
	}
	return err == nil, err
}
