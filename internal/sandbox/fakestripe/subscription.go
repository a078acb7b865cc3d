package fakestripe

import (
	"maps"
	"strings"
	"time"
)

// Subscription bills one customer. Like a Payment's, its steps emit Stripe's events and deliver them.
type Subscription struct {
	steps    *Payment // holds the options, and is never paid
	object   *subscription
	latest   *invoice
	invoices timeline
}

// Subscribe starts a subscription at a price for each period. Metadata goes on the subscription and not on its
// payments, and Checkout starts it through a session that completes with its first invoice.
func (a *Account) Subscribe(at time.Time, price int64, currency string, options ...Option) *Subscription {
	p := a.newPayment(price, currency, options)
	s := &Subscription{steps: p}
	p.step(at, func() {
		s.object = &subscription{header: p.newHeader(kindSubscription, "sub"), Status: "incomplete", StartDate: at.Unix(), owner: s}
		if p.sale.Customer == "" {
			p.sale.Customer = nullable("cus" + strings.TrimPrefix(s.object.ID, "sub"))
		}
		s.object.sale = p.sale
		s.object.Items.Data = []subscriptionItem{{Start: at.Unix(), End: at.Unix()}}
		a.add(s.object)
		if p.session != nil {
			p.createSession()
			p.session.Mode = "subscription"
		}
	})
	return s
}

func (s *Subscription) ID() string { return s.object.ID }

// InvoiceID returns the latest invoice's id.
func (s *Subscription) InvoiceID() string {
	return s.steps.idOf(func() object { return present(s.latest) })
}

// SessionID returns the Checkout Session's id, if any.
func (s *Subscription) SessionID() string { return s.steps.SessionID() }

// Bill begins a period, and returns the payment of its invoice with no attempt made yet.
func (s *Subscription) Bill(from, to time.Time) *Payment {
	return s.BillAhead(from, from, to)
}

// BillAhead is Bill with an invoice that is written before its period begins.
func (s *Subscription) BillAhead(at, from, to time.Time) *Payment {
	return s.collect(at, s.steps.amount, newLine(from, to, s.steps.amount, false))
}

// BillWithTerms is Bill for a customer who is sent the invoice, and has until it is due.
func (s *Subscription) BillWithTerms(from, to, due time.Time) *Payment {
	p := s.Bill(from, to)
	return p.step(from, func() {
		dueDate := due.Unix()
		p.invoice.CollectionMethod, p.invoice.DueDate = "send_invoice", &dueDate
		changed(p.invoice)
	})
}

// BillUsage begins a period, and bills the one before it, as a metered price does.
func (s *Subscription) BillUsage(from, to time.Time) *Payment {
	p := s.Bill(from, to)
	return p.step(from, func() {
		p.invoice.Lines.Data = []line{newLine(from.Add(-to.Sub(from)), from, p.amount, false)}
		changed(p.invoice)
	})
}

// Prorate bills a change of plan for the rest of the period.
func (s *Subscription) Prorate(at time.Time, amount int64) *Payment {
	return s.collect(at, amount, newLine(at, time.Unix(s.object.Items.Data[0].End, 0), amount, true))
}

// ChangeInterval moves to a plan whose period ends at another time. Stripe marks both the credit for the unused time
// and the whole new period as prorations.
func (s *Subscription) ChangeInterval(at, to time.Time, price, credit int64) *Payment {
	unused := newLine(at, time.Unix(s.object.Items.Data[0].End, 0), -credit, true)
	p := s.collect(at, price-credit, newLine(at, to, price, true))
	return p.step(at, func() {
		p.invoice.Lines.Data = append([]line{unused}, p.invoice.Lines.Data...)
		s.object.Items.Data = []subscriptionItem{{at.Unix(), to.Unix()}}
		changed(p.invoice)
		changed(s.object)
	})
}

// Waive begins a period whose invoice a coupon or a credit brings to zero.
func (s *Subscription) Waive(from, to time.Time) *Subscription {
	s.steps.step(from, func() { s.newInvoice(s.steps, 0, newLine(from, to, s.steps.amount, false)).settle() })
	return s
}

