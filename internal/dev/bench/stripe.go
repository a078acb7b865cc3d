package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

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

// stripeSpread is the part of the last week that the payments fall in.
const stripeSpread = 165 * time.Hour

// stripeShapes say how long after the start a payment is made.
var stripeShapes = []struct {
	name  string
	after func(*rand.Rand) time.Duration
}{
	{"spread over a week", anyTime},
	{"nine in ten within 3 hours", func(r *rand.Rand) time.Duration {
		if r.IntN(10) == 0 {
			return anyTime(r)
		}
		return 60*time.Hour + time.Duration(r.Int64N(int64(3*time.Hour)))
	}},
	{"nine in ten in a rush that fades", func(r *rand.Rand) time.Duration {
		if r.IntN(10) == 0 {
			return anyTime(r)
		}
		return 60*time.Hour + time.Duration(r.ExpFloat64()*float64(time.Hour))
	}},
}

func anyTime(r *rand.Rand) time.Duration { return time.Duration(r.Int64N(int64(stripeSpread))) }

// stripe runs each contender once: both are bound by the fake's latency and limits, not by the machine.
// One cursor reads the same number of pages whatever the shape, so the auto-pager runs only for the first.
func (b *bench) stripe() {
	var pager usage
	for i, shape := range stripeShapes {
		start := time.Now().Add(-stripeSpread - time.Hour)
		fake, url := b.stripeTrade(start, shape.after)
		if i == 0 {
			pager = baseline(b, func() usage { return b.autoPage(fake.URL, start) })
			b.show("stripe-go's auto-pager, 20,000 payments alone", fmt.Sprintf("%.3f s", pager.Wall.Seconds()))
			fake.ResetLogs()
		}
		j := b.stripeJob(url, sandbox.Query, fake)
		run := j.firstRun()
		expect("payrecon's count of matches", b.counts().Matched, stripePayments)
		throttled := slices.DeleteFunc(fake.Requests(), func(r fakestripe.Request) bool { return r.Status != http.StatusTooManyRequests })
		fake.ResetLogs()
		j.command("run")
		b.show("payrecon run, "+shape.name, run.String())
		b.atLeast("  times as fast", pager.timesAsLongAs(run), 5.5)
		b.atMost("  answers of 429", float64(len(throttled)), 0)
		b.atMost("  requests of a run in which nothing changed", float64(len(fake.Requests())), 6)
		fake.Close()
	}
}

// stripeTrade returns a Stripe with the payments, and the address of a shop with their orders.
func (b *bench) stripeTrade(start time.Time, after func(*rand.Rand) time.Duration) (fake *fakestripe.Server, url string) {
	fake = fakestripe.Start(fakestripe.Options{Latency: stripeLatency, EndpointLimit: 25, GlobalLimit: 100, SearchLimit: 20, Pad: true})
	shop, url := b.newShop()
	random := rand.New(rand.NewPCG(1, 2))
	orders := make([]sandbox.Order, stripePayments)
	for i := range orders {
		at, number := start.Add(after(random)), strconv.Itoa(100_000+i)
		orders[i] = sandbox.Order{Number: number, State: sandbox.Paid, Total: "25.00", Currency: "EUR", CreatedAt: at}
		fake.Pay(at, 2500, "eur", fakestripe.Order(number))
	}
	check(shop.Add(context.Background(), orders...))
	return fake, url
}

func (b *bench) autoPage(url string, since time.Time) usage {
	program := filepath.Join(b.dir, "autopager")
	output(exec.Command("go", "build", "-C", "internal/dev/bench/autopager", "-o", program, "."))
	u := b.measure(b.dir, program, "-url", url, "-key", fakestripe.LiveKey, "-since", strconv.FormatInt(since.Unix(), 10))
	expect("the auto-pager's count", strings.TrimSpace(string(must(os.ReadFile(b.outputFile())))), strconv.Itoa(stripePayments))
	return u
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
