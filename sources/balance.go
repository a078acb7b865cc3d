package sources

import (
	"errors"
	"time"

	"payrecon/reconcile"
)

// Withheld reports whether the provider refuses this credential or does not have the resource, so that a retry cannot help.
func Withheld(err error) bool {
	_, refused := errors.AsType[*reconcile.SetupError](err)
	_, absent := NotFound(err)
	return refused || absent
}

// BatchedLine is a balance line with the settlement batch that paid it out. A batch's lines, including its payout, sum to zero.
type BatchedLine struct {
	reconcile.BalanceLine
	Batch string
}

// BalanceBefore works out a provider's balance just before a time from its settlement batches. Every batch sums to zero, so a batch that
// was open at that time held the negative of its later lines. lines must contain each such batch in full.
func BalanceBefore(at time.Time, lines []BatchedLine) map[reconcile.Currency]reconcile.Amount {
	begun := map[string]bool{}
	for i := range lines {
		if lines[i].At.Before(at) {
			begun[lines[i].Batch] = true
		}
	}
	held := map[reconcile.Currency]reconcile.Amount{}
	for i := range lines {
		l := &lines[i]
		sum := held[l.Currency]
		if begun[l.Batch] && !l.At.Before(at) {
			sum = sum.Sub(l.Net())
		}
		held[l.Currency] = sum
	}
	return held
}

// Openings turns balances into opening balances, and records where they came from.
func Openings(balances map[reconcile.Currency]reconcile.Amount, from reconcile.Origin) map[reconcile.Currency]reconcile.Opening {
	openings := map[reconcile.Currency]reconcile.Opening{}
	for currency, amount := range balances {
		openings[currency] = reconcile.Opening{Amount: amount, From: from}
	}
	return openings
}
