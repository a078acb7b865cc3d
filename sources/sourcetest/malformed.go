package sourcetest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"payrecon/reconcile"
)

// usualDamages is how many are tried for each way of reading, besides those to the items of a reply's main list.
// PAYRECON_ALL_DAMAGES=1 tries every one.
const usualDamages = 60

// damage is a reply with one part replaced.
type damage struct {
	request, place, with string
	body                 []byte
	// losesRecord is set when an item of a list was replaced by null or by an empty object.
	losesRecord bool
}

// replacements stand in for a missing part, an empty one, and those of other types.
var replacements = []string{`null`, `{}`, `[]`, `[null]`, `""`, `"x"`, `-1`}

// eachPlace visits the places in a JSON document, each with a function that returns the document with that place replaced.
func eachPlace(document json.RawMessage, place string, visit func(place string, replace func(json.RawMessage) []byte)) {
	visit(place, func(with json.RawMessage) []byte { return with })
	descend := func(part json.RawMessage, name string, rebuild func(json.RawMessage) []byte) {
		eachPlace(part, place+name, func(inner string, replace func(json.RawMessage) []byte) {
			visit(inner, func(with json.RawMessage) []byte { return rebuild(replace(with)) })
		})
	}
	var fields map[string]json.RawMessage
	var items []json.RawMessage
	if json.Unmarshal(document, &fields) == nil {
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			descend(fields[name], "."+name, func(with json.RawMessage) []byte {
				edited := maps.Clone(fields)
				edited[name] = with
				encoded, _ := json.Marshal(edited) // it was JSON before
				return encoded
			})
		}
	} else if json.Unmarshal(document, &items) == nil {
		for i := range items {
			descend(items[i], "["+strconv.Itoa(i)+"]", func(with json.RawMessage) []byte {
				encoded, _ := json.Marshal(slices.Replace(slices.Clone(items), i, i+1, with)) // it was JSON before
				return encoded
			})
		}
	}
}

var xmlTag = regexp.MustCompile(`<([\w-]+)[^>/]*>`)

// damagesTo lists the damages to a reply in JSON or XML. Each is made only when it is called for.
func damagesTo(request string, body []byte) (certain, others []func() damage) {
	if json.Valid(body) {
		eachPlace(body, "", func(place string, replace func(json.RawMessage) []byte) {
			for _, with := range replacements {
				losesRecord := (with == "null" || with == "{}") && strings.HasSuffix(place, "]")
				made := func() damage { return damage{request, place, with, replace(json.RawMessage(with)), losesRecord} }
				if losesRecord && with == "null" && strings.HasSuffix(place, "[0]") && strings.Count(place, "[") == 1 {
					certain = append(certain, made)
				} else {
					others = append(others, made)
				}
			}
		})
		return certain, others
	}
	for _, tag := range xmlTag.FindAllSubmatchIndex(body, -1) {
		name := string(body[tag[2]:tag[3]])
		length := bytes.Index(body[tag[1]:], []byte("</"+name+">"))
		for _, with := range []string{"", "x"} {
			if length >= 0 {
				others = append(others, func() damage {
					return damage{request: request, place: name, with: with, body: slices.Concat(body[:tag[1]], []byte(with), body[tag[1]+length:])}
				})
			}
		}
	}
	return nil, others
}

// recorder reaches the fake without a socket, asks it once for each request, and swaps in one damaged reply.
type recorder struct {
	fake    http.Handler
	mu      sync.Mutex
	replies map[string]*httptest.ResponseRecorder
	damage  damage
}

func (r *recorder) RoundTrip(sent *http.Request) (*http.Response, error) {
	request := sent.Clone(sent.Context())
	if request.Body == nil {
		request.Body = http.NoBody
	}
	key := request.Method + " " + request.URL.RequestURI() + " " + string(peek(request))
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.replies[key] == nil {
		r.replies[key] = httptest.NewRecorder()
		r.fake.ServeHTTP(r.replies[key], request.WithContext(context.Background()))
	}
	reply := r.replies[key]
	body := reply.Body.Bytes()
	if key == r.damage.request {
		body = r.damage.body
	}
	return &http.Response{StatusCode: reply.Code, Header: reply.Header(), Body: io.NopCloser(bytes.NewReader(body))}, nil
}

