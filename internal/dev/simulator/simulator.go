// Package simulator simulates some weeks of a shop on a virtual clock: it plants faults, runs payrecon's real parts against
// the sandbox's fakes, disturbs the runs, and has an independent judge check the six promises after each.
package simulator

import (
	"context"
	"database/sql"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/desk"
	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/dev/testdb"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/internal/secret"
)

const (
	day = 24 * time.Hour
	// Sales begin during tradingTime, and the last of them may take until longestSimulation to play out.
	tradingTime       = 14 * day
	longestSimulation = 60 * day
)

// The providers are configured under the names of their types.
const stripeName, qvardName, bankName = "stripe", "qvard", "bank"

// Options shape a simulation.
type Options struct {
	// RunsShown is how many of the last runs a failure prints.
	RunsShown int
	// Faulty is how many sales go wrong, and Sound how many only look as if they might. A quiet shop has fewer.
	Faulty, Sound int
	// Lies are the ways in which sources may be wrong, by name.
	Lies []string
}

// world is one simulated shop, with its providers and its store.
type world struct {
	t    *testing.T
	ctx  context.Context // ends with the simulation
	seed uint64

	shop     *sandbox.Shop
	handlers map[string]http.Handler // by provider
	qvard    fakeqvard.Server
	stripe   *fakestripe.Server
	slack    *fakeslack.Slack
	store    *storeServer
	bank     *bank // nil in a shop without one

	dir, shopURL string
	shopDB       *database.DB
	endpoint     *fakestripe.Endpoint
	desk         *desk.Desk

	usesCheckout, takesCrypto bool
	// quiet shops have few faults, and correct them all, so that they are often told "All clear".
	quiet bool
	lies  []lie
	// served shops run as under `payrecon serve`: by slots, most of which post only what changed.
	served   bool
	opening  time.Time
	schedule []time.Time

	// mu guards what follows, and the sales. Nobody waits for the clock while holding it.
	mu         sync.Mutex
	judge      *judge.Judge
	sales      map[string]*sale
	unfinished int
	runEvents  map[runEvent]chan struct{}
	// usual is how often the last undisturbed run reached each step.
	usual  map[step]int
	totals Totals
	runLog []string
	loaded map[setup]*parts
	// posted counts the summaries in Slack that the judge has been given.
	posted int
	// lie is told to the runs that start before lieEnds.
	lie     *lie
	lieEnds time.Time
	// lastTrusted is the start of the last complete run that was held to the whole truth.
	lastTrusted time.Time
	// lastLoss is when the shop last lost a paid order. A person confirms the loss once a run has been refused for it.
	lastLoss     time.Time
	confirmsLoss bool
}

// Simulate runs the simulation that the seed decides, and hands its totals to record. Each breach of a promise is an error of t.
func Simulate(t *testing.T, seed uint64, options Options, record func(Totals)) {
	replaceDefaultTransport()
	var postgresURL string
	if seed%5 == 1 {
		postgresURL = testdb.Postgres(t)
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, end := context.WithCancel(t.Context())
		w := newWorld(ctx, t, seed, postgresURL)
		w.lies = liesNamed(options.Lies)
		if seed%11 < 4 {
			w.totals.WithBank = 1
			closeBank := w.openBank()
			defer closeBank()
		}
		var sales sync.WaitGroup
		for _, s := range w.newSales(options) {
			sales.Go(s.play)
		}
		w.runSchedule()
		end()
		sales.Wait()
		if len(w.judge.Breaches) == 0 {
			w.finish()
		}
		w.totals.Planted, w.totals.Found = w.judge.Planted()
		w.totals.AllClears = w.judge.AllClears
		record(w.totals)
		for _, breach := range w.judge.Breaches[:min(len(w.judge.Breaches), 3)] {
			t.Errorf("seed %d breaks %q: %s", seed, breach.Promise, breach.Detail)
		}
		if t.Failed() {
			t.Logf("the last runs:\n%s\nplay it again with: make soak FIRST=%d SEEDS=1, and the same LIE", strings.Join(w.runLog[max(len(w.runLog)-options.RunsShown, 0):], "\n"), seed)
		}
	})
}

