package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
)

// wooShop is a WooCommerce with a webhook handler that behaves as the Stripe gateway's does.
type wooShop struct {
	newcomer
	gateway *sandbox.WooCommerce
	orders  int
}

func newWooShop(t *testing.T) *wooShop {
	s := &wooShop{newcomer: emptyShop(t, testdb.MariaDB, "wordpress")}
	s.gateway = &sandbox.WooCommerce{DB: s.db.DB.DB, Secret: fakestripe.WebhookSecret, Now: s.now}
	site := httptest.NewServer(s.gateway)
	t.Cleanup(site.Close)
	s.endpoint = s.stripe.AddEndpoint(site.URL + "/?wc-api=wc_stripe")
	return s
}

// configure runs init, and adds Stripe's settings to what it wrote. The clock is the test's, so no run waits for the shop.
func (s *wooShop) configure(stripeSettings string) {
	s.Helper()
	_ = os.Remove(s.env["PAYRECON_CONFIG"])
	s.succeeds(s.init(""))
	file := strings.Replace(s.file(), "type: stripe\n", "type: stripe\n    rate_limit: 2000\n    "+stripeSettings+"\n", 1)
	s.write("payrecon.yaml", strings.Replace(file, "verify_within: 5m", "verify_within: 50ms", 1))
}

// place adds an order of EUR 100.00, with meta given as key=value.
func (s *wooShop) place(status, chargeID string, meta ...string) string {
	s.orders++
	s.add("INSERT INTO wp_wc_orders VALUES (?, ?, 'EUR', 'shop_order', 100, PLACED, PLACED, 0, 'stripe', ?)", s.orders, status, chargeID)
	for _, pair := range meta {
		key, value, _ := strings.Cut(pair, "=")
		s.add("INSERT INTO wp_wc_orders_meta (order_id, meta_key, meta_value) VALUES (?, ?, ?)", s.orders, key, value)
	}
	return strconv.Itoa(s.orders)
}

var wooMisses = []string{"card_3ds", "ideal", "hold_3ds", "debit", "hold", "session_card", "session_hold", "session_debit", "session_debit_heard"}

// miss leaves an order as the installed gateway does when the payment is collected and its webhooks are lost.
func (s *wooShop) miss(kind string) (order string) {
	var payment *fakestripe.Payment
	began, collected := s.ago(3*hour), s.ago(2*hour)
	options := []fakestripe.Option{fakestripe.LostWebhooks(), fakestripe.Order(strconv.Itoa(s.orders + 1))}
	if strings.HasPrefix(kind, "session") {
		options[1] = fakestripe.Checkout("")
	}
	switch {
	case strings.Contains(kind, "debit"):
		payment = s.stripe.Create(began, 10000, "eur", append(options, fakestripe.Method("sepa_debit"))...).Process(began).Succeed(collected)
	case strings.Contains(kind, "hold"):
		payment = s.stripe.Create(began, 10000, "eur", options...).Authorize(began).Capture(collected, 10000)
	case kind == "ideal":
		payment = s.stripe.Pay(began, 10000, "eur", append(options, fakestripe.Method("ideal"))...)
	default:
		payment = s.stripe.Pay(began, 10000, "eur", options...)
	}
	intent, session := "_stripe_intent_id="+payment.ID(), "_stripe_checkout_session_id="+payment.SessionID()
	switch kind {
	case "debit":
		return s.place("wc-on-hold", payment.ChargeID(), intent, "_stripe_charge_captured=yes")
	case "hold":
		return s.place("wc-on-hold", payment.ChargeID(), intent, "_stripe_charge_captured=no")
	case "session_debit_heard":
		return s.place("wc-on-hold", payment.ChargeID(), intent, session, "_stripe_charge_captured=yes")
	case "session_card", "session_hold", "session_debit":
		return s.place("wc-pending", "", session)
	}
	return s.place("wc-pending", "", intent)
}

func (s *wooShop) isPaid(order string) bool {
	var status string
	s.check(s.db.Get(&status, "SELECT status FROM wp_wc_orders WHERE id = ?", order))
	return status == "wc-processing"
}

func (s *wooShop) runCron() {
	s.wait(3 * time.Minute)
	s.check(s.gateway.RunCron(s.Context()))
}

