package sandbox

import (
	"net/http"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakestripe"
)

// connect returns a shop with the unpaid order 1042, and a Stripe that delivers the event types to it.
func connect(t *testing.T, eventTypes ...string) (*Shop, *fakestripe.Server) {
	t.Helper()
	shop := openShop(t, "sqlite:shop.db")
	check(t, shop.Add(t.Context(), Order{Number: "1042", State: AwaitingPayment, Total: "100.00", Currency: "EUR", CreatedAt: yesterday}))
	stripe := fakestripe.New(fakestripe.Options{Now: clock, Webhooks: fakestripe.Direct(shop.StripeHandler(fakestripe.WebhookSecret))})
	stripe.AddEndpoint("http://127.0.0.1/stripe", eventTypes...)
	return shop, stripe
}

func order1042(t *testing.T, shop *Shop) Order {
	t.Helper()
	order, err := shop.Order(t.Context(), "1042")
	check(t, err)
	return order
}

func TestBehaviours(t *testing.T) {
	for name, c := range map[string]struct {
		behaviour          Behaviour
		status             int
		atOnce, afterwards string
	}{
		"works":        {Works, http.StatusOK, Paid, Paid},
		"ignores":      {Ignores, http.StatusOK, AwaitingPayment, AwaitingPayment},
		"fails":        {Fails, http.StatusInternalServerError, AwaitingPayment, AwaitingPayment},
		"applies late": {AppliesLate, http.StatusOK, AwaitingPayment, Paid},
	} {
		t.Run(name, func(t *testing.T) {
			shop, stripe := connect(t, "payment_intent.succeeded")
			shop.SetBehaviour(c.behaviour)
			stripe.Pay(noon, 10000, "eur", fakestripe.Order("1042"))
			status, atOnce := stripe.Deliveries()[0].Status, order1042(t, shop).State
			check(t, shop.CatchUp(t.Context()))
			if afterwards := order1042(t, shop).State; status != c.status || atOnce != c.atOnce || afterwards != c.afterwards {
				t.Errorf("answered %d, then %s, then %s; want %+v", status, atOnce, afterwards, c)
			}
		})
	}
}

func TestApplyAfterCatchesUpByItself(t *testing.T) {
	shop, stripe := connect(t)
	shop.ApplyAfter(time.Millisecond)
	stripe.Pay(noon, 10000, "eur", fakestripe.Checkout("1042"))
	for deadline := time.Now().Add(time.Minute); order1042(t, shop).State != Paid; time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the order never turned paid")
		}
	}
}
