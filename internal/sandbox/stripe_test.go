package sandbox

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

func TestOnlyCollectedMoneyMarksAnOrderPaid(t *testing.T) {
	type payment = *fakestripe.Payment
	order := fakestripe.Order("1042")
	succeed := func(p payment) { p.Succeed(noon) }
	capture := func(p payment) { p.Capture(noon, 10000) }
	for name, c := range map[string]struct {
		options []fakestripe.Option
		first   func(payment, time.Time) payment
		collect func(payment)
	}{
		"declined card":     {[]fakestripe.Option{order}, payment.Decline, succeed},
		"hold":              {[]fakestripe.Option{order}, payment.Authorize, capture},
		"bare hold":         {[]fakestripe.Option{order, fakestripe.BareCharge()}, payment.Authorize, capture},
		"debit by Checkout": {[]fakestripe.Option{fakestripe.Checkout("1042"), fakestripe.Method("sepa_debit")}, payment.Process, succeed},
	} {
		t.Run(name, func(t *testing.T) {
			shop, stripe := connect(t)
			p := c.first(stripe.Create(noon, 10000, "eur", c.options...), noon)
			if got := order1042(t, shop); got.State != AwaitingPayment {
				t.Fatalf("before the money came: %+v", got)
			}
			c.collect(p)
			if got := order1042(t, shop); got.State != Paid || got.StripeID != p.ID() {
				t.Errorf("after %s was collected: %+v", p.ID(), got)
			}
		})
	}
}

func TestStripeSignatures(t *testing.T) {
	const body = `{"type":"payment_intent.succeeded","data":{"object":{"id":"pi_1","metadata":{"order_id":"1042"}}}}`
	genuine := fakestripe.Sign("whsec_a", noon, []byte(body))
	for name, c := range map[string]struct {
		signature string
		accepted  bool
	}{
		"genuine":       {genuine, true},
		"during a roll": {strings.Replace(genuine, ",", ",v1=00,", 1), true},
		"none":          {"", false},
		"other secret":  {fakestripe.Sign("whsec_b", noon, []byte(body)), false},
		"other body":    {fakestripe.Sign("whsec_a", noon, nil), false},
		"old":           {fakestripe.Sign("whsec_a", noon.Add(-301*time.Second), []byte(body)), false},
	} {
		shop, _ := connect(t)
		request, reply := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Stripe-Signature", c.signature)
		shop.StripeHandler("whsec_a").ServeHTTP(reply, request)
		if state := order1042(t, shop).State; (reply.Code == http.StatusOK) != c.accepted || (state == Paid) != c.accepted {
			t.Errorf("%s: answered %d and left the order %s", name, reply.Code, state)
		}
	}
}
