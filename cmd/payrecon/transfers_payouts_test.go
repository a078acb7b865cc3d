package main

import (
	"testing"

	"payrecon/reconcile"
)

func euros(cents int64) string {
	return reconcile.Currency("EUR").Format(reconcile.MinorUnits(cents, 2))
}

func TestABuyerWhoNamesTheProviderHidesNoMissingPayout(t *testing.T) {
	w := newBankWorld(t)
	arrived, lost := w.cardPayout("1", 8, 11100), w.cardPayout("2", 7, 22200)
	w.transfer(7, arrived.Amount(), "Stripe Payments Europe", "STRIPE")
	amount := euros(lost.Amount())
	w.transferOrder("ORD-45678", "awaiting_payment", total(amount, "EUR"))
	w.transfer(5, lost.Amount(), buyersName, "Stripe ging nicht")
	w.nextRun(0).finds("missing_order "+amount+" open", lost.ID()+" payout_mismatch "+amount+" open")
}

func TestAPayoutThatIsTakenBackIsOneCase(t *testing.T) {
	w := newBankWorld(t)
	// The payouts are older than this by the time of the debits, so no run would look at them of itself.
	w.settings += "\nhorizon: 10d"
	plain, named := w.cardPayout("1", 8, 11100), w.cardPayout("2", 7, 22200)
	w.transfer(7, plain.Amount(), "Stripe", "Settlement")
	w.transfer(6, named.Amount(), "Stripe", "Settlement")
	w.nextRun(0).finds()
	w.nextRun(5 * day).finds()

	w.transfer(0, -plain.Amount(), "Stripe", "Recall")
	w.transfer(0, -named.Amount(), "Stripe", "Recall "+named.ID())
	w.transfer(0, -2500, "Stripe", "Invoice 2026-118")
	unexplained := w.transfer(0, -7700, "Stripe", "Atlas")
	recalled := []string{
		plain.ID() + " payout_mismatch " + euros(plain.Amount()) + " open", named.ID() + " payout_mismatch " + euros(named.Amount()) + " open",
	}
	all := append([]string{unexplained.Reference + " payout_mismatch 77.00 open"}, recalled...)
	contains(w, w.nextRun(2*day).finds(all...).stdout, "why it took the money back", "is: other")
	w.nextRun(day).finds(all...)

	w.moreProviders = "mbank: {type: bank, path: bank/*.xml, lines: [{counterparty: Stripe, text: Atlas, is: other}]}"
	w.nextRun(day).finds(recalled...)
}
