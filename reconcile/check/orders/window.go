package orders

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// checkWindow judges what was created or changed in the scope's window, and whatever earlier runs left open.
func (c *Checker) checkWindow(ctx context.Context, scope *check.Scope, before state, open []*reconcile.Case) (check.Result, error) {
	cases := check.CasesOf(open, topic)
	s := c.newSnapshot(scope, before)
	shop, err := c.identify(ctx, scope, before.Identity)
	if err != nil {
		return check.Result{}, err
	}
	s.haltOn(shop.halt)
	links, err := reconcile.RecallLinks(ctx, c.Links)
	if err != nil {
		return check.Result{}, err
	}
	s.addLinks(links)

	// The store comes first, since a source that hangs uses up the deadline.
	fixesFrom := cmp.Or(before.FixesFrom, before.Run)
	fixes, err := c.readRecentFixes(ctx, s, fixesFrom)
	if err != nil {
		return check.Result{}, err
	}
	stored, err := c.listsForWindow(ctx, scope)
	if err != nil {
		return check.Result{}, err
	}

	// Read both sides.
	watches, err := c.loadWatches(ctx, scope, before)
	if err != nil {
		return check.Result{}, err
	}
	watches = append(watches, c.relist(ctx, s, before, cases)...)
	watches = append(watches, c.recheck(ctx, s, shop, before, cases)...)
	listed, err := c.list(ctx, s, shop, before)
	if err != nil {
		return check.Result{}, err
	}
	s.checkClock()
	s.probeSilentAccounts(ctx)
	s.earliest = times.Earlier(s.earliest, listed.window.From)

	// Bring in what earlier runs left open.
	watches = append(s.advanceWatches(watches), watchesOfLost(listed.lost, s.now)...)
	relinked, linksSeen := watchesOfNewLinks(links, before.LinksSeen, s.now)
	watches = append(watches, relinked...)
	watches = append(watches, fixes.watches...)
	movers, moverNotes := c.unlistedMovers(ctx, s)
	s.askForOpenItems(ctx, slices.Concat(scope.Recall, movers), cases, watches)
	if err := s.history.remember(ctx, slices.Concat(listed.lost, listed.overwritten, fixes.undone, s.reopenedOrders(cases, watches))); err != nil {
		return check.Result{}, err
	}
	watches = append(watches, watchesOfLost(s.lostUnfunded(watches), s.now)...)
	evidence, err := s.attachCases(ctx, cases, shop.changed, before.Reading)
	if err != nil {
		return check.Result{}, err
	}
	s.attachWatches(watches)

	// Look up what lacks its counterpart: new trade first, and then as much of the rest as there is time for.
	s.checkAccountsDiffer()
	s.checkLinkRates(ctx, listed.window.From)
	backlog := s.completeNewTrade(ctx, listed.window.From)
	inboxReads, inboxNotes := s.lookUpAnnouncedPayments(ctx)
	lost := s.lookUpLostOrders(ctx, watches)
	s.workOffBacklog(ctx, backlog)
	s.dropBystanders()
	s.checkEmptyListings()
	c.checkNewKeys(ctx, s, listed.oldPaid)
	if s.storeErr != nil {
		return check.Result{}, s.storeErr
	}

	// Judge.
	result, next := s.assessAll(ctx, watches, lost)
	if s.storeErr != nil {
		return check.Result{}, s.storeErr
	}
	result.Assessments, next = s.assessUnfunded(result.Assessments, next, watches, cases, shop.changed)
	if err := c.guardCompletions(ctx, s, result.Assessments, listed.toKeep.Replace); err != nil {
		return check.Result{}, err
	}
	known := shop.identity.withWitnesses(listed.orders)
	stalled := s.findStall(ctx, result.Assessments, known.Witnesses)
	stalled.doubtShop(result.Assessments)
	result.Assessments = append(result.Assessments, s.assessOrphans(evidence)...)
	if scope.Continues() && !s.anyFailed() {
		result.Assessments = c.Settings.Overdue(topic, result.Assessments, open, s.now)
	}
	result.Window = listed.window
	result.Renamed = evidence.renamed
	result.Orders = s.listsToKeep(listed, stored, fixes.paid)
	result.Reads = append(s.reads(listed.asked), inboxReads...)
	result.UsualNotes = slices.Concat(result.UsualNotes, s.blindSpots(), c.sweepNote(scope, listed.sweep))
	result.Notes = slices.Concat(s.listingNotes(), inboxNotes, result.UsualNotes)
	result.Listings, result.Covered = s.listings()
	result.Samples = s.samples()
	if scope.Movements {
		movements, caveats := s.movements(scope.Window)
		result.Movements = movements
		result.Month = s.monthDetails(scope.Window, result.Assessments)
		result.Notes = slices.Concat(result.Notes, caveats, moverNotes)
	}
	if s.halt != nil {
		return result.Halted(s.halt, c.Settings.Redact), nil
	}

	after := state{
		Run: scope.Run, FixesFrom: scope.Run, Watches: next.except(result.Assessments), Identity: known, Stall: stalled,
		Reading: evidence.reading, Sweep: listed.sweep, Census: listed.census, HasHistory: s.history.exists, LinksSeen: linksSeen, Words: s.words, Earliest: s.earliest,
	}
	after.Words.Since = times.Earlier(after.Words.Since, s.now)
	if scope.Purpose == check.Step {
		// The earlier watches and fixes are left to the run that ends the backfill.
		after.FixesFrom = fixesFrom
		after.Watches = slices.Concat(before.Watches, after.Watches)
	}
	result.States, err = check.KeepState(topic, after)
	return result, err
}

func (c *Checker) sweepNote(scope *check.Scope, last sweep) []string {
	if !scope.Continues() {
		return nil
	}
	when := "once a day"
	if last.Orders <= smallShop {
		when = "by every run"
	}
	return []string{fmt.Sprintf("Orders that change without a new updated_at are noticed %s, for %d days after their last known change.",
		when, c.Settings.Horizon/times.Day)}
}
