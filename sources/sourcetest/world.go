package sourcetest

import (
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const day = 24 * time.Hour

var (
	// Europe left summer time on 25 October, and America on 1 November.
	start = time.Date(2026, 11, 6, 12, 0, 0, 0, time.UTC)
	// usualTime is old enough for any provider's lag.
	usualTime   = start.Add(-3 * day)
	usualWindow = reconcile.Window{From: start.Add(-4 * day), To: start}
	// No provider is in the shop's zone, so a time that is read in it comes out wrong.
	shopZone = time.FixedZone("+0545", 5*3600+45*60)
)

// world is one fake, and the payments that were made at it.
type world struct {
	*testing.T
	*Subject
	fake    Fake
	dir     string
	elapsed *atomic.Int64
	made    []made
}

type made struct {
	Payment
	id string
}

func newWorld(t *testing.T, s *Subject) *world {
	w := &world{T: t, Subject: s, dir: t.TempDir(), elapsed: new(atomic.Int64)}
	w.fake = s.Start(w.now)
	return w
}

func (w *world) now() time.Time { return start.Add(time.Duration(w.elapsed.Load())) }

// in is the same world for a subtest.
func (w *world) in(t *testing.T) *world {
	sub := *w
	sub.T = t
	return &sub
}

// pay fills in what p leaves blank.
func (w *world) pay(p Payment) made {
	if p.OrderRef == "" {
		p.OrderRef = strconv.Itoa(100001 + len(w.made))
	}
	if p.Currency == "" {
		p.Currency = w.Currencies[0]
		p.Amount = strconv.Itoa(10+len(w.made)%90) + ".00"
	}
	if p.At.IsZero() {
		p.At = usualTime
	}
	m := made{p, w.fake.Pay(p)}
	w.made = append(w.made, m)
	return m
}

// open returns a new provider that reaches the fake through front, if there is one.
func (w *world) open(front http.Handler) reconcile.Provider {
	w.Helper()
	if front == nil {
		front = w.fake.Handler
	}
	server := httptest.NewServer(front)
	w.Cleanup(server.Close)
	return w.openAt(server.URL, w.env())
}

func (w *world) env() sources.Env {
	return sources.Env{
		Name: "subject", Dir: w.dir, Location: shopZone, Settle: 15 * time.Minute, Now: w.now,
		Memory: &Memory{}, Log: slog.New(slog.DiscardHandler), Progress: func(int) {},
	}
}

func (w *world) openAt(baseURL string, env sources.Env) reconcile.Provider {
	w.Helper()
	provider, err := w.Open(baseURL, env)
	if err != nil {
		w.Fatal(err)
	}
	return provider
}

// reading is what one List or Lookup gave.
type reading struct {
	how     string
	byID    map[string]reconcile.Payment
	covered reconcile.Window
	doubts  []reconcile.Doubt
	err     error
}

func collect(how string, batches []*reconcile.Payments, err error) reading {
	r := reading{how: how, byID: map[string]reconcile.Payment{}, err: err}
	for _, batch := range batches {
		for p := range batch.All {
			copied := *p
			copied.AltIDs = slices.Clone(p.AltIDs)
			r.byID[p.ID] = copied
		}
	}
	return r
}

func (w *world) list(p reconcile.Provider, window reconcile.Window) reading {
	listing, err := p.List(w.Context(), reconcile.ListRequest{Window: window})
	r := collect("List", listing.Payments, err)
	r.covered = listing.Covered
	return r
}

func (w *world) ask(p reconcile.Provider, queries ...reconcile.Query) reading {
	answer, err := p.Lookup(w.Context(), queries)
	r := collect("Lookup", answer.Payments, err)
	r.doubts = answer.Doubts
	return r
}

// query is for an order that was placed just before the time. A blank key is left out.
func query(orderRef, paymentID string, at time.Time) reconcile.Query {
	q := reconcile.Query{Created: at.Add(-time.Minute), Changed: at}
	if orderRef != "" {
		q.OrderRefs = []string{orderRef}
	}
	if paymentID != "" {
		q.PaymentIDs = []string{paymentID}
	}
	return q
}

// lookUp asks about orders that store their payment's id.
func (w *world) lookUp(p reconcile.Provider, payments ...made) reading {
	queries := make([]reconcile.Query, len(payments))
	for i, m := range payments {
		queries[i] = query(m.OrderRef, m.id, m.At)
	}
	return w.ask(p, queries...)
}

// ways returns each way that the provider has of reading all that was paid.
func (w *world) ways() map[string]func(reconcile.Provider) reading {
	ways := map[string]func(reconcile.Provider) reading{
		"Lookup": func(p reconcile.Provider) reading { return w.lookUp(p, w.made...) },
	}
	if w.can(Listing) {
		window := usualWindow
		for _, m := range w.made {
			if m.At.Before(window.From) {
				window.From = m.At.Add(-time.Hour)
			}
		}
		ways["List"] = func(p reconcile.Provider) reading { return w.list(p, window) }
	}
	return ways
}

func (w *world) readsAll() {
	w.Helper()
	for _, read := range w.ways() {
		w.expect(read(w.open(nil)), w.made...)
	}
}

func (w *world) expect(r reading, payments ...made) {
	w.Helper()
	if r.err != nil {
		w.Fatalf("%s: %v", r.how, r.err)
	}
	for _, m := range payments {
		if fault := r.fault(m); fault != "" {
			w.Fatalf("%s of %d payments: %s (doubts: %v)", r.how, len(payments), fault, r.doubts)
		}
	}
}

// fault says how the reading of a payment is wrong, if it is. Some providers tell only the minute.
func (r reading) fault(m made) string {
	got, found := r.byID[m.id]
	if !found {
		return fmt.Sprintf("%+v is missing", m)
	}
	if got.Invalid != "" || got.Status != reconcile.Succeeded || got.OrderRef != m.OrderRef || string(got.Currency) != m.Currency ||
		got.Captured != amount(m.Amount) || got.Net() != got.Captured || !got.CreatedAt.Truncate(time.Minute).Equal(m.At.Truncate(time.Minute)) {
		return fmt.Sprintf("%+v was read as %+v", m, got)
	}
	return ""
}

func amount(text string) reconcile.Amount {
	parsed, err := reconcile.ParseAmount(text)
	if err != nil {
		panic(err)
	}
	return parsed
}
