package main

import (
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakepaypal"
)

// paypalWorld is a shop that takes both Stripe and PayPal.
type paypalWorld struct {
	*world
	paypal     *fakepaypal.Account
	handlerURL string
}

func newPayPalWorld(t *testing.T, settings ...string) paypalWorld {
	const searchCap = 12
	w := newWorld(t)
	account := fakepaypal.New(fakepaypal.Options{Now: w.now, Cap: searchCap})
	api, handler := httptest.NewServer(account), httptest.NewServer(w.shop.PayPalHandler(fakepaypal.WebhookID))
	t.Cleanup(api.Close)
	t.Cleanup(handler.Close)
	account.SetWebhook(handler.URL)
	w.env["PAYPAL_SECRET"] = fakepaypal.ClientSecret
	w.moreProviders = fmt.Sprintf(`paypal: {type: paypal, client_id: %s, client_secret: "${PAYPAL_SECRET}", base_url: %q, rate_limit: 2000,
    fix: {via: resend, webhook_endpoint: %s}, %s}`, fakepaypal.ClientID, api.URL, fakepaypal.WebhookID, strings.Join(settings, ", "))
	return paypalWorld{w, account, handler.URL}
}

// purchase is of EUR 100.00.
func (w paypalWorld) purchase(invoice string, age time.Duration) fakepaypal.Purchase {
	return fakepaypal.Purchase{At: w.ago(age), Amount: "100.00", Currency: "EUR", Invoice: invoice}
}

// sell adds an order and its payment.
func (w paypalWorld) sell(number, state string, age time.Duration, edits ...func(*fakepaypal.Purchase)) *fakepaypal.Capture {
	w.order(number, state, createdAt(w.ago(age)))
	p := w.purchase(number, age)
	for _, edit := range edits {
		edit(&p)
	}
	return w.paypal.Pay(p)
}

func throughPayPal(api fakepaypal.API) func(*fakepaypal.Purchase) {
	return func(p *fakepaypal.Purchase) { p.API = api }
}

func (w paypalWorld) resent(want ...string) {
	w.Helper()
	equal(w, "what PayPal resent", strings.Join(w.paypal.Resends(), ", "), strings.Join(want, ", "))
}

func TestPayPalLostCompletionIsResentOnceTheSearchShowsIt(t *testing.T) {
	w := newPayPalWorld(t)
	w.paypal.Pay(fakepaypal.Purchase{At: w.ago(hour), Amount: "100.00", Currency: "EUR", Invoice: "1", Status: "DECLINED"})
	capture := w.sell("1", sandbox.AwaitingPayment, hour)
	w.sell("2", sandbox.Paid, hour)
	w.run().finds().counts(0, 2, 0)

	w.wait(3 * hour)
	w.run().finds("1 missed_completion 100.00 fixed")
	equal(t, "the order", w.state("1"), sandbox.Paid)
	w.wait(day)
	w.run().finds()
	w.resent("PAYMENT.CAPTURE.COMPLETED " + capture.ID)

	before := w.paypal.Requests("")
	w.wait(hour)
	w.run().finds()
	equal(t, "the requests of a quiet run", w.paypal.Requests("")-before, 4)
}

func TestPayPalResendsOnlyWhatItStillHolds(t *testing.T) {
	w := newPayPalWorld(t)
	sale := w.sell("sale", sandbox.AwaitingPayment, day, throughPayPal(fakepaypal.Sales))
	w.sell("classic", sandbox.AwaitingPayment, day, throughPayPal(fakepaypal.Classic))
	// The search shows none of these changes yet.
	w.sell("refunded", sandbox.AwaitingPayment, day).Refund(w.ago(hour), "100.00")
	w.sell("refunded sale", sandbox.AwaitingPayment, day, throughPayPal(fakepaypal.Sales)).Refund(w.ago(hour), "30.00")
	w.sell("disputed", sandbox.AwaitingPayment, day).Dispute(w.ago(hour))
	w.run().finds("sale missed_completion 100.00 fixed", "classic missed_completion 100.00 failed", "disputed dispute 100.00 open")
	w.resent("PAYMENT.SALE.COMPLETED " + sale.ID)
}

