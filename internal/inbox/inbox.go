// Package inbox keeps every notification of the providers, and delivers it to the shop's own handler.
package inbox

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"payrecon/internal/secret"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/repair"
)

// Event is a notification and what became of it.
type Event = store.InboxEvent

// Inbox is safe for concurrent use once its providers are added. Any number of processes may share its store.
type Inbox struct {
	Store *store.Inbox
	// Shop tells whether an event that comes again is still needed.
	Shop reconcile.Shop
	// Workers is how many events of one provider are on the way at once.
	Workers                  int
	KeepPayloads, KeepEvents time.Duration
	// Tell, if set, posts an alert.
	Tell   func(ctx context.Context, headline string, lines []string) error
	Now    func() time.Time
	Redact func(string) string
	Log    *slog.Logger

	routes []*Route
	intake intake
	outage outage
}

// Route is the way from one provider to its handler in the shop.
type Route struct {
	in     *Inbox
	name   string
	scheme sources.Scheme
	sources.WebhookOptions
	accepted []secret.Value // what the provider may sign with
	webhook  sources.Webhook
	endpoint *repair.Endpoint
	// completed is the status that the provider's notification of a completion has.
	completed reconcile.Status
	wake      chan struct{}
}

// SecretError is a fault in the secrets that were given to Add beside the webhook's own.
type SecretError struct{ Remedy string }

func (e *SecretError) Error() string { return e.Remedy }

// Add checks a provider's settings, without any I/O. Without secrets it must sign with the webhook's own.
func (in *Inbox) Add(name string, provider reconcile.Provider, webhook sources.Webhook, secrets []secret.Value) (*Route, error) {
	notifying, ok := provider.(sources.Notifying)
	if !ok {
		return nil, &sources.SettingError{Setting: "webhook", Remedy: "this type of provider sends no notifications for the inbox to receive; remove it"}
	}
	r := &Route{in: in, name: name, scheme: notifying.Scheme(), accepted: secrets, webhook: webhook, wake: make(chan struct{}, 1)}
	if custom, ok := r.scheme.(sources.SchemeWithOptions); ok {
		r.WebhookOptions = custom.WebhookOptions()
	}
	var err error
	if r.endpoint, err = repair.NewHandler(webhook, r.scheme); err != nil {
		return nil, err
	}
	if err := repair.CheckKey(r.scheme, webhook.Secret, in.Now()); err != nil {
		return nil, err
	}
	for _, key := range secrets {
		if bad, ok := errors.AsType[*sources.SettingError](repair.CheckKey(r.scheme, key, in.Now())); ok {
			return nil, &SecretError{bad.Remedy}
		}
	}
	if len(secrets) == 0 {
		r.accepted = []secret.Value{webhook.Secret}
	}
	sample, err := r.scheme.Read(r.scheme.Sample("sample", in.Now()))
	r.completed, in.routes = sample.Status, append(in.routes, r)
	return r, err
}

// Providers are those whose notifications the inbox takes.
func (in *Inbox) Providers() (names []string) {
	for _, r := range in.routes {
		names = append(names, r.name)
	}
	return names
}

func (in *Inbox) route(name string) *Route {
	for _, r := range in.routes {
		if r.name == name {
			return r
		}
	}
	return nil
}

// Run delivers and watches until ctx ends. A store that is down is waited for.
func (in *Inbox) Run(ctx context.Context) error {
	var tasks sync.WaitGroup
	for _, r := range in.routes {
		tasks.Go(func() { r.dispatch(ctx) })
		tasks.Go(func() { in.every(ctx, 2*time.Second, "alert", r.watch) })
		tasks.Go(func() {
			// The secrets change only with a restart, but what kept a signature from being checked may pass.
			pending := store.InboxFilter{Provider: r.name, State: store.Rejected}
			in.every(ctx, time.Minute, "verify again", func(ctx context.Context) error {
				_, err := in.RetryAll(ctx, pending)
				if err == nil {
					pending.Signature = store.UncheckedSignature
				}
				return err
			})
		})
	}
	tasks.Go(func() { in.every(ctx, time.Second, "alert", in.watchStore) })
	tasks.Go(func() { in.every(ctx, time.Hour, "erase old payloads", in.Prune) })
	tasks.Wait()
	return nil
}

// Prune applies the retention, and tells of the events that it leaves undelivered. Runs call it too, as serve may be what is down.
func (in *Inbox) Prune(ctx context.Context) error {
	err := in.Store.Prune(ctx, in.Now().Add(-in.KeepPayloads), in.Now().Add(-in.KeepEvents))
	for more := true; more && err == nil; {
		more, err = in.announce(ctx, "expiries", in.expiries)
	}
	return err
}

const pauseAfterError = 15 * time.Second

func (in *Inbox) every(ctx context.Context, interval time.Duration, doing string, task func(context.Context) error) {
	for ctx.Err() == nil {
		pause := interval
		if err := task(ctx); err != nil && ctx.Err() == nil {
			in.Log.Error("the inbox could not "+doing, "error", err)
			pause = pauseAfterError
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}
