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
	"payrecon/reconcile/internal/words"
)

// identifyAccounts makes sure that each provider's checkpoints are those of the account that its credential opens.
// It returns the progress with the accounts as they now are, and the providers that must not be read.
func (e *Engine) identifyAccounts(ctx context.Context, p reconcile.Progress, confirmed []string) (reconcile.Progress, map[string]error, error) {
	refused := map[string]error{}
	for _, account := range e.Accounts {
		known, seen := p.Accounts[account.Name]
		if !seen {
			var err error
			if p, err = e.adopt(ctx, p, account); err != nil {
				return p, nil, err
			}
			continue
		}
		same, err := sameAccount(ctx, account, known)
		switch {
		case err != nil:
			refused[account.Name] = err
		case same == yes:
			p.Accounts = with(p.Accounts, account.Name, e.asKnown(account, known))
		case same == cannotTell || slices.Contains(confirmed, account.Name):
			p = e.startOver(p, account, known)
		default:
			refused[account.Name] = otherAccountError(account, known)
		}
	}
	return p, refused, nil
}

type answer int

const (
	cannotTell answer = iota
	yes
	no
)

// sameAccount asks a new credential for payments that the known account has. That needs no permission beyond those of a run.
func sameAccount(ctx context.Context, account reconcile.Account, known reconcile.KnownAccount) (answer, error) {
	switch {
	case known.Credential == 0:
		// The store is from a release that kept no credentials, or the provider has none.
		return yes, nil
	case len(known.Payments) == 0 && known.TestMode && !account.TestMode:
		// Nothing was ever read with the test key, so nothing is lost with it.
		return cannotTell, nil
	case known.Type != account.Type || known.TestMode != account.TestMode:
		return no, nil
	case known.Credential == account.Credential:
		return yes, nil
	case account.Provider.Abilities().FromFiles && account.Credential != 0:
		// Its credential is the merchant's name, and not a key that may be replaced.
		return no, nil
	case len(known.Payments) == 0:
		return cannotTell, nil
	}
	found, err := account.Provider.Lookup(ctx, []reconcile.Query{{Keys: reconcile.Keys{PaymentIDs: known.Payments, OrderRefs: known.OrderRefs}}})
	if err != nil {
		return cannotTell, err
	}
	for _, batch := range found.Payments {
		for p := range batch.All {
			if batch.SavedAt.IsZero() && slices.ContainsFunc(known.Payments, p.HasID) {
				return yes, nil
			}
		}
	}
	return no, nil
}

func otherAccountError(account reconcile.Account, known reconcile.KnownAccount) error {
	change := "opens another account than before: it knows none of the payments " + words.Few(known.Payments)
	switch {
	case known.Type != account.Type:
		change = "is for " + account.Type + ", and earlier runs read " + known.Type + " under this name"
	case len(known.Payments) == 0 && known.TestMode == account.TestMode:
		change = "names another merchant than before"
	case account.TestMode && !known.TestMode:
		change = "is for test mode, and earlier runs read the live account"
	case known.TestMode && !account.TestMode:
		change = "is for a live account, and earlier runs read one in test mode"
	}
	return fmt.Errorf("its credential %s. Put the right one back; or, if the change is meant, run once with: payrecon run --new-account %s", change, account.Name)
}

// asKnown is the record of an account that is the same as before.
func (e *Engine) asKnown(account reconcile.Account, known reconcile.KnownAccount) reconcile.KnownAccount {
	if known.Since.IsZero() {
		known.Since = e.Now().Truncate(time.Second)
	}
	known.Type = account.Type
	known.Credential = account.Credential
	known.TestMode = account.TestMode
	return known
}

