package main

import (
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestShopThatLostManyOrdersIsOneProblem(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ statement, where string }{
		"emptied":        {statement: "DELETE FROM orders"},
		"restored":       {statement: "DELETE FROM orders WHERE number > '1010'"},
		"narrowed query": {where: " WHERE number <= '1010'"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.watchWithMonitor()
			w.soundTrade(70)
			w.order("unpaid", sandbox.Paid)
			const unpaid = "unpaid paid_without_payment -100.00 open"
			before := w.run().finds(unpaid)
			checkpoints := w.checkpointMetrics()

			w.wait(day)
			w.order("short", sandbox.Paid)
			w.pay("short", 9000)
			w.db.MustExec("CREATE TABLE whole AS SELECT * FROM orders")
			w.db.MustExec(c.statement)
			w.query += c.where
			// The second run is not a daily one, and must not forget what the first saw.
			for range 2 {
				r := w.incompleteRun("orders").finds(unpaid).keepsOpen(before)
				equal(t, "the cleared cases", len(r.Cleared), 0)
				equal(t, "the checkpoints", w.checkpointMetrics(), checkpoints)
				w.isNotAllClear()
				w.wait(hour)
			}

			w.db.MustExec("INSERT INTO orders SELECT * FROM whole ON CONFLICT DO NOTHING")
			w.query = sandbox.Query
			w.run().finds(unpaid, "short amount_mismatch -10.00 open").keepsOpen(before)
		})
	}
}

func TestShopWithoutOrdersIsOneProblemOnTheFirstRunToo(t *testing.T) {
	w := newWorld(t)
	for _, number := range numbers(60) {
		w.pay(number, 10000)
	}
	w.incompleteRun("orders").finds()
	w.lists("")
}

func TestConfirmedLossOfOrdersGivesACaseForEachPayment(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(70)
	w.run().finds()
	w.wait(day)
	w.run().finds()

	w.wait(day)
	w.db.MustExec("DELETE FROM orders WHERE number > '1010'")
	w.incompleteRun("orders").finds()
	confirmed := w.run("--same-shop")
	equal(t, "the payments without an order", len(confirmed.ofKind("missing_order")), 60)
	w.wait(day)
	equal(t, "the open cases", len(w.run().keepsOpen(confirmed).Findings), 60)
}

func TestCaseStaysOpenWhileItsOrderIsGone(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ statement, where string }{
		"deleted":        {statement: "DELETE FROM orders WHERE number IN ('unpaid', 'twice')"},
		"narrowed query": {where: " WHERE number NOT IN ('unpaid', 'twice')"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(40)
			w.order("unpaid", sandbox.Paid)
			w.order("twice", sandbox.Paid)
			w.pay("twice", 10000)
			w.pay("twice", 10000)
			want := []string{"unpaid paid_without_payment -100.00 open", "twice duplicate_charge 100.00 open"}
			before := w.run().finds(want...)

			w.db.MustExec("CREATE TABLE whole AS SELECT * FROM orders")
			w.db.MustExec(c.statement)
			w.query += c.where
			for _, pause := range []time.Duration{hour, day} {
				w.wait(pause)
				w.run().keepsOpen(before)
			}

			w.db.MustExec("INSERT INTO orders SELECT * FROM whole ON CONFLICT DO NOTHING")
			w.query = sandbox.Query
			w.wait(day)
			w.run().finds(want...).keepsOpen(before)
		})
	}
}

func TestPaidOrderThatVanishesIsFoundByTheNextDailyRun(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		age                time.Duration
		storesID, namesKey bool
	}{
		"linked both ways":        {3 * day, true, true},
		"linked by the stored id": {3 * day, true, false},
		"linked by its number":    {25 * day, false, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(40)
			var link []fakestripe.Option
			if c.namesKey {
				link = append(link, fakestripe.Order("gone"))
			}
			held := w.pay("", 10000, link...)
			w.order("gone", sandbox.Shipped, func(o *sandbox.Order) {
				if c.storesID {
					o.StripeID = held.ID()
				}
			})
			// No money is held for these two, so the shop may delete them.
			w.order("abandoned", sandbox.AwaitingPayment)
			w.order("refunded", sandbox.Refunded)
			w.pay("refunded", 10000).Refund(w.ago(hour), 10000)
			for _, pause := range []time.Duration{day, c.age} {
				w.run().finds()
				w.wait(pause)
			}
			w.run().finds()

			w.db.MustExec("DELETE FROM orders WHERE number IN ('gone', 'abandoned', 'refunded')")
			w.wait(day)
			r := w.run()
			if len(r.Findings) != 1 || r.Findings[0].Kind != "missing_order" || !slices.Contains(r.Findings[0].PaymentIDs, held.ID()) {
				t.Fatalf("want one missing_order for %s:\n%s", held.ID(), r.stdout)
			}
			equal(t, "the difference", r.Findings[0].Difference, "100.00")
			w.isNotAllClear()
		})
	}
}

