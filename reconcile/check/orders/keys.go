package orders

import (
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/match"
)

// checkKeys judges the groups that have one of the scope's keys, at any age.
func (c *Checker) checkKeys(ctx context.Context, scope *check.Scope, before state, cases []*reconcile.Case) (check.Result, error) {
	s := c.newSnapshot(scope, before)
	if scope.Purpose == check.LookUp && scope.Writes {
		shop, err := c.identify(ctx, scope, before.Identity)
		if err != nil {
			return check.Result{}, err
		}
		s.haltOn(shop.halt)
	}

	links, err := reconcile.RecallLinks(ctx, c.Links)
	if err != nil {
		return check.Result{}, err
	}
	s.addLinks(links)

	doubts := s.find(ctx)
	if scope.Purpose == check.LookUp {
		s.focus(ctx)
		if cases, err = c.casesOfGroups(ctx, s); err != nil {
			return check.Result{}, err
		}
	}
	if err := s.history.remember(ctx, s.reopenedOrders(cases, before.Watches)); err != nil {
		return check.Result{}, err
	}
	// As in a run, a case's payments count although their file was put away.
	evidence, err := s.attachCases(ctx, cases, false, before.Reading)
	if err != nil {
		return check.Result{}, err
	}
	if scope.Purpose == check.Reread {
		s.complete(ctx, nil)
		s.readOrdersAgain(ctx, cases)
	}
	s.focus(ctx)
	s.probeSilentAccounts(ctx)
	s.checkClock()
	s.haltOn(c.checkShopIsThere(ctx, s, before.Identity))
	if s.storeErr != nil {
		return check.Result{}, s.storeErr
	}

	result, _ := s.assessAll(ctx, nil, nil)
	if s.storeErr != nil {
		return check.Result{}, s.storeErr
	}
	if scope.Purpose == check.LookUp {
		s.unlessShopChanged(ctx, before.Stall).doubtShop(result.Assessments)
		if err := c.guardCompletions(ctx, s, result.Assessments, false); err != nil {
			return check.Result{}, err
		}
	}
	result.Assessments = append(result.Assessments, s.assessOrphans(evidence)...)
	result.Renamed = evidence.renamed
	result.Reads = s.reads(reconcile.Window{})
	result.Related = map[reconcile.Topic][]string{reconcile.SubscriptionTopic: subscriptionsOf(result.Assessments)}
	result.Notes = s.blindSpots()
	if len(result.Assessments) == 0 {
		for _, d := range doubts {
			result.Notes = append(result.Notes, s.asDoubt(d).String())
		}
	}
	if s.halt != nil {
		return result.Halted(s.halt, c.Settings.Redact), nil
	}
	return result, nil
}

// checkShopIsThere keeps a look-up from telling support that an order does not exist, when none of the known ones does.
func (c *Checker) checkShopIsThere(ctx context.Context, s *snapshot, known identity) *check.Halt {
	// One or two may well have been deleted.
	const fewestWitnesses = 3
	if s.stopped() || s.records.Totals.Orders > 0 || len(known.Witnesses) < fewestWitnesses || known.Source != c.Source {
		return nil
	}
	shop, _ := c.identify(ctx, s.scope, known) // The only error is for settings that have changed.
	if shop.allGone {
		return shopFailure(errEmptyShop)
	}
	return shop.halt
}

// find reads the records that have the keys. It returns the providers' doubts about a key that the shop does not know.
func (s *snapshot) find(ctx context.Context) []doubt {
	var byOrder, byPayment, providers questions
	for _, key := range s.scope.Keys {
		s.askedShop.addOrderRef(&byOrder.shop, key)
	}
	s.ask(ctx, &byOrder)
	keys := slices.DeleteFunc(slices.Clone(s.scope.Keys), func(key string) bool { return !reconcile.IsKey(key) })
	// The keys of a re-read are those of orders, and of nothing else.
	if s.records.Totals.Orders > 0 || s.scope.Purpose == check.Reread {
		return nil
	}
	for _, key := range keys {
		s.askedShop.addPaymentID(&byPayment.shop, key)
	}
	s.ask(ctx, &byPayment)
	if s.records.Totals.Orders > 0 {
		return nil
	}
	for _, p := range s.providers {
		var query reconcile.Query
		for _, key := range keys {
			p.askedKeys.addOrderRef(&query.Keys, key)
			p.askedKeys.addPaymentID(&query.Keys, key)
		}
		providers.add(p, match.None, query)
	}
	// Support still learns what the providers have when the shop cannot be read.
	return s.takeIn(&providers, s.put(ctx, &providers))
}

// readOrdersAgain makes the shop the last side to be read, since it is the one that a late webhook changes.
func (s *snapshot) readOrdersAgain(ctx context.Context, cases []*reconcile.Case) {
	keys := reconcile.Keys{OrderRefs: slices.Concat(s.scope.Keys, s.rivalIDs())}
	for _, c := range cases {
		if c.IsLonePayment() {
			keys.PaymentIDs = append(keys.PaymentIDs, c.PaymentIDs...)
		}
	}
	s.ask(ctx, &questions{shop: keys})
}

