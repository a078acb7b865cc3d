package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v85"

	"payrecon/internal/database"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
)

const (
	stripePayments = 20_000
	stripeLatency  = 300 * time.Millisecond
)

func (b *bench) stripeJob(url, query string, fake *fakestripe.Server) job {
	return b.newJob(fmt.Sprintf(`orders: {database: %q, query: %q, statuses: %s}
providers:
  stripe: {type: stripe, api_key: %s, base_url: %q}
`, url, query, sandbox.Statuses, fakestripe.LiveKey, fake.URL))
}

// newShop is an empty sandbox shop in PostgreSQL.
func (b *bench) newShop() (shop *sandbox.Shop, url string) {
	url = must(b.postgres.NewDatabase())
	return must(sandbox.NewShop(context.Background(), must(database.Open(secret.Value(url), "")).DB.DB, nil)), url
}

// stripe runs each contender once: both are bound by the fake's latency and limits, not by the machine.
func (b *bench) stripe() {
	fake := fakestripe.Start(fakestripe.Options{Latency: stripeLatency, EndpointLimit: 25, GlobalLimit: 100, SearchLimit: 20, Pad: true})
	defer fake.Close()
	shop, url := b.newShop()
	start := time.Now().Add(-166 * time.Hour)
	orders := make([]sandbox.Order, stripePayments)
	for i := range orders {
		at, number := start.Add(time.Duration(i)*(165*time.Hour/stripePayments)), strconv.Itoa(100_000+i)
		orders[i] = sandbox.Order{Number: number, State: sandbox.Paid, Total: "25.00", Currency: "EUR", CreatedAt: at}
		fake.Pay(at, 2500, "eur", fakestripe.Order(number))
	}
	check(shop.Add(context.Background(), orders...))

	j := b.stripeJob(url, sandbox.Query, fake)
	run := j.firstRun()
	expect("payrecon's count of matches", b.counts().Matched, stripePayments)
	throttled := slices.DeleteFunc(fake.Requests(), func(r fakestripe.Request) bool { return r.Status != http.StatusTooManyRequests })
	fake.ResetLogs()
	j.command("run")
	quiet := len(fake.Requests())

	pager := autoPage(fake.URL, start)
	b.show("payrecon run, 20,000 payments", run.String())
	b.show("stripe-go's auto-pager, the payments alone", fmt.Sprintf("%.3f s", pager.Wall.Seconds()))
	b.atLeast("times as fast", pager.timesAsLongAs(run), 5)
	b.atMost("answers of 429", float64(len(throttled)), 0)
	b.atMost("requests of a run in which nothing changed", float64(quiet), 6)
}

func autoPage(url string, since time.Time) usage {
	backends := stripe.NewBackendsWithConfig(&stripe.BackendConfig{URL: &url, EnableTelemetry: new(false)})
	params := &stripe.PaymentIntentListParams{CreatedRange: &stripe.RangeQueryParams{GreaterThanOrEqual: since.Unix()}}
	params.Limit = new(int64(100))
	params.AddExpand("data.latest_charge")
	started, read := time.Now(), 0
	for _, err := range stripe.NewClient(fakestripe.LiveKey, stripe.WithBackends(backends)).V1PaymentIntents.List(context.Background(), params).All(context.Background()) {
		check(err)
		read++
	}
	expect("the auto-pager's count", read, stripePayments)
	return usage{Wall: time.Since(started)}
}

// oneOrder asks about an old order that was declined, paid and partly refunded, by each kind of key.
func (b *bench) oneOrder() {
	d := b.usual()
	order, _, _ := strings.Cut(runSQL(d.url, "SELECT id FROM orders WHERE payment_id IS NULL LIMIT 1"), "\n")
	ask := func(latency time.Duration, key func(*fakestripe.Payment) string) usage {
		fake := fakestripe.Start(fakestripe.Options{Latency: latency})
		defer fake.Close()
		at := time.Now().Add(-150 * time.Hour)
		payment := fake.Create(at, 2500, "eur", fakestripe.Order(order)).Decline(at).Succeed(at).Refund(at, 500)
		j := b.stripeJob(d.url, ordersQuery, fake)
		u := b.medians(func() usage { return j.command("order", key(payment)) })[0]
		expect("the records found", b.counts(), counts{Orders: 1, Payments: 1, Mismatched: 1})
		return u
	}
	for _, by := range []struct {
		name string
		key  func(*fakestripe.Payment) string
	}{
		{"order id", func(*fakestripe.Payment) string { return order }},
		{"payment id", (*fakestripe.Payment).ID},
		{"charge id", (*fakestripe.Payment).ChargeID},
	} {
		own, slow := ask(0, by.key), ask(stripeLatency, by.key)
		b.atMost(fmt.Sprintf("milliseconds for one order among %d, by %s", b.rows, by.name), own.Wall.Seconds()*1000, 50)
		b.atMost("  round trips in sequence", float64((slow.Wall-own.Wall).Round(stripeLatency)/stripeLatency), 3)
	}
}