func TestPayPalWebhookThatMissesTheEventGoesToReview(t *testing.T) {
	w := newPayPalWorld(t)
	w.paypal.SetWebhook(w.handlerURL, "CUSTOMER.DISPUTE.CREATED")
	w.sell("1", sandbox.AwaitingPayment, day)
	r := w.run()
	contains(t, r.stdout, "does not subscribe to PAYMENT.CAPTURE.COMPLETED")
	equal(t, "the action", r.Findings[0].Action, "review")
	w.resent()
}

func TestDeclinedAtStripeAndPaidAtPayPal(t *testing.T) {
	w := newPayPalWorld(t)
	w.sell("1", sandbox.Paid, day)
	w.start("1", w.ago(day), 10000).Decline(w.ago(day))

	w.env["PAYPAL_SECRET"] = "revoked"
	contains(t, w.command("run").stderr, "providers.paypal.client_secret was refused")
	w.env["PAYPAL_SECRET"] = fakepaypal.ClientSecret
	w.paypal.SetLag(4 * day)
	contains(t, w.json(exitIncomplete, "run").finds().stdout, "more than the usual 3 hours")
	w.paypal.SetLag(3 * hour)
	w.run().finds().counts(1, 0, 0)
}

func TestPayPalSearchIsSplitAt31DaysAndAtItsCap(t *testing.T) {
	w := newPayPalWorld(t)
	for i, number := range numbers(40) {
		w.sell(number, sandbox.Paid, day+time.Duration(i)*hour)
	}
	w.paypal.Pay(w.purchase("gone", 70*day))
	w.run("--since", "80d").finds("missing_order 100.00 open").counts(40, 0, 0)
	equal(t, "the payments read singly", w.paypal.Requests("/v2/"), 0)

	for range 13 {
		w.paypal.Pay(w.purchase("crowd", 5*hour))
	}
	contains(t, w.json(exitIncomplete, "run").stdout, "than Transaction Search can return")
}

func TestPayPalChangesToOldPayments(t *testing.T) {
	w := newPayPalWorld(t)
	const old = 200 * day
	w.sell("refund", sandbox.Paid, old).Refund(w.ago(day), "30.00")
	twice := w.sell("refunds of a sale", sandbox.Paid, old, throughPayPal(fakepaypal.Sales))
	twice.Refund(w.ago(100*day), "5.00")
	twice.Refund(w.ago(day), "10.00")
	w.sell("failed refund", sandbox.Refunded, old).StartRefund(w.ago(20*day), "100.00").Settle(w.ago(day), "FAILED")
	w.check(w.shop.Update(t.Context(), "failed refund", func(o *sandbox.Order) { o.Refunded, o.UpdatedAt = "100.00", w.ago(20*day) }))
	w.sell("returned", sandbox.Paid, old).Reverse(w.ago(day))
	w.sell("lost", sandbox.Paid, old).Dispute(w.ago(20*day)).Resolve(w.ago(day), "RESOLVED_BUYER_FAVOUR")
	open := w.sell("open", sandbox.Paid, old).Dispute(w.ago(day))
	rest := []string{
		"refund refund_not_recorded -30.00 open", "refunds of a sale refund_not_recorded -15.00 open",
		"failed refund refund_not_sent 100.00 open", "returned dispute -100.00 open", "lost dispute -100.00 open",
	}
	contains(t, w.run().finds(append(rest, "open dispute 0.00 open")...).stdout, "2026-12-24")

	open.Resolve(w.now(), "RESOLVED_SELLER_FAVOUR")
	w.wait(day)
	w.run().finds(rest...)
}

func TestPayPalIDOfAnotherAccount(t *testing.T) {
	const foreign = "9ZZ00000000000001"
	for name, c := range map[string]struct {
		refused func(own string) string
		problem bool
	}{
		"only that id is refused":         {func(string) string { return foreign }, false},
		"every capture is refused":        {func(string) string { return "/captures/" }, true},
		"a payment of its own is refused": {func(own string) string { return own }, true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newPayPalWorld(t)
			own := w.sell("own", sandbox.Paid, day)
			if c.refused(own.ID) == own.ID {
				own.Dispute(w.ago(hour))
			}
			w.order("foreign", sandbox.Paid, createdAt(w.ago(day)), func(o *sandbox.Order) { o.Provider, o.StripeID = "paypal", foreign })
			w.paypal.Refuse(c.refused(own.ID))
			if c.problem {
				r := w.command("run")
				contains(t, r.stdout+r.stderr, "providers.paypal.client_secret was refused", "NOT_AUTHORIZED")
				return
			}
			r := w.run().finds().counts(1, 0, 1)
			contains(t, strings.Join(r.Notes, "\n"), "another account")
		})
	}
}

