package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakestripe"
)

func TestOrderDatedAheadIsRead(t *testing.T) {
	w := newWorld(t)
	w.soundTrade(1)
	// Each is marked as paid, and has no payment.
	var ahead []string
	addOrders := func(when string) {
		for name, lead := range map[string]time.Duration{"a-month": 30 * day, "years": 3 * 365 * day} {
			ahead = append(ahead, when+"-"+name)
			w.order(when+"-"+name, sandbox.Paid, createdAt(w.now().Add(lead)))
		}
	}
	addOrders("first")
	equal(t, "the orders that the first run read", w.run().Counts.Orders, 3)
	w.wait(day)
	addOrders("later")
	w.run()

	w.wait(day)
	r := w.run()
	for _, number := range ahead {
		if !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.OrderID == number }) {
			t.Errorf("order %s has no case:\n%s", number, r.stdout)
		}
	}
}

func TestIgnoredFindingComesBackWhenItsRuleNoLongerApplies(t *testing.T) {
	t.Parallel()
	const (
		young   = "  - {name: young, kind: [amount_mismatch, missing_order], max_age: 5d, action: ignore}\n"
		small   = "  - {name: small, kind: [amount_mismatch, missing_order], currency: EUR, max_difference: 20, action: ignore}\n"
		smaller = "  - {name: small, kind: [amount_mismatch, missing_order], currency: EUR, max_difference: 1, action: ignore}\n"
		other   = "  - {name: disputes, kind: dispute, action: review, severity: high, teams: finance}\n"
	)
	for name, c := range map[string]struct{ before, after string }{
		"it outgrows max_age":  {young, young},
		"the rule is removed":  {small, other},
		"the rule is narrowed": {small, smaller},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.settings += "\nrules: rules.yaml"
			w.write("rules.yaml", "rules:\n"+c.before)
			w.order("short", sandbox.Paid)
			w.pay("short", 9000)
			w.pay("nobody", 700)
			for range 3 {
				w.run().finds()
				w.wait(day)
			}

			w.wait(3 * day)
			w.write("rules.yaml", "rules:\n"+c.after)
			w.run().finds("short amount_mismatch -10.00 open", "missing_order 7.00 open")
		})
	}
}

// byProvider has each finding as "provider kind difference", sorted.
func (r *result) byProvider() string {
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, f.Provider+" "+f.Kind+" "+f.Difference)
	}
	slices.Sort(lines)
	return strings.Join(lines, ", ")
}

func TestPayoutsOfTwoAccountsWithTheSameBatchNumberStayApart(t *testing.T) {
	w := newWorld(t)
	w.wait(4 * hour) // for Adyen's report
	w.soundTrade(1)
	w.check(w.shop.CreateLedgers(t.Context()))
	w.settings += "\npayouts: {query: \"" + sandbox.BooksQuery + "\"}"
	paidAt := w.ago(4 * day)
	for name, amount := range map[string]string{"north": "100.00", "south": "250.00"} {
		fake := fakeadyen.New(w.now)
		server := httptest.NewServer(fake)
		t.Cleanup(server.Close)
		fake.Book(paidAt, "DepositCorrection", amount, "EUR")
		fake.CloseBatch(paidAt, "EUR")
		w.moreProviders += fmt.Sprintf("%s: {type: adyen, merchant_account: %s, timezone: %s, api_key: %s, base_url: %q, rate_limit: 2000, first_batch: 1}\n  ",
			name, fakeadyen.Account, fakeadyen.Zone, fakeadyen.Key, server.URL)
	}
	book := func(provider, amount string) {
		w.check(w.shop.Book(t.Context(), sandbox.Receipt{Reference: "batch 1", Provider: provider, Amount: amount, Currency: "EUR", At: paidAt}))
		w.wait(day)
	}
	equal(t, "with neither booked, the findings", w.run().byProvider(), "north payout_not_recorded 100.00, south payout_not_recorded 250.00")
	book("north", "100.00")
	equal(t, "with one booked, the findings", w.run().byProvider(), "south payout_not_recorded 250.00")
	book("south", "250.00")
	equal(t, "with both booked, the findings", w.run().byProvider(), "")
}

