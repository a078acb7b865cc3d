package orders

import (
	"cmp"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/compare"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
)

var backlogDoubt = check.Doubt{Cause: check.Backlog, Reason: "the run had no time left to ask about older orders; the next run goes on"}

// judge says where a completed group stands. The comparison says how its records disagree, and this whether that can be believed yet.
func (s *snapshot) judge(c *compare.Comparison, n note) check.Verdict {
	t := &c.Tally
	kind := t.Kind()
	known := check.HasKind(n.cases, kind)
	switch {
	case c.Group.Empty():
		return check.Verdict{Standing: reconcile.Excluded, Kind: kind}
	case s.halt != nil:
		return check.Unchecked(kind, s.halt.Source, check.Unreadable, s.settings.Redact(s.halt.Err.Error()))
	case !known && s.isHistoric(c):
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: []check.Doubt{historicDoubt}}
	case n.postponed:
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: []check.Doubt{backlogDoubt}}
	case t.Fragment && !t.NeedsOnlyFragment(kind):
		return check.Unchecked(kind, "", check.Fragment, "only a refund or dispute was read, and not the payment before it")
	}
	if d := s.unconfirmed(c); d != nil {
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: []check.Doubt{*d}}
	}
	if d := s.forgottenDispute(c, n, kind); d != nil {
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: []check.Doubt{*d}}
	}
	if lacking := s.lackingFailedRefunds(&c.Group, n.cases); len(lacking) > 0 {
		return check.Unchecked(kind, lacking[0].Provider, check.Vanished, "no longer shows the failed refund of payment "+lacking[0].ID)
	}
	if p := lackingPayment(&c.Group); p != nil {
		return check.Unchecked(kind, p.Provider, check.Unseen, "payment "+p.ID+" "+p.Lacks)
	}
	if d := s.lostRow(c, n.cases, kind); d != nil {
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: []check.Doubt{*d}}
	}
	if t.Waiting() && (kind == "" || t.MayBeUndone(kind)) {
		return check.InFlight(kind, "a payment or a refund is still on its way")
	}
	if kind != "" && !known && s.stillSettling(c, kind, n.watch) {
		return check.InFlight(kind, "the last change is too recent to judge")
	}
	if kind == reconcile.NotCaptured && !known && s.mayHaveUnseenHold(&c.Group) {
		return check.InFlight(kind, "the provider's files show a payment only once it is captured")
	}
	if p := s.failedListing(); p != nil && !known && t.RestsOnAbsence(kind) && t.Captured.IsZero() {
		// That holds even for an order that names another provider, since it may have been paid elsewhere than it says.
		return check.Unchecked(kind, p.name(), check.Unreadable, "could not be read")
	}
	if due, waits := s.notYetDue(&c.Group); waits && t.RestsOnAbsence(kind) && len(c.Group.Payments) == 0 {
		return check.InFlight(kind, "the money is not due until "+words.Date(due))
	}
	if p := s.earlierFailure(c); p != nil && !known && t.RestsOnAbsence(kind) {
		return check.Unchecked(kind, p.name(), check.Unseen, "could not be read for the time of the order, which lies outside this window")
	}
	if d := s.paidToFormerAccount(c, kind); d != nil && !known {
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: []check.Doubt{*d}}
	}
	doubts, lagging := s.doubtsThatMatter(c, kind, n.doubts)
	switch {
	case lagging && !known:
		return check.Verdict{Standing: reconcile.InFlight, Kind: kind, Doubts: doubts}
	case len(doubts) > 0 && !lagging:
		return check.Verdict{Standing: reconcile.Unchecked, Kind: kind, Doubts: doubts}
	case kind == "":
		return check.Verdict{Standing: reconcile.Matched}
	}
	if compare.AwaitsNews(kind) && !known {
		if provider := s.outdated(c, kind); provider != "" {
			return check.Unchecked(kind, provider, check.Outdated, "the payment may have changed since its row was exported; export its day again")
		}
	}
	return check.Verdict{Standing: reconcile.Mismatched, Kind: kind}
}

