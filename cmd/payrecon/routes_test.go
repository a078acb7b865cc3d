package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// route is a way to fix orders, with the shop's side of it.
type route struct {
	settings string // under a provider
	// sends counts what has reached the shop.
	sends func() int
	// ignore makes the shop take each fix and change nothing.
	ignore func()
}

const (
	markPaidSQL = "UPDATE orders SET state = 'paid', stripe_id = :payment_id WHERE number = :order_id AND state = :order_status"
	pathToken   = "token-in-the-path"
)

func sqlSettings(statement string, coversFulfilment bool) string {
	return fmt.Sprintf(`fix: {via: sql, database: "${SHOP_URL}", statement: %q, covers_fulfilment: %v}`, statement, coversFulfilment)
}

// postingRoute serves the handler, and puts its address into the settings.
func (w *world) postingRoute(settings string, handler http.Handler) route {
	var posts atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		posts.Add(1)
		handler.ServeHTTP(reply, r)
	}))
	w.Cleanup(server.Close)
	w.env["HOOK_SECRET"], w.env["STRIPE_WEBHOOK_SECRET"] = sandbox.HookSecret, fakestripe.WebhookSecret
	return route{fmt.Sprintf(settings, server.URL+"/"+pathToken), func() int { return int(posts.Load()) }, func() { w.shop.SetBehaviour(sandbox.Ignores) }}
}

const (
	replaySettings = "fix: {via: replay}\n    webhook: {url: %q, secret: \"${STRIPE_WEBHOOK_SECRET}\"}"
	hookSettings   = `fix: {via: hook, url: %q, secret: "${HOOK_SECRET}"}`
)

// The tests of resend are in repair_test.go.
var otherRoutes = map[string]func(*world) route{
	"replay": func(w *world) route {
		return w.postingRoute(replaySettings, w.shop.StripeHandler(fakestripe.WebhookSecret))
	},
	"hook": func(w *world) route { return w.postingRoute(hookSettings, w.shop.HookHandler(sandbox.HookSecret)) },
	"sql": func(w *world) route {
		w.db.MustExec(`ALTER TABLE orders ADD sends INTEGER NOT NULL DEFAULT 0`)
		return route{
			settings: sqlSettings(strings.Replace(markPaidSQL, "SET", "SET sends = sends + 1,", 1), true),
			sends: func() (sends int) {
				w.check(w.db.Get(&sends, `SELECT sum(sends) FROM orders`))
				return sends
			},
			ignore: func() { w.stripeSettings = strings.Replace(w.stripeSettings, "'paid'", "state", 1) },
		}
	},
}

func onEachRoute(t *testing.T, test func(*world, route)) {
	t.Parallel()
	for name, open := range otherRoutes {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := open(w)
			w.stripeSettings = r.settings
			test(w, r)
			w.resends(0)
		})
	}
}

func TestEachRouteFixesWhatIsSafeUpToTheCap(t *testing.T) {
	onEachRoute(t, func(w *world, r route) {
		const hostile = "<!channel> =1+1 <script>'; --"
		w.settings = "fixes: {max_per_run: 2}\nrules: rules.yaml"
		w.write("rules.yaml", "- {name: always, kind: missed_completion, action: auto_fix}")
		w.loseWebhooks("1", "2", hostile)
		w.order("stranger", sandbox.AwaitingPayment, func(o *sandbox.Order) { o.CustomerID = "cus_a" })
		w.pay("stranger", 10000, fakestripe.Customer("cus_b"))
		w.loseWebhooks("refunded")
		w.pay("refunded", 10000).Refund(w.ago(hour), 10000)
		w.order("short", sandbox.AwaitingPayment)
		w.pay("short", 4000)
		w.loseWebhooks("canceled")
		w.setState("canceled", sandbox.Cancelled)
		w.wait(hour)

		equal(w, "planned", w.run("--dry-run").outcomes()["planned"], 2)
		equal(w, "sends of a dry run", r.sends(), 0)
		equal(w, "fixed", w.run().outcomes()["fixed"], 2)
		equal(w, "sends", r.sends(), 2)
		equal(w, "fixed by the next run", w.run().outcomes()["fixed"], 1)
		equal(w, "the odd order", w.state(hostile), sandbox.Paid)

		w.json(0, "order", "stranger", "--fix").finds("stranger missed_completion 100.00 withheld")
		w.run().finds("stranger missed_completion 100.00 withheld", "refunded missed_completion 100.00 withheld",
			"short amount_mismatch 40.00 open", "canceled paid_after_cancel 100.00 open")
		equal(w, "sends in all", r.sends(), 3)
	})
}

