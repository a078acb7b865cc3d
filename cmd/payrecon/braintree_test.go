package main

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebraintree"
	"payrecon/sources"
	"payrecon/sources/braintree"
)

// braintreeWorld has Braintree beside Stripe.
type braintreeWorld struct {
	*world
	braintree *fakebraintree.Server
	// intercept, if set, sees each request to Braintree, and reports whether it answered.
	intercept atomic.Pointer[func(http.ResponseWriter) bool]
}

func newBraintreeWorld(t *testing.T) *braintreeWorld {
	w := &braintreeWorld{world: newWorld(t)}
	w.braintree = fakebraintree.Start(fakebraintree.Options{Now: w.now})
	front := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		if intercept := w.intercept.Load(); intercept == nil || !(*intercept)(reply) {
			w.braintree.Config.Handler.ServeHTTP(reply, r)
		}
	}))
	t.Cleanup(w.braintree.Close)
	t.Cleanup(front.Close)
	w.env["BRAINTREE_KEY"] = fakebraintree.PrivateKey
	w.moreProviders = fmt.Sprintf(`braintree:
    type: braintree
    merchant_id: %s
    public_key: %s
    private_key: ${BRAINTREE_KEY}
    base_url: %s
    rate_limit: 2000`, fakebraintree.MerchantID, fakebraintree.PublicKey, front.URL)
	return w
}

func (w *braintreeWorld) set(setting string) { w.moreProviders += "\n    " + setting }

// sell makes a sale in EUR, which is captured unless it is given other statuses.
func (w *braintreeWorld) sell(order string, at time.Time, amount string, statuses ...string) *fakebraintree.Transaction {
	if len(statuses) == 0 {
		statuses = fakebraintree.Paid
	}
	return w.braintree.Charge(at, fakebraintree.Sale{OrderID: order, Amount: amount, Currency: "EUR", MerchantAccount: "shop"}, statuses...)
}

func TestBraintreeCompletionIsRepaired(t *testing.T) {
	t.Parallel()
	for route, fix := range map[string]func(*braintreeWorld) string{
		"hook": func(w *braintreeWorld) string {
			handler := httptest.NewServer(w.shop.HookHandler(sandbox.HookSecret))
			w.Cleanup(handler.Close)
			return fmt.Sprintf("url: %q, secret: %q", handler.URL, sandbox.HookSecret)
		},
		"sql": func(*braintreeWorld) string {
			return `database: "${SHOP_URL}", covers_fulfilment: true, ` +
				`statement: "UPDATE orders SET state = 'paid', stripe_id = :payment_id WHERE number = :order_id AND state = :order_status"`
		},
	} {
		t.Run(route, func(t *testing.T) {
			w := newBraintreeWorld(t)
			w.set("fix: {via: " + route + ", " + fix(w) + "}")
			w.order("1", sandbox.Failed)
			w.sell("1", w.ago(3*hour), "100.00", "PROCESSOR_DECLINED")
			sale := w.sell("1", w.ago(2*hour), "100.00")
			w.order("2", sandbox.AwaitingPayment)
			w.sell("2", w.ago(2*hour), "100.00").Refund(w.ago(hour), "100.00")

			w.run().finds("1 missed_completion 100.00 fixed")
			order := must(w.shop.Order(t.Context(), "1"))
			equal(t, "order 1", order.State+" "+order.StripeID, sandbox.Paid+" "+sale.ID)
			equal(t, "the refunded order", w.state("2"), sandbox.AwaitingPayment)
			w.wait(day)
			w.run().finds()
		})
	}
}

func TestBraintreeCannotResendOrReplay(t *testing.T) {
	w := newBraintreeWorld(t)
	providers := w.moreProviders
	for _, route := range []string{"resend", "replay"} {
		w.moreProviders = providers
		w.set("fix: {via: " + route + "}")
		out := w.command("run")
		equal(t, "the exit code", out.code, 2)
		contains(t, out.stderr, "providers.braintree.fix.via", "hook or sql")
	}
}

