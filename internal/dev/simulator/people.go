package simulator

import (
	"time"

	"payrecon/internal/desk"
	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
)

// decide has a person act on the sale's case, which takes no lease. It reports whether the desk allowed it.
func (s *sale) decide(verb desk.Verb, until string) bool {
	finance := desk.Person{Name: "finance@shop.example", Role: desk.Approver}
	_, err := s.desk.Apply(s.t.Context(), finance, desk.Change{Verb: verb, Cases: []string{s.fault.Case}, Reason: "known", Until: until})
	return err == nil
}

func (s *sale) accept() bool { return s.decide(desk.Accept, "") }

// acceptedThenWorse must be reported again, because the acceptance was of other amounts.
func acceptedThenWorse(s *sale) {
	p := s.sell()
	s.later(time.Hour, 3*day)
	s.refund(p, 1+s.part()/3)
	if s.plant("refund_not_recorded") && s.accept() {
		s.declare(judge.Truth{Kind: "refund_not_recorded", Accepted: true})
		s.later(time.Minute, 3*day)
		s.refund(p, 1+s.part()/3)
		s.plant("refund_not_recorded")
	}
}

// fixesStoppedByPerson is a missed completion whose further fixes a person stops, for good or for a while.
func fixesStoppedByPerson(s *sale) {
	s.ignoresFixes = 2
	s.payWithoutWebhook()
	s.until(s.plantNow(missedCompletion).Found, longestSimulation)
	s.until(s.await(pick(s.random, preparingFix, frozen)), 2*day)
	switch {
	case s.row.State == sandbox.Paid:
	case s.oneIn(2) && s.accept():
		s.declare(judge.Truth{Kind: missedCompletion.Kind, Accepted: true})
	case s.decide(desk.Snooze, "2d"):
		s.is(missedCompletion.Kind)
		s.wait(2 * day)
		s.declare(missedCompletion)
	}
}
