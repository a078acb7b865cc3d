package fakestripe

import (
	"slices"
	"strings"
	"testing"
)

func TestLives(t *testing.T) {
	const declined = "charge.failed payment_intent.payment_failed"
	for name, c := range map[string]struct {
		options []Option
		live    func(*Payment)
		intent  string // assertions on the intent, where charge. is its latest charge
		events  string // the last ones, oldest first
	}{
		"abandoned": {nil, func(*Payment) {}, "status=requires_payment_method latest_charge=null", "payment_intent.created"},
		"declined": {nil, func(p *Payment) { p.Decline(noon) },
			"status=requires_payment_method last_payment_error.code=card_declined charge.status=failed", declined},
		"second attempt": {nil, func(p *Payment) { p.Decline(noon).Succeed(noon) },
			"amount_received=100 last_payment_error=null charge.status=succeeded", declined + " charge.succeeded payment_intent.succeeded"},
		"bounced debit": {[]Option{Checkout("1"), Method("sepa_debit")}, func(p *Payment) { p.Process(noon).Decline(noon) },
			"amount_received=0 charge.payment_method_details.type=sepa_debit",
			"payment_intent.processing checkout.session.completed " + declined + " checkout.session.async_payment_failed"},
		"partial capture": {nil, func(p *Payment) { p.Authorize(noon).Capture(noon, 80) },
			"amount_received=80 amount_capturable=0 charge.amount_captured=80 charge.amount_refunded=0",
			"payment_intent.amount_capturable_updated charge.captured payment_intent.succeeded"},
		"old partial capture": {[]Option{BeforeBasil()}, func(p *Payment) { p.Authorize(noon).Capture(noon, 80) },
			"amount_received=80 charge.amount_refunded=20 charge.refunded=false charge.refunds.data.0.amount=20",
			"charge.refunded charge.captured payment_intent.succeeded"},
		"lapsed hold": {nil, func(p *Payment) { p.Authorize(noon).Expire(noon) },
			"status=canceled cancellation_reason=expired charge.captured=false", "charge.expired payment_intent.canceled"},
		"refunded": {nil, func(p *Payment) { p.Succeed(noon).Refund(noon, 30).StartRefund(noon, 70) },
			"status=succeeded charge.refunded=true charge.refunds.data.0.status=pending", "refund.created charge.refunded"},
		"failed refund": {nil, func(p *Payment) { p.Succeed(noon).Refund(noon, 100).FailRefund(noon) },
			"charge.refunded=false charge.amount_refunded=0 charge.refunds.data.0.status=failed", "refund.failed charge.refund.updated"},
		"lost dispute": {nil, func(p *Payment) { p.Succeed(noon).Dispute(noon, 100, noon).LoseDispute(noon) },
			"status=succeeded charge.disputed=true", "charge.dispute.created charge.dispute.funds_withdrawn charge.dispute.closed"},
	} {
		t.Run(name, func(t *testing.T) {
			s := New(Options{Now: atNoon})
			p := s.Create(noon, 100, "eur", c.options...)
			c.live(p)
			get(s, "payment_intents/"+p.ID()+"?expand[]=latest_charge.refunds").
				want(t, strings.Fields(strings.ReplaceAll(c.intent, "charge.", "latest_charge."))...)
			events := strings.Fields(get(s, "events?limit=100").column("type"))
			slices.Reverse(events)
			if got := strings.Join(events, " "); !strings.HasSuffix(got, c.events) {
				t.Errorf("events are %s; want them to end with %s", got, c.events)
			}
		})
	}
}

func TestCheckoutKeepsItsMetadataAndMakesItsIntentLate(t *testing.T) {
	s := New(Options{})
	p := s.Create(noon, 100, "eur", Checkout("1042"), SessionMetadata("cart", "9"))
	get(s, "checkout/sessions").want(t, "data.0.status=open", "data.0.payment_intent=null")
	get(s, "payment_intents").want(t, "data=[]")
	p.Succeed(noon)
	get(s, "checkout/sessions?expand[]=data.payment_intent&payment_intent="+p.ID()).want(t,
		"data.0.payment_status=paid", "data.0.client_reference_id=1042", "data.0.metadata.cart=9", "data.0.payment_intent.metadata={}")
}

func TestBareChargeShowsNoIntent(t *testing.T) {
	s := New(Options{Now: atNoon})
	p := s.Pay(noon, 100, "eur", BareCharge())
	get(s, "charges/"+p.ID()).want(t, "payment_intent=null", "captured=true")
	get(s, "payment_intents").want(t, "data=[]")
	same(t, "events", get(s, "events").column("type"), "charge.succeeded")
}

func TestDisputeOutcomes(t *testing.T) {
	s := New(Options{})
	s.Pay(noon, 100, "eur").Inquiry(noon, 100, noon).WinDispute(noon).Dispute(noon, 90, noon).AnswerDispute(noon).WinDispute(noon)
	get(s, "disputes").want(t, "data.1.status=warning_closed", "data.1.balance_transactions=[]", "data.0.status=won",
		"data.0.evidence_details.due_by=1772452800", "data.0.balance_transactions.0.amount=-90", "data.0.balance_transactions.1.amount=90")
}
