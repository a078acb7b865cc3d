// Package repair holds the routes by which a shop is told of a missed completion, and diagnoses a handler that does not take a
// notification. The guards, caps and verification are in reconcile/repair, and apply to every route.
package repair

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Env is what a route is given besides its settings.
type Env struct {
	Account  string         // the key under `providers:`
	Dir      string         // the configuration's folder, which a relative SQLite path starts from
	ShopZone *time.Location // that of the shop's timestamps which have none
	Now      func() time.Time
	// Transport stands in for the network of a replay in the simulator, and is otherwise nil.
	Transport http.RoundTripper
}

// Open returns the route under `fix:`, or nil if there is none, without any I/O. A bad setting is a
// *sources.SettingError. A route that is an io.Closer must be closed.
func Open(provider reconcile.Provider, settings *sources.Common, env Env) (reconcile.Fixer, error) {
	if settings.Fix == (sources.Fix{}) {
		return nil, nil
	}
	if err := checkRoute(provider, settings); err != nil {
		return nil, err
	}
	if err := checkUnusedSettings(settings.Fix); err != nil {
		return nil, err
	}
	switch settings.Fix.Via {
	case sources.Resend:
		return provider.(sources.Resender).Resender()
	case sources.Replay:
		return openReplay(provider.(sources.Replayer), settings.Webhook, env)
	case sources.Hook:
		return openHook(settings.Fix, env)
	}
	return openUpdate(settings.Fix, env)
}

var routes = []sources.Route{sources.Resend, sources.Replay, sources.Hook, sources.SQL}

func checkRoute(provider reconcile.Provider, settings *sources.Common) error {
	obstacles := map[sources.Route]string{}
	if _, can := provider.(sources.Resender); !can {
		obstacles[sources.Resend] = "a provider of type " + settings.Type + " has no API that resends a notification"
	}
	if _, can := provider.(sources.Replayer); !can {
		obstacles[sources.Replay] = "payrecon cannot write and sign the notifications of a provider of type " + settings.Type
	}
	restricted, isRestricted := provider.(sources.Restricted)
	var usable []string
	for _, route := range routes {
		if isRestricted && obstacles[route] == "" {
			if allowed, because := restricted.Routes(); !slices.Contains(allowed, route) {
				obstacles[route] = fmt.Sprintf("%s is not allowed, because %s", route, because)
			}
		}
		if obstacles[route] == "" {
			usable = append(usable, string(route))
		}
	}
	via := settings.Fix.Via
	obstacle := obstacles[via]
	switch {
	case via == "":
		obstacle = "missing"
	case !slices.Contains(routes, via):
		obstacle = fmt.Sprintf("%q is not a route", via)
	case obstacle == "":
		return nil
	}
	return sources.BadSetting("fix.via", "%s; write %s, or remove `fix` to send missed completions to review", obstacle, strings.Join(usable, " or "))
}

// checkUnusedSettings refuses the settings of another route, which would silently do nothing.
func checkUnusedSettings(fix sources.Fix) error {
	for _, setting := range []struct {
		name  string
		stray bool
		of    sources.Route
	}{
		{"webhook_endpoint", fix.WebhookEndpoint != "", sources.Resend},
		{"event", fix.Event != "" && fix.Via != sources.Replay, sources.Resend},
		{"url", fix.URL != "", sources.Hook},
		{"secret", fix.Secret != "", sources.Hook},
		{"database", fix.Database != "", sources.SQL},
		{"statement", fix.Statement != "", sources.SQL},
		{"renewal_statement", fix.RenewalStatement != "", sources.SQL},
		{"covers_fulfilment", fix.CoversFulfilment, sources.SQL},
	} {
		switch {
		case !setting.stray || setting.of == fix.Via:
		case setting.of == sources.Hook && fix.Via == sources.Replay:
			return sources.BadSetting("fix."+setting.name, "replay uses webhook.%s; move it there", setting.name)
		default:
			return sources.BadSetting("fix."+setting.name, "belongs to `via: %s` and has no effect on %s; remove it", setting.of, fix.Via)
		}
	}
	return nil
}

// paidAt is the time of the payment's last change. That is its completion, since a payment with a later refund or dispute is never fixed.
func paidAt(payment *reconcile.Payment) time.Time {
	if payment.ChangedAt.After(payment.CreatedAt) {
		return payment.ChangedAt
	}
	return payment.CreatedAt
}
