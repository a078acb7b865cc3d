package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

var inboxEvents = flag.Int("inbox-events", 240, "how many events TestInboxLosesNothing sends, at most 10000")

// paymentLife is the events of each payment. Event n is step n%4 of payment n/4.
var paymentLife = []string{processing, succeeded, "charge.refunded", "charge.refunded.all"}

// freeAddress is below the ports that the kernel hands out, so no other test's server or connection gets it meanwhile.
func freeAddress() string {
	for {
		if listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", 12000+rand.IntN(16000))); err == nil {
			_ = listener.Close()
			return listener.Addr().String()
		}
	}
}

// strictShop fails the test on a bad signature, a step backwards, or two events of one payment at once.
type strictShop struct {
	*testing.T
	down, slow atomic.Bool
	// hanging counts the events that it has applied while slow, and answers only once resume is closed.
	hanging atomic.Int64
	resume  chan struct{}

	mu      sync.Mutex
	applied map[int]int // by event
	reached map[int]int // by payment: the last step
	busy    map[int]bool
}

func (s *strictShop) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil || s.down.Load() {
		reply.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	var event struct{ ID string }
	var signedAt int64
	signature := r.Header.Get("Stripe-Signature")
	_, _ = fmt.Sscanf(signature, "t=%d,", &signedAt)
	if json.Unmarshal(body, &event) != nil || signature != fakestripe.Sign(fakestripe.WebhookSecret, time.Unix(signedAt, 0), body) {
		s.Errorf("the shop cannot verify %s", body)
	}
	n := must(strconv.Atoi(strings.TrimPrefix(event.ID, "evt_")))
	payment, step := n/len(paymentLife), n%len(paymentLife)
	s.mu.Lock()
	if s.busy[payment] || step < s.reached[payment] {
		s.Errorf("event %d came after step %d; another was under way: %v", n, s.reached[payment], s.busy[payment])
	}
	s.applied[n]++
	s.reached[payment], s.busy[payment] = step, true
	s.mu.Unlock()
	if s.slow.Load() {
		s.hanging.Add(1)
		<-s.resume
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.busy[payment] = false
}

func TestInboxLosesNothing(t *testing.T) {
	const workers, senders, providerKey = 4, 16, "whsec_onlyTheInboxHasThis"
	onBothStores(t, func(w *world) {
		shop := &strictShop{T: w.T, resume: make(chan struct{}), applied: map[int]int{}, reached: map[int]int{}, busy: map[int]bool{}}
		w.stripeSettings = fmt.Sprintf("webhook: {url: %q, secret: %s}", w.serving(shop), fakestripe.WebhookSecret)
		resume := sync.OnceFunc(func() { close(shop.resume) })
		defer resume()
		w.settings = fmt.Sprintf("serve: {listen: \"127.0.0.1:0\"}\ninbox: {listen: \"${INBOX}\", workers: %d, secrets: {stripe: [%s]}}", workers, providerKey)
		w.write("payrecon.yaml", w.configuration())
		client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: senders}}
		defer client.CloseIdleConnections()
		start := func(address string) *process {
			w.env["INBOX"] = address
			p := w.spawn("serve", "--no-schedules")
			w.until("the inbox answers", func() bool {
				status, _ := postTo(client, "http://"+address, http.Header{}, "")
				return status != 0
			})
			return p
		}
		addresses := []string{freeAddress()}
		victim, db, began := start(addresses[0]), w.openStore(), time.Now()

		var (
			mu           sync.Mutex
			acknowledged = map[string]bool{}
			unanswered   atomic.Int64
		)
		// Like a provider, a sender tries until it is answered 200.
		send := func(events []int, addresses []string) {
			var sending sync.WaitGroup
			var taken atomic.Int64
			for range senders {
				sending.Go(func() {
					for i := int(taken.Add(1)) - 1; i < len(events); i = int(taken.Add(1)) - 1 {
						id, step := "evt_"+strconv.Itoa(events[i]), events[i]%len(paymentLife)
						body := stripeEvent(id, paymentLife[step], strconv.Itoa(events[i]/len(paymentLife)), began.Add(time.Duration(step)*time.Second))
						for try := i; w.Context().Err() == nil; try++ {
							if status, _ := postTo(client, "http://"+addresses[try%len(addresses)]+"/webhooks/stripe", signedByStripe(providerKey, time.Now(), body), body); status == http.StatusOK {
								break
							}
							unanswered.Add(1)
							time.Sleep(20 * time.Millisecond)
						}
						mu.Lock()
						acknowledged[id] = true
						mu.Unlock()
					}
				})
			}
			sending.Wait()
		}
		var requests []int
		for n := range 3 * *inboxEvents {
			requests = append(requests, n/3)
		}
		rand.New(rand.NewPCG(9, 9)).Shuffle(len(requests), func(i, j int) { requests[i], requests[j] = requests[j], requests[i] })
		tenth := len(requests) / 10

		// The victim's name for its claims shows while it works alone.
		var holder string
		shop.mu.Lock()
		send(requests[:1], addresses)
		w.until("the victim has a claim", func() bool { return db.Get(&holder, "SELECT holder FROM inbox_claims") == nil })
		shop.mu.Unlock()
		if w.env["STORE"] != "payrecon.db" {
			addresses = append(addresses, freeAddress())
			defer stopProcess(w, start(addresses[1]))
		}
		send(requests[1:3*tenth], addresses)
		// Events that wait together are put in order, so on a slow machine none would otherwise come too late.
		w.until("nothing is due", func() bool { return countIn(db, dueBy(time.Now())) == 0 })

		// It dies while requests come in, and while the shop has applied events that it has not answered.
		shop.slow.Store(true)
		var during sync.WaitGroup
		during.Go(func() { send(requests[3*tenth:6*tenth], addresses) })
		w.until("every worker waits for the shop", func() bool { return shop.hanging.Load() >= int64(workers*len(addresses)) })
		w.check(victim.Process.Kill())
		equal(w, "the exit code", victim.wait().code, -1)
		mu.Lock()
		promised := maps.Clone(acknowledged)
		mu.Unlock()
		var kept []string
		w.check(db.Select(&kept, "SELECT event_id FROM inbox_events"))
		for _, id := range kept {
			delete(promised, id)
		}
		equal(w, "events acknowledged and lost in the crash", len(promised), 0)
		shop.slow.Store(false)
		resume()
		defer stopProcess(w, start(addresses[0]))
		during.Wait()
		// Time passes for the store alone, since real processes cannot share the test's clock.
		abandoned := must(db.MustExec("UPDATE inbox_claims SET expires_at = 0 WHERE holder = '" + holder + "'").RowsAffected())
		equal(w, "claims left behind", abandoned, workers)
		pass := func(d time.Duration) {
			w.until("nothing is due", func() bool { return countIn(db, dueBy(time.Now())) == 0 })
			db.MustExec(fmt.Sprintf("UPDATE inbox_events SET due_at = due_at - %d WHERE due_at > 0", d.Microseconds()))
		}

		shop.down.Store(true)
		send(requests[6*tenth:], addresses)
		for _, wait := range []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, 39 * time.Minute} {
			pass(wait)
		}
		pass(0)
		held := countIn(db, "inbox_events WHERE due_at > 0")
		shop.down.Store(false)
		pass(21 * time.Minute)
		w.until("every event is settled", func() bool { return countIn(db, "inbox_events WHERE due_at > 0") == 0 })

		shop.mu.Lock()
		defer shop.mu.Unlock()
		events, states, repeats, unknown := w.events(), map[string]int{}, 0, 0
		equal(w, "events kept", len(events), *inboxEvents)
		for _, e := range events {
			n := must(strconv.Atoi(strings.TrimPrefix(e.EventID, "evt_")))
			cutOff := len(slices.DeleteFunc(e.History, func(try struct{ Finished bool }) bool { return try.Finished }))
			switch applied := shop.applied[n]; {
			case e.State == "delivered" && applied >= 1 && applied <= 1+cutOff:
			case e.State == "stale" && applied <= cutOff && shop.reached[n/len(paymentLife)] > n%len(paymentLife):
			default:
				w.Errorf("event %d is %s, was applied %d times, and had %d attempts cut off", n, e.State, applied, cutOff)
			}
			states[e.State]++
			repeats, unknown = repeats+max(shop.applied[n]-1, 0), unknown+cutOff
		}
		equal(w, "attempts with an unknown outcome", unknown, workers)
		if held == 0 || repeats == 0 || states["stale"] == 0 {
			w.Error("the outage, the crash or the shuffle had no effect, so nothing was shown")
		}
		w.Logf("%d replicas, %d events in %d requests (%d more unanswered): %d delivered, %d stale, %d held through the outage, %d repeated, %d cut off by the crash",
			len(addresses), len(events), len(requests), unanswered.Load(), states["delivered"], states["stale"], held, repeats, unknown)
	})
}

func stopProcess(w *world, p *process) {
	w.check(p.Process.Kill())
	omits(w, p.wait().stderr, buyer)
}
