package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Inbox is a record of one provider's notifications. It adds to what a run can see and say, and no verdict rests on it.
type Inbox interface {
	// Announced returns the payments that verified notifications of the window called paid.
	Announced(ctx context.Context, w Window) ([]Announcement, error)
	// Trails returns one trail for each trace.
	Trails(ctx context.Context, traces []Trace) ([]Trail, error)
	// ExpectRepeat has the event delivered when it comes again, and not taken for a duplicate.
	ExpectRepeat(ctx context.Context, eventID string) error
}

// Announcement has at least one of its keys.
type Announcement struct{ PaymentID, OrderRef string }

// Trace asks about the notifications of one group.
type Trace struct {
	Keys   []string // of its orders and payments
	PaidAt time.Time
}

type Trail struct {
	// Why is a sentence on what became of the notification of the completion.
	Why string
	// Step, if set, is how a person sends it again, in place of a resend from the provider's panel.
	Step    string
	Moments []Moment
}

// hear reads the payments that providers without a listing have announced, and that no order has led to.
func (g *gathering) hear(ctx context.Context) {
	for _, v := range g.views {
		if v.Inbox == nil || v.Lists || g.options.isStep || !g.options.lists(v.Name) {
			continue
		}
		checkpoint := g.progress.Providers[v.Name]
		announced, err := v.Inbox.Announced(ctx, g.windowFrom(checkpoint.Heard))
		if err != nil {
			g.topics.problems = append(g.topics.problems, Problem{v.Name + " inbox", g.Redact(err.Error())})
		} else if g.halt == nil {
			g.followUp(ctx, v, announced)
		}
		if !g.resumes() {
			continue
		}
		checkpoint.Heard = cmp.Or(checkpoint.Heard, g.firstCheckpoint())
		if err == nil && v.err == nil && g.halt == nil {
			checkpoint.Heard = g.advanced(checkpoint.Heard, g.now)
		}
		providers := map[string]Checkpoint{}
		maps.Copy(providers, g.progress.Providers)
		providers[v.Name], g.progress.Providers = checkpoint, providers
	}
}

func (g *gathering) followUp(ctx context.Context, v *view, announced []Announcement) {
	known := func(a Announcement) bool {
		if a.PaymentID != "" {
			return g.findPayment(v.Name, a.PaymentID) != none
		}
		return g.findOrder(a.OrderRef) != none || g.findReference(a.OrderRef) != none
	}
	var q questions
	announced = slices.DeleteFunc(announced, known)
	for _, a := range announced {
		var query Query
		g.askedShop.addOrderRef(&q.shop, a.OrderRef)
		v.asked.addPaymentID(&query.Keys, a.PaymentID)
		v.asked.addOrderRef(&query.Keys, a.OrderRef)
		q.add(v, none, query)
	}
	g.ask(ctx, &q)
	g.complete(ctx)
	g.notices = append(g.notices, v.Name+": the payments that it announced to the inbox were checked, with or without an order")
	announced = slices.DeleteFunc(announced, known)
	if len(announced) > 0 && v.err == nil && g.halt == nil {
		var keys []string
		for _, a := range announced[:min(len(announced), 10)] {
			keys = append(keys, cmp.Or(a.PaymentID, a.OrderRef))
		}
		g.notices = append(g.notices, fmt.Sprintf("%s: %d of those could not be looked up, so look for them in its panel: %s",
			v.Name, len(announced), strings.Join(keys, ", ")))
	}
}

func traceOf(orders []Order, payments []Payment, provider string) (t Trace) {
	for _, o := range orders {
		t.Keys = append(t.Keys, o.ID, o.Reference, o.PaymentID)
	}
	for _, p := range payments {
		if p.Provider != provider {
			continue
		}
		t.Keys = append(append(t.Keys, p.ID, p.OrderRef), p.AltIDs...)
		if p.Captured.Positive() || t.PaidAt.IsZero() {
			t.PaidAt = p.lastChange()
		}
	}
	t.Keys = slices.DeleteFunc(t.Keys, func(key string) bool { return !IsKey(key) })
	return t
}

const whyMark = " The inbox says: "

// sayWhy ends the explanation of each missed completion with the fate of its notification.
func (d *docket) sayWhy(ctx context.Context) {
	for _, v := range d.views {
		if v.Inbox == nil {
			continue
		}
		var (
			missed []*assessment
			traces []Trace
			g      group
		)
		for i := range d.assessments {
			if a := &d.assessments[i]; a.standing == Mismatched && a.kind == MissedCompletion && a.found.Provider == v.Name {
				d.load(a.root, &g)
				missed = append(missed, a)
				traces = append(traces, traceOf(g.orders, g.payments, v.Name))
			}
		}
		if len(traces) == 0 {
			continue
		}
		trails, err := v.Inbox.Trails(ctx, traces)
		if err != nil {
			d.Log.Warn("missed completions will not say why", "provider", v.Name, "error", err)
			continue
		}
		for i, a := range missed {
			own, _, _ := strings.Cut(a.found.Explanation, whyMark)
			a.found.Explanation, a.found.inboxStep = own+whyMark+trails[i].Why, trails[i].Step
			for _, c := range a.cases {
				c.inboxStep = trails[i].Step
			}
		}
	}
}

// deliveries are the notifications' part of a timeline.
func (d *docket) deliveries(ctx context.Context, orders []Order, payments []Payment) (moments []Moment) {
	for _, v := range d.views {
		if v.Inbox == nil {
			continue
		}
		if trails, err := v.Inbox.Trails(ctx, []Trace{traceOf(orders, payments, v.Name)}); err != nil {
			moments = append(moments, Moment{d.now, "inbox", "the notifications of " + v.Name + " could not be read: " + d.Redact(err.Error())})
		} else {
			moments = append(moments, trails[0].Moments...)
		}
	}
	return moments
}

// expect stands in no fix's way, since the resend may go straight to the shop.
func (d *docket) expect(ctx context.Context, provider, eventID string) {
	if v := d.view(provider); v != nil && v.Inbox != nil && eventID != "" {
		if err := v.Inbox.ExpectRepeat(ctx, eventID); err != nil {
			d.Log.Warn("the inbox may take a resend for a duplicate", "provider", provider, "error", err)
		}
	}
}
