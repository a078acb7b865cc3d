package reconcile

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

func (d *docket) dossier(ctx context.Context, a *assessment, cases []int64) (Dossier, error) {
	dossier := Dossier{Topic: OrderTopic, Standing: a.standing, Doubts: a.reasons}
	if a.subject != nil {
		dossier.ID = a.subject.id()
		dossier.Sides = a.subject.sides()
		a.subject.describe(&dossier, d.now)
		if dossier.Topic == SubscriptionTopic && (a.standing == Unchecked || a.standing == Excluded) {
			dossier.Charged, dossier.SafeToShip = CouldNotCheck, CouldNotCheck
		}
		if a.standing == Excluded {
			dossier.Summary = "The configuration leaves this " + string(dossier.Topic) + " out."
		}
	} else if err := d.describeGroup(ctx, a, &dossier); err != nil {
		return dossier, err
	}
	dossier.advise(a)
	for _, number := range cases {
		events, err := d.Store.History(ctx, number)
		if err != nil {
			return dossier, err
		}
		for _, e := range events {
			dossier.Timeline = append(dossier.Timeline, Moment{e.At, e.Actor, CaseID(number) + " " + string(e.Type) + ": " + e.Detail})
		}
	}
	slices.SortStableFunc(dossier.Timeline, func(a, b Moment) int { return a.At.Compare(b.At) })
	return dossier, nil
}

func (d *docket) describeGroup(ctx context.Context, a *assessment, dossier *Dossier) error {
	var g group
	var t tally
	d.load(a.root, &g)
	g.sort()
	t.count(&g, d.now)
	dossier.Orders = slices.Concat(g.orders, g.setAside)
	dossier.Payments = slices.Concat(g.payments, g.renewals)
	dossier.conclude(story{&g, &t, g.telling()}, a)
	dossier.Timeline = append(dossier.Moments(), d.deliveries(ctx, dossier.Orders, dossier.Payments)...)
	for i := range dossier.Payments {
		p := &dossier.Payments[i]
		dossier.Held.Add(p.Currency, p.Net())
		carried, err := d.carriers(ctx, p)
		if err != nil {
			return err
		}
		for _, c := range carried {
			dossier.Carried = append(dossier.Carried, c)
			dossier.Timeline = append(dossier.Timeline, Moment{c.Payout.PaidAt, p.Provider,
				c.Payout.story() + ", with " + Money{c.Payout.Currency, c.Net}.String() + " from " + p.ID + " after fees"})
		}
	}
	return nil
}

// conclude answers support's three questions.
func (d *Dossier) conclude(s story, a *assessment) {
	unsure := a.standing == Unchecked || a.blind
	switch {
	case s.captured.Positive() || s.paidAbroad || s.unmeasured || s.unverified.Positive():
		d.Charged = Yes
	case unsure || s.invalid != "" && len(s.payments) > 0:
		d.Charged = CouldNotCheck
	case a.standing == InFlight || s.lapsing.Positive() || s.stuck.Positive():
		d.Charged = NotYet
	default:
		d.Charged = No
	}

	// The goods are paid for if the price is held, less what the shop chose to give back.
	covered := s.hasOrder && s.invalid == "" && !s.abandoned && !s.openDispute && s.lost.IsZero() && !s.heldElsewhere &&
		s.otherCustomer == "" && s.paidTooEarly == "" && s.refunding.Add(s.stuckRefunds).IsZero() &&
		!s.wanted.Sub(s.paidBack).Exceeds(s.held()) && (s.wanted.Exceeds(s.paidBack) || s.wanted.IsZero())
	switch {
	case unsure || a.standing == Excluded:
		d.SafeToShip = CouldNotCheck
	case covered:
		d.SafeToShip = Yes
	case a.standing == InFlight && !s.abandoned:
		d.SafeToShip = NotYet
	default:
		d.SafeToShip = No
	}

	switch a.standing {
	case Excluded:
		d.Summary, d.Charged = "This is a cart, or is paid in a way that payrecon is not set up to check.", CouldNotCheck
		if len(s.renewals) > 0 {
			// There is nothing to ship. Whether access is covered is the subscription's to say.
			d.Summary = "This is a payment of subscription " + s.renewals[0].Subscription + ", and needs no order."
			d.Charged = No
			d.SafeToShip = ""
			if slices.ContainsFunc(s.renewals, func(p Payment) bool { return p.Captured.Positive() }) {
				d.Charged = Yes
			} else if slices.ContainsFunc(s.renewals, func(p Payment) bool { return p.Status == Pending || p.Status == Authorized }) {
				d.Charged = NotYet
			}
		}
	case Matched:
		switch {
		case s.held().Positive():
			d.Summary = s.holding() + ", and the shop agrees."
		case s.captured.Positive():
			d.Summary = s.money(s.captured) + " was paid and has gone back in full, and the shop agrees."
		default:
			d.Summary = "No money was collected, and the shop expects none."
		}
	}
}

