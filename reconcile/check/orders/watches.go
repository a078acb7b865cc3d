package orders

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/match"
)

// watch is a group that a later run must look at again, and that has no case: it is in flight, unchecked,
// ignored by a rule, or at a provider that cannot list. It is stored as JSON.
type watch struct {
	Orders   []string          `json:"orders,omitempty"`
	Payments []reconcile.Keyed `json:"payments,omitempty"`
	// Since is when the records began to disagree as Kind says, or to agree if it is blank.
	Kind  reconcile.Kind `json:"kind,omitempty"`
	Since time.Time      `json:"since"`
	// Due is when to look again. It is zero for the next run.
	Due time.Time `json:"due,omitzero"`

	// Rows are its paid and canceled orders while it is in flight or unchecked, in case the shop loses them.
	Rows []reconcile.Order `json:"rows,omitempty"`

	Ignored *ignored `json:"ignored,omitempty"`
	// Historic is set for one of the many old orders that share a case.
	Historic bool `json:"historic,omitzero"`
	// Unasked is set for an excluded order about which the providers are yet to be asked.
	Unasked bool `json:"unasked,omitzero"`
	// Lost stands in for the group of a paid order that the shop no longer shows.
	Lost *match.KnownOrder `json:"lost,omitempty"`

	// kept is set when this run cannot replace the watch, because it names a payment that could not be read.
	kept bool
}

// ignored has enough to ask the rule table again without reading anything. Its answer changes with age, and when it is edited.
type ignored struct {
	Provider string             `json:"provider,omitempty"`
	Currency reconcile.Currency `json:"currency,omitempty"`
	AtRisk   reconcile.Amount   `json:"at_risk,omitzero"`
	Asked    reconcile.Asked    `json:"asked"`
}

func newWatch(c *compare.Comparison, now time.Time) watch {
	w := watch{Orders: c.Group.OrderIDs(), Kind: c.Tally.Kind(), Since: now}
	for _, p := range c.Group.Relevant() {
		w.Payments = append(w.Payments, reconcile.Keyed{Provider: p.Provider, ID: p.ID})
	}
	return w
}

func (w *watch) isIgnoredAt(rules reconcile.Classifier, at time.Time) bool {
	f := reconcile.Finding{Kind: w.Kind, Provider: w.Ignored.Provider, Currency: w.Ignored.Currency, AtRisk: w.Ignored.AtRisk, Asked: w.Ignored.Asked}
	return rules.Classify(f.Mismatch(at)).Action == reconcile.Ignore
}

// loadWatches are the stored ones, and those that a crash kept from being stored.
func (c *Checker) loadWatches(ctx context.Context, scope *check.Scope, before state) ([]watch, error) {
	if scope.Purpose == check.Step {
		return nil, nil
	}
	firstUnstored := scope.Run
	if before.Run > 0 {
		firstUnstored = min(before.Run+1, scope.Run)
	}
	closed, err := c.Store.ClosedCases(ctx, firstUnstored, scope.Run+1)
	return append(c.dueWatches(scope, before.Watches), watchesOfClosed(closed)...), err
}

// dueWatches makes due the watches that the rule table no longer ignores. It drops those that it has
// ignored for the whole horizon, unless they will come back with age.
func (c *Checker) dueWatches(scope *check.Scope, stored []watch) (watches []watch) {
	const century = 100 * 365 * times.Day
	for _, w := range stored {
		switch {
		case w.Ignored == nil:
		case !w.isIgnoredAt(c.Settings.Rules, scope.Now):
			w.Due = time.Time{}
		case scope.Now.Sub(w.Since) > c.Settings.Horizon && w.isIgnoredAt(c.Settings.Rules, scope.Now.Add(century)):
			continue
		}
		watches = append(watches, w)
	}
	return watches
}

// watchesOfClosed has the cases judged again that a run closed and then crashed. It may have closed one
// for a rule that ignores it, and the watch that was to take its place was never stored.
func watchesOfClosed(cases []*reconcile.Case) (watches []watch) {
	for _, c := range cases {
		if c.Outcome == reconcile.Fixed || c.Topic() != topic || c.Kind == reconcile.NotChecked {
			continue
		}
		watches = append(watches, watchOfCase(c))
	}
	return watches
}

func watchOfCase(c *reconcile.Case) watch {
	w := watch{Orders: c.OrderIDs, Kind: c.Kind, Since: c.OpenedAt}
	for _, id := range c.PaymentIDs {
		w.Payments = append(w.Payments, reconcile.Keyed{Provider: c.Provider, ID: id})
	}
	return w
}

// advanceWatches makes due the ignored findings of which a record was read anyway. Alone, that record might seem to agree.
func (s *snapshot) advanceWatches(watches []watch) []watch {
	for i := range watches {
		if w := &watches[i]; w.Ignored != nil && s.locateWatch(w) != match.None {
			w.Due = time.Time{}
		}
	}
	return watches
}

