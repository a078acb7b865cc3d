package main

import "testing"

func TestBalanceThatDiffersIsACase(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-10-10 12:00", 10000)
	w.sell("2", "2026-11-10 12:00", 10000)
	contains(t, w.expect(exitComplete, "close", "2026-10"), "All clear")

	w.stripe.Misstate(1)
	omits(t, w.expect(exitComplete, "close", "2026-11"), "All clear")
	w.run().finds("2026-11 balance_mismatch 0.01 open").explains("EUR 196.51", "EUR 196.50")
	w.isNotAllClear()
	omits(t, w.expect(exitComplete, "close", "2026-10"), "All clear")

	w.stripe.Misstate(0)
	w.close("2026-10")
	contains(t, w.expect(exitComplete, "close", "2026-11", "--again"), "All clear")
	w.run().finds()
}
