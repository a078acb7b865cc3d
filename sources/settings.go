// Package sources holds what all providers share: how one is configured and opened, and the HTTP client.
package sources

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
)

// Settings is one entry under `providers:`. Each provider's package has a struct with yaml tags that
// embeds Common inline, and a function that returns it filled with the defaults.
type Settings interface {
	Shared() *Common
	// Open checks the settings and builds the provider, without any I/O. A bad setting is a *SettingError.
	// The provider may be a Resender.
	Open(env Env) (reconcile.Provider, error)
}

// Common are the settings that every type of provider has.
type Common struct {
	Type    string  `yaml:"type"`
	Webhook Webhook `yaml:"webhook"`
	Fix     Fix     `yaml:"fix"`
	// DueWithin is how long after an order its money may arrive.
	DueWithin time.Duration `yaml:"due_within"`
}

func (c *Common) Shared() *Common { return c }

// Webhook is the shop's handler for the provider's notifications.
type Webhook struct {
	URL    secret.Value `yaml:"url"`
	Secret secret.Value `yaml:"secret"`
	// Username and Password are the basic authentication that the provider sends and the handler demands.
	Username string       `yaml:"username"`
	Password secret.Value `yaml:"password"`
}

// Route is a way to repair a missed completion.
type Route string

const (
	Resend Route = "resend" // the provider sends its own notification again
	Replay Route = "replay" // payrecon posts the provider's notification, signed as the provider signs it
	Hook   Route = "hook"   // payrecon posts its own message
	SQL    Route = "sql"    // payrecon runs the user's UPDATE
)

// Restricted is a provider for which some repair routes would be harmful.
type Restricted interface {
	// Routes returns the only routes allowed, and why, as a clause such as "only the shop's handler collects the money".
	Routes() (allowed []Route, because string)
}

type Fix struct {
	Via Route `yaml:"via"`

	// For Resend; Event also for Replay.
	WebhookEndpoint string `yaml:"webhook_endpoint"`
	Event           string `yaml:"event"`

	// For Hook.
	URL    secret.Value `yaml:"url"`
	Secret secret.Value `yaml:"secret"`

	// For SQL.
	Database         secret.Value `yaml:"database"`
	Statement        string       `yaml:"statement"`
	RenewalStatement string       `yaml:"renewal_statement"`
	CoversFulfilment bool         `yaml:"covers_fulfilment"`
}

// Resender is a provider whose API can send a notification again.
type Resender interface {
	// Resender checks the settings under `fix:`, without any I/O.
	Resender() (reconcile.Fixer, error)
}

// Env is what a provider is given besides its settings.
type Env struct {
	Name     string // the key under `providers:`
	Dir      string // the configuration's folder, which relative paths start from
	Location *time.Location
	Settle   time.Duration
	Horizon  time.Duration
	Now      func() time.Time
	Memory   reconcile.Memory
	Log      *slog.Logger
	// Progress is told how many more records were read. It is safe for concurrent use.
	Progress func(records int)
	// Transport stands in for the network in the simulator, and is otherwise nil.
	Transport http.RoundTripper
	// Pace, if set, is shared by all that a process opens of this account.
	Pace *Pace
}

// SettingError names a bad setting by its path below the section that was opened, such as fix.webhook_endpoint.
type SettingError struct {
	Setting string
	Remedy  string
}

// BadSetting is a *SettingError whose remedy is formatted.
func BadSetting(setting, format string, args ...any) error {
	return &SettingError{Setting: setting, Remedy: fmt.Sprintf(format, args...)}
}

func (e *SettingError) Error() string { return e.Setting + ": " + e.Remedy }

// OnItsDay handles a bare date that a provider gives as midnight in UTC. West of UTC that is the day before, so it returns local midnight
// instead. Any other time is returned as it is.
func (e *Env) OnItsDay(t time.Time) time.Time {
	year, month, day := t.UTC().Date()
	local := time.Date(year, month, day, 0, 0, 0, 0, cmp.Or(e.Location, time.UTC))
	if t.Equal(t.Truncate(24*time.Hour)) && local.After(t) {
		return local.UTC()
	}
	return t
}
