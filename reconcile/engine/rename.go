package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// adoptAll is for the providers with new names. Each may be one of its type that is no longer configured by its old name.
// Those that certainly are come first, so that a provider which is added at the same time is not held against the old name.
func (e *Engine) adoptAll(ctx context.Context, p reconcile.Progress, accounts []reconcile.Account, confirmed []string) (reconcile.Progress, map[string]error, error) {
	var strangers []reconcile.Account
	for _, account := range accounts {
		own := reconcile.Source{Topic: reconcile.OrderTopic, Provider: account.Name}
		if !p.Coverage[reconcile.Source{Topic: reconcile.OrderTopic}].Reached.IsZero() && p.Coverage[own].Reached.IsZero() {
			p.Newcomers = with(p.Newcomers, account.Name, time.Time{})
		}
		former := e.formerName(ctx, p, account)
		if former == "" {
			strangers = append(strangers, account)
			continue
		}
		if err := e.Store.CopyMemory(ctx, former, account.Name); err != nil {
			return p, nil, err
		}
		p = e.succeed(p, account, p.Accounts[former], []string{former})
	}
	refused := map[string]error{}
	for _, account := range strangers {
		departed := e.departed(p, account.Type)
		same, err := e.isOneOf(ctx, p, account, departed)
		switch {
		case err != nil:
			refused[account.Name] = err
		case same == yes || len(departed) == 0:
			p = e.succeed(p, account, reconcile.KnownAccount{}, departed)
		case same == cannotTell:
			former := p.Accounts[departed[0]]
			p = e.doubtKey(e.succeed(p, account, reconcile.KnownAccount{Since: former.Since}, departed), account, former)
		case slices.Contains(confirmed, account.Name):
			p = e.markReplaced(e.succeed(p, account, reconcile.KnownAccount{}, departed), account.Name)
		default:
			refused[account.Name] = fmt.Errorf("it takes the place of %s, but %w", departed[0], otherAccountError(account, p.Accounts[departed[0]]))
		}
	}
	return p, refused, nil
}

// departed are the known accounts of a type that are no longer configured.
func (e *Engine) departed(p reconcile.Progress, accountType string) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(p.Accounts)) {
		if !e.isConfigured(name) && p.Accounts[name].Type == accountType {
			names = append(names, name)
		}
	}
	return names
}

// formerName is the departed name that the account certainly had, or blank.
func (e *Engine) formerName(ctx context.Context, p reconcile.Progress, account reconcile.Account) string {
	for _, name := range e.departed(p, account.Type) {
		// An error shows again in isOneOf.
		if same, _ := sameAccount(ctx, account, p.Accounts[name]); same == yes && p.Accounts[name].Credential != 0 {
			return name
		}
	}
	return ""
}

// isOneOf is no only if the account is certainly none of the departed ones.
func (e *Engine) isOneOf(ctx context.Context, p reconcile.Progress, account reconcile.Account, departed []string) (answer, error) {
	result := no
	for _, name := range departed {
		same, err := e.recognize(ctx, p, account, name)
		if err != nil || same == yes {
			return same, err
		}
		if same == cannotTell {
			result = cannotTell
		}
	}
	return result, nil
}

// succeed records the new name, and has it listed from as far back as any of the former ones must be.
func (e *Engine) succeed(p reconcile.Progress, account reconcile.Account, known reconcile.KnownAccount, formerNames []string) reconcile.Progress {
	for _, former := range formerNames {
		p.Coverage = e.inherit(p.Coverage, account.Name, former)
		// Accounts that are added later do not take over from it too.
		p.Accounts = without(p.Accounts, former)
	}
	p.Accounts = with(p.Accounts, account.Name, e.asKnown(account, known))
	return p
}

// inherit has the new name listed from where the former one left off, and for a first window at the least.
func (e *Engine) inherit(coverage reconcile.Coverage, name, former string) reconcile.Coverage {
	latest := e.Now().Add(-check.FirstWindow).Truncate(time.Second)
	for source, checkpoint := range coverage {
		if source.Provider != former || checkpoint.Reached.IsZero() {
			continue
		}
		heir := reconcile.Source{Topic: source.Topic, Provider: name}
		from := times.Earlier(coverage[heir].Reached, times.Earlier(check.Start(checkpoint), latest))
		coverage = with(coverage, heir, restarted(source, checkpoint, from))
	}
	return coverage
}
