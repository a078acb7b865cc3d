// Package payu reads the orders and refunds of a PayU point of sale, and its statements, and writes its notification.
package payu

import (
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/statement"
)

type Settings struct {
	sources.Common `yaml:",inline"`

	PosID        string       `yaml:"pos_id"` // also the OAuth client_id
	ClientSecret secret.Value `yaml:"client_secret"`
	BaseURL      string       `yaml:"base_url"`
	RateLimit    float64      `yaml:"rate_limit"`

	OrderIDSeparator sources.Separator `yaml:"order_id_separator"`

	Path               string `yaml:"path"` // of statements, if there are any
	statement.Options  `yaml:",inline"`
	statement.Delivery `yaml:",inline"`

	Payouts PayoutSource `yaml:"payouts"`
}

func Defaults() sources.Settings { return &Settings{BaseURL: "https://secure.payu.com", RateLimit: 10} }

func (s *Settings) Mode() sources.Mode {
	return sources.ModeByHost(s.BaseURL, "secure.payu.com", "secure.snd.payu.com")
}

// Provider reads one point of sale.
type Provider struct {
	settings    Settings
	env         sources.Env
	client      *sources.Client
	links       sources.Links
	early       sources.EarlyIDs
	statements  *statement.Provider // nil without a path
	withdrawals *statement.Provider // the same files, read for payouts
}

var numberShape = regexp.MustCompile(`^\d+$`)

func (s *Settings) Open(env sources.Env) (reconcile.Provider, error) {
	clientSecret := secret.Value(strings.TrimSpace(string(s.ClientSecret)))
	switch _, globErr := filepath.Match(s.Path, ""); {
	case !numberShape.MatchString(s.PosID):
		return nil, &sources.SettingError{Setting: "pos_id", Remedy: "give the point of sale's number from the panel's configuration keys"}
	case clientSecret == "":
		return nil, &sources.SettingError{Setting: "client_secret", Remedy: "give the point of sale's OAuth client_secret, not its second key"}
	case globErr != nil:
		return nil, &sources.SettingError{Setting: "path", Remedy: "name a file or a glob, such as statements/*.csv"}
	}
	client, err := sources.NewClient(sources.API{
		BaseURL:    s.BaseURL,
		RateLimit:  s.RateLimit,
		Header:     http.Header{"Content-Type": {"application/json"}}, // required even of a GET
		OAuth:      &sources.OAuth{Path: "/pl/standard/user/oauth/authorize", ClientID: s.PosID, ClientSecret: clientSecret, InBody: true},
		Credential: "providers." + env.Name + ".client_secret",
		Remedy:     "use pos_id and the OAuth client_secret of one point of sale, and the base_url of its environment",
		Explain:    explain,
		Transport:  env.Transport,
		Pace:       env.Pace,
		Now:        env.Now,
	})
	if err != nil {
		return nil, err
	}
	p := &Provider{settings: *s, env: env, client: client, links: sources.Links{Memory: env.Memory}, early: sources.EarlyIDs{Env: env}}
	if s.Path != "" {
		if p.statements, err = statement.Open(env, statement.Path(env.Dir, s.Path), s.Options, s.Delivery, paymentLayout(s.PosID, s.OrderIDSeparator)); err != nil {
			return nil, err
		}
	}
	if err := p.openPayouts(); err != nil {
		return nil, err
	}
	return p, nil
}

func (p *Provider) ClockLead() time.Duration { return p.client.ClockLead() }

func (p *Provider) Abilities() reconcile.Abilities {
	a := reconcile.Abilities{
		Lists: p.statements != nil, RoughTimes: p.statements != nil, WatchUnpaid: true, WatchPaid: p.statements == nil,
		BlindSpots: []string{"has no dispute data: chargebacks are not detected"},
	}
	if !a.Lists {
		a.BlindSpots = append(a.BlindSpots, "cannot list payments without statements: "+
			"payments whose id no order stores, and partial captures of cards, are not detected, and refunds are found late")
	}
	return a
}

// Routes leaves only replay with statements, as the others would act on a payment that is known from a file alone.
func (p *Provider) Routes() (allowed []sources.Route, because string) {
	if p.statements != nil {
		return []sources.Route{sources.Replay}, "with statements only a replay makes sure that PayU itself still shows the payment"
	}
	return []sources.Route{sources.Replay, sources.Hook, sources.SQL}, "PayU has no call to resend a notification"
}
