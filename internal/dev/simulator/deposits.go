package simulator

import (
	"time"

	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/sandbox/fakestripe"
)

// soundDeposit is a payout that reaches the bank within days. Like the faults below, it runs only in a shop that has a bank.
var soundDeposit = scenario{"payout that reaches the bank", func(s *sale) {
	payout := s.payOutAndBook()
	s.later(time.Minute, 3*day)
	s.deposit(payout, s.price)
	s.agreesOnceShown()
}}

var depositFaults = []scenario{
	{"payout that never reaches the bank", func(s *sale) {
		payout := s.payOutAndBook()
		paid := time.Now()
		s.awaitStatementOf(paid.Add(payoutDueWithin))
		truth := s.outsideTotals("payout_not_received", s.price, 0)
		truth.Undated = true
		// After 30 days, only a person could tie a line to it.
		if s.plantOutsideTotals(truth) && time.Since(paid) < 29*day {
			s.deposit(payout, s.price)
			s.agreesOnceShown()
		}
	}},
	{"payout that reaches the bank at another amount", func(s *sale) {
		payout := s.payOutAndBook()
		s.later(time.Minute, 3*day)
		arrived := s.price - pick(s.random, 1, s.price/20)
		s.deposit(payout, arrived)
		s.awaitStatement()
		truth := s.misbooked(s.price, arrived)
		if s.plantOutsideTotals(truth) && s.accept() {
			truth.Accepted = true
			s.history.Set(truth)
		}
	}},
	{"deposit without a payout", func(s *sale) {
		s.choosePayoutAmount()
		line := s.post(fakebank.Line{AmountMinor: s.price, Name: stripeCompany, IBAN: stripeIBAN, Title: "STRIPE"})
		s.awaitStatement()
		if s.plantOutsideTotals(s.misbooked(0, s.price)) {
			s.reverse(line)
			s.agreesOnceShown()
		}
	}},
}

const stripeCompany, stripeIBAN = "Stripe Payments Europe Ltd", "IE29AIBK93115212345678"

// choosePayoutAmount keeps a bank's payouts a quarter apart, since payrecon rightly leaves those that are alike to a person.
func (s *sale) choosePayoutAmount() {
	if s.bank == nil {
		return
	}
	s.bank.lastPayout += s.bank.lastPayout / 4
	s.inEuros(s.bank.lastPayout)
	// With a bank, payouts are judged first, so a source may fail for the orders and not for them.
	s.history.Sources = nil
}

// payOutAndBook returns a payout that Stripe calls paid, and that the books have on its word.
func (s *sale) payOutAndBook() *fakestripe.Payout {
	payout := s.sendPayout()
	s.enter(payout.ID(), s.price)
	return payout
}

// deposit books a payout's money, with or without its trace id.
func (s *sale) deposit(payout *fakestripe.Payout, units int64) fakebank.Line {
	return s.post(fakebank.Line{AmountMinor: units, Name: stripeCompany, IBAN: stripeIBAN, Title: pick(s.random, "STRIPE", "STRIPE "+payout.BankReference())})
}