// resendNewest does what the Resend button in Stripe's Dashboard does.
func (s *wooShop) resendNewest(eventType string) {
	call := func(method, path string) []byte {
		request := must(http.NewRequestWithContext(s.Context(), method, s.stripe.URL+path, nil))
		request.Header.Set("Authorization", "Bearer "+fakestripe.LiveKey)
		response, err := http.DefaultClient.Do(request)
		s.check(err)
		defer response.Body.Close()
		equal(s, "Stripe's answer", response.StatusCode, http.StatusOK)
		return must(io.ReadAll(response.Body))
	}
	var events struct{ Data []struct{ ID string } }
	s.check(json.Unmarshal(call(http.MethodGet, "/v1/events?limit=1&type="+url.QueryEscape(eventType)), &events))
	call(http.MethodPost, "/v1/events/"+events.Data[0].ID+"/retry?webhook_endpoint="+s.endpoint.ID)
}

func TestTheFakeWooCommerceTakesEventsAsTheInstalledOneDid(t *testing.T) {
	s := newWooShop(t)
	for line := range strings.Lines(string(must(os.ReadFile("testdata/shops/woocommerce_events.txt")))) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Fields(line)
		kind, eventType, want := fields[0], fields[1], fields[2]
		s.wait(2 * hour) // so that this payment's events are the newest
		order := s.miss(kind)
		s.resendNewest(eventType)
		got, atOnce := "ignored", s.isPaid(order)
		s.runCron()
		if atOnce {
			got = "completed"
		} else if s.isPaid(order) {
			got = "later"
		}
		equal(t, kind+" after "+eventType, got, want)
	}
}

func TestEveryKindOfWooCommerceMissIsRepairedByOneEvent(t *testing.T) {
	t.Parallel()
	for _, via := range []string{"resend", "replay"} {
		t.Run(via, func(t *testing.T) {
			s := newWooShop(t)
			orders := map[string]string{}
			for _, kind := range wooMisses {
				orders[kind] = s.miss(kind)
			}
			s.configure(map[string]string{
				"resend": "fix: {via: resend, webhook_endpoint: " + s.endpoint.ID + "}",
				"replay": fmt.Sprintf("fix: {via: replay}\n    webhook: {url: %q, secret: %s}", s.endpoint.URL, fakestripe.WebhookSecret),
			}[via])
			first := s.firstRun()
			equal(t, "incidents", len(first.Incidents), 0)
			equal(t, "fixes that the gateway has put off", first.outcomes()["sent"], 3)
			s.runCron()
			equal(t, "fixed by the next run", s.firstRun().outcomes()["fixed"], 3)
			for kind, order := range orders {
				equal(t, "whether "+kind+" is paid", s.isPaid(order), true)
			}
			if via == "resend" {
				s.resends(len(wooMisses))
			}
		})
	}
}

func TestWooCommercesDelayWithholdsNoFix(t *testing.T) {
	s := newWooShop(t)
	for range 5 {
		s.miss("card_3ds")
	}
	s.configure("fix: {via: resend, webhook_endpoint: " + s.endpoint.ID + "}")
	first := s.firstRun()
	equal(t, "sent", first.outcomes()["sent"], 5)
	equal(t, "incidents", len(first.Incidents), 0)

	// WordPress's cron has not run for an hour.
	s.wait(hour)
	contains(t, strings.Join(s.firstRun().Incidents, " "), "none took effect")
}

