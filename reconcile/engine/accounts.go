package engine

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/check/orders"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

// identifyAccounts makes sure that each provider's checkpoints are those of the account that its credential opens.
// It returns the progress with the accounts as they now are, and the providers that must not be read.
func (e *Engine) identifyAccounts(ctx context.Context, p reconcile.Progress, confirmed []string) (reconcile.Progress, map[string]error, error) {
	refused := map[string]error{}
	var newNames []reconcile.Account
	for _, account := range e.Accounts {
		known, seen := p.Accounts[account.Name]
		if !seen {
			newNames = append(newNames, account)
			continue
		}
		same, err := e.recognize(ctx, p, account, account.Name)
		switch {
		case err != nil:
			refused[account.Name] = err
		case same == yes:
			p.Accounts = with(p.Accounts, account.Name, e.asKnown(account, known))
		case same == cannotTell:
			p = e.doubtKey(e.startOver(p, account, known), account, known)
		case slices.Contains(confirmed, account.Name):
			p = e.markReplaced(e.startOver(p, account, known), account.Name)
		default:
			refused[account.Name] = otherAccountError(account, known)
		}
	}
	p, refusedNew, err := e.adoptAll(ctx, p, newNames, confirmed)
	maps.Copy(refused, refusedNew)
	for _, name := range confirmed {
		p = withKeyInDoubt(p, name, time.Time{})
	}
	return p, refused, err
}

// recognize reports whether the account is the one that the store knows by the name.
// Where no payments were kept to know that one by, it goes by what earlier runs left in the store and the shop.
func (e *Engine) recognize(ctx context.Context, p reconcile.Progress, account reconcile.Account, name string) (answer, error) {
	known := p.Accounts[name]
	same, err := sameAccount(ctx, account, known)
	goesLive := known.TestMode && !account.TestMode
	if err != nil || same == no || len(known.Payments) > 0 || known.Credential == account.Credential || goesLive || account.Provider.Abilities().FromFiles {
		return same, err
	}
	open, err := e.Store.CurrentCases(ctx, 0)
	if err != nil {
		return cannotTell, err
	}
	checker := orders.Checker{Shop: e.Shop, Accounts: e.Accounts}
	switch has, err := checker.HasEarlierPayments(ctx, &check.Scope{States: p.States}, open, account, name); has {
	case reconcile.Yes:
		return yes, nil
	case reconcile.No:
		return no, nil
	default:
		return same, err
	}
}

// doubtKey is for a new credential of which nothing tells whose it is. One that takes the place of a test key is as good as a first.
func (e *Engine) doubtKey(p reconcile.Progress, account reconcile.Account, known reconcile.KnownAccount) reconcile.Progress {
	if known.TestMode {
		return p
	}
	return withKeyInDoubt(p, account.Name, e.Now().Truncate(time.Second))
}

func withKeyInDoubt(p reconcile.Progress, name string, since time.Time) reconcile.Progress {
	source := reconcile.Source{Topic: reconcile.OrderTopic, Provider: name}
	if checkpoint, found := p.Coverage[source]; found {
		checkpoint.KeyInDoubt = since
		p.Coverage = with(p.Coverage, source, checkpoint)
	}
	return p
}