func TestPayPalMoneyThatWentBack(t *testing.T) {
	w := newPayPalWorld(t)
	sell := func(number string, api fakepaypal.API) *fakepaypal.Capture {
		return w.sell(number, sandbox.Paid, 5*day, throughPayPal(api))
	}
	won := func(c *fakepaypal.Capture) *fakepaypal.Capture {
		c.Dispute(w.ago(4*day)).Resolve(w.ago(3*day), "RESOLVED_SELLER_FAVOUR")
		return c
	}
	sell("partly refunded", fakepaypal.Orders).Refund(w.ago(day), "30.00")
	sell("held", fakepaypal.Orders).Dispute(w.ago(day))
	won(sell("won, then returned", fakepaypal.Classic)).Reverse(w.ago(day))
	won(sell("won, then rejected", fakepaypal.Orders)).Adjust(w.ago(day), "T1207", "-100.00")
	won(sell("won back", fakepaypal.Orders)).Adjust(w.ago(4*day), "T1201", "-100.00").Adjust(w.ago(3*day), "T1202", "100.00")
	won(sell("credited back", fakepaypal.Orders)).Adjust(w.ago(4*day), "T1201", "-100.00").Adjust(w.ago(3*day), "T1201", "100.00")
	sell("wallet", fakepaypal.Classic).Adjust(w.ago(day), "T1118", "-40.00")
	sell("recovery canceled", fakepaypal.Classic).Adjust(w.ago(3*day), "T1201", "-100.00").
		Adjust(w.ago(2*day), "T1202", "100.00").Adjust(w.ago(day), "T1208", "-100.00")
	want := []string{
		"partly refunded refund_not_recorded -30.00 open", "held dispute 0.00 open", "won, then returned dispute -100.00 open",
		"won, then rejected dispute -100.00 open", "wallet dispute -40.00 open", "recovery canceled dispute -100.00 open",
	}
	w.run().finds(want...).counts(2, 0, 0)
	w.wait(2 * day)
	w.run().finds(want...)
}

func TestPayPalChargebackIsWeighedWithItsRecoveryAfterTheWindow(t *testing.T) {
	w := newPayPalWorld(t)
	w.sell("1", sandbox.Paid, 50*day).Adjust(instant("2026-12-10 12:00"), "T1201", "-100.00").Adjust(w.ago(day), "T1202", "100.00")
	w.run("--day", "2026-12-10").finds().counts(1, 0, 0)
}

func TestPayPalAuthorizationsAndPendingCaptures(t *testing.T) {
	w := newPayPalWorld(t)
	hold := func(number string, age time.Duration) *fakepaypal.Authorization {
		authorization := w.paypal.Authorize(w.purchase(number, age))
		w.order(number, sandbox.Paid, createdAt(w.ago(age)), storing(authorization.ID))
		return authorization
	}
	hold("forgotten", 6*day)
	hold("fresh", day)
	hold("short", 2*day).Capture(w.ago(day), "80.00")
	hold("whole", 2*day).Capture(w.ago(day), "100.00")
	echeck := w.sell("echeck", sandbox.AwaitingPayment, 10*hour, func(p *fakepaypal.Purchase) { p.Status = "PENDING" })
	rest := []string{"forgotten not_captured -100.00 open", "short amount_mismatch -20.00 open"}
	w.run().finds(rest...).counts(1, 2, 0)

	echeck.Settle(w.now(), "COMPLETED")
	w.wait(2 * day)
	w.run().finds(append(rest, "echeck missed_completion 100.00 fixed")...)
}

