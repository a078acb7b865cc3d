package stripe

import (
	"testing"

	"payrecon/reconcile"
	"payrecon/sources"
)

func TestTheEventIsChosenByHandlerOrderAndPayment(t *testing.T) {
	t.Parallel()
	var all []*event
	for _, eventType := range []string{chargeSucceeded, intentSucceeded, sessionCompleted} {
		all = append(all, &event{Type: eventType})
		all[len(all)-1].Data.Object = subject{Captured: true, PaymentStatus: "paid"}
	}
	for _, c := range []struct {
		handler              sources.Handler
		status, method, want string
		session              bool
	}{
		{sources.UnknownHandler, "pending", "card", sessionCompleted, true},
		{sources.UnknownHandler, "pending", "sepa_debit", intentSucceeded, false},
		{sources.UnknownHandler, "wc-on-hold", "sepa_debit", chargeSucceeded, false},
		{sources.WooCommerce, "wc-on-hold", "sepa_debit", chargeSucceeded, true},
		{sources.WooCommerce, "wc-on-hold", "boleto", intentSucceeded, false},
		{sources.WooCommerce, "wc-pending", "sepa_debit", intentSucceeded, false},
		{sources.WooCommerce, "wc-pending", "card", sessionCompleted, true},
		{sources.PaymentPlugins, "wc-on-hold", "sepa_debit", intentSucceeded, false},
		{sources.Medusa, "pending", "card", intentSucceeded, true},
	} {
		fix := reconcile.Fix{Orders: []reconcile.Order{{RawStatus: c.status}}, Payment: reconcile.Payment{Method: c.method}}
		events := all[:2]
		if c.session {
			events, fix.Payment.AltIDs = all, []string{"cs_1"}
		}
		if got := completionFor(c.handler, &fix).matching(events)[0].Type; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnEventThatChangedNothingIsFollowedByTheNext(t *testing.T) {
	t.Parallel()
	events := []*event{{object: object{ID: "a"}}, {object: object{ID: "b"}}, {object: object{ID: "c"}}}
	for _, c := range []struct {
		last string
		sent bool
		want string
	}{{"", false, "a"}, {"", true, "a"}, {"gone", true, "a"}, {"a", true, "b"}, {"b", true, "c"}, {"c", true, "a"}, {"b", false, "b"}} {
		if got := next(events, &reconcile.Fix{LastEvent: c.last, LastSent: c.sent}).ID; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