// focus completes the groups, and discards those without a key: a provider may return more than it was asked for.
// The others all get an assessment, even if they plainly agree.
func (s *snapshot) focus(ctx context.Context) {
	s.complete(ctx, nil)
	s.dropBystanders()
	var g match.Group
	for root := range s.records.RootsWithout(0) {
		if s.records.Has(root, match.Discarded) {
			s.records.Mark(root, match.Agrees)
			continue
		}
		s.records.Unmark(root, match.Agrees)
		s.records.Load(root, &g)
		if len(s.notesOf(&g).cases) == 0 && !slices.ContainsFunc(s.scope.Keys, g.Mentions) {
			s.records.Discard(&g)
		}
	}
}

// casesOfGroups finds the cases of the groups that were read. If there is none, the keys may be of an order that only its case remembers.
func (c *Checker) casesOfGroups(ctx context.Context, s *snapshot) ([]*reconcile.Case, error) {
	var anchors []int64
	var g match.Group
	for root := range s.records.RootsWithout(match.Discarded) {
		s.records.Load(root, &g)
		anchors = append(anchors, reconcile.Sides{Orders: slices.Concat(g.Orders, g.SetAside), Payments: g.Payments}.Anchors()...)
		if g.Parted {
			anchors = append(anchors, reconcile.OrderAnchor(g.Payments[0].OrderRef))
		}
	}
	if s.records.Totals.Orders == 0 {
		for _, key := range s.scope.Keys {
			anchors = append(anchors, reconcile.OrderAnchor(key))
		}
	}
	stored, err := c.Store.CasesAt(ctx, anchors, false)
	// Two providers may each have a payment of one id.
	return slices.DeleteFunc(check.CasesOf(stored, topic), func(c *reconcile.Case) bool {
		return !slices.Contains(s.scope.Keys, c.OrderID()) && s.locate(c.OrderIDs, c.Provider, c.PaymentIDs) == match.None
	}), err
}

func (s *snapshot) addDossiers(ctx context.Context, assessments []check.Assessment, roots []match.Node) {
	for i := range assessments {
		a := &assessments[i]
		var c compare.Comparison
		g := &c.Group
		s.records.Load(roots[i], g)
		g.Sort()
		c.Count(&s.context)
		var unseen []check.Doubt
		if a.Standing != reconcile.Excluded {
			unseen = s.unseenPayments(&c)
		}
		asked := c.About(s.scope.Keys, &s.context)
		answer := asked.Answer(a.Standing, a.Blind || len(unseen) > 0)
		d := &reconcile.Dossier{
			Topic: topic, Charged: answer.Charged, SafeToShip: answer.SafeToShip, Summary: answer.Summary, Obstacle: asked.ShippingObstacle(),
			Sides: reconcile.Sides{Orders: slices.Concat(askedFirst(g.Orders, asked.Group.Orders, s.scope.Keys), g.SetAside), Payments: slices.Concat(g.Payments, g.Renewals)},
		}
		if doubt := s.paidUnderReference(asked); doubt != "" {
			d.Charged = reconcile.CouldNotCheck
			d.Summary = doubt
			d.NextStep = compare.AdviceFindOwner
		}
		if s.history.rollbackHazard(asked.Group.Orders) != "" {
			holdAsRestored(d)
		}
		if a.Blind {
			d.Obstacle = "a source could not be read"
		}
		for _, doubt := range unseen {
			d.Doubts = append(d.Doubts, doubt.String())
			d.UnseenAt = append(d.UnseenAt, doubt.Provider)
		}
		d.UnseenAt = slices.Compact(d.UnseenAt)
		for _, p := range slices.Concat(asked.Group.Payments, asked.Group.Renewals) {
			d.Held.Add(p.Currency, p.Net())
		}
		d.Timeline = slices.Concat(d.Moments(), s.deliveries(ctx, d.Sides), s.linkMoments(g))
		a.Dossier = d
	}
}

// askedFirst moves the orders that an answer is about to the front, since the first gives the answer its name.
func askedFirst(all, asked []reconcile.Order, keys []string) []reconcile.Order {
	ids := map[string]bool{}
	for i := range asked {
		ids[asked[i].ID] = true
	}
	others := slices.DeleteFunc(slices.Clone(all), func(o reconcile.Order) bool { return ids[o.ID] })
	named := max(0, slices.IndexFunc(asked, func(o reconcile.Order) bool { return slices.Contains(keys, o.ID) }))
	return slices.Concat(asked[named:], asked[:named], others)
}

// subscriptionsOf are those that billed the groups' payments.
func subscriptionsOf(assessments []check.Assessment) (ids []string) {
	for _, a := range assessments {
		if a.Dossier == nil {
			continue
		}
		for _, p := range a.Dossier.Payments {
			if p.Subscription != "" && !slices.Contains(ids, p.Subscription) {
				ids = append(ids, p.Subscription)
			}
		}
	}
	return ids
}
