package simulator

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakestripe"
)

// missedCompletion is the truth between a payment's success and the webhook's arrival.
var missedCompletion = judge.Truth{Kind: "missed_completion", Fixable: true}

var orderNumber = regexp.MustCompile(`_id":"(\d+)"`) // order_id or client_reference_id

// interceptWebhook stands between Stripe and the shop's handler, and tells Stripe that all went well.
func (w *world) interceptWebhook(_ http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	p, resent := r.Context().Value(processKey{}).(*process)
	number := orderNumber.FindSubmatch(body)
	if number == nil {
		if resent {
			w.locked(func() { w.judge.Forbidden("an event that names no order: " + string(body)) })
		}
		return
	}
	if s := w.sales[string(number[1])]; resent {
		p.deliverFix(stripeName, s.number, body)
	} else if s.provider == stripeName {
		s.undelivered = append(s.undelivered, body) // The sale's scenario is the caller, and holds the lock.
	}
}

func (p *process) deliverFix(provider, number string, body []byte) {
	var by judge.Sender
	p.withOwnLock(func() {
		by = p.seen
		by.Unread = p.unread
	})
	p.locked(func() {
		if s := p.sales[number]; s == nil || s.provider != provider {
			p.judge.Forbidden("a completion that " + provider + " never had: " + string(body))
		} else {
			s.receiveFix(body, by)
		}
	})
}

func (s *sale) receiveFix(body []byte, by judge.Sender) {
	s.totals.Fixes++
	switch arrival := s.judge.Fix(s.history, by); {
	case arrival == judge.Outdated:
		s.totals.Outdated++
	case arrival == judge.Misled:
		s.totals.Misled++
	case s.ignoresFixes > 0:
		s.ignoresFixes--
	case s.lag > 0:
		time.AfterFunc(s.lag, func() {
			s.locked(func() {
				if s.ctx.Err() == nil && s.truth.Fixable {
					s.receive(body)
				}
			})
		})
	default:
		s.receive(body)
	}
}

// deliver hands the shop the sale's webhooks, in any order and some of them twice.
func (s *sale) deliver() {
	s.Shuffle(len(s.undelivered), func(a, b int) { s.undelivered[a], s.undelivered[b] = s.undelivered[b], s.undelivered[a] })
	for _, body := range s.undelivered {
		s.receive(body)
		if s.oneIn(8) {
			s.receive(body)
		}
	}
	s.undelivered = nil
}

// receive runs the shop's handler, and reads from the shop what it did.
func (s *sale) receive(body []byte) {
	if s.provider == bankName {
		s.complete()
		return
	}
	r := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(body))
	r.Header.Set("Stripe-Signature", fakestripe.Sign(fakestripe.WebhookSecret, time.Now(), body))
	r.Header.Set("X-Qvard-Signature", fakeqvard.Sign(fakeqvard.Key, time.Now(), body))
	s.handlers[s.provider].ServeHTTP(httptest.NewRecorder(), r)
	s.row = must(s.shop.Order(s.t.Context(), s.number))
	if s.row.State == sandbox.Paid && s.truth.Kind == missedCompletion.Kind {
		s.agrees()
	}
}
