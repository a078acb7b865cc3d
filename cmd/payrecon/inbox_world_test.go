package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/sandbox/fakestripe"
)

// buyer is in every payload, and must be nowhere else.
const buyer = "Buyer of Shop Lane"

// inboxWorld has an inbox between Stripe and the shop's handler.
type inboxWorld struct {
	*world
	server *replica
	store  *database.DB
	// answer, if set, is what the shop says in its handler's place.
	answer atomic.Int64

	mu    sync.Mutex
	posts []string // the ids of the events that reached the shop, with any answer
}

func (w *world) withInbox(settings string) *inboxWorld {
	in := &inboxWorld{world: w}
	handler := w.shop.StripeHandler(fakestripe.WebhookSecret)
	shop := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		body := must(io.ReadAll(r.Body))
		var event struct{ ID string }
		_ = json.Unmarshal(body, &event)
		in.mu.Lock()
		in.posts = append(in.posts, event.ID)
		in.mu.Unlock()
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if in.answer.Load() == 0 {
			handler.ServeHTTP(reply, r)
		} else {
			http.Error(reply, buyer, int(in.answer.Load()))
		}
	}))
	w.Cleanup(shop.Close)
	w.stripeSettings = fmt.Sprintf("webhook: {url: %q, secret: %s}", shop.URL, fakestripe.WebhookSecret)
	w.settings += "\nserve: {listen: \"127.0.0.1:0\"}\ninbox: {listen: \"127.0.0.1:0\", " + settings + "}"
	return in
}

// serve serves the configuration as it now stands, in place of any earlier server.
func (w *inboxWorld) serve() *inboxWorld {
	if w.server != nil {
		equal(w, "the exit code", w.server.stop(), exitComplete)
	}
	w.write("payrecon.yaml", w.configuration())
	w.server = w.startReplica("serve", "--no-schedules")
	w.address()
	w.store = w.openStore()
	return w
}

func (w *inboxWorld) address() string { return w.server.logs(`setting=inbox.listen url=(\S+)`) }

// stripeEvent is about the payment pi_ORDER. A charge is refunded in full only with the type charge.refunded.all.
func stripeEvent(id, eventType, order string, at time.Time) string {
	eventType, inFull := strings.CutSuffix(eventType, ".all")
	object := fmt.Sprintf(`"object":"payment_intent","id":"pi_%s"`, order)
	if strings.HasPrefix(eventType, "charge.") {
		object = fmt.Sprintf(`"object":"charge","id":"ch_%s","payment_intent":"pi_%[1]s","refunded":%v`, order, inFull)
	}
	return fmt.Sprintf(`{"id":%q,"object":"event","type":%q,"created":%d,"data":{"object":{%s,"metadata":{"order_id":%q},"description":%q}}}`,
		id, eventType, at.Unix(), object, order, buyer)
}

func signedByStripe(key string, at time.Time, body string) http.Header {
	return http.Header{"Content-Type": {"application/json"}, "Stripe-Signature": {fakestripe.Sign(key, at, []byte(body))}}
}

// postTo gives the status 0 if no answer came.
func postTo(client *http.Client, url string, header http.Header, body string) (status int, answer string) {
	request := must(http.NewRequest(http.MethodPost, url, strings.NewReader(body)))
	request.Header = header
	response, err := client.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func (w *inboxWorld) post(want int, provider string, header http.Header, body string) string {
	w.Helper()
	status, answer := postTo(&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, w.address()+"/webhooks/"+provider, header, body)
	if status != want {
		w.Fatalf("the inbox answered %d, want %d: %s\n%s", status, want, answer, w.server.logged())
	}
	return answer
}

func (w *inboxWorld) send(want int, key, body string) {
	w.Helper()
	w.post(want, "stripe", signedByStripe(key, w.now(), body), body)
}

// notify sends an event of this moment, and waits until the inbox has done what it can.
func (w *inboxWorld) notify(id, eventType, order string) {
	w.Helper()
	w.send(http.StatusOK, fakestripe.WebhookSecret, stripeEvent(id, eventType, order, w.now()))
	w.after(0)
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for giveUp := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(giveUp) {
			w.Fatalf("it never came to pass that %s", what)
		}
	}
}

func countIn(db *database.DB, rows string) (n int) {
	if err := db.Get(&n, "SELECT count(*) FROM "+rows); err != nil {
		panic(err)
	}
	return n
}

func dueBy(now time.Time) string {
	return fmt.Sprintf("inbox_events WHERE due_at > 0 AND due_at <= %d", now.UnixMicro())
}

// after moves the clock, and waits until nothing is due.
func (w *inboxWorld) after(d time.Duration) {
	w.Helper()
	w.wait(d)
	w.until("nothing is due", func() bool { return countIn(w.store, dueBy(w.now())) == 0 })
}

// got checks what has reached the shop since it was last asked.
func (w *inboxWorld) got(want ...string) {
	w.Helper()
	w.mu.Lock()
	defer w.mu.Unlock()
	if !slices.Equal(w.posts, want) {
		w.Fatalf("the shop got %q, want %q\n%s", w.posts, want, w.command("inbox", "list").stdout)
	}
	w.posts = nil
}

type listedEvent struct {
	Event, Provider, Type, State, Signature string
	EventID                                 string `json:"event_id"`
	PaymentID                               string `json:"payment_id"`
	OrderID                                 string `json:"order_id"`
	Attempts                                int
	History                                 []struct{ Finished bool }
}

// events are the oldest first.
func (w *world) events(filters ...string) []listedEvent {
	w.Helper()
	var list struct{ Events []listedEvent }
	out := w.commandAsConfigured(append([]string{"inbox", "list", "--format", "json", "--limit", "10000"}, filters...)...)
	if err := json.Unmarshal([]byte(out.stdout), &list); err != nil {
		w.Fatalf("%v: %+v", err, out)
	}
	slices.Reverse(list.Events)
	return list.Events
}

// holds checks the events, each given as "id state".
func (w *inboxWorld) holds(want ...string) {
	w.Helper()
	var got []string
	for _, e := range w.events() {
		got = append(got, e.EventID+" "+e.State)
	}
	equal(w, "the inbox", strings.Join(got, ", "), strings.Join(want, ", "))
}

// told waits for Slack's next message and for the record of it, and checks it.
func (w *inboxWorld) told(number int, parts ...string) {
	w.Helper()
	w.until("Slack is told", func() bool { return len(w.slack.Summaries()) >= number && countIn(w.store, "inbox_claims") == 0 })
	w.summaries(number)
	contains(w, w.lastSummary(), parts...)
	omits(w, w.lastSummary()+w.server.logged(), buyer)
}

func (w *inboxWorld) exits(code int, args ...string) string {
	w.Helper()
	out := w.commandAsConfigured(args...)
	if out.code != code {
		w.Fatalf("payrecon %v: %+v, want exit %d", args, out, code)
	}
	return out.stdout + out.stderr
}
