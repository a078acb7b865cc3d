package simulator

import (
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// soundSales look wrong to a plain join at some point, and end well without help.
var soundSales = []scenario{
	{"shipped days later", func(s *sale) {
		s.sell()
		s.later(time.Hour, 5*day)
		s.book(sandbox.Shipped)
		s.agrees()
	}},
	{"abandoned", func(s *sale) {
		s.place(pick(s.random, sandbox.AwaitingPayment, sandbox.Cart))
		if p := s.checkout(s.price); s.oneIn(2) {
			p.Decline(time.Now())
			s.later(time.Hour, day)
			p.Cancel(time.Now())
			s.book(sandbox.Cancelled)
		}
	}},
	{"webhook hours late", func(s *sale) {
		s.payWithoutWebhook()
		s.declare(missedCompletion)
		s.later(10*time.Minute, 8*time.Hour)
		s.deliver()
	}},
	{"refunded on both sides", func(s *sale) {
		p, units := s.sell(), s.someOrAll()
		s.later(time.Hour, 5*day)
		if s.oneIn(2) {
			s.refund(p, units)
			s.is("refund_not_recorded")
			s.moment()
			s.bookRefund(units)
		} else {
			s.bookRefund(units)
			s.is("refund_not_sent")
			s.moment()
			s.refund(p, units)
		}
		s.agrees()
	}},
	{"slow refund", func(s *sale) {
		p, units := s.sell(), s.someOrAll()
		s.later(time.Hour, 3*day)
		p.StartRefund(time.Now(), units)
		s.bookRefund(units)
		s.inFlight()
		s.later(time.Minute, 23*time.Hour)
		p.SettleRefund(time.Now())
		s.held -= units
		s.agrees()
	}},
	{"slow debit", func(s *sale) {
		s.collect(s.startDebit(sandbox.AwaitingPayment), s.price)
		s.deliverSoon()
	}},
	{"debit that bounces before the order is paid", func(s *sale) {
		s.startDebit(sandbox.AwaitingPayment).Decline(time.Now())
		s.agrees()
	}},
	{"captured on shipping", func(s *sale) {
		p := s.authorize(sandbox.AwaitingPayment)
		s.later(time.Hour, 4*day)
		p.Capture(time.Now(), s.price)
		s.held = s.price
		s.deliverSoon()
	}},
	{"two instalments", func(s *sale) {
		s.place(sandbox.AwaitingPayment)
		first := s.part()
		s.pay(first)
		s.is("amount_mismatch")
		s.moment()
		s.pay(s.price - first)
		s.book(sandbox.Paid)
		s.agrees()
	}},
	{"order written after the payment", func(s *sale) {
		s.row.StripeID = s.pay(s.price).ID()
		s.is("missing_order")
		s.moment()
		s.place(sandbox.Paid)
		s.agrees()
	}},
	{"nothing to pay online", func(s *sale) {
		if s.oneIn(2) {
			s.price = 0
		} else {
			s.row.Provider = cash
		}
		s.place(sandbox.Paid)
		s.agrees()
	}},
}

// firstSale is older than the first run, so that the shop is never really empty and its account has a payment to be known by.
var firstSale = scenario{"the first sale", func(s *sale) {
	s.row.StripeID = s.pay(s.price).ID()
	s.place(sandbox.Paid)
	s.agrees()
}}

// sell is an order that is paid, and whose webhook arrives in time.
func (s *sale) sell() *fakestripe.Payment {
	p := s.payWithoutWebhook()
	s.deliverSoon()
	return p
}

// payWithoutWebhook places an order and collects its price, perhaps after a declined try. The webhooks are not delivered yet.
func (s *sale) payWithoutWebhook(options ...fakestripe.Option) *fakestripe.Payment {
	s.place(sandbox.AwaitingPayment)
	p := s.checkout(s.price, options...)
	if s.oneIn(4) {
		p.Decline(time.Now())
		s.book(sandbox.Failed)
		s.later(time.Second, time.Hour)
		if s.oneIn(2) {
			p = s.checkout(s.price, options...)
		}
	}
	return s.collect(p, s.price)
}

func (s *sale) deliverSoon() {
	s.declare(missedCompletion)
	s.moment()
	s.deliver()
}

// startDebit returns when the bank is about to answer, days later.
func (s *sale) startDebit(state string) *fakestripe.Payment {
	p := s.process(state, "sepa_debit")
	s.later(day, 6*day)
	return p
}

func (s *sale) process(state, method string) *fakestripe.Payment {
	s.place(state)
	p := s.checkout(s.price, fakestripe.Method(method)).Process(time.Now())
	s.judge.Know(p.ID(), s.history)
	s.inFlight()
	return p
}

func (s *sale) authorize(state string) *fakestripe.Payment {
	s.viaCheckout = false // A session has no event for a capture, so the shop would get no webhook for one.
	s.place(state)
	p := s.checkout(s.price).Authorize(time.Now())
	s.judge.Know(p.ID(), s.history)
	s.inFlight()
	return p
}
