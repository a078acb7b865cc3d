package simulator

import (
	"context"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
)

const (
	// A period is longer than a simulation, so that access never ends by itself.
	year = 365 * day
	// What the manual allows for paying a renewal, and for booking a payout.
	accessGrace  = 3 * day
	bookingGrace = day
)

// ledgerScenarios are about subscriptions and payouts. Each runs once in a simulation.
var ledgerScenarios = []scenario{
	{"renewal", func(s *sale) {
		m := s.subscribe()
		p := m.bill().Succeed(time.Now())
		s.history.Set(s.outsideTotals("renewal_not_applied", s.price, 0))
		s.moment()
		m.extend()
		s.later(time.Hour, 3*day)
		if s.oneIn(2) {
			p.Refund(time.Now(), s.part())
		} else {
			m.CancelAtPeriodEnd(time.Now())
		}
	}},
	{"renewal paid on a retry", func(s *sale) {
		m := s.subscribe()
		p := m.decline()
		s.later(time.Minute, accessGrace-time.Hour)
		p.Succeed(time.Now())
		s.agrees()
	}},
	{"lost renewal", func(s *sale) {
		m := s.subscribe()
		price := pick(s.random, 0, s.price, s.price)
		if price == 0 {
			m.Waive(m.due, m.due.Add(year))
		} else {
			p := m.bill()
			s.wait(s.between(0, pick(s.random, time.Hour, 5*day)))
			p.Succeed(time.Now())
		}
		if s.plantOutsideTotals(s.outsideTotals("renewal_not_applied", price, 0)) {
			m.extend()
		}
	}},
	{"renewal that is never paid", func(s *sale) {
		m := s.subscribe()
		m.decline()
		s.wait(accessGrace)
		if s.plantOutsideTotals(s.outsideTotals("access_not_paid", 0, s.price)) {
			m.grant(m.due)
			s.agrees()
		}
	}},
	{"refunded renewal", func(s *sale) {
		m := s.subscribe()
		p := m.bill().Succeed(time.Now())
		m.extend()
		s.later(time.Hour, 5*day)
		p.Refund(time.Now(), s.price)
		if s.plantOutsideTotals(s.outsideTotals("access_not_paid", 0, s.price)) {
			m.grant(m.due)
			s.agrees()
		}
	}},
	{"payout that is not booked", func(s *sale) {
		payout, _ := s.payOut()
		s.wait(bookingGrace)
		if s.plantOutsideTotals(s.outsideTotals("payout_not_recorded", s.price, 0)) {
			s.enter(payout.ID(), s.price)
			s.agreesOnceShown()
		}
	}},
	{"payout booked at another amount", func(s *sale) {
		payout, _ := s.payOut()
		part := s.part()
		s.enter(payout.ID(), part)
		if s.plantOutsideTotals(s.misbooked(s.price, part)) {
			s.enter(payout.ID(), s.price-part)
			s.agreesOnceShown()
		}
	}},
	{"payout that comes back", payoutComesBack},
	{"payout that only the books have", func(s *sale) {
		s.choosePayoutAmount()
		id := "po_" + s.number
		s.judge.Know(id, s.history)
		s.enter(id, s.price)
		if s.plantOutsideTotals(s.outsideTotals("payout_mismatch", 0, s.price)) {
			s.enter(id, -s.price)
			s.agrees()
		}
	}},
	{"payout whose items do not add up", func(s *sale) {
		s.choosePayoutAmount()
		// The top-up keeps it positive, whatever was refunded.
		payout := s.stripe.PayOut(time.Now(), s.currency).Adjust("topup", 10_000_000).Withhold(s.part()).Arrive(time.Now())
		s.judge.Know(payout.ID(), s.history)
		s.enter(payout.ID(), payout.Amount())
		if s.bank != nil {
			s.deposit(payout, payout.Amount())
		}
		s.later(time.Minute, day)
		payout.Reconcile(time.Now())
		s.plantOutsideTotals(s.misbooked(payout.Amount(), payout.Amount()))
	}},
}