func TestWooCommerceSessionsTrashAndOtherSites(t *testing.T) {
	t.Parallel()
	for _, storage := range []string{"hpos", "posts"} {
		t.Run(storage, func(t *testing.T) {
			s := newWooShop(t)
			then := s.ago(2 * hour)
			session := func() *fakestripe.Payment { return s.stripe.Create(then, 10000, "eur", fakestripe.Checkout("")) }
			both := func(p *fakestripe.Payment) []string {
				return []string{"_stripe_intent_id=" + p.ID(), "_stripe_checkout_session_id=" + p.SessionID()}
			}
			s.miss("session_card")
			s.place("wc-pending", "", "_stripe_checkout_session_id="+session().SessionID())
			s.place("wc-processing", "", both(session().Succeed(then))...)
			s.place("trash", "", both(session().Succeed(then))...)
			s.place("trash", "")
			s.place("wc-processing", "", "_payment_intent_id="+s.stripe.Pay(then, 10000, "eur").ID())
			site := func(order, address string) {
				s.stripe.Pay(then, 10000, "eur", fakestripe.Order(order), fakestripe.Metadata("site_url", address), fakestripe.LostWebhooks())
			}
			site(s.place("wc-pending", ""), "https://staging.shop.example")
			site(s.place("wc-processing", ""), "https://www.shop.example/")
			for currency, price := range map[string]struct {
				total   string
				charged int64
			}{"JPY": {"1358.70", 1358}, "KWD": {"12.348", 12340}, "EUR": {"10.005", 1001}} {
				order := s.place("wc-processing", "", "_stripe_intent_id="+s.stripe.Pay(then, price.charged, currency).ID())
				s.add("UPDATE wp_wc_orders SET currency = ?, total_amount = ? WHERE id = ?", currency, price.total, order)
			}
			s.add("INSERT INTO wp_options (option_name, option_value) VALUES ('siteurl', 'http://shop.example')")
			if storage == "posts" {
				s.load(shopFile("wordpress_posts"))
			}
			s.configure("")
			s.firstRun().finds("1 missed_completion 100.00 open", "4 paid_after_cancel 100.00 open", "missing_order 100.00 open").counts(9, 0, 0)
			contains(t, s.succeeds(s.commandAsConfigured("order", "4")).stdout, "paid_after_cancel", "order 4 is trash")
		})
	}
}

func TestInitRunsOftenEnoughToBeatWooCommercesCancellation(t *testing.T) {
	s := newWooShop(t)
	s.add("INSERT INTO wp_options (option_name, option_value) VALUES ('woocommerce_hold_stock_minutes', '')")
	for minutes, want := range map[string][]string{"60": {"settle: 10m", `"*/10 * * * *"`}, "15": {"settle: 4m", `"*/2 * * * *"`}, "": nil} {
		s.add("UPDATE wp_options SET option_value = ? WHERE option_name = 'woocommerce_hold_stock_minutes'", minutes)
		_ = os.Remove(s.env["PAYRECON_CONFIG"])
		advice := s.succeeds(s.init("")).stdout
		contains(t, s.file(), append(want, "verify_within: 5m")...)
		equal(t, "whether init advises a server", strings.Contains(advice, "payrecon serve"), want != nil)
		equal(t, "whether the file has schedules", strings.Contains(s.file(), "\nschedules:"), want != nil)
		s.firstRun()
	}
}

func TestDoctorKnowsWooCommercesHandler(t *testing.T) {
	s := newWooShop(t)
	examine := func(secret string) outcome {
		s.configure(fmt.Sprintf("webhook: {url: %q, secret: %s}", s.endpoint.URL, secret))
		return s.commandAsConfigured("doctor")
	}
	sound := s.succeeds(examine(fakestripe.WebhookSecret)).stdout
	contains(t, sound, "ok    "+stripeHandler, "skip  "+badSignature)
	equal(t, "whether the gateway shows a warning", s.gateway.Warns(), false)

	wrong := examine("whsec_another")
	equal(t, "the exit code", wrong.code, exitIncomplete)
	contains(t, wrong.stdout, "FAIL  "+stripeHandler, "how WooCommerce rejects a signature")

	s.miss("debit")
	s.configure(fmt.Sprintf("fix: {via: replay}\n    webhook: {url: %q, secret: whsec_another}", s.endpoint.URL))
	s.firstRun().finds("1 missed_completion 100.00 failed").explains("webhook.secret")

	s.endpoint = s.stripe.AddEndpoint(s.endpoint.URL, "payment_intent.succeeded", "refund.created", "charge.dispute.created", "charge.dispute.closed")
	s.configure("fix: {via: resend, webhook_endpoint: " + s.endpoint.ID + "}")
	contains(t, s.commandAsConfigured("doctor").stdout,
		"subscribe it to charge.succeeded, charge.captured, checkout.session.completed, checkout.session.async_payment_succeeded, charge.refunded,")
}

func TestDoctorCannotTellMedusasSecret(t *testing.T) {
	w := newWorld(t)
	shop := httptest.NewServer(answering(200, "OK"))
	defer shop.Close()
	endpoint := w.stripe.AddEndpoint(shop.URL+"/hooks/payment/stripe_stripe", "payment_intent.succeeded", "payment_intent.amount_capturable_updated")
	w.stripeSettings = fmt.Sprintf("webhook: {url: %q, secret: whsec_another}", endpoint.URL)
	w.doctor().says(stripeHandler, "warned", "cannot tell").says(badSignature, "skipped", "Medusa verifies").says(stripeEndpoint, "passed")
}