func TestPaymentNeverCompletesALaterOrderWithTheSameNumber(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		firstState  string
		pause       time.Duration
		seenMissing bool
		window      []string
	}{
		"within hours":                     {firstState: sandbox.Paid, pause: 4 * hour},
		"in a window that has the payment": {firstState: sandbox.Paid, pause: day, window: []string{"--since", "7d"}},
		"days later":                       {firstState: sandbox.Paid, pause: 3 * day},
		"after a run saw the order gone":   {firstState: sandbox.Paid, pause: day, seenMissing: true},
		"payrecon had completed the first": {firstState: sandbox.AwaitingPayment, pause: day},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(40)
			w.order("7", c.firstState)
			earlier := w.pay("7", 10000)
			w.run()
			equal(t, "the first order's state", w.state("7"), sandbox.Paid)
			w.stripe.ResetLogs()

			w.check(w.shop.Delete(t.Context(), "7"))
			w.wait(c.pause)
			if c.seenMissing {
				w.run()
			}
			w.order("7", sandbox.AwaitingPayment, createdAt(w.now()))
			for _, pause := range []time.Duration{2 * hour, day} {
				w.wait(pause)
				r := w.run(c.window...)
				w.resends(0)
				if len(r.Findings) != 1 || r.Findings[0].Action != "review" || !slices.Contains(r.Findings[0].PaymentIDs, earlier.ID()) {
					t.Errorf("want one case for review about %s:\n%s", earlier.ID(), r.stdout)
				}
			}
			for _, group := range w.jsonWhateverTheExit("order", "7", "--fix").Groups {
				if group.SafeToShip == "yes" {
					t.Errorf("the unpaid order is called safe to ship: %s", group.Summary)
				}
			}
			w.resends(0)
			equal(t, "the second order's state", w.state("7"), sandbox.AwaitingPayment)
		})
	}
}

// chargeTwiceAndDispute needs soundTrade, and returns the findings that are then due.
func (w *world) chargeTwiceAndDispute(payments []*fakestripe.Payment) (findings []string) {
	w.pay("1001", 10000)
	payments[1].Dispute(w.ago(2*hour), 10000, w.now().Add(20*day))
	return []string{"1001 duplicate_charge 100.00 open", "1002 dispute 0.00 open"}
}

func TestAnotherAccountIsRefusedAndItsNightIsReadLater(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world){
		"another account's key": func(w *world) { w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey },
		"a test key":            func(w *world) { w.env["STRIPE_KEY"] = fakestripe.TestKey },
		"a connected account": func(w *world) {
			w.stripe.Connected("acct_second")
			w.stripeSettings += "\n    account: acct_second"
		},
		"another base URL": func(w *world) {
			w.stripe = fakestripe.Start(fakestripe.Options{Now: w.now})
			w.Cleanup(w.stripe.Close)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.watchWithMonitor()
			w.stripe.SetHook(w.stripe.MoreKeys())
			payments := w.soundTrade(3)
			w.run().finds()
			_, checkpoint, _ := strings.Cut(w.checkpointMetrics(), `source="stripe"`)

			w.wait(day)
			due := w.chargeTwiceAndDispute(payments)
			stripe, settings := w.stripe, w.stripeSettings
			change(w)
			for range 2 {
				contains(t, w.incompleteRun("stripe").finds().Problems[0].Error, "--new-account stripe")
				contains(t, w.checkpointMetrics(), `source="stripe"`+checkpoint)
				w.isNotAllClear()
				w.wait(day)
			}

			w.stripe, w.stripeSettings = stripe, settings
			w.env["STRIPE_KEY"] = fakestripe.LiveKey
			w.run().finds(due...)
		})
	}
}

func TestAPersonConfirmsANewAccount(t *testing.T) {
	w := newWorld(t)
	w.stripe.SetHook(w.stripe.MoreKeys())
	w.soundTrade(3)
	w.run().finds()
	w.wait(day)
	w.run().finds()

	w.wait(day)
	w.env["STRIPE_KEY"] = fakestripe.OtherAccountKey
	w.order("short", sandbox.Paid)
	w.stripe.OtherAccount().Pay(w.ago(2*hour), 9000, "eur", fakestripe.Order("short"))
	w.incompleteRun("stripe").finds()
	equal(t, "the exit code for a provider that is not configured", w.command("run", "--new-account", "strype").code, exitUsage)
	w.jsonWhateverTheExit("run", "--new-account", "stripe", "--dry-run")
	w.incompleteRun("stripe").finds()

	w.run("--new-account", "stripe").finds("short amount_mismatch -10.00 open")
	w.wait(day)
	w.run().finds("short amount_mismatch -10.00 open")

	// The confirmation was for that account, not for any.
	w.env["STRIPE_KEY"] = fakestripe.TestKey
	w.incompleteRun("stripe")
}

