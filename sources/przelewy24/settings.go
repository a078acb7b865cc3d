// Package przelewy24 reads a Przelewy24 account's transactions and refunds, and writes its payment notification.
// It never calls verify, which would settle the money and keep the shop from hearing of it.
package przelewy24

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

type Settings struct {
	sources.Common `yaml:",inline"`

	PosID      int64        `yaml:"pos_id"`
	MerchantID int64        `yaml:"merchant_id"` // PosID if left out
	APIKey     secret.Value `yaml:"api_key"`
	BaseURL    string       `yaml:"base_url"`
	RateLimit  float64      `yaml:"rate_limit"`
	// These say which of the services that Przelewy24 enables on request the account has.
	History      bool `yaml:"history"`
	Refunds      bool `yaml:"refunds"`
	BatchDetails bool `yaml:"batch_details"`

	OrderIDSeparator sources.Separator `yaml:"order_id_separator"`
}

func Defaults() sources.Settings {
	return &Settings{BaseURL: "https://secure.przelewy24.pl", RateLimit: 10, Refunds: true}
}

func (s *Settings) Mode() sources.Mode {
	return sources.ModeByHost(s.BaseURL, "secure.przelewy24.pl", "sandbox.przelewy24.pl")
}

// Provider reads one point of sale.
type Provider struct {
	settings Settings
	env      sources.Env
	client   *sources.Client
	links    sources.Links
	early    sources.EarlyIDs
	zone     *time.Location // of its timestamps, which state none
}

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	key := secret.Value(strings.TrimSpace(string(s.APIKey)))
	switch {
	case s.PosID <= 0:
		return nil, &sources.SettingError{Setting: "pos_id", Remedy: "give the number with which you log in to the panel"}
	case key == "":
		return nil, &sources.SettingError{Setting: "api_key", Remedy: "give the panel's API key (klucz do raportów), not the CRC key"}
	}
	zone, err := time.LoadLocation("Europe/Warsaw")
	if err != nil {
		return nil, err
	}
	basic := base64.StdEncoding.EncodeToString(fmt.Appendf(nil, "%d:%s", s.PosID, string(key)))
	client, err := sources.NewClient(sources.API{
		// Przelewy24's documentation gives the address both with and without the version.
		BaseURL:    strings.TrimSuffix(strings.TrimRight(s.BaseURL, "/"), "/api/v1") + "/api/v1",
		RateLimit:  s.RateLimit,
		Header:     http.Header{"Authorization": {"Basic " + basic}},
		Secrets:    []secret.Value{key, secret.Value(basic)},
		Credential: "providers." + env.Name + ".api_key",
		Remedy:     "check pos_id and the key, and that the panel's API settings allow this machine's IP address",
		Explain:    explain,
		OnlyGET:    true,
		Transport:  env.Transport,
		Pace:       env.Pace,
		Now:        env.Now,
	})
	if err != nil {
		return nil, err
	}
	p := &Provider{*s, env, client, sources.Links{Memory: env.Memory}, sources.EarlyIDs{Env: env}, zone}
	p.settings.MerchantID = cmp.Or(s.MerchantID, s.PosID)
	return p, nil
}

func (p *Provider) ClockLead() time.Duration { return p.client.ClockLead() }

func (p *Provider) Abilities() reconcile.Abilities {
	a := reconcile.Abilities{Lists: p.settings.History, BlindSpots: []string{"has no dispute data: chargebacks are not detected"}}
	if !a.Lists {
		a.WatchUnpaid = true
		a.WatchPaid = true
		a.BlindSpots = append(a.BlindSpots, "cannot list payments without the history report: "+
			"payments without an order, and second payments, are not detected, and refunds are found late")
	}
	if !p.settings.Refunds {
		a.BlindSpots = append(a.BlindSpots, "cannot read refunds: a partial refund is not seen")
	}
	return a
}

func (*Provider) Routes() (allowed []sources.Route, because string) {
	return []sources.Route{sources.Replay}, "Przelewy24 releases the money only when the shop's own handler verifies the payment"
}

// needs adds the remedy to a refusal by a service that Przelewy24 enables on request.
func (p *Provider) needs(setting string, err error) error {
	if !isRefusal(err) {
		return err
	}
	return &reconcile.SetupError{Reason: fmt.Sprintf("%v. If those are right, ask Przelewy24 to enable this service, or set providers.%s.%s to false",
		err, p.env.Name, setting)}
}
