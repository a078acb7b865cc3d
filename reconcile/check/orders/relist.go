package orders

import (
	"context"
	"errors"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/match"
)

// relist lists once more the time that earlier runs listed only once. It returns a watch for each group in it that
// does not plainly agree and has no case, which the run then judges like any other. The rest stays out of the run's totals.
func (c *Checker) relist(ctx context.Context, run *snapshot, before state, cases []*reconcile.Case) (watches []watch) {
	relists := func(p *provider) bool { return run.scope.Relists(reconcile.Source{Topic: topic, Provider: p.name()}) }
	if !slices.ContainsFunc(run.providers, relists) || run.halt != nil {
		return nil
	}
	s := c.newSnapshot(&check.Scope{Purpose: check.Step, Now: run.now, Refused: run.scope.Refused}, before)
	parallel.Each(s.providers, func(i int, p *provider) {
		if !relists(p) || !p.abilities.Lists || p.abilities.FromFiles || !run.scope.Lists(p.name()) || p.err != nil {
			return
		}
		window := run.scope.Relisting(reconcile.Source{Topic: topic, Provider: p.name()}, c.Settings.Settle)
		if !window.Empty() {
			p.list(ctx, reconcile.ListRequest{Window: window}, nil)
		}
		run.providers[i].relisted = window.To.Add(c.Settings.Settle)
		run.providers[i].err = p.err
	})
	s.findOrdersOfListed(ctx)
	run.haltOn(s.halt)
	return s.watchesOfDisagreeing(cases)
}

// findOrdersOfListed adds the providers' listings, and asks the shop for their orders.
func (s *snapshot) findOrdersOfListed(ctx context.Context) {
	for _, p := range s.providers {
		if p.listing != nil {
			s.addPayments(p, p.listing.Payments)
		}
	}
	for s.halt == nil {
		var q questions
		s.forEachUnasked(func(g *compare.Comparison) { s.questionShop(&q, &g.Group, !g.Tally.HasOrder) })
		if q.empty() {
			break
		}
		s.ask(ctx, &q)
	}
}

func (s *snapshot) forEachUnasked(visit func(*compare.Comparison)) {
	s.link()
	var g compare.Comparison
	for root := range s.records.RootsWithout(match.Asked) {
		s.records.Mark(root, match.Asked)
		// A group of orders alone was only brought along by a look-up.
		if _, hasPayment := s.records.Sides(root); hasPayment {
			s.load(root, &g)
			visit(&g)
		}
	}
}

// watchesOfDisagreeing goes by the listed payments alone. It also returns the groups of which those may be only a part:
// a second charge for an old order agrees with it until the first is read.
func (s *snapshot) watchesOfDisagreeing(cases []*reconcile.Case) (watches []watch) {
	if s.records.Size() == 0 {
		return nil
	}
	byPayment := map[string][]*reconcile.Case{}
	for _, c := range cases {
		for _, id := range c.PaymentIDs {
			byPayment[id] = append(byPayment[id], c)
		}
	}
	var g compare.Comparison
	for root := range s.records.RootsWithout(0) {
		s.load(root, &g)
		if len(g.Group.Payments) == 0 || g.Tally.Kind() == "" && !g.Tally.Waiting() && !s.mayBePartial(&g) {
			continue
		}
		g.Group.Sort()
		if _, digest := g.Digests(); !hasDigest(byPayment[g.Leading().ID], digest) {
			watches = append(watches, newWatch(&g, s.now))
		}
	}
	return watches
}

// mayBePartial reports whether money that an order does not store the id of came for it long after it was created,
// or may have come beside money at a provider that cannot list.
func (s *snapshot) mayBePartial(c *compare.Comparison) bool {
	created, _ := s.life(&c.Group)
	unlisted := s.concernsUnlisted(&c.Group)
	for i := range c.Group.Payments {
		p := &c.Group.Payments[i]
		if from := s.provider(p.Provider); p.Captured.Positive() && (unlisted || created.Before(from.since)) && !c.Group.Stores(p) {
			return true
		}
	}
	return false
}

func hasDigest(cases []*reconcile.Case, digest int64) bool {
	for _, c := range cases {
		if c.Digest == digest && !c.Stale {
			return true
		}
	}
	return false
}

var errEmptyListing = errors.New("its list of payments is empty, although it has some of that time when it is asked for them by id")

// listingDelay is how long a provider may take to show a new payment in its list.
const listingDelay = 10 * time.Minute

// checkEmptyListings fails a provider whose own answers prove its empty listing wrong.
func (s *snapshot) checkEmptyListings() {
	for _, p := range s.providers {
		if p.listing == nil || p.abilities.FromFiles || p.err != nil || hasPayments(p.listing) {
			continue
		}
		covered := reconcile.Window{From: p.listing.Covered.From.Add(listingDelay), To: p.listing.Covered.To.Add(-listingDelay)}
		for n, payment := range s.records.Payments {
			if payment.Provider == p.name() && payment.Captured.Positive() && covered.Contains(payment.CreatedAt) && !s.records.Origin(n).Remembered {
				p.err = errEmptyListing
				break
			}
		}
	}
}

func hasPayments(listing *reconcile.Listing) bool {
	for _, batch := range listing.Payments {
		if batch.Len() > 0 {
			return true
		}
	}
	return false
}