// askForOpenItems reads the recalled payments, and the records of the cases and of the watches that are due, where no listing has them.
func (s *snapshot) askForOpenItems(ctx context.Context, recalled []reconcile.Keyed, cases []*reconcile.Case, watches []watch) {
	var q questions
	askShop := func(ids ...string) {
		for _, id := range ids {
			if s.records.FindOrder(id) == match.None {
				s.askedShop.addOrderRef(&q.shop, id)
			}
		}
	}
	for _, p := range recalled {
		s.askForPayment(&q, p)
	}
	for _, c := range cases {
		askShop(c.OrderIDs...)
	}
	for _, w := range watches {
		if w.Lost != nil {
			askShop(w.Lost.ID)
		}
		if w.Due.After(s.now) {
			continue
		}
		askShop(w.Orders...)
		for _, p := range w.Payments {
			s.askForPayment(&q, p)
		}
	}
	s.ask(ctx, &q)
}

// providersOf are those to ask for a payment: its own, or all if that is no longer configured by that name.
func (s *snapshot) providersOf(payment reconcile.Keyed) []*provider {
	if p := s.provider(payment.Provider); p != nil {
		return []*provider{p}
	}
	return s.providers
}

func (s *snapshot) askForPayment(q *questions, payment reconcile.Keyed) {
	for _, p := range s.providersOf(payment) {
		if s.records.FindPayment(p.name(), payment.ID) == match.None {
			var query reconcile.Query
			p.askedKeys.addPaymentID(&query.Keys, payment.ID)
			q.add(p, match.None, query)
		}
	}
}

// attachWatches ties the watches to the groups that were read so far. The first watch of a group counts.
func (s *snapshot) attachWatches(watches []watch) {
	for i := range watches {
		w := &watches[i]
		if n := s.locateWatch(w); n != match.None && !w.Due.After(s.now) && s.note(n).watch == nil {
			s.note(n).watch = w
		}
	}
}

func (s *snapshot) locateWatch(w *watch) match.Node {
	n := s.locate(w.Orders, "", nil)
	for _, p := range w.Payments {
		n = max(n, s.records.FindPayment(p.Provider, p.ID))
	}
	return n
}

// watchesToKeep are those that this run cannot replace, because it has not judged their groups or could not read all of them.
func (s *snapshot) watchesToKeep(watches []watch) (kept []watch) {
	for i := range watches {
		w := &watches[i]
		n := s.locateWatch(w)
		judged := n != match.None && !s.records.Has(s.records.Root(n), match.Discarded)
		w.kept = slices.ContainsFunc(w.Payments, func(payment reconcile.Keyed) bool {
			failed := slices.ContainsFunc(s.providersOf(payment), func(p *provider) bool { return p.err != nil })
			return failed && s.records.FindPayment(payment.Provider, payment.ID) == match.None
		})
		if w.kept && judged {
			s.note(n).watch = w
		}
		// A run that continues notices when an order comes back. Any other leaves no trace that it was missing.
		unseen := !s.scope.Continues() && slices.ContainsFunc(w.Orders, func(id string) bool { return s.records.FindOrder(id) == match.None })
		if w.kept || unseen || !judged && w.Due.After(s.now) {
			kept = append(kept, *w)
		}
	}
	return kept
}

// nextWatch returns what a later run needs to look at an assessed group again, or nil.
func (s *snapshot) nextWatch(c *compare.Comparison, a *check.Assessment, before *watch) *watch {
	ignores := a.Standing == reconcile.Mismatched && a.Found.Action == reconcile.Ignore
	var due time.Time
	switch {
	case a.Standing == reconcile.Excluded || before != nil && before.kept:
		return nil
	case ignores && !a.Blind:
		due = times.Never
	case a.Standing == reconcile.Mismatched && !ignores || len(a.Cases) > 0 && (a.Blind || !a.Settled()):
		// A case is read on every run anyway.
		return nil
	case a.Standing == reconcile.Matched && !a.Blind:
		if due = s.nextLookUp(c); due.IsZero() {
			return nil
		}
	}
	w := newWatch(c, s.now)
	w.Due = due
	w.Historic = a.HasCause(check.Historic)
	if a.HasCause(check.Unmapped) {
		w.Orders = []string{a.ID}
	} else if (a.Standing == reconcile.InFlight || a.Standing == reconcile.Unchecked) && !w.Historic {
		w.Rows = slices.DeleteFunc(slices.Clone(c.Group.Orders), func(o reconcile.Order) bool { return !o.Status.Paid() && !o.Status.Abandoned() })
	}
	if a.Standing == reconcile.Matched && !a.Blind && s.mayBeRefunded(c) {
		// The orders lead to their payments, and an order alone is asked about only after the run's new trade.
		w.Payments = nil
	}
	if s.missesWatchedDispute(c, before) {
		w.Kind = before.Kind
	}
	if before != nil && before.Kind == w.Kind && before.Due.IsZero() {
		w.Since = before.Since
	}
	if ignores {
		w.Ignored = &ignored{a.Found.Provider, a.Found.Currency, a.Found.AtRisk, a.Found.Asked}
	}
	return &w
}

// nextWatches are those for the next run. Each of byAssessment belongs to the assessment of its index, and may be nil.
type nextWatches struct {
	kept         []watch
	byAssessment []*watch
}

// except leaves out what a person has given up.
func (n nextWatches) except(assessments []check.Assessment) []watch {
	watches := n.kept
	for i, w := range n.byAssessment {
		if w != nil && !assessments[i].GivenUp {
			watches = append(watches, *w)
		}
	}
	return watches
}
