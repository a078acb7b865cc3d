package reconcile

import (
	"cmp"
	"slices"
	"time"
)

// verdict is where a completed group stands.
type verdict struct {
	standing Standing
	kind     Kind     // how the records disagree as they stand, whatever the standing
	reasons  []string // why the group is in flight or unchecked
}

func (s *survey) judge(g *group, t *tally) verdict {
	kind := t.kind()
	stands := func(standing Standing, reasons ...string) verdict { return verdict{standing, kind, reasons} }
	switch {
	case g.empty():
		return stands(Excluded)
	case s.halt != nil:
		return stands(Unchecked, s.halt.Source+": "+s.halt.Error)
	case t.fragment:
		return stands(Unchecked, "only a refund or dispute was read, and not the payment before it")
	}
	if reason := s.unconfirmed(g, t); reason != "" {
		return stands(Unchecked, reason)
	}
	if t.waiting() && (kind == "" || t.arrived().kind() != kind) {
		return stands(InFlight, "a payment or a refund is still on its way")
	}
	if kind != "" && s.stillSettling(g, kind) {
		return stands(InFlight, "the last change is too recent to judge")
	}
	if reasons, lagging := s.doubtsAbout(g, t, kind); lagging && !hasKind(s.casesOf(g), kind) {
		return stands(InFlight, reasons...)
	} else if len(reasons) > 0 && !lagging {
		return stands(Unchecked, reasons...)
	}
	if kind == "" {
		return stands(Matched)
	}
	if kind.awaitsNews() && !hasKind(s.casesOf(g), kind) {
		if provider := s.outdated(g, kind); provider != "" {
			return stands(Unchecked, provider+": the payment may have changed since its row was exported; export its day again")
		}
	}
	return stands(Mismatched)
}

// unconfirmed names a payment from a case's evidence that its provider was asked for and did not return.
// Payments do not vanish, so that proves nothing; but files may be put away.
func (s *survey) unconfirmed(g *group, t *tally) string {
	for _, p := range g.remembered {
		switch v := s.view(p.Provider); {
		case v.err != nil:
			return v.Name + ": could not be read"
		case !v.FromFiles && v.WatchUnpaid == 0 && !s.unchanged(g, t):
			return v.Name + ": no longer knows payment " + p.ID
		}
	}
	return ""
}

// outdated names a provider whose row was exported before the order changed, or before time ran out for the payment.
func (s *survey) outdated(g *group, kind Kind) (provider string) {
	exported := s.now
	for _, p := range g.telling() {
		if file := s.origin(s.findPayment(p.Provider, p.ID)).payments; file.Snapshot && file.SavedAt.Before(exported) {
			provider, exported = p.Provider, file.SavedAt
		}
	}
	if _, changed := g.life(); provider == "" || changed.After(exported) {
		return provider
	}
	var then tally
	then.count(g, exported)
	if then.kind() != kind {
		return provider
	}
	return ""
}

// stillSettling reports whether a webhook may still be on its way.
func (s *survey) stillSettling(g *group, kind Kind) bool {
	// A date far ahead is a mistake, and must not hide a finding until it comes.
	young := func(t time.Time) bool { return s.now.Sub(t) < s.Settle && t.Sub(s.now) < day }
	if hasKind(s.casesOf(g), kind) {
		return false
	}
	for i := range g.payments {
		if young(g.payments[i].lastChange()) {
			return true
		}
	}
	// Nor may an order that something touches every few minutes stay in flight for ever.
	if watch := s.watchOf(g); watch != nil && watch.Kind == kind && watch.Due.IsZero() && s.now.Sub(watch.Since) > max(sweepEvery, s.Settle) {
		return false
	}
	_, changed := g.life()
	return young(changed)
}

func (s *survey) watchOf(g *group) *Watch {
	for _, n := range g.annotated {
		if watch := s.notes[n].watch; watch != nil {
			return watch
		}
	}
	return nil
}

// doubtsAbout returns the providers' doubts that could change the verdict, and whether time alone ends them all.
func (s *survey) doubtsAbout(g *group, t *tally, kind Kind) (reasons []string, lagging bool) {
	noMoney := kind == "" && t.captured.IsZero() && t.worth.Positive()
	// The price may have come by another payment, as when the one at hand is a second charge that was refunded.
	short := kind != "" && kind != InvalidRecord && !t.openDispute && t.wanted.Sub(t.paidBack).Exceeds(t.held())
	lagging = true
	for _, n := range g.annotated {
		for _, d := range s.notes[n].doubts {
			if d.AtEdge && kind != PaidWithoutPayment && g.hasPaymentAt(d.view.Name) {
				continue
			}
			behind := kind.awaitsNews() && (d.Lagging && !d.Current || d.view.FromFiles) && g.hasPaymentAt(d.view.Name)
			if noMoney && !d.neverBegan() || behind || short && d.view.err != nil || t.restsOnAbsence(kind) {
				reasons = append(reasons, d.view.Name+": "+s.Redact(d.Reason))
				lagging = lagging && d.Lagging
			}
		}
	}
	slices.Sort(reasons)
	return slices.Compact(reasons), lagging && len(reasons) > 0
}

