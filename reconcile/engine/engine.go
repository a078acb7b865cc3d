// Package engine puts the phases of reconciliation in order. Run and LookUp are its two entry points.
package engine

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/balances"
	"payrecon/reconcile/check/orders"
	"payrecon/reconcile/check/payouts"
	"payrecon/reconcile/check/renewals"
)

// Engine reconciles one shop. Every field but Notifier, Subscribers, Books and Basis is required.
type Engine struct {
	Shop     reconcile.Shop
	Accounts []reconcile.Account
	Rules    reconcile.Classifier
	Store    reconcile.Store
	Notifier reconcile.Notifier

	Subscribers reconcile.Subscribers
	Books       reconcile.Books
	// AccessGrace is how long access may outlast what is paid, and BookingGrace how long the books may take over a payout.
	AccessGrace, BookingGrace time.Duration

	// These are described in check.Settings.
	Settle, Horizon  time.Duration
	MinLinkedPercent int

	// Fees are checked by a run over a calendar month.
	Fees balances.Fees

	MaxFixes     int
	VerifyWithin time.Duration
	Thresholds   reconcile.Thresholds
	// Source digests the settings that say which orders are the shop's.
	Source uint32
	// Basis, if set, goes into every run's report.
	Basis *reconcile.Basis

	Now func() time.Time
	// Zone is the one in which people type and read times. Nil is UTC.
	Zone *time.Location
	// Redact masks secrets in the errors that reach a report or the store.
	Redact func(string) string
	Log    *slog.Logger
}

// ErrOtherShop means that the store holds the records of another shop under this one's name.
var ErrOtherShop = orders.ErrOtherShop

// checkers has one for each topic that is configured, the orders' first. They run in turn, so that no provider is called twice at once.
func (e *Engine) checkers() []check.Checker {
	settings := check.Settings{Rules: e.Rules, Settle: e.Settle, Horizon: e.Horizon, MinLinkedPercent: e.MinLinkedPercent, Redact: e.Redact, Log: e.Log}
	ofOrders := &orders.Checker{
		Settings: settings, Shop: e.Shop, Accounts: e.Accounts, Source: e.Source, Memory: e.Store.Memory("/orders"), Store: e.Store,
		Links: e.Store.Memory(reconcile.LinksMemory),
	}
	ofPayouts := payouts.Checker{Settings: settings, Books: e.Books, Accounts: e.Accounts, Grace: e.BookingGrace}
	checkers := []check.Checker{ofOrders}
	if e.Subscribers != nil {
		checkers = append(checkers, &renewals.Checker{
			Settings: settings, Subscribers: e.Subscribers, Accounts: e.Accounts, Memory: e.Store.Memory("/subscriptions"), Grace: e.AccessGrace,
		})
	}
	switch {
	case e.hasBank():
		checkers[0] = &ordersWithBank{ofOrders, ofPayouts, e.newBankReading, e.Store}
		checkers = append(checkers, &payoutsWithBank{ofPayouts, e.newBankReading})
	case e.Books != nil:
		checkers = append(checkers, &ofPayouts)
	}
	return checkers
}

// uncheckedTopics are notes on the topics that have no checker.
func (e *Engine) uncheckedTopics() (notes []string) {
	if e.Subscribers == nil {
		notes = append(notes, "Subscriptions were not checked: subscriptions.query is not set.")
	}
	if !e.checksPayouts() {
		notes = append(notes, "Payouts were not checked: payouts.query is not set.")
	}
	return notes
}

func (e *Engine) sources() (all []reconcile.Source) {
	for _, checker := range e.checkers() {
		all = append(all, checker.Sources()...)
	}
	return all
}

// How long work that was told to stop may take to store and report what it has. Kubernetes allows 30 s.
const shutdownGrace = 20 * time.Second

// session is the right to work.
type session struct {
	// reading ends when the work is told to stop or loses the lease. storing outlasts it, so that what was done is recorded.
	reading, storing context.Context
	writes           bool
	end              func()
}

// begin waits for the lease if the work writes.
func (e *Engine) begin(ctx context.Context, writes bool) (session, error) {
	release := func() {}
	if writes {
		var err error
		if ctx, release, err = e.Store.Lease(ctx); err != nil {
			return session{}, err
		}
	}
	storing, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(shutdownGrace, cancel) })
	end := func() {
		stop()
		cancel()
		release()
	}
	return session{reading: ctx, storing: storing, writes: writes, end: end}, nil
}

func runID(at time.Time, number int64, stored bool) string {
	id := at.UTC().Format("20060102-150405")
	if !stored {
		return id + "-dry"
	}
	return fmt.Sprintf("%s-%d", id, number)
}
