package engine

import (
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// planRechecks has a provider's time listed again when the settings that select its payments have changed.
// It also keeps what is left to list again within the horizon, and to the providers that can list.
func (e *Engine) planRechecks(p reconcile.Progress, refused map[string]error) reconcile.Progress {
	oldest := e.Now().Add(-e.Horizon).Truncate(time.Second)
	for _, account := range e.Accounts {
		if refused[account.Name] != nil {
			continue
		}
		known := p.Accounts[account.Name]
		changed := known.Selection != 0 && known.Selection != account.Selection
		known.Selection = account.Selection
		p.Accounts = with(p.Accounts, account.Name, known)

		source := reconcile.Source{Topic: reconcile.OrderTopic, Provider: account.Name}
		checkpoint, found := p.Coverage[source]
		if !found {
			continue
		}
		if changed && !checkpoint.Since.IsZero() {
			checkpoint.Recheck = reconcile.Window{From: checkpoint.Since, To: checkpoint.Reached}
		}
		checkpoint.Recheck.From = times.Later(checkpoint.Recheck.From, oldest)
		if checkpoint.Recheck.Empty() || !account.Provider.Abilities().Lists {
			checkpoint.Recheck = reconcile.Window{}
		}
		p.Coverage = with(p.Coverage, source, checkpoint)
	}
	return p
}