func payoutComesBack(s *sale) {
	payout, line := s.payOut()
	s.later(time.Minute, bookingGrace)
	s.enter(payout.ID(), s.price)
	s.agreesOnceShown()
	s.later(time.Hour, 5*day)
	fails := s.oneIn(2)
	switch {
	case fails:
		payout.Fail(time.Now())
		if s.bank != nil {
			s.reverse(line)
		}
	case s.bank != nil:
		s.deposit(payout.Reverse(time.Now()), -s.price)
	default:
		payout.Reverse(time.Now())
	}
	if s.plantOutsideTotals(s.misbooked(0, s.price)) {
		s.enter(payout.ID(), -s.price)
		s.agreesOnceShown()
	}
}

// outsideTotals is a truth whose money is in no total.
func (s *sale) outsideTotals(kind string, held, booked int64) judge.Truth {
	money := func(units int64) judge.Money {
		return judge.Money{Currency: s.currency, Amount: major(units, s.currency)}
	}
	return judge.Truth{Kind: kind, OutsideTotals: true, Held: money(held), Booked: money(booked)}
}

// misbooked needs no time to settle, since no webhook is on its way to correct it.
func (s *sale) misbooked(held, booked int64) judge.Truth {
	truth := s.outsideTotals("payout_mismatch", held, booked)
	truth.Undated = true
	return truth
}

func (s *sale) plantOutsideTotals(truth judge.Truth) (corrected bool) {
	s.fault = s.history.Plant(truth)
	return s.waitUntilFound(s.fault)
}

// membership is a yearly subscription whose renewal is due.
type membership struct {
	*fakestripe.Subscription
	sale *sale
	due  time.Time
}

func (s *sale) subscribe() membership {
	due := time.Now()
	began := due.Add(-year)
	m := membership{s.stripe.Subscribe(began, s.price, s.currency, fakestripe.LostWebhooks()), s, due}
	if s.oneIn(3) {
		m.Trial(began, due)
	} else {
		m.Bill(began, due).Succeed(began)
	}
	s.judge.Know(m.ID(), s.history)
	m.grant(due)
	return m
}

func (m membership) bill() *fakestripe.Payment { return m.Bill(m.due, m.due.Add(year)) }

// decline has the shop extend access in good faith.
func (m membership) decline() *fakestripe.Payment {
	p := m.bill().Decline(time.Now())
	m.extend()
	m.sale.inFlight()
	return p
}

func (m membership) extend() {
	m.grant(m.due.Add(year))
	m.sale.agrees()
}

func (m membership) grant(until time.Time) {
	check(m.sale.shop.Admit(m.sale.t.Context(), sandbox.Member{Subscription: m.ID(), State: "active", Until: until, UpdatedAt: time.Now()}))
}

// payOut returns a payout of the price as it reaches the bank, and its line if the shop has statements.
func (s *sale) payOut() (payout *fakestripe.Payout, line fakebank.Line) {
	payout = s.sendPayout()
	if s.bank != nil {
		line = s.deposit(payout, s.price)
	}
	return payout, line
}

// sendPayout returns a payout of the price as Stripe calls it paid.
func (s *sale) sendPayout() *fakestripe.Payout {
	s.choosePayoutAmount()
	payout := s.stripe.ManualPayout(time.Now(), s.price, s.currency)
	s.judge.Know(payout.ID(), s.history)
	s.inFlight()
	s.later(time.Hour, 2*day)
	return payout.Arrive(time.Now())
}

func (s *sale) enter(id string, units int64) {
	receipt := sandbox.Receipt{Reference: id, Amount: s.text(units), Currency: s.currency, At: time.Now()}
	if s.takesCrypto {
		receipt.Provider = stripeName // Qvard shows no payouts, so an entry that might be its own could not be judged.
	}
	check(s.shop.Book(s.t.Context(), receipt))
}

// ledgerConnection is a process's connection to the shop's members and books.
type ledgerConnection struct{ p *process }

func (l ledgerConnection) Accesses(ctx context.Context, ids []string) ([]reconcile.Access, error) {
	l.p.withOwnLock(func() { l.p.pastOrders = true })
	return readShop(l.p, func() ([]reconcile.Access, error) { return l.p.members.Accesses(ctx, ids) })
}

func (l ledgerConnection) Entries(ctx context.Context) (entries []reconcile.Entry, covered []reconcile.Window, err error) {
	entries, err = readShop(l.p, func() (entries []reconcile.Entry, err error) {
		entries, covered, err = l.p.books.Entries(ctx)
		return entries, err
	})
	return entries, covered, err
}
