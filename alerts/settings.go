// Package alerts tells people about a run.
package alerts

import "payrecon/internal/secret"

// SlackSettings is the `slack:` section. It needs Token and Channel, or WebhookURL.
type SlackSettings struct {
	Token      secret.Value `yaml:"token"`
	Channel    string       `yaml:"channel"`
	WebhookURL secret.Value `yaml:"webhook_url"`
	APIURL     string       `yaml:"api_url"`
	// Mention is called when a critical finding is new: a user group's id, "here" or "channel".
	Mention string `yaml:"mention"`
	// Teams gives a team of the rule table its own channel.
	Teams map[string]string `yaml:"teams"`
}
