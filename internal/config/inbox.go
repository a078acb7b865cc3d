package config

import (
	"slices"
	"time"

	"payrecon/internal/duration"
	"payrecon/internal/secret"
)

// Inbox is the `inbox:` section. Without Listen there is no inbox.
type Inbox struct {
	Listen string `yaml:"listen"`
	// Secrets are, by provider, those that it may sign with. The default is its webhook.secret.
	Secrets map[string][]secret.Value `yaml:"secrets"`
	// Workers is how many of one provider's events a process delivers at once.
	Workers      int           `yaml:"workers"`
	KeepPayloads time.Duration `yaml:"keep_payloads"`
	KeepEvents   time.Duration `yaml:"keep_events"`
}

func defaultInbox() Inbox {
	return Inbox{Workers: 8, KeepPayloads: 30 * duration.Day, KeepEvents: 400 * duration.Day}
}

// Received reports whether the inbox takes the provider's notifications.
func (c *Config) Received(p Provider) bool {
	return c.Inbox.Listen != "" && p.Settings.Shared().Webhook.URL != ""
}

func (c *Config) checkInbox() error {
	in := &c.Inbox
	switch {
	case c.root.At("inbox").Blank():
		return nil
	case in.Listen == "":
		return c.root.At("inbox.listen").Errorf("missing; write a host and a port, such as 127.0.0.1:8081")
	case !slices.ContainsFunc(c.Providers, c.Received):
		return c.root.At("inbox").Errorf("has nowhere to deliver; give a provider `webhook: {url: …, secret: …}`, the shop's own handler")
	case in.Workers < 1 || in.Workers > 64:
		return c.root.At("inbox.workers").Errorf("use a number from 1 to 64")
	case in.KeepPayloads < duration.Day:
		return c.root.At("inbox.keep_payloads").Errorf("must be at least 1d, since an event cannot be delivered without its payload")
	case in.KeepEvents < in.KeepPayloads:
		return c.root.At("inbox.keep_events").Errorf("must be at least as long as keep_payloads")
	}
	for name, secrets := range in.Secrets {
		switch setting := c.root.At("inbox.secrets." + name); {
		case !slices.ContainsFunc(c.Providers, func(p Provider) bool { return p.Name == name && c.Received(p) }):
			return setting.Errorf("is not the name of a provider that has a webhook.url")
		case len(secrets) == 0 || len(secrets) > 2 || slices.Contains(secrets, ""):
			return setting.Errorf("list one secret, or two during a rotation")
		}
	}
	return nil
}