func newWorld(ctx context.Context, t *testing.T, seed uint64, postgresURL string) *world {
	d := newRandom(seed, "world")
	time.Sleep(time.Until(time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)) + d.between(0, 365*day))
	w := &world{
		t: t, ctx: ctx, seed: seed, opening: time.Now(), slack: fakeslack.New(),
		sales: map[string]*sale{}, runEvents: map[runEvent]chan struct{}{}, usual: map[step]int{}, totals: NewTotals(),
		dir: t.TempDir(), loaded: map[setup]*parts{},
	}
	w.usesCheckout = seed%3 == 0
	w.served = seed%2 == 0
	w.takesCrypto = seed%4 >= 2
	w.quiet = seed%7 == 3 || seed%7 == 5
	w.totals.Seeds = 1
	w.schedule = newSchedule(d, w.opening)

	// memdb keeps the file in memory, where several connections can share it.
	w.shopURL = "sqlite:" + filepath.Join(w.dir, "shop.db") + "?vfs=memdb"
	w.shopDB = must(database.Open(secret.Value(w.shopURL), ""))
	w.shop = must(sandbox.NewShop(ctx, w.shopDB.DB.DB, nil))
	check(w.shop.CreateLedgers(ctx))
	w.handlers = map[string]http.Handler{stripeName: w.shop.StripeHandler(fakestripe.WebhookSecret), qvardName: w.shop.QvardHandler(fakeqvard.Key)}
	w.stripe = fakestripe.New(fakestripe.Options{
		SearchLag: pick(d, 0, time.Minute, 45*time.Minute), Webhooks: fakestripe.Direct(http.HandlerFunc(w.interceptWebhook)),
	})
	w.stripe.SetHook(w.stripe.MoreKeys())
	events := []string{"payment_intent.succeeded", "payment_intent.payment_failed"}
	if w.usesCheckout {
		events = append(events, "checkout.session.completed", "checkout.session.async_payment_succeeded")
	}
	w.endpoint = w.stripe.AddEndpoint("http://127.0.0.1/webhooks", events...)
	if w.takesCrypto {
		w.totals.WithQvard = 1
	}
	if w.quiet {
		w.totals.Quiet = 1
	}

	w.store = newStoreServer(postgresURL)
	if postgresURL != "" {
		w.totals.OnPostgres = 1
	}
	tables := sql.OpenDB(storeConnector{w.store, nil})
	w.judge = judge.New(tables)
	w.desk = &desk.Desk{Store: w.store.open(nil), Zone: time.UTC, Now: time.Now}
	check(w.desk.Store.Migrate(ctx))
	t.Cleanup(func() {
		check(tables.Close())
		check(w.desk.Store.Close())
		w.store.close()
		check(w.shopDB.Close())
	})
	return w
}

// finish lets undisturbed runs finish what is left, and has the judge check the whole period.
func (w *world) finish() {
	const maxRuns = 12
	for !w.judge.Healed(time.Now()) || time.Now().Before(w.lieEnds) || w.statementsAreAmiss() {
		time.Sleep(time.Hour)
	}
	fixesWait, failed := true, false
	for i := 0; (fixesWait || failed) && i < maxRuns; i++ {
		time.Sleep(2 * time.Hour)
		p := w.newProcess(newRandom(w.seed, "closing"))
		fixesWait = p.run()
		failed = p.failure != nil
	}
	w.judge.Audit(w.newProcess(newRandom(w.seed, "audit")).audit())
	w.totals.Repeats = w.judge.Close(w.threads(), fixesWait)
}

func (w *world) statementsAreAmiss() (amiss bool) {
	w.locked(func() { amiss = time.Now().Before(w.bank.lastMishap().ends) })
	return amiss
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