func TestBraintreeChangesToOldSalesAreFound(t *testing.T) {
	w := newBraintreeWorld(t)
	old := func(order string, age time.Duration, statuses ...string) *fakebraintree.Transaction {
		w.order(order, sandbox.Paid, createdAt(w.ago(age)))
		return w.sell(order, w.ago(age), "100.00", statuses...)
	}
	old("refund", 270*day).Refund(w.ago(hour), "30.00")
	old("dispute", 100*day).Dispute(w.ago(hour), "CHARGEBACK", "100.00")
	old("void", 9*day, "AUTHORIZED").Become(w.ago(hour), "VOIDED")
	old("returned", 20*day).Become(w.ago(hour), "SETTLEMENT_DECLINED")
	old("hold", 6*day, "AUTHORIZED")
	w.order("by-id", sandbox.Paid, createdAt(w.ago(30*day)), storing(w.sell("", w.ago(30*day), "100.00").ID))
	w.setState("by-id", sandbox.Shipped)
	stray := w.sell("", w.ago(2*hour), "7.00")

	w.run().finds("refund refund_not_recorded -30.00 open", "dispute dispute 0.00 open", "void paid_without_payment -100.00 open",
		"returned paid_without_payment -100.00 open", "hold not_captured -100.00 open", "missing_order 7.00 open").counts(1, 0, 0)
	w.json(exitComplete, "order", stray.ID).finds("missing_order 7.00 open")
}

func TestBraintreeAndStripeGiveOneAnswerPerOrder(t *testing.T) {
	w := newBraintreeWorld(t)
	w.order("1", sandbox.Paid)
	w.start("1", w.ago(2*hour), 10000).Decline(w.ago(2 * hour))
	w.sell("1", w.ago(2*hour), "100.00")
	w.order("2", sandbox.Paid)
	w.pay("2", 10000)
	w.sell("2", w.ago(2*hour), "100.00")
	w.run().finds("2 duplicate_charge 100.00 open").counts(1, 0, 0)
}

// Each provider holds its first answer until the other has been asked, which reading in turn would never do.
func TestProvidersAreReadInParallel(t *testing.T) {
	w := newBraintreeWorld(t)
	asked := [2]chan struct{}{make(chan struct{}), make(chan struct{})}
	meet := func(self int) func() {
		return sync.OnceFunc(func() {
			close(asked[self])
			select {
			case <-asked[1-self]:
			case <-time.After(30 * time.Second):
				t.Error("one provider was read before the other was asked")
			}
		})
	}
	atStripe, atBraintree := meet(0), meet(1)
	w.stripe.SetHook(func(http.ResponseWriter, *http.Request) bool { atStripe(); return false })
	w.intercept.Store(new(func(http.ResponseWriter) bool { atBraintree(); return false }))
	w.pay("404", 1000)
	w.sell("405", w.ago(2*hour), "20.00")
	w.run().finds("missing_order 10.00 open", "missing_order 20.00 open")
}

func TestOneProviderDownLeavesTheOthersFindingsStanding(t *testing.T) {
	t.Parallel()
	for down, standing := range map[string][]string{
		"stripe":    {"braintree amount_mismatch -20.00 open", "missing_order 2.00 open"},
		"braintree": {"stripe amount_mismatch -10.00 open", "missing_order 1.00 open"},
	} {
		t.Run(down, func(t *testing.T) {
			w := newBraintreeWorld(t)
			for _, provider := range []string{"stripe", "braintree"} {
				w.order(provider, sandbox.Paid, func(o *sandbox.Order) { o.Provider = provider })
			}
			w.pay("stripe", 9000)
			w.pay("404", 100)
			w.sell("braintree", w.ago(2*hour), "80.00")
			w.sell("405", w.ago(2*hour), "2.00")
			w.order("either", sandbox.Paid)
			if down == "stripe" {
				w.failStripe("/v1")
			} else {
				w.intercept.Store(new(func(reply http.ResponseWriter) bool { reply.WriteHeader(http.StatusUpgradeRequired); return true }))
			}
			w.incompleteRun(down).finds(standing...).counts(0, 0, 2)

			w.stripe.SetHook(nil)
			w.intercept.Store(nil)
			w.wait(10 * day)
			w.run().finds("stripe amount_mismatch -10.00 open", "missing_order 1.00 open",
				"braintree amount_mismatch -20.00 open", "missing_order 2.00 open", "either paid_without_payment -100.00 open")
		})
	}
}

func TestBraintreeSignatureIsAcceptedByTheShop(t *testing.T) {
	w := newBraintreeWorld(t)
	w.order("1", sandbox.AwaitingPayment)
	settings := braintree.Settings{MerchantID: "m", PublicKey: "public", PrivateKey: "private", BaseURL: w.braintree.URL, RateLimit: 1}
	scheme := must(settings.Open(sources.Env{})).(sources.Notifying).Scheme()
	signed := must(scheme.Sign(scheme.Sample("1", w.now()), settings.PrivateKey, w.now()))
	for _, c := range []struct{ key, state string }{{"another", sandbox.AwaitingPayment}, {"private", sandbox.Paid}} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(signed.Body))
		w.shop.BraintreeHandler("public", c.key).ServeHTTP(httptest.NewRecorder(), request)
		equal(t, "the order under the key "+c.key, w.state("1"), c.state)
	}
}

