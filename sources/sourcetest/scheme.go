package sourcetest

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

const sampleRef, otherRef = "order-70707", "order-80808"

var garbage = []string{"", "{", "{}", "[]", "null", "<a>", "a=b", "\xff\x00"}

func isCannotSign(err error) bool { return errors.Is(err, sources.ErrCannotSign) }

func (w *world) scheme() sources.Scheme {
	w.Helper()
	notifying, ok := w.open(nil).(sources.Notifying)
	if !ok {
		w.Fatal("the provider has no Scheme")
	}
	return notifying.Scheme()
}

func (w *world) sign(scheme sources.Scheme, n sources.Notification, key secret.Value, at time.Time) sources.Notification {
	w.Helper()
	header, body := n.Header.Clone(), slices.Clone(n.Body)
	signed, err := scheme.Sign(n, key, at)
	if isCannotSign(err) {
		return n
	} else if err != nil {
		w.Fatalf("Sign: %v", err)
	}
	if len(header) != len(n.Header) || !bytes.Equal(body, n.Body) {
		w.Error("Sign changed its argument")
	}
	return signed
}

func signatures(w *world) {
	scheme, key := w.scheme(), w.WebhookKey
	otherKey := key[:len(key)-1] + "0"
	if otherKey == key {
		otherKey = key[:len(key)-1] + "1"
	}
	verify := func(n sources.Notification, at time.Time) error { return scheme.Verify(w.Context(), n, key, at) }
	sample := scheme.Sample(sampleRef, start)
	signed, foreign := w.sign(scheme, sample, key, start), w.sign(scheme, sample, otherKey, start)

	if err := verify(signed, start.Add(time.Second)); err != nil {
		w.Errorf("its own signature: %v", err)
	}
	if signed.Header.Get("Content-Type") == "" {
		w.Error("the notification has no Content-Type")
	}
	if err := verify(w.sign(scheme, foreign, key, start.Add(day)), start.Add(day)); err != nil {
		w.Errorf("signed again: %v", err)
	}
	if err := verify(signed, start.Add(day)); (err != nil) != w.can(SignatureAge) {
		w.Errorf("a signature of yesterday gave %v; Cannot declares SignatureAge: %v", err, !w.can(SignatureAge))
	}
	for name, n := range map[string]sources.Notification{"another key": foreign, "tampered": tampered(signed), "unsigned": sample} {
		if err := verify(n, start); !errors.Is(err, sources.ErrBadSignature) {
			w.Errorf("%s: got %v, want ErrBadSignature", name, err)
		}
	}
	for _, body := range garbage {
		if verify(sources.Notification{Header: signed.Header, Body: []byte(body)}, start) == nil {
			w.Errorf("the body %q verifies", body)
		}
	}
}

// tampered names another order, or changes one letter of an encoded body.
func tampered(n sources.Notification) sources.Notification {
	body := bytes.ReplaceAll(n.Body, []byte(sampleRef), []byte(otherRef))
	if bytes.Equal(body, n.Body) {
		middle := len(body) / 2
		body[middle+bytes.IndexAny(body[middle:], "ghijklmnopqrstuvwxy")]++
	}
	return sources.Notification{Header: n.Header, Body: body}
}

func (w *world) read(scheme sources.Scheme, n sources.Notification, at time.Time) sources.Event {
	w.Helper()
	event, err := scheme.Read(w.sign(scheme, n, w.WebhookKey, at))
	if err != nil {
		w.Fatalf("Read: %v", err)
	}
	return event
}

func events(w *world) {
	scheme := w.scheme()
	sample := scheme.Sample(sampleRef, start)
	event := w.read(scheme, sample, start)
	// Where the shop's handler collects the money, a completion leaves the payment authorized.
	if event.ID == "" || event.OrderRef != sampleRef || event.Status != reconcile.Succeeded && event.Status != reconcile.Authorized {
		w.Errorf("the sample for %s reads as %+v", sampleRef, event)
	}
	if repeat := w.read(scheme, sample, start.Add(time.Hour)); repeat.ID != event.ID {
		w.Errorf("the event %s is %s when it is sent again", event.ID, repeat.ID)
	}
	if other := w.read(scheme, scheme.Sample(otherRef, start), start); other.ID == event.ID {
		w.Errorf("the events of two orders share the id %s", event.ID)
	}
	for _, body := range garbage {
		if event, err := scheme.Read(sources.Notification{Header: sample.Header, Body: []byte(body)}); err == nil {
			w.Errorf("the body %q reads as %+v", body, event)
		}
	}
	if !scheme.Delivered(http.StatusOK) || scheme.Delivered(http.StatusNotFound) || scheme.Delivered(http.StatusInternalServerError) {
		w.Error("Delivered must take 200, and neither 404 nor 500")
	}
}

func replay(w *world) {
	w.pay(Payment{})
	m := w.pay(Payment{})
	provider := w.open(nil)
	replayer, ok := provider.(sources.Replayer)
	if !ok {
		w.Fatal("the provider is no Replayer")
	}
	r := w.lookUp(provider, m)
	w.expect(r, m)
	payment := r.byID[m.id]
	order := reconcile.Order{ID: m.OrderRef, Status: reconcile.Pending, Currency: payment.Currency, Amount: payment.Captured, CreatedAt: m.At}
	n, err := replayer.Completion(w.Context(), reconcile.Fix{Case: "C-1", Orders: []reconcile.Order{order}, Payment: payment})
	if err != nil {
		w.Fatalf("Completion: %v", err)
	}
	scheme := replayer.Scheme()
	if err := scheme.Verify(w.Context(), w.sign(scheme, n, w.WebhookKey, start), w.WebhookKey, start); err != nil {
		w.Errorf("Verify: %v", err)
	}
	if event := w.read(scheme, n, start); event.OrderRef != m.OrderRef || event.PaymentID != m.id && !slices.Contains(payment.AltIDs, event.PaymentID) {
		w.Errorf("the completion of %+v reads as %+v", m, event)
	}
	if replayer.ResendSteps() == "" {
		w.Error("ResendSteps is blank")
	}
}
