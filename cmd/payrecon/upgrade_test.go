package main

import (
	"strings"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// upgraded is a world whose last run was made by the release with store format 1, a day ago.
func upgraded(t *testing.T) *world {
	w := newWorld(t)
	w.stripe.SetHook(w.stripe.MoreKeys())
	w.restore(1)
	w.fixtureShop()
	w.shop.SetBehaviour(sandbox.Ignores)
	w.wait(day)
	return w
}

const recheckNote = "are yet to be checked again"

func TestUpgradeChecksEarlierPaymentsAgain(t *testing.T) {
	w := upgraded(t)
	w.db.MustExec("DELETE FROM orders WHERE number IN ('quiet', 'november')")
	first := w.run()
	equal(t, "the lost orders of the newest days", len(first.ofKind("missing_order")), 1)
	first.notes("stripe: the payments from 2026-11-01 00:00 UTC to 2026-12-05 02:00 UTC " + recheckNote)

	// The store's earliest run was the close of November.
	for range 3 {
		w.run().notes(recheckNote)
	}
	last := w.run()
	equal(t, "all lost orders", len(last.ofKind("missing_order")), 2)
	omits(t, strings.Join(last.Notes, "\n"), recheckNote)
}

func TestShopThatIsEmptyAfterAnUpgradeIsRefused(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(3)
	w.run()
	// The fixture of format 1 has another database's address, which is refused for that reason. Like it, this store has no sweep.
	w.openStore().MustExec("UPDATE progress SET body = json_remove(CAST(body AS TEXT), '$.states.order.sweep')")
	w.db.MustExec("DELETE FROM orders")
	for range 2 {
		contains(t, w.incompleteRun("orders").Problems[0].Error, "returns no orders")
	}
}

func TestAnotherAccountIsRefusedAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	for name, runsBefore := range map[string]int{"at once": 0, "after a run": 1} {
		t.Run(name, func(t *testing.T) {
			w := upgraded(t)
			for range runsBefore {
				w.run()
			}
			w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
			for range 2 {
				contains(t, w.incompleteRun("stripe").Problems[0].Error, "--new-account stripe")
			}
			w.env["STRIPE_KEY"] = fakestripe.RolledKey
			w.run()
		})
	}
}

func TestAccountWithoutKeptPaymentsIsKnownByThePaidOrders(t *testing.T) {
	t.Parallel()
	for name, stored := range map[string]bool{"by payment id": true, "by order number": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stripe.SetHook(w.stripe.MoreKeys())
			w.order("2", sandbox.Paid)
			w.withSecondStripeAccount().Pay(w.ago(2*hour), 10000, "eur", fakestripe.Order("2"))
			if stored {
				w.order("1", sandbox.Paid, storing(w.pay("", 10000).ID()))
			} else {
				w.order("1", sandbox.Paid)
				w.pay("1", 10000)
			}
			w.run().finds()
			w.openStore().MustExec("UPDATE progress SET body = json_set(CAST(body AS TEXT), '$.accounts.stripe', json_object('type', 'stripe'))")

			w.wait(day)
			w.moreProviders = strings.Replace(w.moreProviders, "${STRIPE_KEY}", fakestripe.LiveKey, 1)
			w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
			equal(t, "the problems", len(w.incompleteRun("stripe").finds().Problems), 1)
			w.env["STRIPE_KEY"] = fakestripe.RolledKey
			w.run().finds()
		})
	}
}

func TestRenamedProviderWithAnotherAccountsKeyIsRefused(t *testing.T) {
	w := newWorld(t)
	w.stripe.SetHook(w.stripe.MoreKeys())
	w.soundTrade(3)
	w.order("unpaid", sandbox.AwaitingPayment)
	w.run().finds()

	w.wait(day)
	w.stripe.OtherAccount().Pay(w.ago(2*hour), 10000, "eur", fakestripe.Order("unpaid"), fakestripe.LostWebhooks())
	w.renameStripe("cards")
	w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
	for range 2 {
		contains(t, w.incompleteRun("cards").finds().Problems[0].Error, "takes the place of stripe", "--new-account cards")
	}
	w.resends(0)

	w.env["STRIPE_KEY"] = fakestripe.RolledKey
	w.run().finds()
	w.isAllClear()
}

func TestOrdersOfAFormerAccountAreNotCalledUnpaid(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"stripe", "renamed"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stripe.SetHook(w.stripe.MoreKeys())
			w.soundTrade(3)
			w.run().finds()

			w.wait(day)
			w.db.MustExec("UPDATE orders SET customer_id = 'cus_1', updated_at = $1", w.ago(hour))
			w.renameStripe(name)
			w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
			w.run("--new-account", name).finds().counts(0, 0, 3).notes("add that account as a second provider")
			w.json(exitIncomplete, "order", "1001").finds()

			w.wait(day)
			w.order("later", sandbox.Paid)
			w.run().finds("later paid_without_payment -100.00 open").counts(0, 0, 3)
		})
	}
}

func TestChangedSelectionChecksEarlierPaymentsAgain(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"stripe", "renamed"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.stripeSettings = "only: {metadata.site: elsewhere}"
			w.pay("nobody", 700)
			for range 4 {
				w.run().finds()
				w.wait(5 * day)
			}
			w.stripeSettings = ""
			w.renameStripe(name)
			for range 3 {
				if len(w.run().Findings) == 0 {
					w.isNotAllClear()
				}
			}
			omits(t, strings.Join(w.run().finds("missing_order 7.00 open").Notes, "\n"), recheckNote)
		})
	}
}

func TestWrongOrderKeyGivesEarlierPaymentsNoCases(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(50) {
		w.order(number, sandbox.Paid)
		w.pay(number, 10000)
	}
	w.run().finds()
	w.wait(hour)
	w.stripeSettings = "order_id: metadata.wrong"
	contains(t, w.incompleteRun("orders").finds().Problems[0].Error, "only 0 of 50 earlier payments")
	w.stripeSettings = ""
	w.run().finds()
	w.isAllClear()
}
