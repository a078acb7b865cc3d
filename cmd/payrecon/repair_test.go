package main

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

func numbers(n int) []string {
	all := make([]string, n)
	for i := range all {
		all[i] = strconv.Itoa(1001 + i)
	}
	return all
}

// loseWebhooks leaves orders unpaid although Stripe has their money.
func (w *world) loseWebhooks(orders ...string) {
	for _, number := range orders {
		w.order(number, sandbox.AwaitingPayment)
		w.pay(number, 10000)
	}
}

func (r *result) outcomes() map[string]int {
	counts := map[string]int{}
	for _, f := range r.Findings {
		counts[f.Outcome]++
	}
	return counts
}

func TestLostWebhookIsResentAndSeenFixed(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.loseWebhooks("1")
		r := w.run().finds("1 missed_completion 100.00 fixed")
		equal(w, "the action", r.Findings[0].Action, "auto_fix")
		equal(w, "the explained sum", r.Totals[0].Explained["missed_completion"], "100.00")
		equal(w, "the order", w.state("1"), sandbox.Paid)
		contains(w, w.lastSummary(), "1 fixed")

		w.wait(day)
		w.run().finds()
		w.resends(1)
	})
}

func TestOnlyTheSuccessIsResent(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.Failed)
	w.start("1", w.ago(3*hour), 10000).Decline(w.ago(3 * hour))
	success := w.pay("1", 10000)
	w.run().finds("1 missed_completion 100.00 fixed")
	w.resends(1)
	equal(t, "the event", w.stripe.Resends()[0].EventType+" "+w.stripe.Resends()[0].ObjectID, "payment_intent.succeeded "+success.ID())
}

func TestHandlerThatChangesNothingGoesToReviewAfterThreeAttempts(t *testing.T) {
	onBothStores(t, func(w *world) {
		w.shop.SetBehaviour(sandbox.Ignores)
		w.loseWebhooks("1")
		for i, step := range []struct {
			after   time.Duration
			resends int
			action  string
		}{{0, 1, "auto_fix"}, {59 * time.Minute, 1, "auto_fix"}, {time.Minute, 2, "auto_fix"}, {hour, 3, "review"}, {day, 3, "review"}} {
			w.wait(step.after)
			r := w.run().finds("1 missed_completion 100.00 sent")
			equal(w, "the action of run "+strconv.Itoa(i+1), r.Findings[0].Action, step.action)
			w.resends(step.resends)
		}
		w.run().explains("sent 3 times")

		keys := map[string]bool{}
		for _, request := range w.stripe.Requests() {
			if request.Method == http.MethodPost && request.Idempotency != "" {
				keys[request.Idempotency] = true
			}
		}
		equal(w, "distinct idempotency keys", len(keys), 3)
	})
}

func TestBrokenHandlerIsOneIncident(t *testing.T) {
	w := newWorld(t)
	w.shop.SetBehaviour(sandbox.Ignores)
	w.loseWebhooks(numbers(400)...)
	r := w.run()
	equal(t, "sent", r.outcomes()["sent"], 3)
	equal(t, "withheld", r.outcomes()["withheld"], 397)
	equal(t, "incidents in Slack", strings.Count(w.lastSummary(), "397 more were withheld"), 1)

	w.wait(2 * hour)
	w.run()
	tried := map[string]bool{}
	for _, resend := range w.stripe.Resends() {
		tried[resend.ObjectID] = true
	}
	equal(t, "payments tried, the least-tried first", len(tried), 6)

	w.shop.SetBehaviour(sandbox.Works)
	w.wait(2 * hour)
	equal(t, "fixed once the handler works", w.run().outcomes()["fixed"], 400)
}

func TestSlowHandlerIsNotTakenForABrokenOne(t *testing.T) {
	w := newWorld(t)
	w.shop.SetBehaviour(sandbox.AppliesLate)
	w.loseWebhooks(numbers(10)...)
	first := w.run()
	equal(t, "sent at first", first.outcomes()["sent"], 3)
	contains(t, first.Incidents[0], "raise fixes.verify_within")
	omits(t, first.stdout, "none took effect", "Mend")

	w.check(w.shop.CatchUp(t.Context()))
	w.wait(2 * hour)
	r := w.run()
	equal(t, "fixed by the earlier sends", r.outcomes()["fixed"], 3)
	equal(t, "sent then", r.outcomes()["sent"], 7)
	equal(t, "incidents", len(r.Incidents), 0)
}

func TestFixIsWatchedUntilItTakesEffect(t *testing.T) {
	w := newWorld(t)
	w.settings = "fixes: {verify_within: 1m}"
	w.shop.ApplyAfter(200 * time.Millisecond)
	w.loseWebhooks(numbers(5)...)
	equal(t, "fixed", w.run().outcomes()["fixed"], 5)
	w.resends(5)
}

func TestFixesStopAtTheLimitOfARun(t *testing.T) {
	w := newWorld(t)
	w.settings = "fixes: {max_per_run: 5}"
	w.loseWebhooks(numbers(8)...)
	r := w.run()
	equal(t, "fixed", r.outcomes()["fixed"], 5)
	equal(t, "withheld", r.outcomes()["withheld"], 3)
	equal(t, "fixed by the next run", w.run().outcomes()["fixed"], 3)
}

// whilePreparing changes the world after the scan, when the fix looks for its event.
func (w *world) whilePreparing(change func()) { w.onRequest("/v1/webhook_endpoints", change) }

