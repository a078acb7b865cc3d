package reconcile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"
)

// loadProgress gives a provider with a new name the checkpoints of those of its type that are no longer configured,
// since it may be one of them. Their cursors and memory stay behind, since it may also be another account.
func (e *Engine) loadProgress(ctx context.Context) (Progress, error) {
	p, err := e.Store.Progress(ctx)
	departed := maps.Clone(p.Types)
	for _, a := range e.Accounts {
		delete(departed, a.Name)
	}
	for _, a := range e.Accounts {
		if !p.Orders.IsZero() && p.Providers[a.Name].Reached.IsZero() {
			p.Newcomers = with(p.Newcomers, a.Name, time.Time{})
		}
		for _, former := range slices.Sorted(maps.Keys(departed)) {
			if _, known := p.Types[a.Name]; known || departed[former] != a.Type {
				continue
			}
			latest := e.Now().Add(-firstWindow).Truncate(time.Second)
			for _, checkpoints := range [...]map[string]Checkpoint{p.Providers, p.Subscriptions.Providers, p.Payouts.Providers} {
				inherit(checkpoints, a.Name, former, latest)
			}
			// Another account may bill the same rows.
			p.Subscriptions.Agreed = nil
			// Accounts that are added later are no heirs of it.
			delete(p.Types, former)
		}
		p.Types = with(p.Types, a.Name, a.Type)
	}
	return p, err
}

func inherit(checkpoints map[string]Checkpoint, heir, former string, latest time.Time) {
	if reached := checkpoints[former].Reached; !reached.IsZero() {
		own := checkpoints[heir]
		own.Reached = earlier(own.Reached, earlier(reached, latest))
		checkpoints[heir] = own
	}
}

// noteNewcomer declares where a new name's listings begin. Even one that took over a checkpoint may be another account.
func (g *gathering) noteNewcomer(v *view) {
	if from, isNew := g.progress.Newcomers[v.Name]; isNew && g.resumes() && v.Lists && !v.FromFiles {
		from = cmp.Or(from, g.windowFrom(g.start.Providers[v.Name].Reached).From)
		g.progress.Newcomers[v.Name] = from
		g.notices = append(g.notices, v.Name+": is a new name, listed from "+date(from)+
			"; if its account is new too, `payrecon run --from T --to T` checks its earlier payments")
	}
}

// askForPayment asks every provider about the payment of one that is no longer configured by that name.
func (s *survey) askForPayment(q *questions, p Keyed) {
	gone := s.view(p.Provider) == nil
	for _, v := range s.views {
		if (gone || v.Name == p.Provider) && s.findPayment(v.Name, p.ID) == none {
			var query Query
			v.asked.addPaymentID(&query.Keys, p.ID)
			q.add(v, none, query)
		}
	}
}

// failedFor reports whether a provider that askForPayment would ask could not be read.
func (s *survey) failedFor(p Keyed) bool {
	gone := s.view(p.Provider) == nil
	return slices.ContainsFunc(s.views, func(v *view) bool { return v.err != nil && (gone || v.Name == p.Provider) })
}