func TestSubscriptionsOfTwoAccountsWithTheSameIDStayApart(t *testing.T) {
	w := newWorld(t)
	w.check(w.shop.CreateLedgers(t.Context()))
	w.db.MustExec("ALTER TABLE members DROP CONSTRAINT members_pkey")
	w.settings += membersSection
	w.soundTrade(1)
	start := w.ago(day).AddDate(0, -2, 0)
	var ids []string
	// Both have paid three months, and one was granted only two.
	for name, granted := range map[string]int{"north": 3, "south": 2} {
		fake := fakestripe.Start(fakestripe.Options{Now: w.now})
		t.Cleanup(fake.Close)
		subscription := fake.Subscribe(start, 1000, "eur")
		for n := range 3 {
			subscription.Bill(start.AddDate(0, n, 0), start.AddDate(0, n+1, 0)).Succeed(start.AddDate(0, n, 0))
		}
		ids = append(ids, subscription.ID())
		w.db.MustExec("INSERT INTO members VALUES ($1, $2, 'active', '', $3, $4)", subscription.ID(), start.AddDate(0, granted, 0), name, start)
		w.moreProviders += fmt.Sprintf("%s: {type: stripe, api_key: \"${STRIPE_KEY}\", base_url: %q, rate_limit: 2000}\n  ", name, fake.URL)
	}
	equal(t, "the second account's id", ids[1], ids[0])
	for range 2 {
		equal(t, "the findings", w.run().byProvider(), "south renewal_not_applied 10.00")
		w.wait(day)
	}
}

func TestLinkSurvivesAnOverwrittenPaymentID(t *testing.T) {
	t.Parallel()
	// No payment names its order, so the id that the shop stores is the only link.
	for name, c := range map[string]struct {
		overwrite func(w *world, first *fakestripe.Payment) (id string)
		want      []string
	}{
		"by a second charge": {
			func(w *world, _ *fakestripe.Payment) string { return w.pay("", 10000).ID() },
			[]string{"1 duplicate_charge 100.00 open"},
		},
		"by a declined attempt": {
			func(w *world, _ *fakestripe.Payment) string {
				return w.start("", w.ago(2*hour), 10000).Decline(w.ago(2 * hour)).ID()
			},
			nil,
		},
		"by nothing, before a refund": {
			func(w *world, first *fakestripe.Payment) string {
				first.Refund(w.ago(hour), 3000)
				return ""
			},
			[]string{"1 refund_not_recorded -30.00 open"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			first := w.pay("", 10000)
			w.order("1", sandbox.Paid, storing(first.ID()))
			for range 2 {
				w.run().finds()
				w.wait(2 * day)
			}

			w.check(w.shop.Update(t.Context(), "1", storing(c.overwrite(w, first))))
			w.wait(2 * hour)
			r := w.run()
			// That the stored id is not the one that paid may be said too. It is not about money.
			r.Findings = slices.DeleteFunc(r.Findings, func(f finding) bool { return f.Kind == "reference_mismatch" })
			r.finds(c.want...)
			equal(t, "whether the customer was charged", w.json(exitComplete, "order", "1").Groups[0].Charged, "yes")
		})
	}
}

func TestRenamedProviderKeepsWhatWasRemembered(t *testing.T) {
	t.Parallel()
	const refunded = "1 refund_not_recorded -30.00 open"
	t.Run("the reports that Adyen no longer serves", func(t *testing.T) {
		w := newWorld(t)
		fake, _ := w.withAdyen("")
		paidAt := w.ago(2 * day)
		w.order("1", sandbox.Paid, createdAt(paidAt))
		payment := fake.Pay("1", paidAt, "100.00", "EUR")
		for range 2 {
			w.run().finds()
			w.wait(20 * day)
		}

		fake.Withhold(fake.DailyReport(paidAt), true)
		payment.Refund(w.ago(2*day), "30.00")
		w.moreProviders = strings.Replace(w.moreProviders, "adyen:", "cards:", 1)
		w.run().finds(refunded)
	})
	t.Run("the link that the shop has overwritten", func(t *testing.T) {
		w := newWorld(t)
		payment := w.pay("", 10000)
		w.order("1", sandbox.Paid, storing(payment.ID()))
		for range 2 {
			w.run().finds()
			w.wait(2 * day)
		}

		w.renameStripe("cards")
		w.check(w.shop.Update(t.Context(), "1", storing("")))
		payment.Refund(w.now(), 3000)
		w.wait(2 * hour)
		w.run().finds(refunded)
	})
}