// failedListing returns a provider that lists its payments and could not be read, or nil.
func (s *snapshot) failedListing() *provider {
	for _, p := range s.providers {
		if p.err != nil && p.abilities.Lists {
			return p
		}
	}
	return nil
}

// earlierFailure returns a provider that an earlier run failed to list while the group's orders could be paid,
// if an explicit window does not make up for that. A look-up does not find every payment that a listing does.
func (s *snapshot) earlierFailure(c *compare.Comparison) *provider {
	if s.scope.Purpose != check.Explicit {
		return nil
	}
	created, changed := s.life(&c.Group)
	for _, p := range s.providers {
		checkpoint := s.scope.Coverage[reconcile.Source{Topic: topic, Provider: p.name()}]
		missed := slices.ContainsFunc(checkpoint.Unread, func(unread reconcile.Window) bool {
			from := times.Later(unread.From, created)
			to := times.Earlier(unread.To, changed.Add(times.Day))
			return from.Before(to) && (from.Before(p.asked.From) || to.After(p.asked.To))
		})
		if missed && checkpoint.Failed && p.abilities.Lists {
			return p
		}
	}
	return nil
}

// unconfirmed names a payment from a case's evidence that its provider was asked for and did not return.
// Payments do not vanish, so that proves nothing; but files may be put away.
func (s *snapshot) unconfirmed(c *compare.Comparison) *check.Doubt {
	for _, payment := range c.Group.Remembered {
		p := s.provider(payment.Provider)
		// A provider that cannot list may not find an old payment again. That is good enough for all but a fix.
		mustAnswer := !p.abilities.FromFiles && (!p.abilities.WatchUnpaid || s.scope.Purpose == check.Reread)
		switch {
		case p.err != nil:
			return &check.Doubt{Provider: p.name(), Cause: check.Unreadable, Reason: "could not be read"}
		case mustAnswer && !s.unchanged(c):
			return &check.Doubt{Provider: p.name(), Cause: check.Vanished, Reason: "no longer knows payment " + payment.ID}
		}
	}
	return nil
}

// forgottenDispute keeps a dispute's case or watch from ending because a live provider shows the payment as if it had never been disputed.
func (s *snapshot) forgottenDispute(c *compare.Comparison, n note, kind reconcile.Kind) *check.Doubt {
	if s.missesWatchedDispute(c, n.watch) {
		p := c.Leading()
		return &check.Doubt{Provider: p.Provider, Cause: check.Vanished, Reason: "no longer shows the dispute of payment " + p.ID}
	}
	old := check.CaseOfKind(n.cases, reconcile.DisputeKind)
	if old == nil || kind == reconcile.DisputeKind {
		return nil
	}
	before, _ := old.Sides() // Evidence that cannot be read has no dispute to miss.
	for _, was := range before.Payments {
		for _, is := range c.Group.Payments {
			same := is.Provider == was.Provider && is.ID == was.ID
			if same && len(was.Disputes) > 0 && len(is.Disputes) == 0 && !s.provider(is.Provider).abilities.FromFiles {
				return &check.Doubt{Provider: is.Provider, Cause: check.Vanished, Reason: "no longer shows the dispute of payment " + is.ID}
			}
		}
	}
	return nil
}

func (s *snapshot) missesWatchedDispute(c *compare.Comparison, w *watch) bool {
	if w == nil || w.Kind != reconcile.DisputeKind || len(c.Group.Payments) == 0 {
		return false
	}
	return !slices.ContainsFunc(c.Group.Payments, func(p reconcile.Payment) bool {
		return len(p.Disputes) > 0 || s.provider(p.Provider).abilities.FromFiles
	})
}

