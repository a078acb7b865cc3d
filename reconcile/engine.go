package reconcile

import (
	"log/slog"
	"runtime"
	"sync"
	"time"
)

// Engine reconciles one shop. Every field but Notifier is required.
type Engine struct {
	Shop     Shop
	Accounts []Account
	Rules    Classifier
	Store    Store
	Notifier Notifier

	// Settle is how long the two sides may take to agree after a change.
	Settle time.Duration
	// Horizon is how far back the daily sweep looks for orders that changed without saying so.
	Horizon time.Duration
	// MinLinkedPercent of the paid orders must have a payment, or the run stops: the key is then likely wrong.
	MinLinkedPercent int
	MaxFixes         int
	VerifyWithin     time.Duration

	Now func() time.Time
	// Redact masks secrets in the errors that reach a report or the store.
	Redact func(string) string
	Log    *slog.Logger
}

// inParallel splits the indexes below n between the processors.
func inParallel(n int, work func(from, to int)) {
	const leastShare = 256
	share := max(n/runtime.GOMAXPROCS(0)+1, leastShare)
	var workers sync.WaitGroup
	for from := 0; from < n; from += share {
		workers.Go(func() { work(from, min(from+share, n)) })
	}
	workers.Wait()
}
