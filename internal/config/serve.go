package config

import (
	"net/url"
	"strings"

	"payrecon/internal/secret"
)

// Serve is the `serve:` section.
type Serve struct {
	// Listen is the address of the review pages, the metrics and the health check.
	Listen string `yaml:"listen"`
	// MetricsListen, if set, serves the metrics and the health check alone, so that they can be public while the pages are not.
	MetricsListen string `yaml:"metrics_listen"`
	// URL is where people reach the pages, with no slash at its end. Slack links to it.
	URL  string `yaml:"url"`
	OIDC *OIDC  `yaml:"oidc"` // nil for the secret link
	// Tokens open the API. A token's name stands for its caller in a case's history.
	Tokens map[string]Token `yaml:"tokens"`
}

// Token is a caller of the API.
type Token struct {
	Secret secret.Value `yaml:"secret"`
	Role   string       `yaml:"role"`
}

// OIDC is the sign-in of the review pages.
type OIDC struct {
	Issuer       string       `yaml:"issuer"`
	ClientID     string       `yaml:"client_id"`
	ClientSecret secret.Value `yaml:"client_secret"`
	Scopes       []string     `yaml:"scopes"`
	NameClaim    string       `yaml:"name_claim"`
	GroupsClaim  string       `yaml:"groups_claim"`
	// Each role lists names, group:NAME and domain:NAME.
	Viewers   []string `yaml:"viewers"`
	Reviewers []string `yaml:"reviewers"`
	Approvers []string `yaml:"approvers"`
}

func (c *Config) checkServe() error {
	for name := range c.Serve.Tokens {
		if !identifier.MatchString(name) {
			return c.root.At("serve.tokens").Errorf("for a token's name, " + identifierRemedy)
		}
	}
	c.Serve.URL = strings.TrimSuffix(c.Serve.URL, "/")
	if c.Serve.URL == "" {
		return nil
	}
	if u, err := url.Parse(c.Serve.URL); err != nil || u.Hostname() == "" || c.Serve.URL != "https://"+u.Host && c.Serve.URL != "http://"+u.Host {
		return c.root.At("serve.url").Errorf("write the pages' address with no path, such as https://payrecon.shop.example")
	}
	return nil
}
