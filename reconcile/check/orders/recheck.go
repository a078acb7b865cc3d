package orders

import (
	"context"
	"fmt"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/internal/times"
)

// recheck is relist for the time in the checkpoints' Recheck, of which every continuing run takes a part.
func (c *Checker) recheck(ctx context.Context, run *snapshot, shop shopCheck, before state, cases []*reconcile.Case) []watch {
	// A shop that has lost every witness is most likely the wrong one, so its answers must not use up the time.
	if !run.scope.Continues() || run.halt != nil || shop.allGone {
		return nil
	}
	s := c.newSnapshot(&check.Scope{Purpose: check.Step, Now: run.now, Refused: run.scope.Refused}, before)
	parallel.Each(s.providers, func(i int, p *provider) {
		window := run.scope.Rechecking(reconcile.Source{Topic: topic, Provider: p.name()})
		if window.Empty() || !run.scope.Lists(p.name()) || run.providers[i].err != nil {
			return
		}
		p.list(ctx, reconcile.ListRequest{Window: window}, nil)
		run.providers[i].rechecked = window
		run.providers[i].err = p.err
	})
	s.findOrdersOfListed(ctx)
	run.haltOn(s.halt)
	watches := s.watchesOfDisagreeing(cases)
	if !run.scope.SameShop {
		run.haltOn(s.tooFewRecheckedLink(watches))
	}
	if run.halt != nil {
		return nil
	}
	return watches
}

// tooFewRecheckedLink keeps a setting that was changed for the worse from giving every earlier payment a case.
func (s *snapshot) tooFewRecheckedLink(watches []watch) *check.Halt {
	var linked, alone int
	for _, w := range watches {
		// The payments of files may be joined to their orders by inference, which is not made here.
		if w.Kind == reconcile.MissingOrder && len(w.Payments) > 0 && !s.provider(w.Payments[0].Provider).abilities.FromFiles {
			alone++
		}
	}
	var c compare.Comparison
	for root := range s.records.RootsWithout(0) {
		s.load(root, &c)
		if c.Tally.HasOrder && len(c.Group.Payments) > 0 {
			linked++
		}
	}
	if !s.settings.TooFewLink(linked, alone) {
		return nil
	}
	return shopFailure(fmt.Errorf("only %d of %d earlier payments link to an order, so nothing was judged; check `only`, and that order_id also names "+
		"where earlier payments have the order number. If the shop archives paid orders, set horizon below their age; "+
		"if they are really gone, run once with: payrecon run --same-shop", linked, linked+alone))
}

// lastSweep falls back on the witnesses, since a store of format 1 has them and no record of a sweep.
func (s state) lastSweep() sweep {
	if s.Sweep.Orders > 0 {
		return s.Sweep
	}
	last := sweep{Orders: len(s.Identity.Witnesses)}
	for _, w := range s.Identity.Witnesses {
		last.Newest = times.Later(last.Newest, w.CreatedAt)
	}
	return last
}
