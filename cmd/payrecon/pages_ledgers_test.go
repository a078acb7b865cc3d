package main

import "testing"

func TestARenewalIsFoundAndShownLikeAnyCase(t *testing.T) {
	w := newClub(t)
	lost := w.join(day, 3, 2)
	w.run().finds(lost.unapplied("open"))
	g := w.owner()
	contains(t, g.get(200, "/search?q="+lost.ID()), "Access paid for", "Any period paid", "Subscription "+lost.ID(), "/cases/C-1")
	contains(t, g.post(409, "/cases/C-1", "verb=approve&case=C-1&reason=Paid"), "only a rule with auto_fix", "Until</th><td>2026-12-14", "(EUR 10.00) is paid")
}

func TestAPayoutIsFoundAndShownLikeAnyCase(t *testing.T) {
	w := newOffice(t)
	payout := w.withdraw()
	w.run()
	contains(t, w.cases(0, "search", payout.ID()).stdout, "C-1", "payout "+payout.ID())
	contains(t, w.cases(0, "show", "C-1").stdout, "no entry", "EUR 500.00")
	g := w.owner()
	contains(t, g.get(200, "/cases/C-1"), "Payout not recorded", "no entry")
	contains(t, g.get(200, "/search?q="+payout.ID()), "no entry")

	w.wait(day)
	w.sell("1")
	w.book(w.payOut().ID(), "100.00", "EUR")
	w.run("--since", "7d")
	contains(t, g.get(200, g.site.String()), "Overview")
	contains(t, g.get(200, "/cases/C-2"), "Fees</th><td></td><td>EUR 1.75", "EUR 100.00 booked")
}
