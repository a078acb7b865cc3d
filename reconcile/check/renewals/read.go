package renewals

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/internal/times"
)

// list adds what changed at the providers, and returns the time that all their data reach.
func list(ctx context.Context, feeds []*check.Feed, p *pairs) (reached time.Time) {
	found := make([][]reconcile.Subscription, len(feeds))
	check.ReadFeeds(feeds, func(i int, f *check.Feed) (err error) {
		if !f.Request.Window.Empty() {
			f.Read.Covered.From = f.Request.Window.From
			found[i], f.Read.Covered.To, err = f.Account.Provider.(reconcile.Biller).ListSubscriptions(ctx, f.Request.Window)
		}
		return err
	})
	p.addAnswers(feeds, found, true)
	for _, f := range feeds {
		reached = times.Earlier(reached, f.Read.Covered.To)
	}
	return reached
}

// selectUnsure wants what no listing returned and must be judged all the same. It returns the fingerprints of the other rows.
func (c *Checker) selectUnsure(scope *check.Scope, before state, feeds []*check.Feed, p *pairs, j judge) (agreed []byte) {
	if scope.ByKeys() {
		for _, id := range scope.Keys {
			p.want(id)
		}
		return nil
	}
	for _, id := range before.Watched {
		p.want(id)
	}
	for id, cases := range p.cases {
		renewals := p.want(id)
		if len(renewals) == 1 && (scope.TrustsEvidence() || scope.Continues() && check.AllAccepted(cases)) {
			c.useEvidence(renewals[0], cases, j)
		}
	}
	// An agreement holds only while every provider's changes since then have been listed.
	known := hashSet(before.Agreed)
	if slices.ContainsFunc(feeds, func(f *check.Feed) bool { return scope.Coverage[f.Read.Source].Since.IsZero() }) {
		known = nil
	}
	for id, rows := range p.rows {
		unsure := func(row *reconcile.Access) bool {
			return !longEnded(row, scope.Now) && !known[fingerprint(row, c.Grace)]
		}
		if p.byID[id] != nil || slices.ContainsFunc(rows, unsure) {
			p.want(id)
			continue
		}
		for _, row := range rows {
			if !longEnded(row, scope.Now) {
				agreed = binary.LittleEndian.AppendUint64(agreed, fingerprint(row, c.Grace))
			}
		}
	}
	return agreed
}

// useEvidence spares a request for a case whose row has not changed, since the listing would have shown a change at the provider.
func (c *Checker) useEvidence(r *renewal, cases []*reconcile.Case, j judge) {
	before, err := cases[0].Sides()
	if err != nil || r.sub != nil || r.access == nil || before.Access == nil || before.Subscription == nil || !before.Access.Until.Equal(r.access.Until) {
		return
	}
	if !slices.ContainsFunc(c.Accounts, func(a reconcile.Account) bool { return a.Name == before.Subscription.Provider }) {
		return
	}
	// No case ends on its evidence, which lacks any change that was listed too early to be judged.
	remembered := renewal{id: r.id, access: r.access, sub: before.Subscription, cases: cases}
	if v, _ := j.verdict(&remembered); v.Standing == reconcile.Mismatched && v.Kind == cases[0].Kind {
		r.sub = before.Subscription
	}
}

func lookUp(ctx context.Context, feeds []*check.Feed, p *pairs) {
	found := make([][]reconcile.Subscription, len(feeds))
	check.ReadFeeds(feeds, func(i int, f *check.Feed) (err error) {
		if ids := p.unknown(&f.Account); len(ids) > 0 {
			found[i], err = f.Account.Provider.(reconcile.Biller).LookupSubscriptions(ctx, ids)
		}
		return err
	})
	p.addAnswers(feeds, found, false)
}

// lookBack reads the earlier periods of the subscriptions whose missed renewals may be more than were read.
func lookBack(ctx context.Context, feeds []*check.Feed, p *pairs) {
	since := map[string]map[string]time.Time{} // by provider and id
	for id, renewals := range p.byID {
		for _, r := range renewals {
			if periods := r.unapplied(); len(periods) > 0 && r.gapBefore(periods[0]) {
				if since[r.provider()] == nil {
					since[r.provider()] = map[string]time.Time{}
				}
				since[r.provider()][id] = r.until()
			}
		}
	}
	found := make([][]reconcile.Subscription, len(feeds))
	check.ReadFeeds(feeds, func(i int, f *check.Feed) (err error) {
		if backdater, ok := f.Account.Provider.(reconcile.Backdater); ok && since[f.Account.Name] != nil {
			found[i], err = backdater.SubscriptionsSince(ctx, since[f.Account.Name])
		}
		return err
	})
	p.addAnswers(feeds, found, false)
}

// checkLinkRate fails the providers when they know hardly any running subscription, as with a test key.
func (c *Checker) checkLinkRate(feeds []*check.Feed, p *pairs, now time.Time) {
	if c.Settings.MinLinkedPercent == 0 || check.FailedFeed(feeds, "") != nil {
		return
	}
	for _, f := range feeds {
		linked, unlinked := 0, 0
		for id, rows := range p.rows {
			for _, row := range rows {
				alone := func(r *renewal) bool { return r.access == row && r.sub == nil }
				switch {
				case !row.Until.After(now) || !f.Account.MayBe(row.Provider) || row.Excluded || row.Status == reconcile.Ignored:
				case !slices.ContainsFunc(p.byID[id], alone):
					linked++
				case p.cases[id] == nil:
					unlinked++
				}
			}
		}
		if c.Settings.TooFewLink(linked, unlinked) {
			f.Read.Err = fmt.Errorf("only %d of %d subscriptions with access are known, so none was judged; check that the key is a live key "+
				"of the right account and that subscription_id is the provider's id, or lower min_linked_percent", linked, linked+unlinked)
		}
	}
}
