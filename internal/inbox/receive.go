package inbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"payrecon/internal/secret"
	"payrecon/internal/store"
	"payrecon/sources"
)

const (
	maxBodyBytes   = 1 << 20
	maxHeaderBytes = 16 << 10
	maxConnections = 256
	headerWithin   = 5 * time.Second
	bodyWithin     = 15 * time.Second
	idleFor        = 30 * time.Second
	// Adyen waits 10 s for an answer, the least of the providers that say.
	verifyWithin, storeWithin = 4 * time.Second, 5 * time.Second

	// Anyone can send a request that is rejected, so a large one is not kept.
	maxRejectedBytes = 64 << 10
	maxFieldBytes    = 500

	// forwardedHeader marks a delivery, which an inbox must never acknowledge in the shop's place.
	forwardedHeader = "Payrecon-Inbox"
	// wrongLoginHeader stands in a kept request for the credentials, which are never stored.
	wrongLoginHeader = "Payrecon-Wrong-Login"
)

// Limit sets the limits of a server that faces the internet.
func Limit(server *http.Server) {
	server.MaxHeaderBytes = maxHeaderBytes
	server.ReadHeaderTimeout = headerWithin
	server.ReadTimeout = bodyWithin
	server.WriteTimeout, server.IdleTimeout = bodyWithin+verifyWithin+2*storeWithin, idleFor
	var open atomic.Int64
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			open.Add(-1)
		} else if state == http.StateNew && open.Add(1) > maxConnections {
			_, _ = io.WriteString(conn, "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 5\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
			_ = conn.Close()
		}
	}
}

// Handler serves POST /webhooks/NAME, and a health check for a load balancer.
func (in *Inbox) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, r := range in.routes {
		// A redirect would be a failure to the provider.
		mux.HandleFunc("POST /webhooks/"+r.name, r.receive)
		mux.HandleFunc("POST /webhooks/"+r.name+"/{$}", r.receive)
	}
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	return mux
}

func (r *Route) receive(w http.ResponseWriter, request *http.Request) {
	if request.Header.Get(forwardedHeader) != "" {
		r.in.Log.Error("webhook.url leads back to the inbox; give the address of the shop's own handler", "provider", r.name)
		http.Error(w, "this is the inbox, not the shop", http.StatusNotFound)
		return
	}
	var read bytes.Buffer
	var err error
	if request.ContentLength <= maxBodyBytes {
		read.Grow(int(request.ContentLength) + bytes.MinRead)
		_, err = read.ReadFrom(http.MaxBytesReader(w, request.Body, maxBodyBytes))
	}
	body := read.Bytes()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || request.ContentLength > maxBodyBytes {
		http.Error(w, "the body is larger than 1 MiB", http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "the body did not arrive", http.StatusRequestTimeout)
		return
	}

	n, now := sources.Notification{Header: keptHeaders(request.Header), Body: body}, r.in.Now()
	if !r.hasBasicAuth(request) {
		n.Header.Set(wrongLoginHeader, "yes")
	}
	if err := r.verify(request.Context(), n, now); err != nil {
		e := r.rejection(n, now, err)
		if len(body) <= maxRejectedBytes {
			_ = r.in.keep([]*Event{e}) // the answer is a failure either way
		}
		switch {
		case errors.Is(err, errWrongLogin):
			w.Header().Set("WWW-Authenticate", `Basic realm="webhooks"`)
			http.Error(w, "the user name or password is wrong", http.StatusUnauthorized)
		case e.Signature == store.BadSignature:
			http.Error(w, "the signature is wrong", http.StatusBadRequest)
		default:
			http.Error(w, "the signature could not be checked; try again", http.StatusServiceUnavailable)
		}
		return
	}
	events := r.events(n, now)
	if r.in.keep(events) != nil {
		http.Error(w, "the event could not be stored; try again", http.StatusServiceUnavailable)
		return
	}
	if err := r.queueResends(request.Context(), events); err != nil {
		r.in.Log.Error("a repeated notification could not be checked, and was turned away", "provider", r.name, "error", r.in.Redact(err.Error()))
		http.Error(w, "the event was delivered before, and whether it is needed again could not be checked; try again", http.StatusServiceUnavailable)
		return
	}
	select {
	case r.wake <- struct{}{}:
	default:
	}
	_, _ = io.WriteString(w, r.Acknowledgement)
}