// Trial begins a free period, for which Stripe writes an invoice of zero.
func (s *Subscription) Trial(from, to time.Time) *Subscription {
	s.steps.step(from, func() {
		s.newInvoice(s.steps, 0, newLine(from, to, 0, false)).settle()
		start, end := from.Unix(), to.Unix()
		s.object.Status, s.object.TrialStart, s.object.TrialEnd = "trialing", &start, &end
		changed(s.object)
	})
	return s
}

// CancelAtPeriodEnd keeps it from renewing.
func (s *Subscription) CancelAtPeriodEnd(at time.Time) *Subscription {
	s.steps.step(at, func() {
		end := s.object.Items.Data[0].End
		s.object.CancelAtPeriodEnd, s.object.CancelAt = true, &end
		changed(s.object, "customer.subscription.updated")
	})
	return s
}

// End cancels it at once.
func (s *Subscription) End(at time.Time) *Subscription {
	s.steps.step(at, func() {
		ended := at.Unix()
		s.object.Status, s.object.EndedAt = "canceled", &ended
		changed(s.object, "customer.subscription.deleted")
	})
	return s
}

func (s *Subscription) collect(at time.Time, amount int64, billed line) *Payment {
	p := s.steps.account.newPayment(amount, s.object.Currency, []Option{Customer(string(s.object.Customer)), Method(s.steps.method)})
	return p.step(at, func() {
		p.losesWebhooks, p.description = s.steps.losesWebhooks, "Subscription update"
		if s.latest == nil {
			p.description = "Subscription creation"
		}
		if s.steps.description != "" {
			p.description = s.steps.description
		}
		p.createIntent()
		p.invoice = s.newInvoice(p, amount, billed)
		p.intent.Details.OrderReference = nullable(p.invoice.ID)
		changed(p.intent)
		p.invoice.paidBy = &invoicePayment{
			header: p.newHeader(kindInvoicePayment, "inpay"), invoice: p.invoice,
			Livemode: p.sale.Livemode, Currency: p.sale.Currency, Status: "open", AmountRequested: amount, IsDefault: true,
		}
		p.account.add(p.invoice.paidBy)
	})
}

func (s *Subscription) newInvoice(by *Payment, due int64, billed line) *invoice {
	in := &invoice{
		header: by.newHeader(kindInvoice, "in"), sale: by.sale, owner: s, snapshot: maps.Clone(s.object.Metadata),
		Status: "open", BillingReason: "subscription_cycle", CollectionMethod: "charge_automatically", AmountDue: due, Total: due,
	}
	in.Metadata, in.Lines.Data = metadata{}, []line{billed}
	switch {
	case s.latest == nil:
		in.BillingReason = "subscription_create"
	case billed.Parent.Details.Proration:
		in.BillingReason = "subscription_update"
	}
	s.latest = in
	if !billed.Parent.Details.Proration {
		s.object.Items.Data = []subscriptionItem{{billed.Period.Start, billed.Period.End}}
	}
	if s.object.Status == "trialing" {
		s.object.Status = "active"
	}
	changed(s.object)
	by.account.add(in)
	s.invoices.add(in)
	return in
}

// settle runs in a step of the payment that made the invoice.
func (in *invoice) settle() {
	by, s := in.payment, in.owner
	paidAt := by.now.Unix()
	in.Status = "paid"
	in.AmountPaid = in.AmountDue
	in.Transitions.PaidAt = &paidAt
	if in.paidBy != nil {
		in.paidBy.Status, in.paidBy.AmountPaid = "paid", &in.AmountPaid
		changed(in.paidBy)
	}
	changed(in, "invoice.paid", "invoice.payment_succeeded")
	if s.object.EndedAt == nil {
		s.object.Status = "active"
		changed(s.object)
	}
	if session := s.steps.session; session != nil && session.Status == "open" {
		session.Status = "complete"
		session.PaymentStatus = "paid"
		session.payment = by
		session.Subscription = nullable(s.ID())
		session.Invoice = nullable(in.ID)
		changed(session, "checkout.session.completed")
	}
}

func (in *invoice) decline() {
	changed(in, "invoice.payment_failed")
	if s := in.owner.object; s.Status == "active" {
		s.Status = "past_due"
		changed(s)
	}
}