func TestEachRouteThatChangesNothingIsStopped(t *testing.T) {
	onEachRoute(t, func(w *world, r route) {
		r.ignore()
		w.loseWebhooks(numbers(5)...)
		first := w.run()
		equal(w, "sent", first.outcomes()["sent"], 3)
		equal(w, "withheld", first.outcomes()["withheld"], 2)
		equal(w, "incidents", len(first.Incidents), 1)
		for range 5 {
			w.wait(hour)
			w.run()
		}
		equal(w, "sends, three for each case", r.sends(), 15)
		for _, f := range w.run().Findings {
			equal(w, "case "+f.Case, f.Action+" "+f.Outcome, "review sent")
			for _, advice := range []string{f.NextStep, first.Incidents[0]} {
				equal(w, "whether "+advice+" blames a handler", strings.Contains(advice, "handler"), !strings.Contains(r.settings, "via: sql"))
			}
		}
	})
}

func TestEachRouteSendsNothingForAPaymentRefundedSinceTheScan(t *testing.T) {
	onEachRoute(t, func(w *world, r route) {
		w.order("1", sandbox.AwaitingPayment)
		payment := w.pay("1", 10000)
		var refunded atomic.Bool
		w.stripe.SetHook(func(_ http.ResponseWriter, request *http.Request) bool {
			// The scan only lists, so a request that names the payment belongs to the fix.
			if strings.Contains(request.RequestURI, payment.ID()) && !refunded.Swap(true) {
				payment.Refund(w.ago(hour), 3000)
			}
			return false
		})
		w.run().finds("1 missed_completion 100.00 withheld").explains("changed during the run")
		equal(w, "sends", r.sends(), 0)
	})
}

func (w *world) bankStatement(fix, rows string) {
	w.moreProviders = "bank:\n    type: statement\n    path: bank.csv\n    " + fix
	w.write("bank.csv", "payment_id,order_id,status,amount,currency,created_at\n"+rows)
}

func (w *world) bankRow(order string, at time.Time) string {
	return fmt.Sprintf("tr-%s,%[1]s,succeeded,100.00,EUR,%s\n", order, at.Format(time.RFC3339))
}

func TestEachRouteWaitsWhileAnotherSourceIsUnreadable(t *testing.T) {
	onEachRoute(t, func(w *world, r route) {
		w.loseWebhooks("lost")
		w.order("elsewhere", sandbox.Paid)
		w.start("elsewhere", w.ago(3*hour), 10000).Decline(w.ago(3 * hour))
		rows := w.bankRow("elsewhere", w.ago(2*hour))
		w.bankStatement("", rows+`tr-2,"cut off`)
		w.json(exitIncomplete, "run").finds("lost missed_completion 100.00 withheld")
		equal(w, "sends", r.sends(), 0)

		w.bankStatement("", rows)
		w.run().finds("lost missed_completion 100.00 fixed")
	})
}

func TestFixOfAStatementWaitsForAPerson(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"hook", "sql"} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			r := otherRoutes[name](w)
			w.order("1", sandbox.AwaitingPayment)
			w.bankStatement(r.settings, w.bankRow("1", w.ago(2*hour)))
			w.run().finds("1 missed_completion 100.00 withheld").explains("--fix")
			w.json(0, "order", "1")
			equal(w, "sends", r.sends(), 0)

			w.json(0, "order", "1", "--fix").finds("1 missed_completion 100.00 fixed")
			equal(w, "the stored payment", must(w.shop.Order(t.Context(), "1")).StripeID, "tr-1")
		})
	}
}

