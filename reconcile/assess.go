package reconcile

import (
	"cmp"
	"slices"
)

// assessment is all that the rest of a run needs to know about a group that does not plainly agree.
type assessment struct {
	verdict
	root node
	// subject stands in for the root, if it is not about orders.
	subject subject
	cases   []*Case
	// overtaken are those of them whose group has changed and cannot be judged yet. No later listing shows that change again.
	overtaken []*Case
	// blind is set when a source that bears on the group failed, so that its cases must not close.
	blind bool
	paid  bool // the shop shows every order that it still wants as paid
	watch *Watch

	differences                  Sums // provider minus shop
	addToOrders, addToProviders  Sums
	excludedOrders, excludedPays int

	// found is the mismatch as a case. Unless it is the stored one, the docket replaces it with that.
	found *Case
	// hazard is why no fix may be sent for it.
	hazard string
}

// assessAll judges the groups that do not plainly agree, in the order in which they were read.
func (s *survey) assessAll() []assessment {
	roots := slices.Collect(s.rootsWithout(plain))
	assessments := make([]assessment, len(roots))
	inParallel(len(roots), groupsAtATime, func(from, to int) {
		var g group
		var t tally
		for i := from; i < to; i++ {
			assessments[i] = s.assess(roots[i], &g, &t)
		}
	})
	s.addHints(assessments)
	return assessments
}

func (s *survey) assess(root node, g *group, t *tally) assessment {
	s.load(root, g)
	g.sort()
	t.count(g, s.now)
	a := assessment{
		verdict: s.judge(g, t), root: root, cases: s.casesOf(g),
		blind: s.halt != nil || s.unreadable(g) != nil, paid: t.paid && !t.unpaid,
		differences: slices.Clone(t.elsewhere), addToOrders: g.adoptedOrders, addToProviders: g.adoptedPayments,
		excludedOrders: len(g.setAside), excludedPays: g.excludedPayments,
	}
	a.differences.Add(t.currency, t.difference())
	if !t.filledIn.IsZero() {
		a.addToOrders.Add(t.currency, t.filledIn)
	}
	a.watch = s.watch(g, t, a.verdict)
	// It needs no watch: if it was paid, a later listing brings it back.
	if a.standing == Matched && len(a.cases) == 0 && s.anyLagsBehind(g, t) {
		a.standing, a.reasons = InFlight, []string{"the order is newer than a provider's data"}
	}
	if len(a.cases) > 0 && s.halt == nil && (a.blind || a.standing == InFlight || a.standing == Unchecked) {
		_, digest := digests(story{g, t, g.telling()})
		a.overtaken = slices.DeleteFunc(slices.Clone(a.cases), func(c *Case) bool { return c.Digest == digest })
	}
	if a.standing != Mismatched {
		return a
	}

	about := story{g, t, g.telling()}
	c := Case{Finding: s.finding(about, a.kind), State: CaseOpen}
	c.Stake, c.Digest = digests(about)
	if a.blind {
		// The evidence may lack a payment, so the next run must not take the group for unchanged.
		c.Digest = ^c.Digest
	}
	if i := slices.IndexFunc(a.cases, func(old *Case) bool {
		return old.Kind == c.Kind && old.Digest == c.Digest && old.Provider == c.Provider
	}); i >= 0 {
		old := a.cases[i]
		// Most open cases are found just as they stand, and a copy of each would nearly double a run's memory.
		if len(a.cases) == 1 && !a.blind && !a.kind.Fixable() && old.Asked == c.Asked && old.decidesAs(c.Decision) {
			a.found = old
			return a
		}
		c.Explanation, c.Evidence = old.Explanation, old.Evidence
	} else {
		c.Explanation = about.explain(a.kind)
		c.Evidence = Evidence{book: &s.book, root: root}
	}
	a.found = new(c)
	if a.kind.Fixable() {
		a.hazard = about.hazard()
	}
	return a
}

// bridge accounts for the difference between the nets. It starts from the sums made while reading
// and subtracts what the comparison found, so a slip in either leaves something unexplained.
type bridge struct {
	provider, orders Sums
	explained        map[Currency]map[Cause]Amount
}

func (b *bridge) explain(cause Cause, differences Sums) {
	for _, m := range differences {
		if b.explained[m.Currency] == nil {
			b.explained[m.Currency] = map[Cause]Amount{}
		}
		b.explained[m.Currency][cause] = b.explained[m.Currency][cause].Add(m.Amount)
	}
}

func (b *bridge) totals() (totals []Total) {
	currencies := slices.Clone(b.provider)
	currencies.AddAll(b.orders)
	for c := range b.explained {
		currencies.Add(c, Amount{})
	}
	for _, m := range currencies {
		t := Total{Currency: m.Currency, ProviderNet: b.provider.Of(m.Currency), OrdersNet: b.orders.Of(m.Currency), Explained: b.explained[m.Currency]}
		t.Unexplained = t.ProviderNet.Sub(t.OrdersNet)
		for _, amount := range t.Explained {
			t.Unexplained = t.Unexplained.Sub(amount)
		}
		totals = append(totals, t)
	}
	slices.SortFunc(totals, func(a, b Total) int { return cmp.Compare(a.Currency, b.Currency) })
	return totals
}

// sumUp fills in a report's counts and totals. The assessments' cases must be up to date.
func (s *survey) sumUp(assessments []assessment, report *Report) {
	counts := Counts{Orders: s.orders, Payments: s.payments, Subscriptions: s.topics.subscriptions, Payouts: s.topics.payouts, Matched: s.topics.agreed}
	for root := range s.rootsWithout(discarded) {
		counts.Matched += int(bit(s.marks[root]&plain != 0, 1))
	}
	b := bridge{slices.Clone(s.providerNet), slices.Clone(s.ordersNet), map[Currency]map[Cause]Amount{}}
	for i := range assessments {
		a := &assessments[i]
		b.orders.AddAll(a.addToOrders)
		b.provider.AddAll(a.addToProviders)
		counts.Orders -= a.excludedOrders
		counts.Payments -= a.excludedPays
		counts.Excluded += a.excludedOrders + a.excludedPays
		switch a.standing {
		case Excluded:
		case Matched:
			counts.Matched++
		case InFlight:
			counts.InFlight++
			b.explain(CauseInFlight, a.differences)
		case Unchecked:
			counts.Unchecked++
			b.explain(CauseUnchecked, a.differences)
		case Mismatched:
			counts.Mismatched++
			cause := Cause(a.kind)
			if a.found.Action == Ignore {
				cause, counts.Ignored = CauseIgnored, counts.Ignored+1
			} else if a.found.State == CaseAccepted {
				cause, counts.Accepted = CauseAccepted, counts.Accepted+1
			}
			b.explain(cause, a.differences)
		}
	}
	report.Counts = counts
	report.Totals = b.totals()
	report.Problems = s.problems()
	report.Payouts = s.topics.statements
	for _, t := range report.Totals {
		if !t.Unexplained.IsZero() {
			report.Problems = append(report.Problems, Problem{
				"totals", Money{t.Currency, t.Unexplained}.String() + " is not explained by any finding; this is a fault in payrecon",
			})
		}
	}
}
