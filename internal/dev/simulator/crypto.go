package simulator

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"payrecon/internal/dev/simulator/judge"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/reconcile"
)

// qvardSettings is the second provider of a shop that takes crypto. It can only be asked about an order.
const qvardSettings = `  qvard:
    type: qvard
    api_key: ` + fakeqvard.Key + `
    base_url: http://` + qvardHost + `
    lookup_by: order_id
    paid_amount_in: currency
    signature: ` + fakeqvard.Layout + `
    webhook: {url: "http://` + shopHost + `/webhooks/qvard", secret: ` + fakeqvard.Key + `}
    fix: {via: replay}
`

// cryptoScenarios run only in a shop that takes crypto.
var cryptoScenarios = []scenario{
	{"paid in crypto", func(s *sale) {
		s.payInCryptoWithoutWebhook()
		s.deliverSoon()
		s.later(time.Hour, 5*day)
		s.book(sandbox.Shipped)
		s.agrees()
	}},
	{"lost crypto webhook", func(s *sale) { s.plantAs(s.payInCryptoWithoutWebhook()) }},
	{"lost crypto webhook, handler that ignores fixes", func(s *sale) {
		s.ignoresFixes = pick(s.random, 1, 2, 99)
		s.plantAs(s.payInCryptoWithoutWebhook())
	}},
	{"canceled just before its replay", func(s *sale) {
		s.declare(s.payInCryptoWithoutWebhook())
		s.wait(16 * time.Minute)
		s.until(s.await(pick(s.random, preparingReplay, frozen)), 3*day)
		s.book(sandbox.Cancelled)
		if s.plant("paid_after_cancel") {
			s.book(sandbox.Paid)
			s.agrees()
		}
	}},
	{"underpaid in crypto", func(s *sale) {
		s.invoice(sandbox.AwaitingPayment)
		s.held = s.part()
		s.qvard.Underpay(s.number, time.Now(), s.text(s.held))
		if s.plantAs(absent("amount_mismatch")) {
			s.completeInvoice()
			s.deliverSoon()
		}
	}},
	{"crypto that never came", func(s *sale) {
		s.invoice(sandbox.Paid)
		s.qvard.Reject(s.number)
		if s.plantAs(absent("paid_without_payment")) {
			s.book(sandbox.Cancelled)
			s.agrees()
		}
	}},
	{"paid at both providers", func(s *sale) {
		s.namesProvider = false
		s.declare(s.payInCryptoWithoutWebhook())
		s.moment()
		p := s.pay(s.price)
		s.book(sandbox.Paid)
		if s.plant("duplicate_charge") {
			s.refund(p, s.price)
			s.agrees()
		}
	}},
}

// firstCryptoSale is older than the first run, because Qvard's "not found" proves nothing until it has shown a payment.
var firstCryptoSale = scenario{"the first in crypto", func(s *sale) {
	s.invoice(sandbox.Paid)
	s.completeInvoice()
	s.agrees()
}}

// invoice places an order that is to be paid at Qvard, perhaps after a card was declined.
func (s *sale) invoice(state string) {
	s.provider = qvardName
	s.place(state)
	if !s.namesProvider && s.oneIn(2) {
		s.checkout(s.price).Decline(time.Now())
	}
	s.qvard.Create(s.number, time.Now(), s.text(s.price), s.currency)
}

func (s *sale) completeInvoice() {
	s.qvard.Complete(s.number, time.Now())
	s.held = s.price
	s.undelivered = [][]byte{fmt.Appendf(nil, `{"id":%q,"status":"completed"}`, s.number)}
}

// payInCryptoWithoutWebhook returns what is then true. An unpaid order is asked about again after a quarter of its age.
func (s *sale) payInCryptoWithoutWebhook() judge.Truth {
	s.invoice(sandbox.AwaitingPayment)
	s.later(time.Second, pick(s.random, time.Hour, 4*day))
	s.completeInvoice()
	truth := missedCompletion
	truth.Grace = time.Since(s.row.CreatedAt) / 4
	return truth
}

// interceptReplay stands between payrecon and the shop's handler for Qvard.
func (p *process) interceptReplay(_ http.ResponseWriter, r *http.Request) {
	body := must(io.ReadAll(r.Body))
	var message struct{ ID string }
	check(json.Unmarshal(body, &message))
	p.deliverFix(qvardName, message.ID, body)
}

// observedFixer notes when a replay or a hook is prepared, which no request shows.
type observedFixer struct {
	reconcile.Fixer
	p *process
}

func (l observedFixer) Prepare(ctx context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	l.p.prepares(preparingReplay)
	return l.Fixer.Prepare(ctx, fix)
}
