// Package balances reads what changed each provider's balance in a month, ties it to orders, payouts and
// bank lines, and checks the fees. A run uses it only for a whole month.
package balances

import (
	"context"
	"errors"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// Reading is what the providers showed of a month, before the orders were checked.
type Reading struct {
	month    reconcile.Window
	accounts []account
}

type account struct {
	name    string
	listing reconcile.BalanceListing
	// payouts stand in for the lines of a provider that is not itemized.
	payouts []reconcile.Payout
	err     error
}

// A payment is paid out within about this long.
const payoutDelay = 14 * times.Day

// Read asks each provider in turn. It reads nothing unless the scope is for a month's movements.
func Read(ctx context.Context, accounts []reconcile.Account, scope *check.Scope) Reading {
	r := Reading{month: scope.Window}
	for _, a := range accounts {
		if scope.Movements && scope.Refused[a.Name] == nil && scope.Lists(a.Name) {
			request := reconcile.BalanceRequest{Month: scope.Window, OpeningKnown: scope.OpeningKnown[a.Name]}
			r.accounts = append(r.accounts, readAccount(ctx, &a, request, scope.Now))
		}
	}
	return r
}

func readAccount(ctx context.Context, from *reconcile.Account, request reconcile.BalanceRequest, now time.Time) account {
	a := account{name: from.Name}
	a.listing = reconcile.BalanceListing{NotItemized: true, Unproved: "the provider shows no balance"}
	if _, isBank := from.Provider.(reconcile.Bank); isBank {
		a.listing.Unproved = "it has only buyers' transfers, and not the rest of the bank account"
		return a
	}
	if balancer, ok := from.Provider.(reconcile.Balancer); ok {
		a.listing, a.err = balancer.Balance(ctx, request)
	}
	payer, pays := from.Provider.(reconcile.Payer)
	if a.err != nil || !a.listing.NotItemized {
		return a
	}
	a.listing.Incomplete = "its fees and payouts are not known"
	if !pays {
		return a
	}
	window := reconcile.Window{From: request.Month.From.Add(-payoutDelay), To: times.Earlier(request.Month.To.Add(payoutDelay), now)}
	listing, err := payer.Payouts(ctx, reconcile.PayoutRequest{ListRequest: reconcile.ListRequest{Window: window}, Itemized: func(string) bool { return false }})
	// A shop that does not check payouts has had no reason to let the key read them.
	if _, refused := errors.AsType[*reconcile.SetupError](err); refused {
		return a
	}
	a.payouts, a.err = listing.Payouts, err
	switch {
	case listing.Covered.Empty():
	case listing.Covered.From.After(request.Month.From) || listing.Covered.To.Before(request.Month.To):
		a.listing.Incomplete = "its payouts are known for only a part of the month"
	default:
		a.listing.Incomplete = "its fees are known only from the payouts"
	}
	return a
}

// Payments are those that the lines name. The orders' check must read them, whatever their age.
func (r Reading) Payments() (payments []reconcile.Keyed) {
	for _, a := range r.accounts {
		payments = slices.Grow(payments, len(a.listing.Lines))
		for i := range a.listing.Lines {
			if l := &a.listing.Lines[i]; l.Type.IsTrade() && reconcile.IsKey(l.PaymentID) {
				payments = append(payments, reconcile.Keyed{Provider: a.name, ID: l.PaymentID})
			}
		}
	}
	return payments
}
