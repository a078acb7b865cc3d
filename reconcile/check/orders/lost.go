package orders

import (
	"context"
	"time"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// watchesOfLost has the money of paid orders looked for, which the shop no longer shows.
func watchesOfLost(lost []match.KnownOrder, now time.Time) []watch {
	watches := make([]watch, len(lost))
	for i := range lost {
		watches[i] = watch{Lost: &lost[i], Since: now}
	}
	return watches
}

// unfound is a lost order of which it is not known whether money is held for it.
type unfound struct {
	watch watch
	doubt check.Doubt
}

// lookUpLostOrders asks the providers for the payments of lost orders. Those that are found are then judged like any other.
func (s *snapshot) lookUpLostOrders(ctx context.Context, watches []watch) (rest []unfound) {
	var lost []watch
	for _, w := range watches {
		if w.Lost != nil && !s.isBack(w.Lost) {
			lost = append(lost, w)
		}
	}
	if len(lost) == 0 {
		return nil
	}
	type place struct {
		provider *provider
		query    int
	}
	items := map[place]int{}
	doubts := map[int]check.Doubt{}
	done := s.askInBatches(ctx, len(lost), func(q *questions, i int) {
		for _, p := range s.providers {
			if k := lost[i].Lost; p.mayBe(k.Provider) && (!k.Excluded || p.abilities.Lists) {
				items[place{p, q.add(p, match.None, lostQuery(p, lost[i].Lost))}] = i
			}
		}
	}, func(batch []doubt) {
		for _, d := range batch {
			doubts[items[place{d.from, d.Query}]] = s.asDoubt(d)
		}
	})
	s.link()
	found := map[string]bool{}
	for n, p := range s.records.Payments {
		if p.Captured.Positive() {
			found[p.OrderRef] = true
			s.wanted(n)
		}
	}
	s.complete(ctx, nil)

	for i, w := range lost {
		k := w.Lost
		d, doubted := doubts[i]
		switch {
		case found[k.ID] || reconcile.IsKey(k.Reference) && found[k.Reference] || s.records.FindPayment("", k.PaymentID) != match.None:
		case i >= done:
			rest = append(rest, unfound{w, backlogDoubt})
		case doubted && (!k.Excluded || s.failedListing() != nil):
			d.Reason = "the shop has lost a paid order, and its payment cannot be looked for: " + d.Reason
			rest = append(rest, unfound{w, d})
		}
	}
	return rest
}

// isBack reports whether the shop shows a lost order again.
func (s *snapshot) isBack(k *match.KnownOrder) bool {
	n := s.records.FindOrder(k.ID)
	if n == match.None {
		return false
	}
	o := s.records.Order(n)
	return k.Is(&o) && !k.OutOfScopeAs(&o)
}

// lostQuery repeats a key that was asked before: that was for the order which now has the number, and for its time.
func lostQuery(p *provider, k *match.KnownOrder) reconcile.Query {
	query := reconcile.Query{Created: k.CreatedAt, Changed: k.ChangedAt}
	if k.Paid && !k.Excluded {
		query.PaidBy = k.ChangedAt
	}
	for _, ref := range [...]string{k.ID, k.Reference} {
		if reconcile.IsKey(ref) {
			query.OrderRefs = append(query.OrderRefs, ref)
		}
	}
	if reconcile.IsKey(k.PaymentID) {
		p.askedKeys.addPaymentID(&query.Keys, k.PaymentID)
	}
	return query
}

func (u unfound) assessment() check.Assessment {
	return check.Assessment{
		Verdict: check.Verdict{Standing: reconcile.Unchecked, Doubts: []check.Doubt{u.doubt}},
		Topic:   topic, ID: u.watch.Lost.ID, Since: u.watch.Since, Blind: u.doubt.Cause == check.Unreadable,
	}
}
