package sources

import (
	"context"
	"net/url"
	"strings"

	"payrecon/reconcile"
)

// The interfaces of this file are optional, and only `payrecon doctor` calls them. None changes anything.

// Permitted is a provider whose credential is granted resource by resource.
type Permitted interface {
	Permissions() []Permission
}

type Permission struct {
	Resource string // as the provider's panel calls it
	Topic    reconcile.Topic
	// Otherwise, if set, says in words when the permission is needed even by a shop that does not reconcile Topic.
	Otherwise string
	// Try makes the smallest read that needs it.
	Try func(ctx context.Context) error
}

// ResendTrier is a Fixer that has the provider resend an event.
type ResendTrier interface {
	// TryResend asks for an event that cannot exist. It is nil if the provider answers that there is no such event.
	TryResend(ctx context.Context) error
}

// Moded is implemented by Settings that can tell live mode from test mode.
type Moded interface{ Mode() Mode }

// Mode is blank where it is not known.
type Mode string

const (
	Live Mode = "live"
	Test Mode = "test"
)

// ModeByHost is the mode of a provider that has a host for each.
func ModeByHost(baseURL, live, test string) Mode {
	u, err := url.Parse(baseURL)
	if err != nil {
		return ""
	}
	return map[string]Mode{live: Live, test: Test}[strings.ToLower(u.Hostname())]
}

// Labelled is a provider whose payments have several places that may hold the order's id.
type Labelled interface {
	// Labels returns the value in each place, by the name that the place has in the setting order_id.
	Labels(ctx context.Context, paymentID string) (map[string]string, error)
}

// Versioned is a provider whose notifications differ from endpoint to endpoint.
type Versioned interface {
	// EndpointScheme is Scheme, with samples as the shop's own endpoint would get them.
	EndpointScheme(ctx context.Context) (Scheme, error)
}

// Registry is a provider that shows where it sends its webhooks.
type Registry interface {
	// Endpoints returns the one with the id, if there is one, or all for a blank id.
	Endpoints(ctx context.Context, id string) ([]Endpoint, error)
	// WantedEvents starts with those that complete a payment.
	WantedEvents(handler Handler) []Events
}

type Endpoint struct {
	ID, URL string
	Enabled bool
	Events  []string // "*" is all
}

// Events are alternative event types for one kind of news, such as "refunds". An endpoint needs to subscribe to only one of them.
type Events struct {
	News  string
	Types []string
	// Renewals marks those that matter only where subscriptions are reconciled.
	Renewals bool
}

// Confirmer is Settings whose signature has a layout that must be learnt from a real webhook.
type Confirmer interface {
	ConfirmSignature(captured Notification) error
}
