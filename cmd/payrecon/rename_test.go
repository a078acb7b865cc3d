package main

import (
	"net/http"
	"strings"
	"testing"

	"payrecon/internal/sandbox"
)

// Situation 34. No order leads to a payment without one, or to a refund that the shop has not heard of.
func TestRenamedProviderLeavesNoGap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		days            int
		before, between func(*world)
	}{
		"next run":           {days: 20},
		"in steps":           {days: 45},
		"since a full recap": {days: 20, before: func(w *world) { w.run("--only-changes") }},
		"explicit window":    {days: 20, between: func(w *world) { w.run("--since", "1h") }},
		"failed run": {days: 20, between: func(w *world) {
			w.refuse("/v1/payment_intents", http.StatusInternalServerError)
			w.json(exitIncomplete, "run")
			w.stripe.SetHook(nil)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.order("1", sandbox.Paid)
			paid := w.pay("1", 10000)
			w.run().finds()
			if c.before != nil {
				c.before(w)
			}
			w.wait(day)
			w.pay("nobody", 700)
			paid.Refund(w.now(), 3000)
			for range c.days {
				w.wait(day)
			}
			w.renameStripe("cards")
			if c.between != nil {
				c.between(w)
			}
			w.run().finds("missing_order 7.00 open", "1 refund_not_recorded -30.00 open")
		})
	}
}

func TestRenamedProviderMissesNoPayoutOrRenewal(t *testing.T) {
	w := newClub(t)
	w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	w.run().finds()
	w.wait(5 * day)
	payout, rowless := office{w.world}.withdraw(), w.join(day, 3, -1)
	w.wait(20 * day)
	w.renameStripe("cards")
	w.run().finds(payout.ID()+" payout_not_recorded 500.00 open", rowless.ID()+" renewal_not_applied 10.00 open")
}

func TestRenamedProviderKeepsWatchingAPaymentWithoutAnOrder(t *testing.T) {
	w := newWorld(t)
	w.start("nobody", w.ago(4*day), 700).Authorize(w.ago(4 * day))
	w.run().finds().counts(0, 1, 0)
	// By then no first window has it.
	w.wait(4 * day)
	w.renameStripe("cards")
	w.refuse("/v1/payment_intents/", http.StatusInternalServerError)
	w.json(exitIncomplete, "run")
	w.stripe.SetHook(nil)
	w.run().finds("not_captured 0.00 open")
}

func TestAddedProviderSaysWhereItBegins(t *testing.T) {
	w := newWorld(t)
	w.run()
	w.renameStripe("cards")
	w.run()

	// The former name has had its heir.
	w.wait(20 * day)
	cards := w.onlyProviders
	w.renameStripe("more")
	w.onlyProviders += "\n  " + cards
	contains(t, strings.Join(w.run().Notes, "\n"), "more: is a new name, listed from 2026-12-28")
}

func TestANewNameIsToldOfUntilAFullReportHasSaidIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		replaces bool
		between  []string
	}{
		"it may be another account than the one that left": {replaces: true},
		"after a run of another provider":                  {between: []string{"--provider", "stripe"}},
		"after a run that posts only changes":              {between: []string{"--only-changes"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.renameStripe("stripe")
			w.run()
			w.wait(day)
			first := w.onlyProviders
			w.renameStripe("more")
			if !c.replaces {
				w.onlyProviders += "\n  " + first
				w.run(c.between...)
				w.wait(hour)
			}
			contains(t, strings.Join(w.run().Notes, "\n"), "more: is a new name, listed from 2026-12-09")
			equal(t, "whether it is said again", strings.Contains(strings.Join(w.run().Notes, "\n"), "new name"), false)
		})
	}
}
