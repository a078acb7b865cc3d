package main

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakepayu"
	"payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/internal/sandbox/fakeqvard"
)

const (
	lookupOrders    = 500
	lookupRateLimit = 20
	lookupLatency   = 300 * time.Millisecond
)

// lookups runs each provider once: it is bound by its rate_limit, not by the machine.
func (b *bench) lookups() {
	payu := fakepayu.New(time.Now)
	b.shareOfRateLimit("PayU", payu, "/api/v2_1/orders/",
		fmt.Sprintf("type: payu, pos_id: %s, client_secret: %s", fakepayu.PosID, fakepayu.ClientSecret),
		func(at time.Time, number string) string { return payu.Pay(at, number, 2500, "PLN").ID })

	p24 := fakeprzelewy24.New(fakeprzelewy24.Options{Now: time.Now})
	b.shareOfRateLimit("Przelewy24", p24, "/api/v1/transaction/by/sessionId/",
		fmt.Sprintf("type: przelewy24, pos_id: %d, api_key: %s", fakeprzelewy24.PosID, fakeprzelewy24.APIKey),
		func(at time.Time, number string) string {
			p24.Collect(at, number, 2500, "PLN")
			return ""
		})

	qvard := &fakeqvard.Server{}
	b.shareOfRateLimit("Qvard", qvard, "/api/v1/payment/", "type: qvard, api_key: "+fakeqvard.Key, func(at time.Time, number string) string {
		qvard.Pay("q"+number, at, "25", "PLN")
		return "q" + number
	})

	// Payments that its search does not show yet are read one by one.
	paypal := fakepaypal.New(fakepaypal.Options{Now: time.Now})
	b.shareOfRateLimit("PayPal", paypal, "/v2/payments/captures/",
		fmt.Sprintf("type: paypal, client_id: %s, client_secret: %s", fakepaypal.ClientID, fakepaypal.ClientSecret),
		func(at time.Time, number string) string {
			return paypal.Pay(fakepaypal.Purchase{At: at, Amount: "25.00", Currency: "PLN", Invoice: number}).ID
		})
}

// shareOfRateLimit divides the requests to the endpoint by what the limit allows in the time of the whole process.
func (b *bench) shareOfRateLimit(name string, fake http.Handler, endpoint, settings string, pay func(at time.Time, number string) (storedID string)) {
	var requests atomic.Int64
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if key, ok := strings.CutPrefix(r.URL.Path, endpoint); ok && !strings.Contains(key, "/") {
			requests.Add(1)
		}
		time.Sleep(lookupLatency)
		fake.ServeHTTP(w, r)
	}))
	defer slow.Close()
	shop, url := b.newShop()
	at, orders := time.Now().Add(-time.Hour), make([]sandbox.Order, lookupOrders)
	for i := range orders {
		number := strconv.Itoa(100_000 + i)
		orders[i] = sandbox.Order{Number: number, State: sandbox.Paid, Total: "25.00", Currency: "PLN", StripeID: pay(at, number), CreatedAt: at}
	}
	check(shop.Add(context.Background(), orders...))

	run := b.newJob(fmt.Sprintf("orders: {database: %q, query: %q, statuses: %s}\nproviders:\n  main: {%s, base_url: %q, rate_limit: %d}\n",
		url, sandbox.Query, sandbox.Statuses, settings, slow.URL, lookupRateLimit)).firstRun()
	expect("payrecon's count of matches", b.counts().Matched, lookupOrders)
	// Requests that were not needed would raise the share.
	expect("the count of look-ups", requests.Load(), lookupOrders)
	b.show(fmt.Sprintf("%s, %d orders at %d requests a second", name, lookupOrders, lookupRateLimit), run.String())
	b.atLeast("  percent of rate_limit used", 100*lookupOrders/(lookupRateLimit*run.Wall.Seconds()), 90)
}