// keptHeaders leaves out credentials, and whatever a proxy added.
func keptHeaders(all http.Header) http.Header {
	kept := http.Header{}
	for name, values := range all {
		if name == "Content-Type" || name == "User-Agent" || strings.HasSuffix(name, "-Signature") || strings.HasPrefix(name, "Paypal-") {
			kept[name] = values
		}
	}
	return kept
}

// hasBasicAuth requires the credentials that deliveries carry. Otherwise anyone's request would reach the shop with them.
func (r *Route) hasBasicAuth(request *http.Request) bool {
	if r.webhook.Username == "" {
		return true
	}
	username, password, _ := request.BasicAuth()
	got, want := sha256.Sum256([]byte(username+":"+password)), sha256.Sum256([]byte(r.webhook.Username+":"+string(r.webhook.Password)))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

var errWrongLogin = errors.New("its basic authentication was not webhook.username and webhook.password; " +
	"once they agree, the provider's next try is taken, and `payrecon inbox retry --force` takes this one on its signature alone")

// verify calls a signature bad only if every secret says so.
func (r *Route) verify(ctx context.Context, n sources.Notification, at time.Time) (verdict error) {
	if r.webhook.Username != "" && n.Header.Get(wrongLoginHeader) != "" {
		return errWrongLogin
	}
	ctx, cancel := context.WithTimeout(ctx, verifyWithin)
	defer cancel()
	for _, key := range r.accepted {
		err := r.verifyWith(ctx, n, key, at)
		if err == nil {
			return nil
		}
		if verdict == nil || !errors.Is(err, sources.ErrBadSignature) {
			verdict = err
		}
	}
	return verdict
}

// verifyWith also checks the parts as they will be signed anew, since JSON with a repeated member reads differently once it is split.
func (r *Route) verifyWith(ctx context.Context, n sources.Notification, key secret.Value, at time.Time) error {
	if err := r.scheme.Verify(ctx, n, key, at); err != nil || r.Split == nil {
		return err
	}
	for _, single := range r.Split(n) {
		if err := r.scheme.Verify(ctx, single, key, at); err != nil {
			return err
		}
	}
	return nil
}

// events are those of a verified request. One that cannot be parsed is still delivered.
func (r *Route) events(n sources.Notification, now time.Time) (events []*Event) {
	singles := []sources.Notification{n}
	if r.Split != nil {
		singles = r.Split(n)
	}
	for _, single := range singles {
		e := r.read(single, now)
		if e.ID == "" || len(e.ID) >= maxFieldBytes {
			e.ID = fmt.Sprintf("sha256:%x", sha256.Sum256(single.Body))
		}
		e.Key = e.ID
		e.Signature = store.ValidSignature
		e.State = store.Waiting
		e.Due = now
		events = append(events, e)
	}
	return events
}

func (r *Route) rejection(n sources.Notification, now time.Time, why error) *Event {
	e := r.read(n, now)
	e.Key = fmt.Sprintf("rejected:%x", sha256.Sum256(fmt.Appendf(nil, "%q %s", n.Header, n.Body)))
	r.reject(e, why)
	return e
}

func (r *Route) reject(e *Event, why error) {
	e.State = store.Rejected
	e.Signature = store.BadSignature
	e.LastError = clip(r.in.Redact(why.Error()))
	if !errors.Is(why, sources.ErrBadSignature) && !errors.Is(why, errWrongLogin) {
		e.Signature, e.LastError = store.UncheckedSignature, "the signature could not be checked: "+e.LastError
	}
}

func (r *Route) read(n sources.Notification, now time.Time) *Event {
	parsed, _ := r.scheme.Read(n) // what cannot be read is left blank
	parsed.ID = clip(parsed.ID)
	parsed.Type = clip(parsed.Type)
	parsed.PaymentID = clip(parsed.PaymentID)
	parsed.OrderRef = clip(parsed.OrderRef)
	if year := parsed.At.Year(); year < 1971 || year > 9000 {
		parsed.At = time.Time{}
	}
	return &Event{Provider: r.name, Event: parsed, ReceivedAt: now, Payload: &n}
}

func clip(text string) string { return text[:min(len(text), maxFieldBytes)] }

func typeOf(e *Event) string { return cmp.Or(e.Type, "notification") }