func TestPayPalLinksAndOtherRows(t *testing.T) {
	w := newPayPalWorld(t, "exclude: [T0003]")
	w.sell("custom", sandbox.Paid, day, func(p *fakepaypal.Purchase) { p.Invoice, p.Custom = "", "custom" })
	w.order("by checkout", sandbox.Paid, createdAt(w.ago(day)), storing(w.paypal.Pay(w.purchase("", day)).CheckoutID))
	w.order("both", sandbox.Paid, createdAt(w.ago(day)), storing(w.paypal.Pay(w.purchase("both", day)).CheckoutID))
	w.order("recent", sandbox.Paid, createdAt(w.ago(hour)), storing(w.paypal.Pay(w.purchase("", hour)).ID))
	w.order("unpaid", sandbox.Paid, createdAt(w.ago(day)))
	w.paypal.Book(w.ago(day), "T0000", "-100.00", "EUR", "unpaid")
	w.paypal.Book(w.ago(day), "T0200", "100.00", "EUR", "unpaid")
	w.paypal.Book(w.ago(day), "T0003", "100.00", "EUR", "through Braintree")
	foreign := w.purchase("long ago through Braintree", 50*day)
	foreign.Code = "T0003"
	w.paypal.Pay(foreign).Refund(w.ago(day), "30.00")
	equal(t, "excluded", w.run().finds("unpaid paid_without_payment -100.00 open").counts(4, 0, 0).Counts.Excluded, 2)
}

func TestPayPalExportWithAnUnreadableCapture(t *testing.T) {
	w := newWorld(t)
	w.moreProviders = "paypal: {type: statement, layout: paypal, path: activity.csv}"
	w.order("1", sandbox.Paid)
	w.write("activity.csv", `Date,Time,TimeZone,Type,Status,Currency,Gross,Transaction ID,Reference Txn ID,Invoice Number
12/14/2026,15:00:00,PST,Website Payment,Completed,EUR,#REF!,SALE,,1
12/14/2026,15:30:00,PST,Payment Refund,Completed,EUR,-30.00,REFUND,SALE,1
`)
	contains(t, w.run().stdout, `"kind":"invalid_record"`, "#REF!")
}

func TestPayPalPaymentOutsideTheWindowIsFound(t *testing.T) {
	w := newPayPalWorld(t)
	midnight := w.now().Truncate(day).Add(-day)
	w.order("1", sandbox.Paid, createdAt(midnight.Add(-time.Minute)))
	w.paypal.Pay(w.purchase("1", w.now().Sub(midnight)-time.Minute))
	w.run("--day", "2026-12-13", "--dry-run").finds().counts(1, 0, 0)
	w.run("--day", "2026-12-14").finds().counts(1, 0, 0)

	w.sell("old", sandbox.Paid, 400*day)
	equal(t, "the old order", w.json(exitComplete, "order", "old").Groups[0].Standing, "matched")
}

func TestPayPalUnpaidOrdersInsideTheLag(t *testing.T) {
	w := newPayPalWorld(t)
	w.order("stored", sandbox.AwaitingPayment, createdAt(w.ago(hour)), storing(w.paypal.Pay(w.purchase("stored", hour)).CheckoutID))
	w.order("abandoned", sandbox.AwaitingPayment, createdAt(w.ago(hour)))
	w.order("older", sandbox.AwaitingPayment, createdAt(w.ago(4*hour)))
	w.paypal.Pay(w.purchase("older", 2*hour))
	w.run().finds("stored missed_completion 100.00 fixed").counts(1, 1, 0)

	w.wait(hour / 2)
	w.run().finds()
	w.wait(day)
	r := w.run().finds("older missed_completion 100.00 fixed")
	equal(t, "the orders that were read, of which the abandoned one is none", r.Counts.Orders, 2)
}

func TestPayPalPaymentThatOnlyTheSearchShowsIsNotFixed(t *testing.T) {
	w := newPayPalWorld(t)
	w.moreProviders = strings.Replace(w.moreProviders, "fix: {via: resend, webhook_endpoint: "+fakepaypal.WebhookID+"}", sqlSettings(markPaidSQL, true), 1)
	w.sell("live", sandbox.AwaitingPayment, day)
	w.sell("classic", sandbox.AwaitingPayment, day, throughPayPal(fakepaypal.Classic)).StartRefund(w.ago(hour), "100.00")
	w.run().finds("live missed_completion 100.00 fixed", "classic missed_completion 100.00 failed").explains("refund")
	equal(t, "the refunded order", w.state("classic"), sandbox.AwaitingPayment)
}