// oldTrade adds paid orders that no run lists any more. Their payments name no order, so each takes a request to look up.
func (w *world) oldTrade(count int) {
	var orders []sandbox.Order
	for _, number := range numbers(count) {
		orders = append(orders, sandbox.Order{
			Number: number, State: sandbox.Paid, Total: "100.00", Currency: "EUR", StripeID: w.pay("", 10000).ID(), CreatedAt: w.ago(3 * hour),
		})
	}
	w.check(w.shop.Add(w.Context(), orders...))
	w.run().finds()
	for range 2 {
		w.wait(5 * day)
		w.run().finds()
	}
}

func TestOrderWhoseComparedValuesDidNotChangeCostsNoRequest(t *testing.T) {
	w := newWorld(t)
	w.oldTrade(40)
	for _, change := range []string{"updated_at = $1", "state = 'shipped', updated_at = $1"} {
		w.wait(hour)
		w.db.MustExec("UPDATE orders SET "+change, w.ago(hour/2))
		w.stripe.ResetLogs()
		w.run().finds()
		if requests := len(w.stripe.Requests()); requests > 6 {
			t.Errorf("after SET %s, a run made %d requests", change, requests)
		}
	}
}

func TestBacklogOfChangedOrdersWaitsForNewTradeAndIsCarriedOn(t *testing.T) {
	w := newWorld(t)
	w.oldTrade(200)
	w.wait(day)
	w.db.MustExec("UPDATE orders SET customer_id = 'cus_' || number, updated_at = $1", w.ago(2*hour))
	w.db.MustExec("UPDATE orders SET total = 130 WHERE number = '1100'")
	w.order("new", sandbox.Paid)
	w.pay("new", 9000)
	const newFault = "new amount_mismatch -10.00 open"

	// At this rate, the look-ups take 20 seconds.
	quick := w.settings
	w.settings += "\ndeadline: 5s"
	w.onlyProviders = fmt.Sprintf(`stripe: {type: stripe, api_key: "${STRIPE_KEY}", base_url: %q, rate_limit: 10}`, w.stripe.URL)
	w.stripe.ResetLogs()
	r := w.run()
	if !slices.ContainsFunc(r.Findings, func(f finding) bool { return f.OrderID == "new" }) || r.Counts.Unchecked == 0 {
		t.Fatalf("want the new order's case, and the backlog as unchecked:\n%s", r.stdout)
	}
	done := map[string]bool{}
	for _, request := range w.stripe.Requests() {
		done[request.Path] = request.Status == http.StatusOK && strings.HasPrefix(request.Path, "/v1/payment_intents/pi_")
	}

	w.settings, w.onlyProviders = quick, ""
	w.stripe.ResetLogs()
	w.wait(hour)
	r = w.run().finds(newFault, "1100 amount_mismatch -30.00 open")
	equal(t, "what is left unchecked", r.Counts.Unchecked, 0)
	var asked, askedAgain int
	for _, wasDone := range done {
		if wasDone {
			asked++
		}
	}
	for _, request := range w.stripe.Requests() {
		if done[request.Path] {
			askedAgain++
		}
	}
	if asked > 0 && askedAgain == asked {
		t.Errorf("the second run started over: it repeated all %d look-ups of the first", asked)
	}
}

func TestAcceptedCasesAreNotAskedAboutEveryNight(t *testing.T) {
	w := newWorld(t)
	var payments []*fakestripe.Payment
	for _, number := range numbers(10) {
		payments = append(payments, w.pay("", 9000))
		w.order(number, sandbox.Paid, storing(payments[len(payments)-1].ID()))
	}
	accept := append([]string{"accept", "--reason", "Goodwill", "--by", "finance@shop.example"}, strings.Fields(w.run().cases())...)
	w.cases(exitComplete, accept...)
	w.wait(5 * day)
	w.run().finds()
	w.wait(day)
	w.run().finds()

	const nights = 4
	w.stripe.ResetLogs()
	for range nights {
		w.wait(day)
		w.run().finds()
	}
	lookUps := 0
	for _, request := range w.stripe.Requests() {
		if strings.HasPrefix(request.Path, "/v1/payment_intents/pi_") {
			lookUps++
		}
	}
	if lookUps > len(payments) {
		t.Errorf("%d accepted cases cost %d look-ups in %d nights", len(payments), lookUps, nights)
	}

	payments[0].Refund(w.now(), 3000)
	w.wait(day)
	w.run().finds("1001 refund_not_recorded -40.00 open")
}
