package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"

	"payrecon/alerts"
	"payrecon/internal/config"
	"payrecon/internal/inbox"
	"payrecon/internal/secret"
	"payrecon/internal/store"
	"payrecon/reconcile/engine"
	"payrecon/rules"
	"payrecon/sources/orders"
)

// job holds the components that are built from a configuration.
type job struct {
	config   *config.Config
	table    *rules.Table
	engine   *engine.Engine
	store    *store.Store
	inbox    *inbox.Inbox
	events   *events
	progress *progress
	closers  []io.Closer
}

func (a *app) loadConfig() (*config.Config, *rules.Table, error) {
	c, err := config.Load(a.configPath, a.lookupEnv, providerTypes)
	if err != nil {
		return nil, nil, usageError(err)
	}
	a.redact = secret.Redactor(c.Secrets()...)
	table, err := rules.Load(c.Rules, c.ProviderNames())
	if err != nil {
		return nil, nil, usageError(err)
	}
	return c, table, nil
}

// withJob opens the job, works with it and closes it. Every setting is checked before the store is touched.
func (a *app) withJob(ctx context.Context, work func(*job) error) error {
	c, table, err := a.loadConfig()
	if err != nil {
		return err
	}
	return a.withParts(c, table, func(j *job) error {
		if err := j.migrate(ctx); err != nil {
			return err
		}
		defer j.sendOwnEvents(ctx)
		return work(j)
	})
}

// withParts is withJob for work that must also deal with a store that is down.
func (a *app) withParts(c *config.Config, table *rules.Table, work func(*job) error) error {
	j := &job{config: c, table: table, progress: newProgress(a.stderr), engine: &engine.Engine{
		Rules: table, Settle: c.Settle, Horizon: c.Horizon, MinLinkedPercent: c.MinLinked,
		MaxFixes: c.Fixes.MaxPerRun, VerifyWithin: c.Fixes.VerifyWithin,
		Thresholds: c.Monitoring.Thresholds(), Source: c.Source(), Basis: a.reportBasis(c, table),
		Now: a.now, Zone: c.Location, Redact: a.redact, Log: a.logger(),
	}}
	defer j.close()
	if err := j.open(a.readOnly); err != nil {
		return usageError(err)
	}
	return work(j)
}

func (a *app) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(a.stderr, &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if kind := attr.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			attr.Value = slog.StringValue(a.redact(attr.Value.String()))
		}
		return attr
	}}))
}

func (j *job) open(onlyLooks bool) (err error) {
	c, openStore := j.config, store.Open
	if onlyLooks {
		openStore = store.OpenWithoutCreating
	}
	if j.store, err = openStore(c.Store, c.Name, j.engine.Log); err != nil {
		return fmt.Errorf("%s: store: %w", c.Path, err)
	}
	j.engine.Store = j.store
	j.closers = append(j.closers, j.store)

	shop, err := orders.Open(c.Orders, orders.Env{Dir: c.Dir, Providers: accountNames(c.Providers), Progress: j.progress.add})
	if err != nil {
		return c.Locate("orders", err)
	}
	j.engine.Shop = shop
	j.closers = append(j.closers, shop)

	j.engine.Fees.Zone = c.Location
	if j.engine.Fees.Expected, err = c.Fees(); err != nil {
		return err
	}
	if err := j.openLedgers(); err != nil {
		return err
	}

	for _, p := range c.Providers {
		account, err := j.openAccount(p, j.store.Memory)
		if err != nil {
			return c.Locate("providers."+p.Name, err)
		}
		j.engine.Accounts = append(j.engine.Accounts, account)
	}
	if c.Slack != nil {
		if err := j.openSlack(); err != nil {
			return c.Locate("slack", err)
		}
	}
	if err := j.openEvents(); err != nil {
		return err
	}
	return j.openInbox()
}

func (j *job) openSlack() error {
	slack, err := alerts.NewSlack(*j.config.Slack, j.config.Location)
	if err != nil {
		return err
	}
	slack.Pages = j.config.Serve.URL
	j.engine.Notifier = slack
	if j.config.Name != config.DefaultName {
		slack.Shop = j.config.Name
	}
	var teams []string
	for _, row := range j.table.Rows() {
		teams = append(teams, row.Teams...)
	}
	return j.config.Slack.CheckTeams(teams)
}

func (j *job) close() {
	j.progress.finish()
	for _, closer := range j.closers {
		if err := closer.Close(); err != nil {
			j.engine.Log.Warn("could not close a database", "error", err)
		}
	}
}
