package orders

import (
	"cmp"
	"context"
	"slices"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/parallel"
	"payrecon/reconcile/match"
)

// assessAll judges the groups that do not plainly agree, in the order in which they were read, and sums up all the records.
func (s *snapshot) assessAll(ctx context.Context, watches []watch, lost []unfound) (check.Result, nextWatches) {
	s.checkAccountsDiffer()
	next := nextWatches{kept: s.watchesToKeep(watches)}
	roots, ofExcluded := s.rootsToAssess()
	assessments, byAssessment, corrections := s.assessGroups(roots)
	if !s.scope.ByKeys() && s.learnFrom(ctx, assessments, slices.Concat(ofExcluded, corrections)) {
		roots, ofExcluded = s.rootsToAssess()
		assessments, byAssessment, corrections = s.assessGroups(roots)
	}
	if s.scope.Purpose != check.Reread && s.learnOlderRows(ctx, assessments, roots) {
		assessments, byAssessment, corrections = s.assessGroups(roots)
	}
	next.byAssessment = byAssessment
	s.addLookalikes(assessments, roots)
	s.addInboxTrails(ctx, assessments, roots)
	if s.scope.Purpose == check.LookUp {
		s.addDossiers(ctx, assessments, roots)
	}
	s.keepCasesOfRestored(ctx, assessments, roots)
	for _, u := range lost {
		assessments = append(assessments, u.assessment())
		next.byAssessment = append(next.byAssessment, &u.watch)
	}
	result := s.totals(slices.Concat(ofExcluded, corrections))
	result.Assessments = assessments
	return result, next
}

// assessGroups returns for each group its assessment and its next watch, which may be nil.
func (s *snapshot) assessGroups(roots []match.Node) ([]check.Assessment, []*watch, []correction) {
	assessments := make([]check.Assessment, len(roots))
	watches := make([]*watch, len(roots))
	corrections := make([]correction, (len(roots)+groupsAtATime-1)/groupsAtATime)
	excerpt, rootsInExcerpt := s.records.Excerpt(roots)
	parallel.Ranges(len(roots), groupsAtATime, func(from, to int) {
		var c compare.Comparison
		part := &corrections[from/groupsAtATime]
		*part = newCorrection()
		for i := from; i < to; i++ {
			s.records.Load(roots[i], &c.Group)
			c.Group.Sort()
			c.Count(&s.context)
			assessments[i], watches[i] = s.assess(&c, evidenceOf(excerpt, rootsInExcerpt[i]))
			part.add(&c, &assessments[i])
		}
	})
	return assessments, watches, corrections
}

// learnFrom takes in what only all the groups together show, and reports whether that may change a verdict.
func (s *snapshot) learnFrom(ctx context.Context, assessments []check.Assessment, corrections []correction) bool {
	uses := wordUses{}
	for _, c := range corrections {
		for word, use := range c.words {
			uses.add(word, use)
		}
	}
	words := s.learnWords(ctx, uses)
	historic := s.learnHistoric(assessments)
	return words || historic
}

// evidenceOf reads a group only when its case is stored.
func evidenceOf(records *match.Set, root match.Node) func() reconcile.Sides {
	return func() reconcile.Sides {
		var g match.Group
		records.Load(root, &g)
		g.Sort()
		return reconcile.Sides{Orders: g.Orders, Payments: g.Relevant()}
	}
}

// assess needs a sorted group.
func (s *snapshot) assess(c *compare.Comparison, evidence func() reconcile.Sides) (check.Assessment, *watch) {
	g, t := &c.Group, &c.Tally
	n := s.notesOf(g)
	a := check.Assessment{
		Verdict: s.judge(c, n), Topic: topic, ID: idOf(g), Cases: n.cases,
		Blind: s.halt != nil || s.unreadable(g) != nil, Applied: t.Paid && !t.Unpaid, Differences: slices.Clone(t.Elsewhere),
	}
	a.Differences.Add(t.Currency, t.Difference())
	if t.Unread.Positive() {
		a.Unread.Add(t.Currency, t.Unread.Neg())
	}
	if a.Standing == reconcile.Mismatched {
		s.describeMismatch(c, &a, evidence)
	}
	a = s.keepCaseOfLostOrder(c, a)
	a = s.keepCaseOfUnknownProvider(g, a)
	a, unasked := s.doubtUnasked(g, n, a)
	a = s.doubtUnmapped(g, a)
	if len(a.Cases) > 0 && (a.Blind || a.Standing == reconcile.InFlight || a.Standing == reconcile.Unchecked) {
		_, digest := c.Digests()
		a.Overtaken = slices.DeleteFunc(slices.Clone(a.Cases), func(old *reconcile.Case) bool { return old.Digest == digest })
		a.Waits = waitsOf(c, &a, evidence)
	}
	if a.Blind && s.scope.Daily {
		// This run was to ask about every case again, so the next one must.
		a.Overtaken = a.Cases
	}
	a = withdrawAdviceIfLacking(g, a)
	w := s.nextWatch(c, &a, n.watch)
	if w != nil {
		a.Since = w.Since
	}
	if w != nil && unasked {
		w.Orders, w.Unasked = []string{a.ID}, true
	}
	// It needs no watch: if it was paid, a later listing brings it back.
	if a.Standing == reconcile.Matched && len(a.Cases) == 0 && s.newerThanAnyListing(c) {
		a.Verdict = check.InFlight("", "the order is newer than a provider's data")
	}
	return a, w
}