func TestNewKeyOrAddressOfTheSameAccountJustWorks(t *testing.T) {
	w := newWorld(t)
	w.stripe.SetHook(w.stripe.MoreKeys())
	payments := w.soundTrade(3)
	w.run().finds()

	w.wait(day)
	due := w.chargeTwiceAndDispute(payments)
	w.env["STRIPE_KEY"] = fakestripe.RolledKey
	w.run().finds(due...)

	gateway := httptest.NewServer(w.stripe)
	t.Cleanup(gateway.Close)
	w.stripe.URL = gateway.URL
	w.wait(hour)
	w.run().finds(due...)
	for _, request := range w.stripe.Requests() {
		if strings.HasPrefix(request.Path, "/v1/account") {
			t.Errorf("%s needs a permission that the manual does not ask for", request.Path)
		}
	}
}

func TestNightOfEmptyListsIsIncompleteAndIsReadByTheNextRun(t *testing.T) {
	t.Parallel()
	// The pauses before the runs that get empty lists. A run 20 hours after the last daily one is the next.
	for name, pauses := range map[string][]time.Duration{
		"the daily run":                     {21 * hour},
		"runs between the daily ones":       {hour, hour},
		"the daily run and those before it": {12 * hour, 6 * hour},
		"the daily run and those after it":  {21 * hour, hour, hour},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			payments := w.soundTrade(3)
			w.run().finds()
			w.wait(day)
			w.run().finds()

			w.wait(3 * hour)
			due := w.chargeTwiceAndDispute(payments)
			w.pay("nobody", 77700)
			payments[2].Refund(w.ago(hour), 3000)
			w.stripe.SetHook(fakestripe.EmptyLists)
			for _, pause := range pauses {
				w.wait(pause)
				contains(t, w.incompleteRun("stripe").Problems[0].Error, "list of payments is empty")
				w.isNotAllClear()
			}
			w.stripe.SetHook(nil)
			w.wait(hour)
			w.run().finds(append(due, "missing_order 777.00 open", "1003 refund_not_recorded -30.00 open")...)
		})
	}
}

func TestEmptyListsCloseNoCase(t *testing.T) {
	w := newWorld(t)
	payments := w.soundTrade(3)
	due := append(w.chargeTwiceAndDispute(payments), "missing_order 777.00 open", "1003 refund_not_recorded -30.00 open",
		"canceled paid_after_cancel 100.00 open", "short amount_mismatch -10.00 open")
	w.pay("nobody", 77700)
	payments[2].Refund(w.ago(hour), 3000)
	w.order("canceled", sandbox.Cancelled)
	w.pay("canceled", 10000)
	w.order("short", sandbox.Paid)
	w.pay("short", 9000)
	before := w.run().finds(due...)

	w.stripe.SetHook(fakestripe.EmptyLists)
	for _, pause := range []time.Duration{hour, day} {
		w.wait(pause)
		w.jsonWhateverTheExit("run").keepsOpen(before)
	}
	w.stripe.SetHook(nil)
	w.wait(day)
	w.run().finds(due...).keepsOpen(before)
}

func TestWrongClockIsOneProblemAndNothingIsSkipped(t *testing.T) {
	t.Parallel()
	for _, lead := range []time.Duration{6 * time.Minute, 2 * hour, 3 * day, -2 * hour} {
		t.Run(lead.String(), func(t *testing.T) {
			w := newWorld(t)
			w.watchWithMonitor()
			w.soundTrade(1)
			w.run().finds()
			checkpoints := w.checkpointMetrics()

			w.wait(day)
			w.order("short", sandbox.Paid)
			w.pay("short", 9000)
			justNow := w.ago(30 * time.Second)
			w.order("fresh", sandbox.AwaitingPayment, createdAt(justNow))
			w.start("fresh", justNow, 10000).Succeed(justNow)
			machine := w.onMachineAheadBy(lead)
			machine.incompleteRun("clock").finds()
			equal(t, "the checkpoints", w.checkpointMetrics(), checkpoints)
			w.isNotAllClear()
			equal(t, "the exit code of order --fix", machine.command("order", "fresh", "--fix").code, exitIncomplete)
			w.resends(0)

			w.setState("fresh", sandbox.Paid)
			w.wait(time.Minute)
			w.start("nobody", w.now(), 77700).Succeed(w.now())
			w.wait(hour)
			w.run().finds("short amount_mismatch -10.00 open", "missing_order 777.00 open")
			w.report()
		})
	}
}

func TestSmallLeadOfTheClockDoesNotShortenTheWaitForAWebhook(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(1)
	paidAt := w.ago(12 * time.Minute)
	w.order("fresh", sandbox.AwaitingPayment, createdAt(paidAt))
	w.start("fresh", paidAt, 10000).Succeed(paidAt)
	w.onMachineAheadBy(4*time.Minute).run().finds().counts(1, 1, 0)
	w.resends(0)

	w.wait(hour)
	w.onMachineAheadBy(4 * time.Minute).run().finds("fresh missed_completion 100.00 fixed")
}
