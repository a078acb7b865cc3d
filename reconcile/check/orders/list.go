package orders

import (
	"context"
	"slices"
	"sync"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
)

// list reads the window of both sides at once, and adds what is to be judged to the snapshot.
func (c *Checker) list(ctx context.Context, s *snapshot, shop shopCheck, before state) (shopListing, error) {
	last := before.lastSweep()
	listed := shopListing{asked: s.scope.WindowOf(shopSource, c.Settings.Settle), orders: &reconcile.Orders{}, sweep: last, census: before.Census}
	listed.window = listed.asked
	sweeps := s.scope.Continues() && (s.scope.Daily || shop.changed || shop.witnessesGone || last.Orders <= smallShop)
	if s.scope.Continues() && last.Orders > smallShop {
		var err error
		if listed.census, sweeps, err = c.recount(ctx, before.Census, sweeps, s.now); err != nil {
			s.haltOn(shopFailure(err))
		}
	}
	read := c.ordersWindow(s, listed.asked, sweeps)

	var providers sync.WaitGroup
	providers.Go(func() { s.listProviders(ctx, listed.asked) })
	orders, err := &reconcile.Orders{}, error(nil)
	if !s.scope.WithoutOrders {
		orders, err = c.Shop.List(ctx, read)
	}
	providers.Wait()

	// Whole files bring their period with them, and only the orders of that period can show what they lack.
	for _, p := range s.providers {
		if p.listing != nil && p.abilities.FromFiles && s.scope.Continues() && !p.listing.Covered.Empty() {
			listed.window.From = times.Earlier(listed.window.From, p.listing.Covered.From)
		}
	}
	if err == nil && listed.window.From.Before(read.From) {
		read.From = listed.window.From
		orders, err = c.Shop.List(ctx, read)
	}
	if err != nil {
		s.haltOn(shopFailure(err))
		return listed, nil
	}
	listed.orders = orders
	if slices.ContainsFunc(s.providers, s.hasUnprovenKey) {
		listed.oldPaid = newestPaid(orders, listed.window.From)
	}
	if !s.scope.Continues() && shop.allGone && orders.Len() == 0 {
		// A run that continues finds this out from its sweep.
		s.haltOn(shopFailure(errEmptyShop))
	}
	if s.scope.Continues() && s.halt == nil {
		if listed, err = c.compareWithStored(ctx, s, listed, sweeps); err != nil {
			return listed, err
		}
	}
	s.records.Obvious = s.obviousRule()
	s.records.AddOrders(listed.orders, true)
	return listed, nil
}

// ordersWindow has no end when a run continues, since an order may be dated ahead by mistake.
func (c *Checker) ordersWindow(s *snapshot, asked reconcile.Window, sweeps bool) reconcile.Window {
	if !s.scope.Continues() {
		return asked
	}
	read := reconcile.Window{From: asked.From, To: times.Never}
	if sweeps {
		read.From = times.Earlier(asked.From, asked.To.Add(-c.Settings.Horizon))
	}
	return read
}

// listProviders lists all at once. ordersWindow is the time of the orders that the others are asked about.
func (s *snapshot) listProviders(ctx context.Context, ordersWindow reconcile.Window) {
	var (
		readers sync.WaitGroup
		adding  sync.Mutex
	)
	for _, p := range s.providers {
		if !p.abilities.Lists {
			p.asked = ordersWindow
			continue
		}
		if !s.scope.Lists(p.name()) {
			// Its own next listing will bring any payment that the orders do not lead to.
			p.listedSince(ordersWindow.From)
			continue
		}
		request := s.scope.Request(reconcile.Source{Topic: topic, Provider: p.name()}, s.settings.Settle)
		p.asked = request.Window
		if p.err != nil {
			continue
		}
		readers.Go(func() {
			p.list(ctx, request, s.scope.Listed)
			adding.Lock()
			defer adding.Unlock()
			if p.listing != nil {
				s.addPayments(p, p.listing.Payments)
				s.addLinks(p.listing.Links)
			}
		})
	}
	readers.Wait()
}

// list asks only for what the steps of a backfill have not listed.
func (p *provider) list(ctx context.Context, request reconcile.ListRequest, steps map[string]reconcile.Listing) {
	before, stepped := steps[p.name()]
	if stepped {
		request.Window.From = before.Covered.To
	}
	listing, err := p.account.Provider.List(ctx, request)
	if err != nil {
		p.err = err
		return
	}
	if stepped {
		listing.Payments = slices.Concat(before.Payments, listing.Payments)
		listing.Covered.From = before.Covered.From
		listing.Notes = slices.Compact(slices.Sorted(slices.Values(slices.Concat(before.Notes, listing.Notes))))
	}
	p.listing = &listing
	p.caveats.add(listing.Caveats)
	p.listedSince(listing.Covered.From)
	if listing.Lookup != nil {
		p.lookup = listing.Lookup
	}
}

func (s *snapshot) addPayments(p *provider, batches []*reconcile.Payments) {
	s.records.AddPayments(p.name(), false, batches...)
}

// listedSince has no effect on a provider that would not list a late payment.
func (p *provider) listedSince(from time.Time) {
	if !p.abilities.WatchUnpaid {
		p.since = from
	}
}
