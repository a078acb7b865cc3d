package main

import (
	"testing"

	"payrecon/internal/sandbox/fakestripe"
)

func TestQuietAccountIsKnownByAPaymentOfAnyAge(t *testing.T) {
	w := newWorld(t)
	w.stripe.SetHook(w.stripe.MoreKeys())
	w.start("long ago", w.ago(300*day), 10000).Decline(w.ago(300 * day))
	w.run().finds()

	w.wait(day)
	w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
	contains(t, w.incompleteRun("stripe").Problems[0].Error, "--new-account stripe")
	w.env["STRIPE_KEY"] = fakestripe.RolledKey
	w.run().finds()
	w.isAllClear()
}

func TestNewKeyOfAnAccountWithoutPaymentsIsNotAllClearUntilSomethingConfirmsIt(t *testing.T) {
	t.Parallel()
	for name, confirm := range map[string]func(*world){
		"a person": func(w *world) { w.run("--new-account", "stripe").finds() },
		"a payment for one of the shop's orders": func(w *world) {
			w.soundTrade(1)
			w.run().finds()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stripe.SetHook(w.stripe.MoreKeys())
			w.run().finds()
			w.env["STRIPE_KEY"] = fakestripe.RolledKey
			for range 2 {
				w.wait(day)
				w.run().finds().notes("--new-account stripe")
				w.isNotAllClear()
			}
			confirm(w)
			w.isAllClear()
		})
	}
}

func TestFirstPaymentsAreFoundAfterWeeksWithAnotherAccountsKey(t *testing.T) {
	w := newWorld(t)
	w.stripe.SetHook(w.stripe.MoreKeys())
	w.stripeSettings += "\n    only: {metadata.site: ours}"
	w.run().finds()

	w.wait(day)
	w.pay("nobody", 77700, fakestripe.Metadata("site", "ours"))
	w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
	w.stripe.OtherAccount().Pay(w.ago(hour), 500, "eur")
	for range 2 {
		w.run().finds()
		w.isNotAllClear()
		w.wait(10 * day)
	}
	w.env["STRIPE_KEY"] = fakestripe.LiveKey
	w.run().finds("missing_order 777.00 open")
}