func idOf(g *match.Group) string {
	switch {
	case len(g.Orders) > 0:
		return g.Orders[0].ID
	case len(g.Payments) > 0:
		return g.Relevant()[0].ID
	}
	return ""
}

func (s *snapshot) describeMismatch(c *compare.Comparison, a *check.Assessment, evidence func() reconcile.Sides) {
	var onlyProvider string
	if len(s.providers) == 1 {
		onlyProvider = s.providers[0].name()
	}
	// Without a source the evidence may lack a payment, so the next run must not take the group for unchanged.
	found := reconcile.Case{Finding: c.Finding(a.Kind, onlyProvider, s.settings.Rules, s.now), State: reconcile.CaseOpen, Stale: a.Blind}
	found.Stake, found.Digest = c.Digests()
	found = s.withRecordedRefund(found, c)
	found = s.withCaveat(found, c)
	if advisesMovingMoney(a.Kind) {
		found.NextStep = s.history.doubtOfOlderRow(c.Group.Orders) + found.NextStep
	}
	if doubt := s.doubtOfEarlierPayment(c); doubt != "" {
		found.NextStep = doubt + " " + compare.AdviceFindOwner
		found.Stale = true // The evidence does not keep that payment, so the next run must ask for it again.
	}
	if doubt := s.paidUnderReference(c); doubt != "" {
		found.NextStep = doubt + " " + compare.AdviceFindOwner
	}
	a.Advice = found.NextStep
	a.OwnAdvice = a.Advice != compare.UsualAdvice(a.Kind)
	old := check.CaseOfKind(a.Cases, a.Kind)
	found = keepAcceptance(found, old, c)
	if a.Kind.Fixable() || found.IsLonePayment() {
		a.Hazard = cmp.Or(c.Hazard(), s.history.rollbackHazard(c.Group.Orders), s.linkHazard(&c.Group))
	}
	// A lone payment is fixed only on a person's word, and a run may have very many.
	if a.Kind.Fixable() || found.IsLonePayment() && (s.scope.ByKeys() || old != nil && old.Approved) {
		unpaid := slices.DeleteFunc(slices.Clone(c.Group.Orders), func(o reconcile.Order) bool { return o.Status.Paid() })
		payment := *c.Leading()
		payment.AltIDs = slices.Clone(payment.AltIDs)
		a.Completion = &check.Completion{Order: &reconcile.Fix{Orders: unpaid, Payment: payment}}
	}
	if old != nil && old.Digest == found.Digest && len(old.Lookalikes) > 0 {
		found = withLookalikes(found, old.Lookalikes)
	}
	// Most open cases are found just as they stand, and a copy of each would nearly double a run's memory.
	if old != nil && !a.Kind.Fixable() && old.SaysTheSame(&found) && old.Asked == found.Asked && old.Equal(found.Decision) {
		a.Found = old
		return
	}
	found.Evidence.Read = evidence
	a.Found = new(found)
}

// correction is what the assessed groups change of the totals that were summed while reading.
type correction struct {
	orders, providers                reconcile.Sums
	excludedOrders, excludedPayments int
	words                            wordUses
	// excludedBy has the unmapped words of the paid orders that were excluded.
	excludedBy map[string]bool
}

func newCorrection() correction { return correction{words: wordUses{}, excludedBy: map[string]bool{}} }

func (c *correction) add(of *compare.Comparison, a *check.Assessment) {
	c.words.count(&of.Group)
	c.orders.AddAll(of.Group.OrdersCorrection)
	if !of.Tally.FilledIn.IsZero() {
		c.orders.Add(of.Tally.Currency, of.Tally.FilledIn)
	}
	c.providers.AddAll(of.Group.ProviderCorrection)
	if inDoubt := a.HasCause(check.Unmapped) || of.Group.Empty() && a.Standing == reconcile.Unchecked; !inDoubt {
		c.excludedOrders += len(of.Group.SetAside)
		for _, word := range excludingWords(&of.Group) {
			c.excludedBy[word] = true
		}
	}
	c.excludedPayments += of.Group.ExcludedPayments
}

func (s *snapshot) totals(corrections []correction) check.Result {
	read := s.records.Totals
	result := check.Result{
		Counts:    reconcile.Counts{Orders: read.Orders, Payments: read.Payments},
		OrdersNet: slices.Clone(read.OrdersNet), ProviderNet: slices.Clone(read.ProviderNet),
		UsualNotes: excludedNote(corrections),
	}
	for root := range s.records.RootsWithout(match.Discarded) {
		if s.records.Has(root, match.Agrees) {
			result.Counts.Matched++
		}
	}
	for _, c := range corrections {
		result.OrdersNet.AddAll(c.orders)
		result.ProviderNet.AddAll(c.providers)
		result.Counts.Orders -= c.excludedOrders
		result.Counts.Payments -= c.excludedPayments
		result.Counts.Excluded += c.excludedOrders + c.excludedPayments
	}
	return result
}
