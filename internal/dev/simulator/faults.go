package simulator

import (
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// faults are the ways in which a sale goes wrong. Each plants at least one fault, and most have it corrected later.
var faults = []scenario{
	{"lost webhook", lostWebhook},
	{"lost webhook, slow handler", func(s *sale) {
		s.lag = s.between(time.Second, pick(s.random, 20*time.Second, 2*time.Hour))
		lostWebhook(s)
	}},
	{"lost webhook, handler that ignores fixes", func(s *sale) {
		s.ignoresFixes = pick(s.random, 1, 2, 99)
		lostWebhook(s)
	}},
	{"lost webhook of a debit", func(s *sale) {
		s.collect(s.startDebit(sandbox.AwaitingPayment), s.price)
		s.plantAs(missedCompletion)
	}},
	{"changed just before its fix", func(s *sale) { changeUnderFix(s, preparingFix) }},
	{"changed while its run is frozen", func(s *sale) { changeUnderFix(s, frozen) }},
	{"accepted or snoozed between fixes", fixesStoppedByPerson},
	{"accepted, then worse", acceptedThenWorse},
	{"paid by another customer", otherCustomer},
	{"no order", noOrder},
	{"other currency", otherCurrency},
	{"disputed", func(s *sale) {
		p := s.sell()
		s.later(time.Hour, 6*day)
		dispute(s, p)
	}},
	{"charged twice", chargedTwice},
	{"paid after canceling", func(s *sale) {
		s.place(sandbox.Cancelled)
		s.later(time.Second, 3*day)
		canceledButPaid(s, s.pay(s.price))
	}},
	{"refund never sent", refundNeverSent},
	{"refund that fails", refundFails},
	{"refunded from the dashboard", dashboardRefund},
	{"never captured", neverCaptured},
	{"stuck", stuck},
	{"marked as paid, without a payment", paidWithoutPayment},
	{"debit that bounces after shipping", func(s *sale) {
		s.startDebit(sandbox.Shipped).Decline(time.Now())
		writeOff(s, s.plant("paid_without_payment"))
	}},
	{"wrong amount", wrongAmount},
	{"repriced without a trace", silentRepricing},
	{"unknown status", unknownStatus},
}

// quietFaults are all that go wrong in a quiet shop. Each ends once it has been found.
var quietFaults = []scenario{
	{"lost webhook", lostWebhook},
	{"no order", noOrder},
	{"charged twice", chargedTwice},
	{"refunded from the dashboard", dashboardRefund},
	{"wrong amount", wrongAmount},
}

// silently is the truth after a change that leaves updated_at alone, which only the daily sweep can notice.
func silently(kind string) judge.Truth { return judge.Truth{Kind: kind, Undated: true, Grace: day} }

// absent is a truth that rests on Stripe's having no payment, which its search may take an hour to show.
func absent(kind string) judge.Truth { return judge.Truth{Kind: kind, Grace: time.Hour} }

// overdue is the truth once time alone has made money late.
func overdue(kind string) judge.Truth { return judge.Truth{Kind: kind, Undated: true} }

func lostWebhook(s *sale) {
	s.payWithoutWebhook()
	if s.plantAs(missedCompletion) && s.oneIn(3) {
		s.deliver()
	}
}

// changeUnderFix makes a fix harmful after the run has decided on it.
func changeUnderFix(s *sale, moment runEvent) {
	p := s.payWithoutWebhook()
	s.declare(missedCompletion)
	s.wait(16 * time.Minute)
	s.until(s.await(moment), 3*day)
	if !s.truth.Fixable || s.oneIn(4) {
		dispute(s, p)
		return
	}
	if s.oneIn(2) {
		s.book(sandbox.Cancelled)
		canceledButPaid(s, p)
		return
	}
	if s.oneIn(2) {
		s.refund(p, s.part())
		s.plant("refund_not_recorded")
	} else {
		s.row.Total = s.text(s.price + s.part())
		s.book(s.row.State)
		s.plant("amount_mismatch")
	}
}

func otherCustomer(s *sale) {
	s.row.CustomerID = "cus_owner"
	s.payWithoutWebhook(fakestripe.Customer("cus_stranger"))
	if !s.plant("missed_completion") {
		return
	}
	s.book(sandbox.Paid)
	if s.plant("reference_mismatch") {
		s.row.CustomerID = "cus_stranger"
		s.book(sandbox.Paid)
		s.agrees()
	}
}

func noOrder(s *sale) {
	p := s.pay(s.price)
	if s.plant("missing_order") {
		s.refund(p, s.price)
		s.agrees()
	}
}

func otherCurrency(s *sale) {
	s.heldIn = "GBP"
	s.place(sandbox.Paid)
	s.pay(s.price)
	if s.plant("currency_mismatch") {
		s.currency = s.heldIn
		s.row.Currency, s.row.Total = s.currency, s.text(s.price)
		s.book(sandbox.Paid)
		s.agrees()
	}
}

func dispute(s *sale, p *fakestripe.Payment) {
	p.Dispute(time.Now(), s.price, time.Now().Add(20*day))
	switch {
	case !s.plant("dispute") || s.row.State != sandbox.Paid:
	case s.oneIn(2):
		p.WinDispute(time.Now())
		s.agrees()
	default:
		p.LoseDispute(time.Now())
		s.held = 0
		s.is("dispute")
		s.later(time.Minute, 2*day)
		s.book(sandbox.Disputed)
		s.agrees()
	}
}

func chargedTwice(s *sale) {
	first := s.sell()
	s.later(time.Second, pick(s.random, time.Minute, 4*day))
	second := s.pay(s.price)
	if s.plant("duplicate_charge") {
		s.refund(pick(s.random, first, second), s.price)
		s.agrees()
	}
}

func canceledButPaid(s *sale, p *fakestripe.Payment) {
	if s.plant("paid_after_cancel") {
		s.refund(p, s.price)
		s.agrees()
	}
}

func refundNeverSent(s *sale) {
	p, units := s.sell(), s.someOrAll()
	s.later(time.Hour, 5*day)
	s.bookRefund(units)
	if s.plant("refund_not_sent") {
		s.refund(p, units)
		s.agrees()
	}
}

func refundFails(s *sale) {
	p, units := s.sell(), s.someOrAll()
	s.later(time.Hour, 2*day)
	s.refund(p, units)
	s.bookRefund(units)
	s.agrees()
	s.later(time.Hour, 4*day)
	p.FailRefund(time.Now())
	s.held += units
	if s.plant("refund_not_sent") {
		s.refund(p, units)
		s.agrees()
	}
}

// dashboardRefund may happen twice, so that a closed case has to open again.
func dashboardRefund(s *sale) {
	p := s.sell()
	for range pick(s.random, 1, 2) {
		s.later(time.Hour, 4*day)
		s.refund(p, 1+s.part()/3)
		if !s.plant("refund_not_recorded") {
			return
		}
		s.bookRefund(s.price - s.held)
		s.agrees()
	}
}

func neverCaptured(s *sale) {
	p := s.authorize(pick(s.random, sandbox.Paid, sandbox.AwaitingPayment))
	s.wait(5 * day)
	if s.plantAs(overdue("not_captured")) {
		p.Capture(time.Now(), s.price)
		s.held = s.price
		s.book(sandbox.Paid)
		s.agrees()
	}
}

func stuck(s *sale) {
	method, allowed := "card", day
	if time.Since(s.opening) < 5*day {
		method, allowed = "sepa_debit", 14*day
	}
	p := s.process(sandbox.AwaitingPayment, method)
	s.wait(allowed)
	if s.plantAs(overdue("stuck_pending")) {
		s.collect(p, s.price)
		s.deliverSoon()
	}
}

func paidWithoutPayment(s *sale) {
	s.place(sandbox.Paid)
	if s.oneIn(2) {
		s.checkout(s.price).Decline(time.Now())
	}
	writeOff(s, s.plantAs(absent("paid_without_payment")))
}

func writeOff(s *sale, corrected bool) {
	if !corrected {
		return
	}
	if s.oneIn(2) {
		s.pay(s.price)
	} else {
		s.book(sandbox.Cancelled)
	}
	s.agrees()
}

func wrongAmount(s *sale) {
	short := pick(s.random, 1, s.part())
	if s.oneIn(2) {
		s.place(pick(s.random, sandbox.Paid, sandbox.AwaitingPayment))
		s.pay(s.price - short)
	} else {
		p := s.authorize(sandbox.Paid)
		s.later(time.Minute, 2*day)
		p.Capture(time.Now(), s.price-short)
		s.held = s.price - short
	}
	if s.plant("amount_mismatch") {
		s.pay(short)
		s.book(sandbox.Paid)
		s.agrees()
	}
}

func silentRepricing(s *sale) {
	s.sell()
	s.later(time.Hour, 5*day)
	s.row.Total = s.text(s.price + s.part())
	s.saveSilently()
	if s.plantAs(silently("amount_mismatch")) {
		s.row.Total = s.text(s.price)
		s.saveSilently()
		s.agrees()
	}
}

func unknownStatus(s *sale) {
	s.sell()
	s.later(time.Minute, 3*day)
	s.book("on_hold")
	if s.plant("invalid_record") {
		s.book(sandbox.Shipped)
		s.agrees()
	}
}