// advise says what is wrong or unknown, and who acts next.
func (d *Dossier) advise(a *assessment) {
	switch a.standing {
	case Mismatched:
		d.Finding = &a.found.Finding
		d.Summary = d.Finding.Explanation
		d.NextStep = d.Finding.NextStep
		d.Teams = d.Finding.Teams
		if c := a.found; c.Action == Ignore || c.State != CaseOpen {
			d.NextStep, d.Teams = "", nil
		}
		if d.Finding.Outcome == Fixed {
			d.Summary = d.Summary + " The fix was sent, and the " + string(d.Topic) + " now reads paid."
			d.SafeToShip = Yes
		}
	case Unchecked:
		d.Summary = "This could not be checked (" + strings.Join(a.reasons, "; ") + "). That does not mean that there is no payment."
		d.NextStep = "Try again later, or look in the provider's panel."
	case InFlight:
		d.Summary = "It is too early to tell: " + strings.Join(a.reasons, "; ") + "."
		d.NextStep = "Wait. A later run judges it."
	}
}

// Moments are what happened on both sides, record by record.
func (s Sides) Moments() []Moment {
	moments := append(s.renewalMoments(), s.transferMoments()...)
	for _, o := range s.Orders {
		moments = append(moments, Moment{o.CreatedAt, "shop", "order " + o.ID + " created for " + Money{o.Currency, o.Amount}.String()})
		if o.UpdatedAt.After(o.CreatedAt) {
			moments = append(moments, Moment{o.UpdatedAt, "shop", "order " + o.ID + " last changed; it is " + cmp.Or(o.RawStatus, o.Status.String())})
		}
	}
	for _, p := range s.Payments {
		add := func(m Moment) {
			m.At = cmp.Or(m.At, p.lastChange())
			m.Source = p.Provider
			moments = append(moments, m)
		}
		money := func(a Amount) string { return Money{p.Currency, a}.String() }
		add(Moment{At: p.CreatedAt, What: "payment " + p.ID + " started for " + money(p.Amount) + "; it is now " + p.Status.String()})
		for _, attempt := range p.Attempts {
			add(Moment{At: attempt.At, What: strings.TrimSpace("attempt " + attempt.ID + " " + attempt.Status.String() + " " + attempt.Reason)})
		}
		for _, refund := range p.Refunds {
			add(Moment{At: refund.At, What: "refund " + refund.ID + " of " + money(refund.Amount) + ": " + refund.Status.String()})
		}
		if len(p.Refunds) == 0 && p.Refunded.Positive() {
			add(Moment{What: money(p.Refunded) + " of " + p.ID + " refunded"})
		}
		for _, dispute := range p.Disputes {
			add(Moment{At: dispute.At, What: "dispute " + dispute.ID + " of " + money(dispute.Amount) + ": " + string(dispute.State)})
		}
	}
	return moments
}
