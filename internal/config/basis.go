package config

import (
	"net/url"
	"regexp"
	"strings"

	"payrecon/internal/duration"
	"payrecon/reconcile"
)

// shownSettings are the settings of a source that reports show, because they affect what a run finds. It is an allow-list, so that a new
// credential cannot reach a report by accident.
var shownSettings = strings.Fields(`type base_url account merchant_account merchant_accounts merchant_id pos_id path statement.path layout period late_after quiet_days
	query order_id order_id_separator lookup_by only exclude columns statuses status types providers currency amount_unit timezone grace fix.via`)

// A query may hold a connection string of its own, as one with dblink does.
var passwordInText = regexp.MustCompile(`(?i)(password\s*=\s*)(?:'+[^']*'+|[^\s']+)|(://[^/\s:@]*:)[^\s@]+(@)`)

// Basis describes the configuration, without secrets, for the evidence in reports. The caller adds the rule table.
func (c *Config) Basis() reconcile.Basis {
	b := reconcile.Basis{Shop: c.Name, Zone: c.Location.String(), Settings: []reconcile.Setting{
		{Name: "settle", Value: duration.Format(c.Settle)},
		{Name: "horizon", Value: duration.Format(c.Horizon)},
	}}
	add := func(source, section string) {
		for _, name := range shownSettings {
			value := strings.TrimSpace(c.root.At(section + "." + name).Written())
			if address, err := url.Parse(value); name == "base_url" && err == nil && address.Host != "" {
				value = address.Scheme + "://" + address.Host
			}
			if value != "" {
				b.Settings = append(b.Settings, reconcile.Setting{Source: source, Name: name, Value: passwordInText.ReplaceAllString(value, "${1}${2}[redacted]${3}")})
			}
		}
	}
	for _, section := range []string{"orders", "subscriptions", "payouts"} {
		add(section, section)
	}
	for _, p := range c.Providers {
		add(p.Name, "providers."+p.Name)
	}
	return b
}