// withOldSamples asks the accounts that have shown no payment to know them by for one of any age. A daily run is often enough.
func (e *Engine) withOldSamples(ctx context.Context, p plan, result check.Result) map[string]reconcile.Keys {
	samples := result.Samples
	if !p.scope.Daily && p.run.Number > 1 || len(result.Errors()) > 0 {
		return samples
	}
	for _, account := range check.AccountsThat[reconcile.Sampler](e.Accounts) {
		known := len(p.progress.Accounts[account.Name].Payments)+len(samples[account.Name].PaymentIDs) > 0
		inDoubt := !p.progress.Coverage[reconcile.Source{Topic: reconcile.OrderTopic, Provider: account.Name}].KeyInDoubt.IsZero()
		inDoubt = inDoubt || slices.ContainsFunc(result.Reads, func(r check.Read) bool { return r.Source.Provider == account.Name && r.LacksOrders })
		if known || inDoubt || account.TestMode {
			continue
		}
		id, err := account.Provider.(reconcile.Sampler).AnyPayment(ctx)
		if err != nil {
			e.Log.Warn("no payment to know the account by; the next daily run asks again", "provider", account.Name, "error", err)
		} else if id != "" {
			samples = with(samples, account.Name, reconcile.Keys{PaymentIDs: []string{id}})
		}
	}
	return samples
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

const lacksEarlierPayments = "opens another account than before: it has none of the payments that earlier runs read"

func otherAccountError(account reconcile.Account, known reconcile.KnownAccount) error {
	change := "opens another account than before: it knows none of the payments " + words.Few(known.Payments)
	switch {
	case known.Credential == 0 && len(known.Payments) == 0:
		change = lacksEarlierPayments
	case known.Type != account.Type:
		change = "is for " + account.Type + ", and earlier runs read " + known.Type + " under this name"
	case len(known.Payments) == 0 && known.TestMode == account.TestMode && account.Provider.Abilities().FromFiles:
		change = "names another merchant than before"
	case len(known.Payments) == 0 && known.TestMode == account.TestMode:
		change = lacksEarlierPayments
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
	next := reconcile.KnownAccount{Replaced: known.Replaced, Selection: known.Selection}
	if len(known.Payments) == 0 && !account.Provider.Abilities().FromFiles {
		from = times.Earlier(from, known.Since)
		next.Since = known.Since
	}
	for source, checkpoint := range p.Coverage {
		if source.Provider == account.Name && !checkpoint.Reached.IsZero() {
			p.Coverage = with(p.Coverage, source, restarted(source, checkpoint, times.Earlier(check.Start(checkpoint), from)))
		}
	}
	p.Accounts = with(p.Accounts, account.Name, e.asKnown(account, next))
	return p
}

// markReplaced is for a provider that is certainly another account from now on. The former one's time cannot be listed again.
func (e *Engine) markReplaced(p reconcile.Progress, name string) reconcile.Progress {
	known := p.Accounts[name]
	known.Replaced = e.Now().Truncate(time.Second)
	p.Accounts = with(p.Accounts, name, known)
	source := reconcile.Source{Topic: reconcile.OrderTopic, Provider: name}
	if checkpoint, found := p.Coverage[source]; found {
		p.Coverage = with(p.Coverage, source, reconcile.Checkpoint{Reached: checkpoint.Reached})
	}
	return p
}

func replacements(accounts map[string]reconcile.KnownAccount) map[string]time.Time {
	replaced := map[string]time.Time{}
	for name, known := range accounts {
		if !known.Replaced.IsZero() {
			replaced[name] = known.Replaced
		}
	}
	return replaced
}

func (e *Engine) removals(p reconcile.Progress) map[string]time.Time {
	removed := map[string]time.Time{}
	for name, known := range p.Accounts {
		checkpoint := p.Coverage[reconcile.Source{Topic: reconcile.OrderTopic, Provider: name}]
		wasRead := !checkpoint.Since.IsZero() || len(known.Payments) > 0
		if wasRead && !known.TestMode && !e.isConfigured(name) {
			removed[name] = times.Later(checkpoint.Reached, checkpoint.Through)
		}
	}
	return removed
}

func (e *Engine) isConfigured(name string) bool {
	return slices.ContainsFunc(e.Accounts, func(a reconcile.Account) bool { return a.Name == name })
}

func withPayments(accounts map[string]reconcile.KnownAccount) map[string]bool {
	names := map[string]bool{}
	for name, known := range accounts {
		names[name] = len(known.Payments) > 0
	}
	return names
}

// restarted is a checkpoint that continues from an earlier time. Of payments it keeps what may have to be checked again.
func restarted(source reconcile.Source, before reconcile.Checkpoint, from time.Time) reconcile.Checkpoint {
	if source.Topic != reconcile.OrderTopic {
		return reconcile.Checkpoint{Reached: from}
	}
	return reconcile.Checkpoint{Reached: from, Since: before.Since, Recheck: before.Recheck, KeyInDoubt: before.KeyInDoubt}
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