// neverBegan reports whether the shop would have stored the id of a payment, had there been one. The stored id of an
// attempt elsewhere does not tell: each provider has its own code in the shop.
func (d Doubt) neverBegan() bool { return d.NoID && d.EarlyIDs }

// watch returns what a later run needs to look at the group again, or nil.
func (s *survey) watch(g *group, t *tally, v verdict) *Watch {
	watch := Watch{Kind: v.kind, Since: s.now}
	if before := s.watchOf(g); before != nil && before.Kind == v.kind && before.Due.IsZero() {
		watch.Since = before.Since
	}
	switch {
	case v.standing == Excluded || slices.ContainsFunc(g.annotated, func(n node) bool { return s.notes[n].watchKept }):
		return nil
	case v.standing == Unchecked && (v.kind == "" || t.fragment || s.awaitsOnlyFiles(g)) && s.now.Sub(watch.Since) > s.Horizon:
		// Nothing shows that it is wrong, and nothing has come to settle it.
		return nil
	case v.standing == InFlight || v.standing == Unchecked || s.unreadable(g) != nil:
	default:
		created, _ := g.life()
		age := s.now.Sub(created)
		if t.paid || t.captured.Positive() || !t.worth.Positive() ||
			!slices.ContainsFunc(s.views, func(v *view) bool { return age < v.WatchUnpaid && g.bearsOn(v.Name) }) {
			return nil
		}
		// The older an unpaid order, the less likely a payment.
		watch.Due = s.now.Add(age / 4)
	}
	watch.Orders = g.orderIDs()
	for _, p := range g.telling() {
		watch.Payments = append(watch.Payments, Keyed{p.Provider, p.ID})
	}
	return &watch
}

// awaitsOnlyFiles reports whether every source was read, and none but files left a doubt.
func (s *survey) awaitsOnlyFiles(g *group) bool {
	return s.halt == nil && s.unreadable(g) == nil && !slices.ContainsFunc(g.annotated, func(n node) bool {
		return slices.ContainsFunc(s.notes[n].doubts, func(d doubt) bool { return !d.view.FromFiles })
	})
}

// leading is the payment that a finding is mostly about, or nil.
func (s story) leading() *Payment {
	if len(s.telling) == 0 {
		return nil
	}
	lead := &s.telling[0]
	for i := range s.telling {
		if p := &s.telling[i]; cmp.Or(p.Net().Cmp(Amount{})-lead.Net().Cmp(Amount{}), p.lastChange().Compare(lead.lastChange())) >= 0 {
			lead = p
		}
	}
	return lead
}

// finding describes a mismatch, except for its explanation, and has the rule table classify it.
func (s *survey) finding(about story, kind Kind) Finding {
	f := Finding{
		Kind: kind, Outcome: Open, OrderIDs: about.orderIDs(), PaymentIDs: paymentIDs(about.telling),
		Currency: about.currency, Difference: about.difference(), Unmeasured: about.unmeasured, AtRisk: about.atRisk(kind),
		Elsewhere: slices.DeleteFunc(slices.Clone(about.elsewhere), func(m Money) bool { return m.Amount.IsZero() }),
		NextStep:  nextSteps[kind], Invalid: about.invalid, OpenedAt: s.now,
	}
	m := Asked{Amount: about.worth.Add(excess(about.held(), about.worth)), Unmeasured: kind == InvalidRecord}
	since, _ := about.life()
	if about.hasOrder {
		f.Provider, m.OrderStatus = about.orders[0].Provider, about.orders[0].Status
		f.Charge = Charge{about.orders[0].Amount, about.orders[0].CreatedAt}
	}
	if p := about.leading(); p != nil {
		f.Provider = p.Provider
		f.Link = p.Link
		m.Method = p.Method
		m.PaymentStatus = p.Status
		since = p.lastChange()
		f.Charge = Charge{cmp.Or(p.Captured, p.Amount), p.CreatedAt}
	} else if len(s.views) == 1 {
		f.Provider = s.views[0].Name
	}
	s.classify(&f, m, since)
	return f
}
