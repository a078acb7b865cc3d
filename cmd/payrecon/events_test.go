package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"payrecon/internal/sandbox"
)

const eventSecret = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSwMfKQ9r8GKYo="

// receiver takes events as a helpdesk would, and checks each signature with the standard's own library.
type receiver struct {
	mu sync.Mutex
	// status, if set, may answer an event with another status than 200.
	status func(summary string) int
	ids    []string // of every try
	taken  []string
	bodies string
}

func (w *world) receiveEvents() *receiver {
	r, verifier := &receiver{}, must(standardwebhooks.NewWebhook(eventSecret))
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, request *http.Request) {
		body := must(io.ReadAll(request.Body))
		var event struct {
			Type string
			Data struct {
				Case, State string
				Changes     []struct{ Type, Actor string }
			}
		}
		if verifier.VerifyIgnoringTimestamp(body, request.Header) != nil || json.Unmarshal(body, &event) != nil {
			w.Errorf("an event is not signed, or not JSON: %s", body)
		}
		equal(w, "the timestamp", request.Header.Get("Webhook-Timestamp"), fmt.Sprint(w.now().Unix()))
		summary := fmt.Sprint(event.Type, " ", event.Data.Case, " ", event.Data.State, " ", event.Data.Changes)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.ids = append(r.ids, request.Header.Get("Webhook-Id"))
		if r.status != nil && r.status(summary) != http.StatusOK {
			rw.WriteHeader(r.status(summary))
			return
		}
		r.taken = append(r.taken, summary)
		r.bodies += string(body)
	}))
	w.Cleanup(server.Close)
	w.settings += fmt.Sprintf("\nevents: {url: %q, secret: %q}", server.URL, eventSecret)
	return r
}

func (r *receiver) answer(status func(summary string) int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

// news returns the events that were taken since the last call.
func (r *receiver) news() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	news := strings.Join(r.taken, "; ")
	r.taken = nil
	return news
}

func TestEveryChangeOfACaseBecomesOneSignedEvent(t *testing.T) {
	onBothStores(t, func(w *world) {
		r := w.receiveEvents()
		w.env["PAYRECON_USER"] = "finance"
		w.order("ann@buyer.example", sandbox.Paid)
		w.pay("ann@buyer.example", 9000)
		w.run("--dry-run")
		equal(w, "a dry run's events", r.news(), "")
		w.run()
		equal(w, "the events", r.news(), "case.opened C-1 open [{opened payrecon}]")
		w.wait(hour)
		w.run()
		equal(w, "a quiet run's events", r.news(), "")

		w.cases(0, "note", "C-1", "--text", "Rang Ann Buyer")
		w.cases(0, "accept", "C-1", "--reason", "Goodwill")
		w.cases(exitIncomplete, "accept", "C-1", "--reason", "Again")
		equal(w, "the events", r.news(), "case.changed C-1 open [{noted finance}]; case.closed C-1 accepted [{accepted finance}]")

		for _, step := range [][2]string{{"120.00", "case.opened C-1 open [{reopened payrecon}]"}, {"90.00", "case.closed C-1 closed [{cleared payrecon}]"}} {
			w.check(w.shop.Update(w.Context(), "ann@buyer.example", func(o *sandbox.Order) { o.Total = step[0] }))
			w.wait(hour)
			w.run()
			equal(w, "the events", r.news(), step[1])
		}
		contains(w, r.bodies, `"at_risk":"30.00"`, `"kind":"amount_mismatch"`)
		omits(w, r.bodies, "ann@", "Ann Buyer")
	})
}

func TestEventsOutlastARunThatDiesAndAReceiverThatIsDown(t *testing.T) {
	w := newWorld(t)
	r := w.receiveEvents()
	w.run()
	r.answer(func(string) int { return http.StatusServiceUnavailable })
	w.order("1", sandbox.Paid)
	w.pay("1", 9000)
	w.wait(hour)
	// The run saves its case, and then cannot finish.
	store := w.openStore()
	store.MustExec("CREATE TRIGGER dies BEFORE INSERT ON runs BEGIN SELECT RAISE(ABORT, 'died'); END")
	equal(w, "the exit code", w.command("run").code, exitIncomplete)
	store.MustExec("DROP TRIGGER dies")
	contains(w, w.cases(0, "assign", "C-1", "--to", "support", "--by", "finance").stderr, "events wait in the outbox", "503")

	// If the event cannot be stored, the change is not made.
	store.MustExec("CREATE TRIGGER full BEFORE INSERT ON outbox BEGIN SELECT RAISE(ABORT, 'full'); END")
	w.cases(exitIncomplete, "accept", "C-1", "--reason", "Goodwill")
	store.MustExec("DROP TRIGGER full")
	equal(w, "the history", w.showCase("C-1").events(), "payrecon opened, finance assigned")

	r.answer(nil)
	w.run()
	equal(w, "the events", r.news(), "case.opened C-1 open [{opened payrecon}]; case.changed C-1 open [{assigned finance}]")
	equal(w, "the id of the first event's last try", r.ids[len(r.ids)-2], r.ids[0])
}

func TestServeSendsEventsPastOneThatIsRefused(t *testing.T) {
	w := newWorld(t)
	r := w.receiveEvents()
	r.answer(func(summary string) int {
		if strings.HasPrefix(summary, "case.opened C-1") {
			return http.StatusUnprocessableEntity
		}
		return http.StatusOK
	})
	w.underpaid()
	equal(w, "the events", r.news(), "case.opened C-2 open [{opened payrecon}]")
	r.answer(nil)
	c := w.serveAPI()
	c.call(200, finance, "POST /cases/C-2/changes", `{"verb": "note", "reason": "Asked"}`)
	var news string
	w.until("the note was told", func() bool {
		news += r.news()
		return strings.Contains(news, "case.changed C-2 open [{noted finance-bot}]")
	})
	contains(w, news, "case.opened C-1")
}

func TestALinkIsAnEventWithoutItsReason(t *testing.T) {
	w := newWorld(t)
	r := w.receiveEvents()
	w.order("1", sandbox.Paid)
	w.pay("", 9000)
	lone := w.run().caseOf("missing_order")
	r.news()
	w.cases(0, "link", lone, "1", "--by", "finance", "--reason", "Ann Buyer rang")
	equal(w, "the events", r.news(), "case.changed "+lone+" open [{linked finance}]")
	w.wait(hour)
	w.run()
	contains(w, r.news(), "case.closed "+lone)
	omits(w, r.bodies, "Ann Buyer")
}
