package main

import (
	"testing"

	"payrecon/internal/sandbox"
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

func TestFirstRunWithAKeyThatHasNoPaymentOfTheShopIsNotAllClear(t *testing.T) {
	t.Parallel()
	for name, mend := range map[string]func(*world){
		"the right key": func(w *world) {
			w.env["STRIPE_KEY"] = fakestripe.LiveKey
			w.run().finds()
		},
		"a person's word": func(w *world) { w.run("--new-account", "stripe").finds() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stripe.SetHook(w.stripe.MoreKeys())
			w.order("old", sandbox.Paid, createdAt(w.ago(20*day)))
			w.start("old", w.ago(20*day), 10000).Succeed(w.ago(20 * day))
			w.stripe.OtherAccount().Pay(w.ago(40*day), 500, "eur")
			w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
			for range 2 {
				w.run().finds().notes("--new-account stripe")
				w.isNotAllClear()
				w.wait(day)
			}
			mend(w)
			w.isAllClear()
			w.wait(day)
			w.run().finds()
			w.isAllClear()
		})
	}
}

func TestEmptyListsCallNoOrderUnpaid(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Paid)
	w.pay("1", 10000)
	w.run().finds()
	w.order("2", sandbox.AwaitingPayment)
	w.pay("2", 10000)

	w.stripe.SetHook(fakestripe.EmptyLists)
	for _, number := range []string{"1", "2"} {
		r := w.json(exitIncomplete, "order", number).finds()
		equal(t, "charged", r.Groups[0].Charged, "could_not_check")
	}
	w.incompleteRun("stripe", "--since", "1d").finds()
}

func TestOrderOfARemovedAccountIsNotCalledUnpaid(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(1)
	w.order("7", sandbox.Paid, paidThrough(""))
	w.start("7", w.ago(2*hour), 10000).Decline(w.ago(2 * hour))
	w.withSecondStripeAccount().Pay(w.ago(hour), 10000, "eur", fakestripe.Metadata("order_id", "7"))
	w.run().finds().counts(2, 0, 0)

	w.moreProviders = ""
	w.wait(day)
	r := w.json(exitIncomplete, "order", "7").finds()
	equal(t, "charged", r.Groups[0].Charged, "could_not_check")
	w.order("later", sandbox.Paid, paidThrough(""))
	w.run("--since", "2d").finds("later paid_without_payment -100.00 open").notes("no longer configured")
}