func TestFailedPostCarriesItsDiagnosisAndNothingOfTheShop(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ settings, steps string }{
		"replay": {replaySettings, "Stripe's Dashboard"}, "hook": {hookSettings, "--fix"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			const page = "a page with a buyer's address"
			var status atomic.Int32
			r := w.postingRoute(c.settings, http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
				reply.Header().Set("Location", request.URL.Path+"/")
				http.Error(reply, page, int(status.Load()))
			}))
			w.stripeSettings = r.settings
			w.loseWebhooks("1")
			var shown strings.Builder
			fails := func(answer int32, action string, sends int, says ...string) {
				status.Store(answer)
				result := w.run().finds("1 missed_completion 100.00 failed").explains(says...)
				equal(w, "the action", result.Findings[0].Action, action)
				equal(w, "sends", r.sends(), sends)
				shown.WriteString(result.stdout + result.stderr + w.lastSummary())
				w.wait(day)
			}
			fails(500, "auto_fix", 1, "HTTP 500", "A later run tries again")
			fails(308, "review", 2, "trailing slash", c.steps)
			fails(200, "review", 2, "trailing slash")

			for _, path := range must(filepath.Glob(filepath.Join(w.dir, "payrecon.db*"))) {
				shown.Write(must(os.ReadFile(path)))
			}
			for _, private := range []string{page, pathToken, sandbox.HookSecret, fakestripe.WebhookSecret, fakestripe.CustomerEmail} {
				equal(w, private+" is shown", strings.Contains(shown.String(), private), false)
			}

			w.stripeSettings = otherRoutes[name](w).settings
			w.json(0, "order", "1", "--fix").finds("1 missed_completion 100.00 fixed")
		})
	}
}

func TestStatementThatDoesNotChangeOneRowIsRolledBack(t *testing.T) {
	t.Parallel()
	for says, condition := range map[string]string{
		"changed 0 rows": " AND currency = 'USD'", "changed 2 rows": " OR number = '2'", `column "typo" does not exist`: " AND typo",
	} {
		t.Run(says, func(t *testing.T) {
			w := newWorld(t)
			w.stripeSettings = sqlSettings(markPaidSQL+condition, false)
			w.loseWebhooks("1")
			w.order("2", sandbox.AwaitingPayment)
			r := w.run().finds("1 missed_completion 100.00 failed").explains(says)
			equal(w, "the case is in review", r.Findings[0].Action == "review", strings.HasPrefix(says, "changed"))
			equal(w, "the orders", w.state("1")+" "+w.state("2"), "awaiting_payment awaiting_payment")
		})
	}
}

func TestStatementLeavesFulfilmentToAPerson(t *testing.T) {
	w := newWorld(t)
	w.stripeSettings = sqlSettings(markPaidSQL, false)
	w.loseWebhooks(numbers(5)...)
	for range 2 {
		r := w.run().explains("See to the fulfilment")
		equal(w, "open cases", r.outcomes()["open"], 5)
		equal(w, "incidents", len(r.Incidents), 0)
		equal(w, "the action", r.Findings[0].Action, "review")
		equal(w, "the last order", w.state("1005"), sandbox.Paid)
		w.wait(2 * day)
	}
}

func TestBadRouteSettingIsLocated(t *testing.T) {
	w := newWorld(t)
	for settings, says := range map[string]string{
		"fix: {via: replay}":                   "webhook.url",
		sqlSettings("SELECT :order_id", false): "payrecon.yaml:12",
		"fix: {via: replay}\n    webhook: {url: " + w.endpoint.URL + `, secret: "${STRIPE_KEY}"}`: "webhook.secret",
	} {
		w.stripeSettings = settings
		out := w.command("run")
		equal(t, "the exit code", out.code, exitUsage)
		contains(t, out.stderr, says)
	}
}
