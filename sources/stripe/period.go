package stripe

import (
	"cmp"
	"fmt"
	"slices"

	"payrecon/reconcile"
)

// invoicedSubscription is a subscription with its latest invoices, newest first and with none left out between them.
type invoicedSubscription struct {
	*subscription
	invoices []*invoice
	// complete is set once there are no earlier ones.
	complete bool
}

func (m *invoicedSubscription) add(in *invoice) {
	if slices.ContainsFunc(m.invoices, func(other *invoice) bool { return other.ID == in.ID }) {
		return
	}
	at := slices.IndexFunc(m.invoices, func(other *invoice) bool {
		return other.Created < in.Created || other.Created == in.Created && in.ID == m.LatestInvoice.ID
	})
	if at < 0 {
		at = len(m.invoices)
	}
	m.invoices = slices.Insert(m.invoices, at, in)
}

func (s *subscription) current() (current span) {
	for _, item := range s.Items.Data {
		if item.End > current.To {
			current = span{item.Start, item.End}
		}
	}
	return current
}

func (s span) window() reconcile.Window {
	return reconcile.Window{From: unixTime(s.From), To: unixTime(s.To)}
}

func (b *billing) convert(m *invoicedSubscription) reconcile.Subscription {
	s := reconcile.Subscription{
		ID: m.ID, CustomerID: cmp.Or(m.Customer, m.CustomerAccount), RawStatus: m.Status, EndedAt: unixTime(m.EndedAt),
		Canceled: m.CancelAtPeriodEnd || m.EndedAt != 0 || m.CancelAt != 0 && m.CancelAt <= m.current().To,
		Link:     dashboardLink(b.settings.Account, m.Livemode, "subscriptions", m.ID),
	}
	var err error
	if s.Currency, err = reconcile.ParseCurrency(m.Currency); err != nil {
		s.Doubt = fmt.Sprintf("currency %q: %v", m.Currency, err)
	}
	for place, want := range b.settings.Only {
		s.Excluded = s.Excluded || m.at(place) != want
	}
	s.Periods, _, _ = b.periods(m)
	slices.Reverse(s.Periods)
	return s
}

// periods returns the periods from the newest back to the last paid one or a trial, and whether it reached that far.
// It stops there even if earlier invoices are loaded, so that the result does not depend on how they were read.
func (b *billing) periods(m *invoicedSubscription) (periods []reconcile.Period, invoices []*invoice, reached bool) {
	trial, next := span{m.TrialStart, m.TrialEnd}, m.current().To
	for i, in := range m.invoices {
		paidTime, proration := in.paidTime(next)
		if moved, ok := in.movedPeriod(m.invoices[i+1:]); proration && ok {
			paidTime, proration = moved, false
		}
		if !proration && trial.contains(paidTime.To-1) {
			return append(periods, reconcile.Period{Window: trial.window(), State: reconcile.PeriodTrial}), m.invoices[:i], true
		}
		p := b.period(in)
		p.Window = paidTime.window()
		p.Proration = proration
		periods = append(periods, p)
		if proration {
			continue
		}
		next = paidTime.From
		if since, wanted := b.since[m.ID]; p.Paid() && (!wanted || !p.From.After(since)) {
			return periods, m.invoices[:i+1], true
		}
	}
	// Without prorations, the time until the billing day is free and has no invoice.
	if len(m.invoices) == 0 && (m.Status == "active" || m.Status == "trialing") {
		periods = append(periods, reconcile.Period{Window: m.current().window(), State: reconcile.PeriodTrial})
	}
	return periods, m.invoices, false
}

// paidTime is the time that an invoice pays for. The next period begins at next.
func (in *invoice) paidTime(next int64) (paidTime span, proration bool) {
	// The first period is prorated too if it runs until a fixed billing day.
	beginsPeriod := in.Reason == "subscription_create" || in.Reason == "subscription_cycle"
	for _, l := range in.Lines.Data {
		if item := l.Parent.Item; item != nil && !l.credits() && (beginsPeriod || !item.Proration) && l.Period.End > max(paidTime.To, in.Created+hour) {
			paidTime = span{l.Period.Start, l.Period.End}
		}
	}
	if paidTime.empty() {
		// Usage is billed afterwards, and paying for it keeps the next period open. A long invoice shows only its first lines.
		return span{min(in.Created, next), next}, !beginsPeriod
	}
	return paidTime, in.Reason == "subscription_threshold"
}

// movedPeriod is the time that an invoice of prorations buys by moving the period's end, as a change from monthly to yearly does.
// The old end shows in the credit for unused time or, if there is none, in the invoices before, which are newest first.
func (in *invoice) movedPeriod(earlier []*invoice) (charged span, moved bool) {
	// An invoice is void when its change was never made.
	if in.Reason != "subscription_update" || in.Status == "void" {
		return span{}, false
	}
	var oldEnds []int64
	for _, l := range in.Lines.Data {
		if l.credits() {
			oldEnds = append(oldEnds, l.Period.End)
		} else if l.Parent.Item != nil && l.Period.End > max(charged.To, in.Created+hour) {
			charged = span{l.Period.Start, l.Period.End}
		}
	}
	if len(oldEnds) == 0 && len(earlier) > 0 {
		before, _ := earlier[0].paidTime(charged.To)
		oldEnds = append(oldEnds, before.To)
	}
	return charged, !charged.empty() && len(oldEnds) > 0 && !slices.Contains(oldEnds, charged.To)
}

func (b *billing) period(in *invoice) reconcile.Period {
	currency, _ := reconcile.ParseCurrency(in.Currency) // it is the subscription's
	p := reconcile.Period{State: reconcile.PeriodUnpaid, Invoice: in.ID, Amount: amount(in.AmountDue, currency)}
	switch {
	case in.Status == "paid":
		p.State = reconcile.PeriodPaid
		p.Amount = amount(in.AmountPaid, currency)
	case b.processing[in.ID]:
		p.State = reconcile.PeriodProcessing
	case in.Status == "open":
		p.DueAt = unixTime(in.DueDate)
	}
	changed, returned := max(in.Created, in.Transitions.PaidAt), int64(0)
	for _, payment := range in.Payments.Data {
		if payment.Status == "paid" || p.State != reconcile.PeriodPaid {
			p.PaymentID = cmp.Or(p.PaymentID, payment.paymentID())
		}
		rec := cmp.Or(b.reversed[payment.paymentID()], &record{})
		p.Reversals += len(rec.refunds) + len(rec.disputes)
		for _, f := range rec.refunds {
			if refundStatuses[f.Status] != reconcile.Failed {
				changed = max(changed, f.Created)
				returned += f.Amount
			}
		}
		for _, d := range rec.disputes {
			outcome := disputeOutcomes[d.Status]
			p.Disputed = p.Disputed || outcome != reconcile.DisputeWon
			if outcome == reconcile.DisputeLost {
				changed = max(changed, d.Created)
				returned += d.Amount
			}
		}
	}
	p.ChangedAt = unixTime(changed)
	p.Returned = amount(returned, currency)
	return p
}
