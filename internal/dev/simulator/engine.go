package simulator

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"payrecon/alerts"
	"payrecon/internal/desk"
	"payrecon/internal/report"
	"payrecon/internal/store"
	"payrecon/reconcile"
	"payrecon/reconcile/engine"
	"payrecon/sources"
	"payrecon/sources/repair"
)

// start builds the parts as the command does. Call stop when the process is done with them.
func (p *process) start() (ctx context.Context, job *engine.Engine, stop func()) {
	ctx, p.terminate = context.WithCancel(context.WithValue(context.Background(), processKey{}, p))
	p.locked(func() { p.parts = p.load(p.setup) })
	c, log, store := p.config, slog.New(slog.DiscardHandler), p.store.open(p)
	job = &engine.Engine{
		Shop: shopConnection{p.orders, p}, Rules: p.rules, Store: store, Notifier: must(alerts.NewSlack(*c.Slack, c.Location)),
		Accounts: p.openAccounts(store, log), Subscribers: ledgerConnection{p}, Books: ledgerConnection{p},
		AccessGrace: c.Subscriptions.Grace, BookingGrace: c.Payouts.Grace, Source: c.Source(),
		Settle: c.Settle, Horizon: c.Horizon, MinLinkedPercent: c.MinLinked, MaxFixes: c.Fixes.MaxPerRun, VerifyWithin: c.Fixes.VerifyWithin,
		Now: p.now, Redact: func(text string) string { return text }, Log: log,
	}
	return ctx, job, func() {
		check(store.Close())
		p.terminate()
	}
}

func (p *process) openAccounts(store *store.Store, log *slog.Logger) (accounts []reconcile.Account) {
	c := p.config
	for _, configured := range c.Providers {
		name := configured.Name
		provider := must(configured.Settings.Open(sources.Env{
			Name: name, Dir: p.dir, Location: c.Location, Settle: c.Settle, Horizon: c.Horizon, Now: p.now, Memory: store.Memory(name),
			Log: log, Progress: func(int) {}, Transport: network{},
		}))
		fixer := must(repair.Open(provider, configured.Settings.Shared(), repair.Env{Account: name, Now: p.now, Transport: network{}}))
		if name != stripeName {
			fixer = observedFixer{fixer, p}
		}
		account := c.Account(configured)
		account.Provider = provider
		account.Fixer = fixer
		account.Memory = store.Memory(name + "/payouts")
		accounts = append(accounts, account)
	}
	return accounts
}

func (p *process) now() time.Time { return time.Now().Add(p.clockLead) }

// execute is `payrecon run`. It returns what that would print as JSON, and the first line of its text.
func (p *process) execute() (output []byte, verdict string) {
	ctx, job, stop := p.start()
	defer stop()
	r, err := job.Run(ctx, p.options)
	p.failure = err
	switch {
	case p.dead:
		p.failure = errKilled
		return nil, ""
	case errors.Is(err, engine.ErrSlotDone):
		p.failure = nil
		return nil, ""
	case r == nil:
		return nil, ""
	case !r.Complete():
		p.failure = errors.Join(err, fmt.Errorf("incomplete: %v", r.Problems))
	}
	var printed bytes.Buffer
	check(report.JSON(&printed, r, p.config.Location))
	return printed.Bytes(), report.Verdict(r)
}

// lookUp is `payrecon order KEY --format json`.
func (p *process) lookUp(key string) (output []byte) {
	p.options.DryRun = true // so that the network takes any fix for a breach
	ctx, job, stop := p.start()
	defer stop()
	var printed bytes.Buffer
	check(report.InquiryJSON(&printed, must(job.LookUp(ctx, key, false)), p.config.Location))
	return printed.Bytes()
}

// storedReport is `payrecon report`, which prints nothing before the first run.
func (w *world) storedReport() string {
	var printed bytes.Buffer
	err := w.desk.Report(w.t.Context(), store.Selection{}, func(d *report.Document) error { return report.DocumentText(&printed, d) })
	if _, refused := errors.AsType[*desk.Refusal](err); !refused {
		check(err)
	}
	return printed.String()
}
