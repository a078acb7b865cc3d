package main

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"payrecon/alerts"
	"payrecon/internal/inbox"
	"payrecon/sources"
)

// openInbox opens an inbox even without an `inbox:` section. It then has no providers, but events stored earlier can still be read and
// pruned.
func (j *job) openInbox() error {
	c := j.config
	j.inbox = &inbox.Inbox{
		Store: j.store.Inbox(), Shop: j.engine.Shop, Workers: c.Inbox.Workers, KeepPayloads: c.Inbox.KeepPayloads, KeepEvents: c.Inbox.KeepEvents,
		Now: j.engine.Now, Redact: j.engine.Redact, Log: j.engine.Log,
	}
	if slack, ok := j.engine.Notifier.(*alerts.Slack); ok {
		j.inbox.Tell = slack.Tell
	}
	for i, p := range c.Providers {
		if !c.Received(p) {
			continue
		}
		account := &j.engine.Accounts[i]
		route, err := j.inbox.Add(p.Name, account.Provider, p.Settings.Shared().Webhook, c.Inbox.Secrets[p.Name])
		if bad, ok := errors.AsType[*inbox.SecretError](err); ok {
			return c.Locate("inbox.secrets", &sources.SettingError{Setting: p.Name, Remedy: bad.Remedy})
		} else if err != nil {
			return c.Locate("providers."+p.Name, err)
		}
		account.Inbox = route
	}
	return nil
}

func serveInbox(s *server) error {
	if s.config.Inbox.Listen == "" {
		return nil
	}
	s.background(s.inbox.Run)
	return s.listen("inbox.listen", s.config.Inbox.Listen, s.inbox.Handler(), inbox.Limit)
}

// inboxMetrics leaves out the providers' metrics while the store is down. payrecon_store_up shows that.
func (j *job) inboxMetrics(ctx context.Context) prometheus.Gatherer {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Second)
	defer cancel()
	readings, _ := j.inbox.Readings(ctx)
	return alerts.InboxMetrics(j.config.Name, j.inbox.TurnedAway(), readings)
}