func (r *recorder) damages() []func() damage {
	var certain, others []func() damage
	for _, request := range slices.Sorted(maps.Keys(r.replies)) {
		first, rest := damagesTo(request, r.replies[request].Body.Bytes())
		certain = append(certain, first...)
		others = append(others, rest...)
	}
	if os.Getenv("PAYRECON_ALL_DAMAGES") == "" {
		rand.New(rand.NewPCG(1, 2)).Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
		others = others[:min(len(others), usualDamages)]
	}
	return append(certain, others...)
}

// outcome is the gist of one way of reading: the money and the records that it found.
type outcome struct {
	found    []string
	admitted bool // by an error, a doubt or an invalid record
}

func outcomeOf(r reading) outcome {
	o := outcome{admitted: r.err != nil || len(r.doubts) > 0}
	for _, id := range slices.Sorted(maps.Keys(r.byID)) {
		p := r.byID[id]
		o.found = append(o.found, fmt.Sprint(id, " ", p.Net()))
		o.admitted = o.admitted || p.Invalid != ""
	}
	return o
}

func subscriptionsOutcome(found []reconcile.Subscription, err error) outcome {
	o := outcome{admitted: err != nil}
	for i := range found {
		o.found = append(o.found, fmt.Sprint(found[i].ID, " ", found[i].CoveredUntil()))
		o.admitted = o.admitted || found[i].Doubt != ""
	}
	slices.Sort(o.found)
	return o
}

// everyWay adds subscriptions and payouts to the ways of reading payments.
func (w *world) everyWay(more Trade) map[string]func(reconcile.Provider) outcome {
	ways := map[string]func(reconcile.Provider) outcome{}
	for how, read := range w.ways() {
		ways[how] = func(p reconcile.Provider) outcome { return outcomeOf(read(p)) }
	}
	if more.Subscription != "" {
		ways["ListSubscriptions"] = func(p reconcile.Provider) outcome {
			found, _, err := p.(reconcile.Biller).ListSubscriptions(context.Background(), usualWindow)
			return subscriptionsOutcome(found, err)
		}
		ways["LookupSubscriptions"] = func(p reconcile.Provider) outcome {
			return subscriptionsOutcome(p.(reconcile.Biller).LookupSubscriptions(context.Background(), []string{more.Subscription}))
		}
	}
	if more.Payout != "" {
		ways["Payouts"] = func(p reconcile.Provider) outcome {
			listing, err := p.(reconcile.Payer).Payouts(context.Background(), reconcile.PayoutRequest{
				ListRequest: reconcile.ListRequest{Window: usualWindow}, IDs: []string{more.Payout}, Itemized: func(string) bool { return false },
			})
			o := outcome{admitted: err != nil}
			for i := range listing.Payouts {
				o.found = append(o.found, fmt.Sprint(listing.Payouts[i].ID, " ", listing.Payouts[i].Amount))
			}
			return o
		}
	}
	return ways
}

// malformedReplies damages one part of one reply at a time. Nothing may panic, and a null in a list may not make a record vanish.
func malformedReplies(w *world) {
	paid := w.pay(Payment{Currency: w.Currencies[0], Amount: "100.00"})
	if w.fake.Refund != nil {
		w.fake.Refund(paid.id, Payment{OrderRef: paid.OrderRef, Currency: paid.Currency, Amount: "30.00", At: usualTime})
	}
	var more Trade
	if w.fake.Trade != nil {
		more = w.fake.Trade(usualTime)
	}
	// Within a bubble, the waits between retries take no time.
	synctest.Test(w.T, func(t *testing.T) {
		w := w.in(t)
		for how, read := range w.everyWay(more) {
			network := &recorder{fake: w.fake.Handler, replies: map[string]*httptest.ResponseRecorder{}}
			try := func() outcome {
				env := w.env()
				env.Transport = network
				return read(w.openAt("http://127.0.0.1:1", env))
			}
			healthy := try()
			if len(healthy.found) == 0 {
				t.Fatalf("%s found nothing in healthy replies", how)
			}
			for _, made := range network.damages() {
				d := made()
				network.damage = d
				if got := try(); d.losesRecord && !got.admitted && !slices.Equal(got.found, healthy.found) {
					t.Errorf("%s with %s at %s of %.120s: no error, yet it found %q in place of %q", how, d.with, d.place, d.request, got.found, healthy.found)
				}
			}
		}
	})
}