func TestBraintreeSubscriptions(t *testing.T) {
	w := newBraintreeWorld(t)
	price := fakebraintree.Sale{Amount: "10.00", Currency: "EUR"}
	w.db.MustExec("CREATE TABLE members (subscription_id TEXT, access_until TIMESTAMPTZ)")
	// member paid for the month that ends on that day of December, and has access until the date.
	member := func(december int, until string) *fakebraintree.Subscription {
		sub := w.braintree.Subscribe(time.Date(2026, 11, december, 9, 0, 0, 0, time.UTC), price, 0)
		sub.Renew(fakebraintree.Paid...)
		w.db.MustExec("INSERT INTO members VALUES ($1, $2)", sub.ID, until)
		return sub
	}
	lost, declined, refunded := member(14, "2026-12-14"), member(1, "2027-01-01"), member(10, "2027-01-10")
	lost.Renew(fakebraintree.Paid...)
	declined.Renew("PROCESSOR_DECLINED")
	refunded.Renew(fakebraintree.Paid...).Refund(w.ago(2*hour), "10.00")
	upgraded, canceled := member(10, "2027-01-10"), member(20, "2026-12-20")
	upgraded.Renew(fakebraintree.Paid...)
	upgraded.Charge(w.ago(day), "4.00")
	canceled.Become(w.ago(day), "Canceled")
	member(14, "2027-01-14").Renew("PROCESSOR_DECLINED") // within its grace
	w.db.MustExec("INSERT INTO members VALUES ($1, '2026-12-28')", w.braintree.Subscribe(w.ago(day), price, 14).ID)
	free := member(15, "2026-12-15")

	contains(t, strings.Join(w.run("--dry-run").finds().Notes, " "), "ubscriptions")
	w.settings += "\nsubscriptions: {query: SELECT * FROM members}"
	unpaid := []string{declined.ID + " access_not_paid -10.00 open", refunded.ID + " access_not_paid -10.00 open"}
	w.run().finds(append(unpaid, lost.ID+" renewal_not_applied 10.00 open")...)

	w.db.MustExec("UPDATE members SET access_until = '2027-01-14' WHERE subscription_id = $1", lost.ID)
	free.Renew()
	w.wait(day)
	w.run().finds(append(unpaid, free.ID+" renewal_not_applied 0.00 open")...)
}

func TestBraintreePayouts(t *testing.T) {
	w := newBraintreeWorld(t)
	w.settings += "\npayouts: {query: \"SELECT *, 'braintree' AS provider FROM deposits\"}"
	w.db.MustExec(`CREATE TABLE deposits (payout_id TEXT, amount NUMERIC, currency TEXT, paid_at DATE);
		INSERT INTO deposits VALUES ('2026-12-09_shop_EUR', 100, 'EUR', '2026-12-10'), ('2026-12-10_shop_EUR', 90, 'EUR', '2026-12-11'),
			('2026-12-14_shop_EUR', 100, 'EUR', '2026-12-14')`)
	for _, date := range []string{"2026-12-04", "2026-12-09", "2026-12-10", "2026-12-14"} {
		at := must(time.Parse(time.DateOnly, date)).Add(-day)
		w.order(date, sandbox.Paid, createdAt(at))
		w.sell(date, at, "100.00", "SETTLED").Disburse(fakebraintree.Disbursement{Date: date, Amount: "100.00", Currency: "EUR"})
	}
	contains(t, strings.Join(w.run("--dry-run").finds().Notes, " "), "gross_payouts")

	w.set("gross_payouts: true")
	want := []string{"2026-12-04_shop_EUR payout_not_recorded 100.00 open", "2026-12-10_shop_EUR payout_mismatch 10.00 open"}
	equal(t, "payouts in flight", w.run().finds(want...).Counts.InFlight, 1)
	contains(t, w.command("order", "2026-12-09").stdout, "2026-12-09_shop_EUR")
	w.wait(4 * day)
	equal(t, "payouts in flight later", w.run().finds(want...).Counts.InFlight, 0)
}
