package orders

import (
	"cmp"
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

const groupsAtATime = 1024

// complete looks up whatever lacks its counterpart, until no group has anything left to ask.
// The groups that holdBack selects are returned instead of being put to the providers. It may be nil.
func (s *snapshot) complete(ctx context.Context, holdBack func(*compare.Comparison) bool) (held []match.Node) {
	first := s.records.Size()
	for !s.stopped() {
		roots := s.withoutBystanders(s.unsettled(), first)
		s.recallHistory(ctx, roots)
		if s.partEarlierPayments(roots) {
			continue
		}
		q, notAsked := s.questionsFor(roots, holdBack)
		held = append(held, notAsked...)
		s.questionLinks(q)
		if !q.empty() {
			s.ask(ctx, q)
		} else if !s.linkByInference() {
			break
		}
	}
	return held
}

func (s *snapshot) link() {
	s.joinLinked()
	s.records.Link(func(ref string) bool { return s.askedShop.orderRefs[ref] })
}

// unsettled links the records, marks the groups that plainly agree, and returns the others that have changed.
func (s *snapshot) unsettled() []match.Node {
	s.link()
	parallel.Ranges(int(s.records.Size()), 16*groupsAtATime, func(from, to int) {
		var c compare.Comparison
		for n := range s.records.RootsToLoad(match.Node(from), match.Node(to), match.Agrees|match.Asked) {
			s.load(n, &c)
			if s.plainlyAgrees(&c) {
				s.records.Mark(n, match.Agrees)
			}
		}
	})
	return slices.Collect(s.records.RootsWithout(match.Agrees | match.Asked))
}

// plainlyAgrees is true of nearly every group, which then only adds to the count of matches.
func (s *snapshot) plainlyAgrees(c *compare.Comparison) bool {
	g, t := &c.Group, &c.Tally
	special := len(g.Noted)+len(g.SetAside)+len(g.Renewals)+len(g.OrdersCorrection)+len(g.ProviderCorrection) > 0
	if special || !t.HasOrder || t.Waiting() || t.Fragment || !t.FilledIn.IsZero() || lackingPayment(g) != nil {
		return false
	}
	return t.Kind() == "" && !s.predatesListings(g) && !s.paidBeforeOrdered(g) && !s.newerThanAnyListing(c)
}

// obviousRule is plainlyAgrees for an order and a payment that are plain sales, from a time that every provider has listed.
func (s *snapshot) obviousRule() func(order, payment *reconcile.Sale) bool {
	listedSince, now := int64(1), s.now.Unix()
	for _, p := range s.providers {
		listedSince = max(listedSince, p.since.Unix()+1)
	}
	return func(order, payment *reconcile.Sale) bool {
		listed := min(order.Created, payment.Created) >= listedSince && max(order.Created, order.Changed) <= now
		return listed && compare.Obviously(order, payment)
	}
}

// predatesListings reports whether the group may have records that no listing would show.
func (s *snapshot) predatesListings(g *match.Group) bool {
	created, _ := s.life(g)
	for _, p := range s.providers {
		if created.Before(p.since) && s.concerns(p, g) {
			return true
		}
	}
	// A new order may store the id of an old payment, which an earlier run has matched with another order.
	for i := range g.Payments {
		if paid := &g.Payments[i]; paid.CreatedAt.Before(created) && paid.CreatedAt.Before(s.provider(paid.Provider).since) {
			return true
		}
	}
	return false
}

// paidBeforeOrdered reports whether a payment began so long before the group's orders that it may be an earlier order's.
func (s *snapshot) paidBeforeOrdered(g *match.Group) bool {
	created, _ := s.life(g)
	for i := range g.Payments {
		p := &g.Payments[i]
		began := cmp.Or(p.Began(), p.LastChange())
		if !began.Before(created) || !p.Captured.Positive() {
			continue
		}
		allowed := match.UsualLead
		if abilities := &s.provider(p.Provider).abilities; abilities.FromFiles || abilities.RoughTimes {
			allowed = 2 * times.Day
		}
		if created.Sub(began) > allowed {
			return true
		}
	}
	return false
}

// newerThanListing reports whether an order without money is newer than the provider's data, which a later listing makes up for.
func (s *snapshot) newerThanListing(p *provider, c *compare.Comparison) bool {
	if p.listing == nil || !p.listing.Covered.To.Before(p.asked.To) || p.abilities.WatchUnpaid || !c.Tally.NoMoney() {
		return false
	}
	_, changed := s.life(&c.Group)
	return !changed.Before(p.listing.Covered.To) && s.concerns(p, &c.Group)
}

func (s *snapshot) newerThanAnyListing(c *compare.Comparison) bool {
	return slices.ContainsFunc(s.providers, func(p *provider) bool { return s.newerThanListing(p, c) })
}

func (s *snapshot) questionsFor(roots []match.Node, holdBack func(*compare.Comparison) bool) (q *questions, held []match.Node) {
	q = &questions{}
	var c compare.Comparison
	g, t := &c.Group, &c.Tally
	for _, root := range roots {
		s.records.Mark(root, match.Asked)
		s.load(root, &c)
		if g.Empty() {
			// A subscription's first payment may be for an order that was not read.
			if len(g.Renewals) > 0 {
				s.questionShop(q, g, false)
			}
			switch {
			case !s.asksAboutSetAside(g):
			case holdBack != nil && holdBack(&c):
				held = append(held, root)
			default:
				s.questionAboutSetAside(q, g)
			}
			continue
		}
		unchanged := s.unchanged(&c) || s.restsAsHistoric(&c)
		// Another order may have a claim to a payment that is old, or too large for the orders at hand.
		oldMoney := t.Captured.Positive() && (s.predatesListings(g) || s.paidBeforeOrdered(g))
		mayBeShared := !t.HasOrder || t.Captured.Exceeds(t.Worth) || !unchanged && oldMoney
		s.questionShop(q, g, mayBeShared)
		s.questionSharers(q, g, mayBeShared)
		s.questionRivals(q, &c)
		switch {
		case unchanged:
		case holdBack != nil && holdBack(&c):
			held = append(held, root)
		default:
			s.questionProviders(q, &c)
			s.questionFailedRefunds(q, g)
		}
	}
	return q, held
}

// questionShop asks for the orders that the group's payments name, and for others that store their ids or once did.
func (s *snapshot) questionShop(q *questions, g *match.Group, byPaymentID bool) {
	for _, refs := range [...][]string{g.LooseRefs, g.LookedUp} {
		for _, ref := range refs {
			s.askedShop.addOrderRef(&q.shop, ref)
		}
	}
	if !byPaymentID {
		return
	}
	for i := range g.Payments {
		p := &g.Payments[i]
		s.askedShop.addPaymentID(&q.shop, p.ID)
		for _, id := range p.AltIDs {
			s.askedShop.addPaymentID(&q.shop, id)
		}
		for _, earlier := range s.history.ordersThatStored(p) {
			s.askedShop.addOrderRef(&q.shop, earlier.ID)
		}
	}
}

// questionSharers asks for the other orders that have a reference of the group's, and with byID for those that have a number of its.
func (s *snapshot) questionSharers(q *questions, g *match.Group, byID bool) {
	for _, row := range slices.Concat(g.Orders, g.Rows, g.SetAside) {
		if reconcile.IsKey(row.Reference) {
			s.askedShop.addOrderRef(&q.shop, row.Reference)
		}
		if byID {
			s.askedShop.addOrderRef(&q.shop, row.ID)
		}
	}
}

func (s *snapshot) questionProviders(q *questions, c *compare.Comparison) {
	g, t := &c.Group, &c.Tally
	kind := t.Kind()
	created, changed := s.life(g)
	// Listings bring a payment to its order whichever provider the order names, and a look-up must find what they would.
	mayBeAnywhere := s.scope.ByKeys() && t.NoMoney() || t.RestsOnAbsence(kind)
	for _, p := range s.providers {
		remembered := slices.ContainsFunc(g.Remembered, func(k reconcile.Keyed) bool { return k.Provider == p.name() })
		concerned := t.HasOrder && s.concerns(p, g)
		switch {
		case remembered || concerned && (kind != "" || created.Before(p.since)):
			q.add(p, g.Root, p.withTimeForRefund(s.query(p, g), c, kind, changed))
		case !p.abilities.FromFiles && s.newerThanListing(p, c):
			// A payment can be read by its id before it is listed.
			var query reconcile.Query
			s.addStoredIDs(&query, p, g)
			q.add(p, g.Root, query)
		case t.HasOrder && !concerned && mayBeAnywhere && p.abilities.Lists && !s.listingCovers(p, g):
			// Its doubts do not count, since nothing says that it has the money.
			q.add(p, match.None, s.query(p, g))
		}
	}
}

// listingCovers reports whether this check has listed the provider for the whole life of the group's orders.
func (s *snapshot) listingCovers(p *provider, g *match.Group) bool {
	created, changed := s.life(g)
	// An order from the last day of a past window may have been paid after it.
	listedToTheEnd := p.asked.To.After(times.Earlier(changed.Add(times.Day), s.now))
	return p.listing != nil && len(g.Orders) > 0 && !created.Before(p.since) && listedToTheEnd
}

// query has the group's keys that the provider was not yet asked for.
func (s *snapshot) query(p *provider, g *match.Group) (query reconcile.Query) {
	query.Created, query.Changed = s.life(g)
	p.askAgainIfLonger(g, reconcile.Window{From: query.Created, To: query.Changed})
	if due := p.dueAt(g); len(g.Payments) == 0 && !due.After(s.now) && !query.Created.IsZero() {
		// Money is missing only if the provider's data reach the day on which it was due.
		query.Changed = times.Later(query.Changed, due)
	}
	query.Listed = s.listingCovers(p, g)
	query.PaidBy = s.paidBy(p, g)
	for row := range g.AllRows {
		for _, ref := range [...]string{row.ID, row.Reference} {
			if reconcile.IsKey(ref) {
				p.askedKeys.addOrderRef(&query.Keys, ref)
			}
		}
	}
	s.addStoredIDs(&query, p, g)
	for _, k := range g.Remembered {
		if k.Provider == p.name() {
			p.askedKeys.addPaymentID(&query.Keys, k.ID)
		}
	}
	for _, id := range s.history.formerPaymentIDs(g, p) {
		if s.records.FindPayment(p.name(), id) == match.None {
			p.askedKeys.addPaymentID(&query.Keys, id)
		}
	}
	return query
}

func (s *snapshot) addStoredIDs(query *reconcile.Query, p *provider, g *match.Group) {
	for row := range g.AllRows {
		if !reconcile.IsKey(row.PaymentID) {
			continue
		}
		if s.records.FindPayment(p.name(), row.PaymentID) != match.None {
			query.StoredIDFound = true
		} else if p.mayBe(row.Provider) && s.records.FindPayment(row.Provider, row.PaymentID) == match.None {
			p.askedKeys.addPaymentID(&query.Keys, row.PaymentID)
		}
	}
}

// unchanged reports whether the group is just as its case recorded it, and need not be asked about. The listings would have
// shown a change at a provider, so the daily run is soon enough for an open case, and an accepted one needs no more.
func (s *snapshot) unchanged(c *compare.Comparison) bool {
	cases := s.notesOf(&c.Group).cases
	if len(cases) == 0 || s.unreadable(&c.Group) != nil || !s.scope.TrustsEvidence() && !s.restsAccepted(&c.Group, cases) {
		return false
	}
	c.Group.Sort()
	_, digest := c.Digests()
	kind := c.Tally.Kind()
	return slices.ContainsFunc(cases, func(old *reconcile.Case) bool { return old.Kind == kind && old.Digest == digest && !old.Stale })
}

// restsAccepted is true of accepted cases, but for the horizon not where a provider that cannot list may have the money.
func (s *snapshot) restsAccepted(g *match.Group, cases []*reconcile.Case) bool {
	if !s.scope.Continues() || !check.AllAccepted(cases) {
		return false
	}
	return !s.concernsUnlisted(g) || s.now.Sub(cases[0].OpenedAt) > s.settings.Horizon
}
