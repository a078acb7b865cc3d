package fakestripe

import (
	"context"
	"slices"
	"strings"
	"time"
)

// Payment is one purchase: an intent with its charges, refunds and disputes, and perhaps a Checkout Session.
// Its steps chain, emit Stripe's events and deliver them before they return.
// A step that Stripe would refuse panics, since it is a mistake in the scenario.
type Payment struct {
	conversion  conversion
	account     *Account
	amount      int64
	sale        sale
	method      string
	description nullable

	isBare, isBeforeBasil, losesWebhooks bool

	session  *session
	intent   *intent // kept, but never shown, for a bare charge
	charge   *charge // the latest
	refunds  []*refund
	disputes []*dispute
	review   *review
	invoice  *invoice // if a subscription billed it

	now    time.Time // of the step under way
	outbox []*event  // emitted by the step under way
}

// Pay creates a payment that succeeds at once.
func (a *Account) Pay(at time.Time, amount int64, currency string, options ...Option) *Payment {
	return a.Create(at, amount, currency, options...).Succeed(at)
}

// Create starts a payment with no attempt. Left so, it is an abandoned one.
func (a *Account) Create(at time.Time, amount int64, currency string, options ...Option) *Payment {
	p := a.newPayment(amount, currency, options)
	return p.step(at, func() {
		if p.session == nil {
			p.createIntent()
		} else {
			p.createSession()
		}
	})
}

func (a *Account) newPayment(amount int64, currency string, options []Option) *Payment {
	p := &Payment{
		account: a, amount: amount, method: "card",
		sale: sale{Livemode: a.key.live, Currency: strings.ToLower(currency), Metadata: metadata{}},
	}
	for _, option := range options {
		option(p)
	}
	return p
}

// ID returns the intent's id, or a bare charge's. It is empty for a Checkout that nobody tried to pay.
func (p *Payment) ID() string {
	if p.isBare {
		return p.ChargeID()
	}
	return p.idOf(func() object { return present(p.intent) })
}

// ChargeID returns the latest charge's id, if any.
func (p *Payment) ChargeID() string { return p.idOf(func() object { return present(p.charge) }) }

// SessionID returns the Checkout Session's id, if any.
func (p *Payment) SessionID() string { return p.idOf(func() object { return present(p.session) }) }

// RefundID returns the latest refund's id.
func (p *Payment) RefundID() string { return p.idOf(func() object { return latest(p.refunds) }) }

// DisputeID returns the latest dispute's id.
func (p *Payment) DisputeID() string { return p.idOf(func() object { return latest(p.disputes) }) }

// LoseWebhooks keeps the events of later steps from being delivered.
func (p *Payment) LoseWebhooks() *Payment {
	return p.step(time.Time{}, func() { p.losesWebhooks = true })
}

// DeliverWebhooks lets the events of later steps through again. Lost ones stay lost.
func (p *Payment) DeliverWebhooks() *Payment {
	return p.step(time.Time{}, func() { p.losesWebhooks = false })
}

func (p *Payment) idOf(pick func() object) string {
	p.account.server.mu.Lock()
	defer p.account.server.mu.Unlock()
	if o := pick(); o != nil {
		return o.head().ID
	}
	return ""
}

// present turns a nil pointer into a nil object.
func present[P interface {
	comparable
	object
}](pointer P) object {
	var absent P
	if pointer == absent {
		return nil
	}
	return pointer
}

func latest[T object](objects []T) T {
	require(len(objects) > 0, "the payment has no such refund or dispute")
	return objects[len(objects)-1]
}

func require(holds bool, otherwise string) {
	if !holds {
		panic("fakestripe: " + otherwise)
	}
}

// step makes the change under the lock, then delivers its events outside it.
func (p *Payment) step(at time.Time, change func()) *Payment {
	for _, send := range p.apply(at, change) {
		send()
	}
	return p
}

func (p *Payment) apply(at time.Time, change func()) (sends []func()) {
	server := p.account.server
	server.mu.Lock()
	defer server.mu.Unlock()
	p.now, p.outbox = at, nil
	change()
	if p.losesWebhooks {
		return nil
	}
	for _, e := range p.outbox {
		for _, endpoint := range e.pending {
			sends = append(sends, func() { server.deliver(context.Background(), e, endpoint, false) })
		}
	}
	return sends
}

// changed must follow every change to an object: it drops the cached JSON and emits the events, if any.
func changed[T any, P interface {
	*T
	object
}](o P, eventTypes ...string) {
	h := o.head()
	h.cached = nil
	p := h.payment
	if len(eventTypes) == 0 || p.isBare && h.Object == kindIntent {
		return
	}
	frozen := *o
	for _, eventType := range eventTypes {
		p.outbox = append(p.outbox, p.account.record(p.now, eventType, P(&frozen)))
	}
}

func (p *Payment) newHeader(of kind, prefix string) header {
	h := p.account.newHeader(of, prefix, p.now)
	h.payment, h.charge = p, p.charge
	if !p.isBare {
		h.intent = p.intent
	}
	return h
}

func (p *Payment) createSession() {
	const lifetime = 24 * time.Hour
	s, own := p.session, p.session.Metadata
	s.header = p.newHeader(kindSession, "cs")
	s.sale = p.sale
	s.Metadata = own
	s.AmountTotal = p.amount
	s.MethodTypes = []string{p.method}
	s.Mode = "payment"
	s.Status = "open"
	s.PaymentStatus = "unpaid"
	s.CustomerDetails = person{CustomerName, CustomerEmail}
	s.ExpiresAt = p.now.Add(lifetime).Unix()
	p.account.add(s)
}

func (p *Payment) createIntent() {
	p.intent = &intent{
		header: p.newHeader(kindIntent, "pi"), sale: p.sale,
		Status: "requires_payment_method", Amount: p.amount, CaptureMethod: "automatic",
		Description: p.description, MethodTypes: []string{p.method}, ReceiptEmail: CustomerEmail,
	}
	p.intent.ClientSecret = p.intent.ID + ClientSecretMark + "SandboxOnlyClientSecret42"
	if !p.isBare {
		p.account.add(p.intent)
	}
	if p.session != nil {
		p.session.intent = p.intent
		changed(p.session)
	}
	changed(p.intent, "payment_intent.created")
}

// refundsOf returns a charge's refunds, oldest first.
func (p *Payment) refundsOf(chargeID string) []object {
	var refunds []object
	for _, r := range p.refunds {
		if r.charge.ID == chargeID {
			refunds = append(refunds, r)
		}
	}
	slices.SortFunc(refunds, byAge)
	return refunds
}