// startOver lists a new account from a first window ago. If the account before it had no payment to know it by, that may have been
// a wrong one all along, so the listing goes back to when it was first read.
func (e *Engine) startOver(p reconcile.Progress, account reconcile.Account, known reconcile.KnownAccount) reconcile.Progress {
	from := e.Now().Add(-check.FirstWindow).Truncate(time.Second)
	if len(known.Payments) == 0 && !account.Provider.Abilities().FromFiles {
		from = times.Earlier(from, known.Since)
	}
	for source, checkpoint := range p.Coverage {
		if source.Provider == account.Name && !checkpoint.Reached.IsZero() {
			p.Coverage = with(p.Coverage, source, reconcile.Checkpoint{Reached: times.Earlier(check.Start(checkpoint), from)})
		}
	}
	p.Accounts = with(p.Accounts, account.Name, e.asKnown(account, reconcile.KnownAccount{}))
	return p
}

// adopt is for a provider with a new name. It may be one of its type that is no longer configured by the old name.
// If that is certain it takes over all of that, and otherwise only how far back it must be listed.
func (e *Engine) adopt(ctx context.Context, p reconcile.Progress, account reconcile.Account) (reconcile.Progress, error) {
	own := reconcile.Source{Topic: reconcile.OrderTopic, Provider: account.Name}
	if !p.Coverage[reconcile.Source{Topic: reconcile.OrderTopic}].Reached.IsZero() && p.Coverage[own].Reached.IsZero() {
		p.Newcomers = with(p.Newcomers, account.Name, time.Time{})
	}
	var departed []string
	for _, name := range slices.Sorted(maps.Keys(p.Accounts)) {
		configured := slices.ContainsFunc(e.Accounts, func(a reconcile.Account) bool { return a.Name == name })
		if !configured && p.Accounts[name].Type == account.Type {
			departed = append(departed, name)
		}
	}
	known := reconcile.KnownAccount{}
	for _, former := range departed {
		// An error shows again when the provider is read.
		if same, _ := sameAccount(ctx, account, p.Accounts[former]); same == yes && p.Accounts[former].Credential != 0 {
			if err := e.Store.CopyMemory(ctx, former, account.Name); err != nil {
				return p, err
			}
			known = p.Accounts[former]
			departed = []string{former}
			break
		}
	}
	for _, former := range departed {
		p.Coverage = e.inherit(p.Coverage, account.Name, former)
		// Accounts that are added later do not take over from it too.
		p.Accounts = without(p.Accounts, former)
	}
	p.Accounts = with(p.Accounts, account.Name, e.asKnown(account, known))
	return p, nil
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
		coverage = with(coverage, heir, reconcile.Checkpoint{Reached: from})
	}
	return coverage
}

// withSamples puts the payments that a run has just read before those that the accounts were known by.
func withSamples(accounts map[string]reconcile.KnownAccount, samples map[string]reconcile.Keys) map[string]reconcile.KnownAccount {
	latest := func(fresh, older []string) []string {
		const most = 5
		older = slices.DeleteFunc(slices.Clone(older), func(key string) bool { return slices.Contains(fresh, key) })
		all := slices.Concat(fresh, older)
		return all[:min(len(all), most)]
	}
	for name, keys := range samples {
		known := accounts[name]
		known.Payments = latest(keys.PaymentIDs, known.Payments)
		known.OrderRefs = latest(keys.OrderRefs, known.OrderRefs)
		accounts = with(accounts, name, known)
	}
	return accounts
}

// dateNewcomers gives each new name the time at which its listings begin.
func (e *Engine) dateNewcomers(p plan) map[string]time.Time {
	newcomers := p.progress.Newcomers
	for name, from := range newcomers {
		if from.IsZero() {
			newcomers = with(newcomers, name, p.scope.WindowOf(reconcile.Source{Topic: reconcile.OrderTopic, Provider: name}, e.Settle).From)
		}
	}
	return newcomers
}

// newcomerNotes declare where a new name's listings begin. Even one that took over a checkpoint may be another account.
func (e *Engine) newcomerNotes(newcomers map[string]time.Time) (notes []string) {
	for _, account := range e.Accounts {
		abilities := account.Provider.Abilities()
		if from, isNew := newcomers[account.Name]; isNew && abilities.Lists && !abilities.FromFiles {
			notes = append(notes, account.Name+": is a new name, listed from "+words.Date(from)+
				"; if its account is new too, `payrecon run --from T --to T` checks its earlier payments")
		}
	}
	return notes
}
