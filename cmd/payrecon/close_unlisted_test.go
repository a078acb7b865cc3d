package main

import (
	"testing"

	"payrecon/internal/sandbox"
)

func TestAProviderThatCannotListHasAllOfTheMonthsMoney(t *testing.T) {
	w, payu := withPayU(t, "")
	order := func(number, state, created, updated, paymentID string, edits ...func(*sandbox.Order)) {
		dated := func(o *sandbox.Order) { o.CreatedAt, o.UpdatedAt = instant(created), instant(updated) }
		w.order(number, state, append(edits, atPayU, dated, storing(paymentID))...)
	}
	pay := func(number, at string) string { return payu.Pay(instant(at), number+"_a", 10000, "PLN").ID }
	order("shipped", sandbox.Paid, "2026-10-31 12:00", "2026-12-03 12:00", pay("shipped", "2026-11-01 12:00"))
	order("untouched", sandbox.Paid, "2026-10-20 12:00", "2026-10-20 12:00", pay("untouched", "2026-11-02 12:00"))
	order("paidfirst", sandbox.Paid, "2026-12-01 00:01", "2026-12-01 00:01", pay("paidfirst", "2026-11-30 23:59"))
	returned := payu.Pay(instant("2026-05-10 12:00"), "returned_a", 10000, "PLN").Refund(instant("2026-11-30 12:00"), 10000, "FINALIZED")
	order("returned", "refunded", "2026-05-10 12:00", "2026-12-02 12:00", returned.ID, func(o *sandbox.Order) { o.Refunded = "100.00" })
	// This one has no money in November, so that close must not judge it.
	order("underpaid", sandbox.Paid, "2026-10-10 12:00", "2026-10-10 12:00", pay("underpaid", "2026-10-10 12:00"), total("120.00", "PLN"))

	equal(t, "November", w.close("2026-11").lines(), "PLN captured 300.00, PLN refunded 100.00, PLN net 200.00")
	w.json(exitComplete, "report").finds()
	equal(t, "October", w.captured("2026-10"), "2026-10 payu 100.00")
}
