package sourcetest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"payrecon/reconcile"
)

// peek returns the request's body and leaves it to be read again.
func peek(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}

// relay starts the fake's reply, uncompressed, and returns its status and body for the caller to send.
func (w *world) relay(reply http.ResponseWriter, r *http.Request) (status int, body []byte) {
	r.Header.Del("Accept-Encoding")
	recorded := httptest.NewRecorder()
	w.fake.Handler.ServeHTTP(recorded, r)
	maps.Copy(reply.Header(), recorded.Header())
	reply.Header().Del("Content-Length")
	return recorded.Code, recorded.Body.Bytes()
}

func (w *world) rewriting(edit func(body []byte) []byte) http.HandlerFunc {
	return func(reply http.ResponseWriter, r *http.Request) {
		status, body := w.relay(reply, r)
		answering(status, string(edit(body)))(reply, r)
	}
}

func (w *world) cuttingOff(reply http.ResponseWriter, r *http.Request) {
	status, body := w.relay(reply, r)
	reply.Header().Set("Content-Length", strconv.Itoa(len(body)))
	answering(status, string(body[:len(body)/2]))(reply, r)
}

func answering(status int, body string) http.HandlerFunc {
	return func(reply http.ResponseWriter, _ *http.Request) {
		reply.WriteHeader(status)
		_, _ = io.WriteString(reply, body)
	}
}

// saboteur stands before the fake, and gives the requests that hits picks to the fault.
type saboteur struct {
	fake, fault http.Handler
	// hits gets the request's place among the distinct ones, and how often it came before.
	hits func(place, repeats int) bool

	mu              sync.Mutex
	places, repeats map[string]int
}

func (w *world) sabotage(fault http.Handler, hits func(place, repeats int) bool) *saboteur {
	return &saboteur{fake: w.fake.Handler, fault: fault, hits: hits, places: map[string]int{}, repeats: map[string]int{}}
}

func (s *saboteur) ServeHTTP(reply http.ResponseWriter, r *http.Request) {
	key := r.Method + r.RequestURI + string(peek(r))
	s.mu.Lock()
	if s.repeats[key] == 0 {
		s.places[key] = len(s.places)
	}
	hit := s.hits(s.places[key], s.repeats[key])
	s.repeats[key]++
	s.mu.Unlock()
	if hit {
		s.fault.ServeHTTP(reply, r)
	} else {
		s.fake.ServeHTTP(reply, r)
	}
}

// passingFaults must cost nothing but time.
func passingFaults(w *world) {
	w.pay(Payment{})
	var runs sync.WaitGroup
	defer runs.Wait()
	for name, fault := range map[string]http.HandlerFunc{
		"throttled":    answering(http.StatusTooManyRequests, ""),
		"server error": answering(http.StatusServiceUnavailable, "<html>Down for a moment</html>"),
		"cut off":      w.cuttingOff,
	} {
		for how, read := range w.ways() {
			runs.Go(func() {
				w.Run(how+" "+name, func(t *testing.T) {
					w := w.in(t)
					w.expect(read(w.open(w.sabotage(fault, func(place, repeats int) bool { return place < 3 && repeats == 0 }))), w.made...)
				})
			})
		}
	}
}

// lastingFaults breaks one request at a time for good. The result may be an error, but never a short answer.
func lastingFaults(w *world) {
	const maxPlaces = 6
	m := w.pay(Payment{})
	faults := map[string]http.HandlerFunc{
		"server error": answering(http.StatusInternalServerError, ""),
		"empty":        answering(http.StatusOK, ""),
		"empty object": answering(http.StatusOK, "{}"),
		"login page":   answering(http.StatusOK, "<html><body>Please sign in</body></html>"),
		"cut off":      w.cuttingOff,
	}
	// Half of a file with no trailer can be a valid file.
	if !w.open(nil).Abilities().FromFiles {
		faults["ends early"] = w.rewriting(func(body []byte) []byte { return body[:len(body)/2] })
	}
	var runs sync.WaitGroup
	defer runs.Wait()
	for how, read := range w.ways() {
		healthy := w.sabotage(nil, func(int, int) bool { return false })
		w.expect(read(w.open(healthy)), m)
		requests := len(healthy.places)
		places := min(requests, maxPlaces)
		for i := range places {
			broken := i * (requests - 1) / max(places-1, 1)
			for name, fault := range faults {
				runs.Go(func() {
					w.Run(fmt.Sprintf("%s request %d %s", how, broken+1, name), func(t *testing.T) {
						r := read(w.in(t).open(w.sabotage(fault, func(place, _ int) bool { return place == broken })))
						admitted := r.err != nil || len(r.doubts) > 0 || how == "List" && !r.covered.Contains(m.At)
						if fault := r.fault(m); fault != "" && !admitted {
							t.Errorf("no error, yet %s", fault)
						}
					})
				})
			}
		}
	}
}

