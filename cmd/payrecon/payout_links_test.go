package main

import (
	"slices"
	"testing"
)

func (r *result) caseAbout(id string) string {
	for _, f := range r.Findings {
		if f.OrderID == id {
			return f.Case
		}
	}
	return "none about " + id
}

func TestAPersonLinksSeveralPayoutsToOneLine(t *testing.T) {
	w := newBankWorld(t)
	first, second := w.cardPayout("1", 9, 11100), w.cardPayout("2", 8, 22200)
	third, fourth := w.cardPayout("3", 8, 55500), w.cardPayout("4", 7, 77700)
	w.transfer(6, third.Amount()+fourth.Amount(), "Stripe", "STRIPE")
	// So late, a stranger's line is not even offered.
	sum := w.transfer(1, first.Amount()+second.Amount(), "Citibank", "SHOP").Reference
	lost := []string{first.ID() + " payout_not_received " + euros(first.Amount()) + " open", second.ID() + " payout_not_received " + euros(second.Amount()) + " open"}
	r := w.nextRun(0).finds(append(slices.Clone(lost), "missing_order "+euros(first.Amount()+second.Amount())+" open")...)

	w.expect(0, "cases", "link", r.caseAbout(first.ID()), sum, "--reason", "Sent together")
	w.nextRun(hour).finds(first.ID()+" payout_mismatch "+euros(-second.Amount())+" open", lost[1])
	contains(w, w.expect(0, "cases", "link", r.caseAbout(second.ID()), sum, "--reason", "Sent together"), "also pays "+first.ID())
	w.nextRun(hour).finds()
	w.nextRun(day).finds()

	w.expect(0, "cases", "unlink", r.caseAbout(first.ID()), "--reason", "It was not")
	w.nextRun(hour).finds(lost[0], second.ID()+" payout_mismatch "+euros(-first.Amount())+" open")
}

func TestALateAndShortPayoutIsOneCaseToLink(t *testing.T) {
	w := newBankWorld(t)
	payout := w.cardPayout("1", 9, 50000)
	w.nextRun(0).finds(payout.ID() + " payout_not_received " + euros(payout.Amount()) + " open")
	w.wait(day)
	late := w.transfer(0, payout.Amount()-1500, "Stripe", "STRIPE").Reference
	r := w.nextRun(day).finds(payout.ID() + " payout_mismatch " + euros(payout.Amount()) + " open")
	r.explains(late, "which may be it")
	w.expect(0, "cases", "link", r.caseAbout(payout.ID()), late, "--reason", "Less the bank's fee")
	w.nextRun(hour).finds(payout.ID() + " payout_mismatch 15.00 open")
}

func TestATransferFromAProvidersNamesakeCanBeLinked(t *testing.T) {
	w := newBankWorld(t)
	w.transferOrder("ORD-1101", "paid")
	w.transferOrder("ORD-2202", "paid")
	w.transfer(2, 10000, "Red Stripe Bar", "glasses")
	exact := w.transfer(2, 10000, "Stripe Ltd", "paint").Reference
	r := w.nextRun(0)
	w.expect(0, "cases", "link", r.caseOf("missing_order"), "ORD-1101", "--reason", "A buyer")
	w.expect(0, "cases", "link", r.caseAbout(exact), "ORD-2202", "--reason", "A buyer too")
	w.nextRun(hour).finds()
}
