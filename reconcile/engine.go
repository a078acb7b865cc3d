package reconcile

import (
	"log/slog"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Engine reconciles one shop. Every field but Notifier, Subscribers, Roster and Books is required.
type Engine struct {
	Shop     Shop
	Accounts []Account
	Rules    Classifier
	Store    Store
	Notifier Notifier

	Subscribers Subscribers
	// Roster keeps the id of every subscription that Subscribers has returned.
	Roster Memory
	Books  Books
	// AccessGrace is how long access may outlast what is paid, and BookingGrace how long the books may take over a payout.
	AccessGrace, BookingGrace time.Duration

	// Settle is how long the two sides may take to agree after a change.
	Settle time.Duration
	// Horizon is how far back the daily sweep looks for orders that changed without saying so.
	Horizon time.Duration
	// MinLinkedPercent of the paid orders must have a payment, or the run stops: the key is then likely wrong.
	MinLinkedPercent int
	MaxFixes         int
	VerifyWithin     time.Duration
	Thresholds       Thresholds
	// Source digests the settings that say which orders are the shop's; see Identity.
	Source uint32
	// Basis, if set, goes into every run's report.
	Basis *Basis

	Now func() time.Time
	// Redact masks secrets in the errors that reach a report or the store.
	Redact func(string) string
	Log    *slog.Logger
}

const groupsAtATime = 1024

// inParallel shares the indexes below n between the processors, a step at a time.
func inParallel(n, step int, work func(from, to int)) {
	var taken atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), (n+step-1)/step) {
		workers.Go(func() {
			for to := int(taken.Add(int64(step))); to-step < n; to = int(taken.Add(int64(step))) {
				work(to-step, min(to, n))
			}
		})
	}
	workers.Wait()
}