func TestChangeBetweenScanAndFixStopsIt(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*world, *fakestripe.Payment){
		"paid":     func(w *world, _ *fakestripe.Payment) { w.setState("1", sandbox.Paid) },
		"canceled": func(w *world, _ *fakestripe.Payment) { w.setState("1", sandbox.Cancelled) },
		"deleted":  func(w *world, _ *fakestripe.Payment) { w.check(w.shop.Delete(w.Context(), "1")) },
		"repriced": func(w *world, _ *fakestripe.Payment) { w.db.MustExec("UPDATE orders SET total = 120") },
		"refunded": func(w *world, p *fakestripe.Payment) { p.Refund(w.ago(hour), 10000) },
		"disputed": func(w *world, p *fakestripe.Payment) { p.Dispute(w.now(), 10000, w.now().Add(day)) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.order("1", sandbox.AwaitingPayment)
			payment := w.pay("1", 10000)
			w.whilePreparing(func() { change(w, payment) })
			outcomes := w.run().outcomes()
			equal(t, "fixed or sent", outcomes["fixed"]+outcomes["sent"], 0)
			w.resends(0)
		})
	}
}

func TestGuardsOverruleTheRuleTable(t *testing.T) {
	t.Parallel()
	for reason, arrange := range map[string]func(*world){
		"another customer": func(w *world) {
			w.order("1", sandbox.AwaitingPayment, func(o *sandbox.Order) { o.CustomerID = "cus_a" })
			w.pay("1", 10000, fakestripe.Customer("cus_b"))
		},
		"has a refund": func(w *world) {
			w.loseWebhooks("1")
			w.pay("1", 10000).Refund(w.ago(hour), 10000)
		},
		"was disputed": func(w *world) {
			w.order("1", sandbox.AwaitingPayment)
			w.pay("1", 10000).Dispute(w.ago(hour), 10000, w.now()).WinDispute(w.ago(hour))
		},
		"older than the order": func(w *world) {
			w.order("1", sandbox.AwaitingPayment, createdAt(w.ago(hour)), storing(w.start("1", w.ago(20*day), 10000).Succeed(w.ago(20*day)).ID()))
		},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t)
			w.settings += "\nrules: rules.yaml"
			w.write("rules.yaml", "- {name: always, kind: missed_completion, action: auto_fix}")
			arrange(w)
			w.json(0, "order", "1", "--fix").finds("1 missed_completion 100.00 withheld").explains(reason)
			r := w.run().finds("1 missed_completion 100.00 withheld")
			equal(t, "the action", r.Findings[0].Action, "review")
			w.resends(0)
		})
	}
}

func TestOldMissedCompletionWaitsForAPerson(t *testing.T) {
	w := newWorld(t)
	w.order("1", sandbox.AwaitingPayment, createdAt(w.ago(10*day)))
	w.start("1", w.ago(10*day), 10000).Succeed(w.ago(10 * day))
	w.json(exitFindings, "run", "--since", "14d", "--fail-on", "review").finds("1 missed_completion 100.00 open")
	w.resends(0)

	w.json(0, "order", "1", "--fix").finds("1 missed_completion 100.00 fixed")
	w.run("--fail-on", "review").finds("1 missed_completion 100.00 fixed")
	w.run().finds()
}

func TestWithoutAFixRouteItGoesToReview(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings = ""
	w.loseWebhooks("1")
	equal(t, "the action", w.run().finds("1 missed_completion 100.00 open").Findings[0].Action, "review")
}

func TestFailedResendIsNotRepeatedInTheRun(t *testing.T) {
	w := newWorld(t)
	w.loseWebhooks("1")
	w.stripe.SetHook(func(reply http.ResponseWriter, r *http.Request) bool {
		return r.Method == http.MethodPost && fakestripe.Fail(reply, 500)
	})
	w.run().finds("1 missed_completion 100.00 failed")
	posts := 0
	for _, request := range w.stripe.Requests() {
		if request.Method == http.MethodPost {
			posts++
		}
	}
	equal(t, "POST requests", posts, 1)

	w.stripe.SetHook(nil)
	w.wait(hour)
	w.run().finds("1 missed_completion 100.00 fixed")
}

func TestWrongEndpointIsTriedAgainOnceCorrected(t *testing.T) {
	w := newWorld(t)
	w.loseWebhooks("1")
	right := w.stripeSettings
	w.stripeSettings = "fix: {via: resend, webhook_endpoint: we_typo}"
	equal(t, "the action", w.run().finds("1 missed_completion 100.00 failed").explains("we_typo").Findings[0].Action, "review")

	w.stripeSettings = right
	w.wait(day)
	w.run().finds("1 missed_completion 100.00 fixed")
}

func TestDryRunChangesNothing(t *testing.T) {
	w := newWorld(t)
	w.loseWebhooks("1")
	equal(t, "dry_run", w.run("--dry-run").finds("1 missed_completion 100.00 planned").DryRun, true)
	w.resends(0)
	equal(t, "requests to Slack", w.slack.Requests(), 0)

	w.wait(day)
	r := w.run().finds("1 missed_completion 100.00 fixed")
	equal(t, "the case", r.Findings[0].Case, "C-1")
	equal(t, "the first window", r.Window.To.Sub(r.Window.From), 7*day)
}

func TestCheckoutShop(t *testing.T) {
	w := newWorld(t, "checkout.session.completed")
	w.stripeSettings += "\n    order_id: client_reference_id"
	w.order("1", sandbox.AwaitingPayment)
	w.pay("", 10000, fakestripe.Checkout("1"))
	w.run().finds("1 missed_completion 100.00 fixed")
	equal(t, "the event", w.stripe.Resends()[0].EventType, "checkout.session.completed")

	w.wait(100 * day)
	w.run().finds()
	w.wait(day)
	w.check(w.shop.Update(t.Context(), "1", func(o *sandbox.Order) { o.State, o.StripeID, o.UpdatedAt = sandbox.Shipped, "", w.ago(2*hour) }))
	w.run().finds().counts(1, 0, 0)
}
