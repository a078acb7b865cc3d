package orders

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/check"
	"payrecon/reconcile/match"
)

// needsInbox reports whether the account's notifications stand in for the listing that it cannot give.
func needsInbox(account *reconcile.Account) bool {
	return account.Inbox != nil && !account.Provider.Abilities().Lists
}

func inboxSource(provider string) reconcile.Source {
	return reconcile.Source{Topic: reconcile.InboxTopic, Provider: provider}
}

// lookUpAnnouncedPayments reads the payments that providers without a listing have announced, and that no order has led to.
func (s *snapshot) lookUpAnnouncedPayments(ctx context.Context) (reads []check.Read, notes []string) {
	for _, p := range s.providers {
		if !needsInbox(&p.account) || s.scope.Purpose == check.Step || !s.scope.Lists(p.name()) {
			continue
		}
		read := check.Read{Source: inboxSource(p.name())}
		read.Asked = s.scope.WindowOf(read.Source, s.settings.Settle)
		read.Covered = read.Asked
		var announced []reconcile.Announcement
		announced, read.Err = p.account.Inbox.Announced(ctx, read.Asked)
		if read.Err == nil && !s.stopped() {
			notes = append(notes, s.lookUpAnnounced(ctx, p, announced)...)
		}
		read.Void = p.err != nil
		reads = append(reads, read)
	}
	return reads, notes
}

func (s *snapshot) lookUpAnnounced(ctx context.Context, p *provider, announced []reconcile.Announcement) (notes []string) {
	known := func(a reconcile.Announcement) bool {
		if a.PaymentID != "" {
			return s.records.FindPayment(p.name(), a.PaymentID) != match.None
		}
		return s.records.FindOrder(a.OrderRef) != match.None || s.records.FindReference(a.OrderRef) != match.None
	}
	var q questions
	announced = slices.DeleteFunc(announced, known)
	for _, a := range announced {
		var query reconcile.Query
		s.askedShop.addOrderRef(&q.shop, a.OrderRef)
		p.askedKeys.addPaymentID(&query.Keys, a.PaymentID)
		p.askedKeys.addOrderRef(&query.Keys, a.OrderRef)
		q.add(p, match.None, query)
	}
	s.ask(ctx, &q)
	s.complete(ctx, nil)
	notes = []string{p.name() + ": the payments that it announced to the inbox were checked, with or without an order"}
	announced = slices.DeleteFunc(announced, known)
	if len(announced) == 0 || p.err != nil || s.stopped() {
		return notes
	}
	var keys []string
	for _, a := range announced[:min(len(announced), 10)] {
		keys = append(keys, cmp.Or(a.PaymentID, a.OrderRef))
	}
	return append(notes, fmt.Sprintf("%s: %d of those could not be looked up, so look for them in its panel: %s", p.name(), len(announced), strings.Join(keys, ", ")))
}

func traceOf(orders []reconcile.Order, payments []reconcile.Payment, provider string) (t reconcile.Trace) {
	for _, o := range orders {
		t.Keys = append(t.Keys, o.ID, o.Reference, o.PaymentID)
	}
	for _, p := range payments {
		if p.Provider != provider {
			continue
		}
		t.Keys = append(t.Keys, p.ID, p.OrderRef)
		t.Keys = append(t.Keys, p.AltIDs...)
		if p.Captured.Positive() || t.PaidAt.IsZero() {
			t.PaidAt = p.LastChange()
		}
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(key string) bool { return !reconcile.IsKey(key) })
	return t
}

// addInboxTrails ends the explanation of each missed completion with what became of its notification.
func (s *snapshot) addInboxTrails(ctx context.Context, assessments []check.Assessment, roots []match.Node) {
	for _, p := range s.providers {
		if p.account.Inbox == nil || s.scope.Purpose == check.Reread {
			continue
		}
		var (
			missed []*check.Assessment
			traces []reconcile.Trace
			g      match.Group
		)
		for i := range assessments {
			if a := &assessments[i]; a.Completion != nil && a.Found.Provider == p.name() {
				s.records.Load(roots[i], &g)
				missed = append(missed, a)
				traces = append(traces, traceOf(g.Orders, g.Payments, p.name()))
			}
		}
		if len(traces) == 0 {
			continue
		}
		trails, err := p.account.Inbox.Trails(ctx, traces)
		if err != nil {
			s.settings.Log.Warn("missed completions will not say why", "provider", p.name(), "error", err)
			continue
		}
		for i, a := range missed {
			a.Found.Explanation += " The inbox says: " + trails[i].Why
			if a.Hazard == "" {
				a.Advice = cmp.Or(trails[i].Step, a.Advice)
			}
		}
	}
}

// deliveries are the notifications' part of a timeline.
func (s *snapshot) deliveries(ctx context.Context, sides reconcile.Sides) (moments []reconcile.Moment) {
	for _, p := range s.providers {
		if p.account.Inbox == nil {
			continue
		}
		trails, err := p.account.Inbox.Trails(ctx, []reconcile.Trace{traceOf(sides.Orders, sides.Payments, p.name())})
		if err != nil {
			what := "the notifications of " + p.name() + " could not be read: " + s.settings.Redact(err.Error())
			moments = append(moments, reconcile.Moment{At: s.now, Source: "inbox", What: what})
			continue
		}
		moments = append(moments, trails[0].Moments...)
	}
	return moments
}
