package main

import (
	"net/http"
	"testing"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func TestCaseSaysToWaitWhileItsAdviceIsUnderWay(t *testing.T) {
	t.Parallel()
	debit := fakestripe.Method("sepa_debit")
	startRefund := func(w *world, p *fakestripe.Payment) *fakestripe.Payment { return p.StartRefund(w.now(), 10000) }
	failRefund := func(w *world, p *fakestripe.Payment) { p.FailRefund(w.now()) }
	for name, c := range map[string]struct {
		state            string
		payments         int
		finding          string
		advice, underWay string
		follow           func(*world, *fakestripe.Payment) *fakestripe.Payment
		fail             func(*world, *fakestripe.Payment)
	}{
		"refund not sent":   {sandbox.Refunded, 1, "7 refund_not_sent 100.00 open", "send the refund", "A refund of EUR 100.00", startRefund, failRefund},
		"duplicate":         {sandbox.Paid, 2, "7 duplicate_charge 100.00 open", "Refund the extra payment", "A refund of EUR 100.00", startRefund, failRefund},
		"paid after cancel": {sandbox.Cancelled, 1, "7 paid_after_cancel 100.00 open", "Refund the payment", "A refund of EUR 100.00", startRefund, failRefund},
		"no payment": {
			sandbox.Paid, 0, "7 paid_without_payment -100.00 open", "ask the buyer to pay", "A payment of EUR 100.00",
			func(w *world, _ *fakestripe.Payment) *fakestripe.Payment {
				return w.start("7", w.now(), 10000, debit).Process(w.now())
			},
			func(w *world, p *fakestripe.Payment) { p.Decline(w.now()) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.soundTrade(3)
			w.order("7", c.state)
			var payment *fakestripe.Payment
			for range c.payments {
				payment = w.pay("7", 10000, debit)
			}
			w.run().finds(c.finding).explains(c.advice)

			w.wait(hour)
			payment = c.follow(w, payment)
			for range 2 {
				w.wait(day)
				r := w.run().finds(c.finding)
				contains(t, r.Findings[0].Explanation, c.underWay)
				contains(t, w.lastSummary(), c.underWay)
				posts := w.slack.Posts()
				for _, text := range []string{
					r.stdout, posts[len(posts)-1].Render(), w.command("report").stdout, string(w.file("out.csv", exitComplete, "report")),
					w.command("cases", "show", "C-1").stdout, w.jsonWhateverTheExit("order", "7").stdout,
				} {
					contains(t, text, c.underWay, "Wait")
					omits(t, text, c.advice)
				}
			}

			page := w.owner().get(http.StatusOK, "/cases/C-1")
			contains(t, page, c.underWay, "Wait")
			omits(t, page, c.advice)

			// What was seen to be under way still is while the provider cannot be read.
			w.env["STRIPE_KEY"] = "sk_live_revoked"
			w.wait(hour)
			omits(t, w.jsonWhateverTheExit("run").finds(c.finding).explains(c.underWay).stdout, c.advice)
			w.env["STRIPE_KEY"] = fakestripe.LiveKey

			c.fail(w, payment)
			w.wait(hour)
			r := w.run().finds(c.finding).explains(c.advice)
			equal(t, "the case", r.Findings[0].Case, "C-1")
			omits(t, r.Findings[0].Explanation, "on its way")
		})
	}
}

func TestCaseSaysToWaitWhileAChangeIsTooRecentToJudge(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Paid)
	w.run().finds("7 paid_without_payment -100.00 open")
	w.wait(hour)
	w.start("7", w.now(), 9000).Succeed(w.now())
	w.wait(hour / 60)
	r := w.run().finds("7 paid_without_payment -100.00 open").explains("Move no money", "too recent to judge")
	omits(t, r.stdout, "ask the buyer to pay")
	w.wait(hour)
	w.run().finds("7 amount_mismatch -10.00 open")
}

func TestCaseThatCannotCloseWhileASourceIsDownAsksForNoSecondRefund(t *testing.T) {
	w := newWorld(t)
	w.withSecondStripeAccount()
	w.order("7", sandbox.Refunded)
	payment := w.pay("7", 10000)
	w.run().finds("7 refund_not_sent 100.00 open")
	w.wait(hour)
	payment.Refund(w.now(), 10000)
	w.moreProviders = `second: {type: stripe, api_key: sk_live_revoked, account: acct_second, base_url: "` + w.stripe.URL + `"}`
	w.wait(hour)
	omits(t, w.jsonWhateverTheExit("run").finds("7 refund_not_sent 100.00 open").explains("Move no money").stdout, "send the refund")
}

func TestRefundInAnotherCurrencyIsWaitedFor(t *testing.T) {
	w := newWorld(t)
	w.order("7", sandbox.Paid, total("100.00", "USD"))
	w.pay("7", 10000).StartRefund(w.ago(hour), 10000)
	contains(t, w.run().ofKind("currency_mismatch")[0].NextStep, "A refund is already on its way")
}

func TestUnpaidAccessSaysToWaitWhileItsRenewalIsProcessing(t *testing.T) {
	w := newClub(t)
	m := w.join(20*day, 2, 3, fakestripe.Method("sepa_debit"))
	m.bill(2).Decline(m.month(2))
	w.run().finds(m.unpaid()).explains("Collect the payment")
	w.wait(hour)
	m.last.Process(w.now())
	w.wait(day)
	omits(t, w.run().finds(m.unpaid()).explains("A payment is already on its way").stdout, "Collect the payment")
	m.last.Decline(w.now())
	w.wait(day)
	w.run().finds(m.unpaid()).explains("Collect the payment")
}
