// Package simulator lives a shop's life on a virtual clock: it plants faults, runs payrecon's real parts against
// the sandbox's fakes, disturbs the runs, and has an independent judge check the six promises after each.
package simulator

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"payrecon/internal/config"
	"payrecon/internal/database"
	"payrecon/internal/desk"
	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
	"payrecon/rules"
	"payrecon/sources"
	"payrecon/sources/orders"
	"payrecon/sources/qvard"
	"payrecon/sources/stripe"
)

const (
	day = 24 * time.Hour
	// Sales begin during tradingTime, and the last of them may take until longestLife to play out.
	tradingTime = 14 * day
	longestLife = 60 * day
)

// The providers are configured under the names of their types.
const stripeName, qvardName = "stripe", "qvard"

// Size is how many sales of a life go wrong, and how many only look as if they might.
type Size struct{ Faulty, Sound int }

// world is one shop's life.
type world struct {
	t    *testing.T
	ctx  context.Context // ends with the life
	seed uint64

	shop     *sandbox.Shop
	handlers map[string]http.Handler // by provider
	qvard    fakeqvard.Server
	stripe   *fakestripe.Server
	slack    *fakeslack.Slack
	store    *storeServer

	config  *config.Config
	rules   *rules.Table
	orders  *orders.Shop
	members *orders.Subscribers
	books   *orders.Books

	desk *desk.Desk

	usesCheckout, takesCrypto bool
	// served shops run as under `payrecon serve`: by slots, most of which post only what changed.
	served   bool
	opening  time.Time
	schedule []time.Time

	// mu guards what follows, and the sales. Nobody waits for the clock while holding it.
	mu      sync.Mutex
	judge   *judge.Judge
	sales   map[string]*sale
	playing int
	cues    map[cue]chan struct{}
	// usual is how often the last undisturbed run reached each step.
	usual   map[step]int
	totals  Totals
	journal []string
}

// Live plays the life that the seed decides, and hands its totals to record. Each breach of a promise is an error of t.
func Live(t *testing.T, seed uint64, size Size, record func(Totals)) {
	takeOverNetwork()
	var postgresURL string
	if seed%5 == 1 {
		postgresURL = testdb.Postgres(t)
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, end := context.WithCancel(t.Context())
		w := newWorld(ctx, t, seed, postgresURL)
		var sales sync.WaitGroup
		for _, s := range w.newSales(size) {
			sales.Go(s.play)
		}
		w.runSchedule()
		end()
		sales.Wait()
		if len(w.judge.Breaches) == 0 {
			w.closeBooks()
		}
		w.totals.Planted, w.totals.Found = w.judge.Planted()
		record(w.totals)
		for _, breach := range w.judge.Breaches[:min(len(w.judge.Breaches), 3)] {
			t.Errorf("seed %d breaks %q: %s", seed, breach.Promise, breach.Detail)
		}
		if t.Failed() {
			t.Logf("the last runs:\n%s\nplay it again with: make soak FIRST=%d SEEDS=1", strings.Join(w.journal[max(len(w.journal)-8, 0):], "\n"), seed)
		}
	})
}

const configuration = `orders:
  database: %q
  query: %s
  statuses: %s
subscriptions: {query: %q}
payouts: {query: %q}
slack: {token: %s, channel: "#payments", api_url: "http://%s%s"}
providers:
  stripe:
    type: stripe
    api_key: %s
    base_url: http://%s
    order_id: %s
    fix: {via: resend, webhook_endpoint: %s}
`