// outdated names a provider whose row was exported before the order changed, or before time ran out for the payment.
func (s *snapshot) outdated(c *compare.Comparison, kind reconcile.Kind) (provider string) {
	exported := s.now
	for _, p := range c.Group.Relevant() {
		file := s.records.Origin(s.records.FindPayment(p.Provider, p.ID)).Payments
		if file.Snapshot && file.SavedAt.Before(exported) {
			provider, exported = p.Provider, file.SavedAt
		}
	}
	if _, changed := c.Group.Life(); provider == "" || changed.After(exported) {
		return provider
	}
	then, context := compare.Comparison{Group: c.Group}, s.context
	context.Now = exported
	then.Count(&context)
	if then.Tally.Kind() != kind {
		return provider
	}
	return ""
}

// longestSettling is how long an order may stay in flight that something touches every few minutes.
const longestSettling = 20 * time.Hour

// stillSettling reports whether a webhook may still be on its way.
func (s *snapshot) stillSettling(c *compare.Comparison, kind reconcile.Kind, w *watch) bool {
	// A date far ahead is a mistake, and must not hide a finding until it comes.
	young := func(t time.Time) bool { return s.now.Sub(t) < s.settings.Settle && t.Sub(s.now) < times.Day }
	if slices.ContainsFunc(c.Group.Payments, func(p reconcile.Payment) bool { return young(p.LastChange()) }) {
		return true
	}
	if w != nil && w.Kind == kind && s.now.Sub(w.Since) > max(longestSettling, s.settings.Settle) {
		return false
	}
	// No change of the order ends a dispute.
	if kind == reconcile.DisputeKind && c.Tally.OpenDispute {
		return false
	}
	_, changed := c.Group.Life()
	// A time that is still to come does not say when the order changed, but an earlier run that saw the same does.
	if changed.Sub(s.now) > s.settings.Settle && w != nil && w.Kind == kind {
		return young(w.Since)
	}
	return young(changed)
}

// doubtsThatMatter returns the providers' doubts that could change the verdict, and whether time alone ends them all.
func (s *snapshot) doubtsThatMatter(c *compare.Comparison, kind reconcile.Kind, all []doubt) (doubts []check.Doubt, lagging bool) {
	t := &c.Tally
	// The price may have come by another payment, as when the one at hand is a second charge that was refunded.
	short := kind != "" && kind != reconcile.InvalidRecord && !t.OpenDispute && t.Owed().Exceeds(t.Held())
	lagging = true
	for _, d := range all {
		if d.Foreign && !refusedBySiblings(d.from, all) {
			continue
		}
		hasPayment := c.Group.HasPaymentAt(d.from.name())
		if d.AtEdge && kind != reconcile.PaidWithoutPayment && hasPayment || d.Currency != "" && d.Currency != t.Currency {
			continue
		}
		// The shop would have stored the id of a payment, had there been one. The stored id of
		// an attempt elsewhere does not tell: each provider has its own code in the shop.
		neverBegan := d.NoID && d.EarlyIDs
		behind := compare.AwaitsNews(kind) && hasPayment && (d.Lagging && !d.Current || d.from.abilities.FromFiles) || d.awaitsRecordedRefund(c, kind)
		if kind == "" && t.NoMoney() && !neverBegan || behind || short && d.from.err != nil || t.RestsOnAbsence(kind) {
			doubts = append(doubts, s.asDoubt(d))
			lagging = lagging && d.Lagging
		}
	}
	slices.SortFunc(doubts, func(a, b check.Doubt) int { return cmp.Compare(a.String(), b.String()) })
	return slices.Compact(doubts), lagging && len(doubts) > 0
}

// refusedBySiblings reports whether the shop's other accounts at the same company refuse an id too. If not, one of them has answered for it.
func refusedBySiblings(p *provider, all []doubt) bool {
	for _, sibling := range p.siblings {
		if !slices.ContainsFunc(all, func(d doubt) bool { return d.Foreign && d.from.name() == sibling }) {
			return false
		}
	}
	return true
}

func (s *snapshot) asDoubt(d doubt) check.Doubt {
	cause := check.Unseen
	if d.from.err != nil {
		cause = check.Unreadable
	}
	return check.Doubt{Provider: d.from.name(), Cause: cause, Reason: s.settings.Redact(d.Reason)}
}
