package sources

import (
	"errors"
	"time"

	"payrecon/reconcile"
)

// Withheld reports whether a provider will not show something to this credential, so that asking again cannot help.
func Withheld(err error) bool {
	_, refused := errors.AsType[*reconcile.SetupError](err)
	_, absent := NotFound(err)
	return refused || absent
}

// BatchedLine is a balance line with the batch that it was paid out in. A batch, with its payout, adds up to nothing.
type BatchedLine struct {
	reconcile.BalanceLine
	Batch string
}

// BalanceBefore is what a provider held just before a time, as its later payouts show: all that the batches which
// were then open went on to pay out, less what they gained later. Each such batch must be among the lines in full.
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

// Openings gives balances an origin.
func Openings(balances map[reconcile.Currency]reconcile.Amount, from reconcile.Origin) map[reconcile.Currency]reconcile.Opening {
	openings := map[reconcile.Currency]reconcile.Opening{}
	for currency, amount := range balances {
		openings[currency] = reconcile.Opening{Amount: amount, From: from}
	}
	return openings
}
