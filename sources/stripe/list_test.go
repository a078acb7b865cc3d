package stripe

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
)

func TestListingCostsPagesNotPayments(t *testing.T) {
	s := start(t)
	for i := range 300 {
		s.Pay(lastNight.From.Add(-time.Minute), 100, "eur", fake.Checkout(fmt.Sprint("old", i)))
	}
	p := open(t, s.URL, "order_id: client_reference_id")
	if got := list(t, p, lastNight); len(got) != 0 || len(s.Requests()) > 6 {
		t.Errorf("a quiet night gave %d payments in %d requests", len(got), len(s.Requests()))
	}
	want := map[string]string{}
	for i := range 150 {
		ref := fmt.Sprint(i)
		want[s.Create(lastNight.From.Add(-time.Minute), 100, "eur", fake.Checkout(ref)).Succeed(today).Refund(today, 10).ID()] = ref
		want[s.Pay(today, 100, "eur").ID()] = ""
	}
	s.ResetLogs()
	got := list(t, p, lastNight)
	for id, ref := range want {
		if payment, ok := got[id]; !ok || payment.OrderRef != ref {
			t.Fatalf("%s: got %+v, want order %q", id, payment, ref)
		}
	}
	if len(s.Requests()) > 120 {
		t.Errorf("300 payments took %d requests", len(s.Requests()))
	}
}

func TestOnlyAndConnect(t *testing.T) {
	s := start(t)
	shop := s.Connected("acct_1")
	ours := shop.Pay(today, 100, "eur", fake.Description("1"), fake.Metadata("site", "a"))
	viaSession := shop.Pay(today, 100, "eur", fake.SessionMetadata("site", "a"), fake.SessionMetadata("Order #", "2"))
	theirs := shop.Pay(today, 100, "eur", fake.Description("1"), fake.Metadata("site", "b"))
	s.Pay(today, 100, "eur")
	p := open(t, s.URL, `account: acct_1, only: {metadata.site: a}, order_id: ["metadata.Order #", description]`)
	got := list(t, p, lastNight)
	if len(got) != 3 || got[ours.ID()].Excluded || got[viaSession.ID()].Excluded || !got[theirs.ID()].Excluded {
		t.Errorf("got %+v", got)
	}
	if link := got[ours.ID()].Link; link != "https://dashboard.stripe.com/acct_1/payments/"+ours.ID() || got[ours.ID()].OrderRef != "1" {
		t.Errorf("got %+v", got[ours.ID()])
	}
	again, _ := look(t, p, forIDs(viaSession.ChargeID()))
	if one := again[viaSession.ID()]; one.Excluded || one.OrderRef != "2" || !slices.Contains(one.AltIDs, viaSession.SessionID()) {
		t.Errorf("looked up %+v", one)
	}
}

func TestAWindowBeyondTheEventLogHasItsRefunds(t *testing.T) {
	s := start(t)
	refunded := s.Pay(march, 100, "eur").Refund(now.AddDate(0, 0, -40), 100)
	listing, err := open(t, s.URL, "").List(t.Context(), reconcile.ListRequest{Window: reconcile.Window{From: now.AddDate(0, 0, -45), To: now}})
	if err != nil || byPaymentID(listing.Payments)[refunded.ID()].Status != reconcile.Refunded {
		t.Errorf("got %+v, %v", listing, err)
	}
}

func TestUnreadListIsAnError(t *testing.T) {
	s := start(t)
	for range 150 {
		s.Pay(today, 100, "eur")
	}
	request := reconcile.ListRequest{Window: lastNight}
	for name, hook := range map[string]fake.Hook{
		"a later page fails": func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Stripe-Should-Retry", "false")
			return r.URL.Query().Has("starting_after") && fake.Fail(w, 500)
		},
		"not a list": func(w http.ResponseWriter, _ *http.Request) bool { _, _ = w.Write([]byte("{}")); return true },
	} {
		s.SetHook(hook)
		if _, err := open(t, s.URL, "").List(t.Context(), request); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
	s.SetHook(nil)
	_, err := open(t, s.URL, "api_key: rk_live_wrongKey").List(t.Context(), request)
	if _, ok := errors.AsType[*reconcile.SetupError](err); !ok {
		t.Errorf("a wrong key gave %v", err)
	}
}
