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

func TestScheduledCloseOpensTheCaseOfABalanceThatDiffers(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-11-10 12:00", 10000)
	w.stripe.Misstate(-500)
	w.clock.Store(instant("2026-12-03 06:00").Unix())
	w.settings += "\nserve: {listen: \"127.0.0.1:0\"}\nschedules: {monthly: {cron: \"0 7 3 * *\", report: month}}"
	w.write("payrecon.yaml", w.configuration())
	server := w.startReplica("serve")
	server.logs("waiting")
	w.wait(hour)
	server.logs("the close is prepared")
	equal(t, "the exit code", server.stop(), exitComplete)
	w.isNotAllClear()
	contains(t, w.cases(exitComplete, "show", "C-1").stdout, "balance mismatch", "EUR 93.25", "EUR 98.25")

	w.cases(exitComplete, "accept", "C-1", "--by", "ann", "--reason", "A reserve")
	contains(t, w.expect(exitComplete, "close", "2026-11", "--again"), "No open cases, but a provider's balance differs")
}

func TestBalanceThatFirstDiffersOnALaterReadingIsACase(t *testing.T) {
	w := newWorld(t)
	w.sell("1", "2026-11-10 12:00", 10000)
	w.close("2026-11")
	w.close("2026-11")
	w.summaries(1)

	w.stripe.Misstate(1)
	w.close("2026-11")
	w.isNotAllClear()
	w.close("2026-11")
	w.summaries(2)
	w.run().finds("2026-11 balance_mismatch 0.01 open")

	w.cases(exitComplete, "accept", "C-1", "--by", "ann", "--reason", "A cent")
	w.close("2026-11")
	w.run().finds()
	w.stripe.Misstate(500)
	w.close("2026-11")
	w.run().finds("2026-11 balance_mismatch 5.00 open")
	w.stripe.Misstate(700)
	w.close("2026-11")
	w.run().finds("2026-11 balance_mismatch 7.00 open")

	w.stripe.Misstate(0)
	w.close("2026-11")
	w.run().finds()
}