func tokenExpiry(w *world) {
	m := w.pay(Payment{})
	var mu sync.Mutex
	var used, revoked []string
	provider := w.open(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		token, bearer := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
		mu.Lock()
		if bearer && !slices.Contains(used, token) {
			used = append(used, token)
		}
		refused := slices.Contains(revoked, token)
		mu.Unlock()
		if refused {
			reply.WriteHeader(http.StatusUnauthorized)
		} else {
			w.fake.Handler.ServeHTTP(reply, r)
		}
	}))
	reads := func(when string, tokens int) {
		w.expect(w.lookUp(provider, m), m)
		mu.Lock()
		defer mu.Unlock()
		if len(used) != tokens {
			w.Fatalf("%s, %d tokens were used, want %d", when, len(used), tokens)
		}
	}
	reads("at first", 1)
	reads("a moment later", 1)
	w.elapsed.Add(int64(13 * time.Hour))
	reads("after the token expired", 2)
	mu.Lock()
	revoked = slices.Clone(used)
	mu.Unlock()
	reads("after the token was revoked", 3)
}

// refusals echo the credentials wherever a provider puts its message.
func refusals(w *world) {
	w.pay(Payment{})
	echo := "bad key " + strings.Join(w.Secrets, " ")
	quoted, _ := json.Marshal(echo)
	for _, body := range []string{
		echo,
		"<api-error-response><message>" + echo + "</message></api-error-response>",
		fmt.Sprintf(`{"error":%[1]s,"message":%[1]s,"error_description":%[1]s}`, quoted),
		fmt.Sprintf(`{"error":{"message":%[1]s},"errors":[{"message":%[1]s}],"status":{"statusDesc":%[1]s}}`, quoted),
	} {
		for _, status := range []int{http.StatusUnauthorized, http.StatusTeapot} {
			for how, read := range w.ways() {
				err := read(w.open(answering(status, body))).err
				if _, blamesSetup := errors.AsType[*reconcile.SetupError](err); err == nil || status == http.StatusUnauthorized && !blamesSetup {
					w.Fatalf("%s: HTTP %d gave %#v; want an error, and for 401 a *reconcile.SetupError", how, status, err)
				}
				if slices.ContainsFunc(w.Secrets, func(s string) bool { return strings.Contains(err.Error(), s) }) {
					w.Errorf("%s: a secret is in %q", how, err)
				}
			}
		}
	}
}

// clockLead reads on a machine whose clock is right, ahead and behind. The reading itself may fail.
func clockLead(w *world) {
	m := w.pay(Payment{})
	server := httptest.NewServer(w.fake.Handler)
	defer server.Close()
	for _, lead := range []time.Duration{0, 2 * time.Hour, 3 * day, -2 * time.Hour} {
		env := w.env()
		env.Now = func() time.Time { return w.now().Add(lead) }
		provider := w.openAt(server.URL, env)
		clocked, ok := provider.(reconcile.Clocked)
		if !ok {
			w.Fatal("the provider is no reconcile.Clocked")
		}
		w.lookUp(provider, m)
		if got := clocked.ClockLead(); (got-lead).Abs() > time.Second || got.Abs() > lead.Abs() {
			w.Errorf("with a clock that leads by %v, ClockLead is %v", lead, got)
		}
	}
}