func newWorld(ctx context.Context, t *testing.T, seed uint64, postgresURL string) *world {
	d := newDice(seed, "world")
	time.Sleep(time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)) + d.between(0, 365*day))
	w := &world{
		t: t, ctx: ctx, seed: seed, opening: time.Now(), slack: fakeslack.New(),
		sales: map[string]*sale{}, cues: map[cue]chan struct{}{}, usual: map[step]int{}, totals: NewTotals(),
	}
	w.usesCheckout = seed%3 == 0
	w.served = seed%2 == 0
	w.takesCrypto = seed%4 >= 2
	w.totals.Seeds = 1
	w.schedule = newSchedule(d, w.opening)

	dir := t.TempDir()
	// memdb keeps the file in memory, where several connections can share it.
	shopURL := "sqlite:" + filepath.Join(dir, "shop.db") + "?vfs=memdb"
	db := must(database.Open(secret.Value(shopURL), ""))
	w.shop = must(sandbox.NewShop(ctx, db.DB.DB, nil))
	check(w.shop.CreateLedgers(ctx))
	w.handlers = map[string]http.Handler{stripeName: w.shop.StripeHandler(fakestripe.WebhookSecret), qvardName: w.shop.QvardHandler(fakeqvard.Key)}
	w.stripe = fakestripe.New(fakestripe.Options{
		SearchLag: pick(d, 0, time.Minute, 45*time.Minute), Webhooks: fakestripe.Direct(http.HandlerFunc(w.carryWebhook)),
	})
	places := "metadata.order_id"
	events := []string{"payment_intent.succeeded", "payment_intent.payment_failed"}
	if w.usesCheckout {
		places = "[metadata.order_id, client_reference_id]"
		events = append(events, "checkout.session.completed", "checkout.session.async_payment_succeeded")
	}
	endpoint := w.stripe.AddEndpoint("http://127.0.0.1/webhooks", events...)

	path := filepath.Join(dir, "payrecon.yaml")
	text := fmt.Appendf(nil, configuration, shopURL, sandbox.Query, sandbox.Statuses, sandbox.MembersQuery, sandbox.BooksQuery,
		fakeslack.Token, slackHost, fakeslack.APIPath, fakestripe.LiveKey, stripeHost, places, endpoint.ID)
	env := orders.Env{Providers: map[string]string{stripeName: stripeName}}
	if w.takesCrypto {
		text = append(text, qvardSettings...)
		env.Providers[qvardName] = qvardName
		w.totals.WithQvard = 1
	}
	check(os.WriteFile(path, text, 0o600))
	types := map[string]func() sources.Settings{stripeName: stripe.Defaults, qvardName: qvard.Defaults}
	w.config = must(config.Load(path, func(string) (string, bool) { return "", false }, types))
	w.rules = must(rules.Load("", w.config.ProviderNames()))
	w.orders = must(orders.Open(w.config.Orders, env))
	w.members = must(orders.OpenSubscribers(w.config.Subscriptions.Settings, env))
	w.books = must(orders.OpenBooks(w.config.Payouts.Settings, env))

	w.store = newStoreServer(postgresURL)
	if postgresURL != "" {
		w.totals.OnPostgres = 1
	}
	tables := sql.OpenDB(storeLine{w.store, nil})
	w.judge = judge.New(tables)
	w.desk = &desk.Desk{Store: w.store.open(nil), Zone: time.UTC, Now: time.Now}
	check(w.desk.Store.Migrate(ctx))
	t.Cleanup(func() {
		check(tables.Close())
		check(w.desk.Store.Close())
		w.store.close()
		check(errors.Join(w.orders.Close(), w.members.Close(), w.books.Close()))
		check(db.Close())
	})
	return w
}

// closeBooks lets undisturbed runs finish what is left, and has the judge weigh the whole life.
func (w *world) closeBooks() {
	const patience = 12
	fixesWait := true
	for i := 0; fixesWait && i < patience; i++ {
		time.Sleep(2 * time.Hour)
		fixesWait = w.newProcess(newDice(w.seed, "closing")).run()
	}
	w.judge.Audit(w.newProcess(newDice(w.seed, "audit")).audit())
	w.totals.Repeats = w.judge.Close(w.threads(), fixesWait)
}

func (w *world) threads() []judge.Thread {
	rest := map[string][]string{}
	for _, post := range w.slack.Posts() {
		if post.ThreadTS != "" {
			rest[post.ThreadTS] = append(rest[post.ThreadTS], post.Render())
		}
	}
	for _, file := range w.slack.Files() {
		rest[file.ThreadTS] = append(rest[file.ThreadTS], string(file.Content))
	}
	var threads []judge.Thread
	for _, post := range w.slack.Summaries() {
		threads = append(threads, judge.Thread{Summary: post.Render() + "\n", Rest: strings.Join(rest[post.TS], "\n")})
	}
	return threads
}

func (w *world) locked(work func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	work()
}

// check and must are for the simulator's own parts, whose failure is no finding about payrecon.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
