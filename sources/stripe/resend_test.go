package stripe

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
)

func addEndpoint(t *testing.T, s *fake.Server, events ...string) *fake.Endpoint {
	shop := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(shop.Close)
	return s.AddEndpoint(shop.URL, events...)
}

func fixer(t *testing.T, p *Provider) reconcile.Fixer {
	t.Helper()
	f, err := p.Resender()
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestResendsOneCompletionOrSaysWhyNot(t *testing.T) {
	lost, checkout := fake.LostWebhooks(), fake.Checkout("7")
	retried := func(a *fake.Account) *fake.Payment {
		return a.Create(today, 100, "eur", lost, checkout).Decline(today).Succeed(today)
	}
	debit := func(a *fake.Account) *fake.Payment {
		return a.Create(lastWeek, 100, "eur", lost, checkout).Process(lastWeek).Succeed(today)
	}
	for name, c := range map[string]struct {
		pay                        func(*fake.Account) *fake.Payment
		subscribed                 []string
		event, account, endpointID string
		disabled                   bool
		want                       string
	}{
		"checkout first":  {pay: retried, want: "resent checkout.session.completed"},
		"connect":         {pay: retried, account: "acct_1", want: "resent checkout.session.completed"},
		"as subscribed":   {pay: retried, subscribed: []string{"payment_intent.succeeded"}, want: "resent payment_intent.succeeded"},
		"as configured":   {pay: retried, event: "charge.succeeded", want: "resent charge.succeeded"},
		"late settlement": {pay: debit, want: "resent checkout.session.async_payment_succeeded"},
		"only unpaid":     {pay: debit, subscribed: []string{"checkout.session.completed"}, want: "refused: Stripe has no checkout.session.completed"},
		"not subscribed":  {pay: retried, subscribed: []string{"charge.refunded"}, want: "does not subscribe"},
		"disabled":        {pay: retried, disabled: true, want: "is disabled"},
		"unknown":         {pay: retried, endpointID: "we_gone", want: "refused: Stripe has no webhook endpoint"},
		"too old":         {pay: func(a *fake.Account) *fake.Payment { return a.Pay(march, 100, "eur", lost) }, want: "older than the 30 days"},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t)
			endpoint, account := addEndpoint(t, s, c.subscribed...), s.Account
			if c.disabled {
				s.DisableEndpoint(endpoint)
			}
			if c.account != "" {
				account = s.Connected(c.account)
			}
			if c.endpointID == "" {
				c.endpointID = endpoint.ID
			}
			id := c.pay(account).ID()
			p := open(t, s.URL, fmt.Sprintf("account: %q, fix: {webhook_endpoint: %s, event: %q}", c.account, c.endpointID, c.event))
			payments, _ := look(t, p, forIDs(id))
			delivery, err := fixer(t, p).Prepare(t.Context(), reconcile.Fix{Payment: payments[id]})
			got, sends := delivery.What, 0
			if refusal, ok := errors.AsType[*reconcile.RefusedError](err); ok {
				got, err = "refused: "+refusal.Reason, nil
			} else if err == nil {
				sends, err = 1, delivery.Send(t.Context(), "key-1")
			}
			requests := s.Requests()
			if err != nil || !strings.Contains(got, c.want) || len(s.Resends()) != sends || sends == 1 && requests[len(requests)-1].Idempotency != "key-1" {
				t.Errorf("got %q, %v and %d resends; want %q", got, err, len(s.Resends()), c.want)
			}
		})
	}
}

func TestManyFixesShareTheEventLog(t *testing.T) {
	s := start(t)
	p := open(t, s.URL, "fix: {webhook_endpoint: "+addEndpoint(t, s, "payment_intent.succeeded").ID+"}")
	for range 300 {
		s.Create(lastWeek, 100, "eur", fake.LostWebhooks()).Process(lastWeek).Succeed(today)
	}
	f := fixer(t, p)
	payments := list(t, p, reconcile.Window{From: lastWeek, To: lastWeek.Add(time.Hour)})
	s.ResetLogs()
	var fixes sync.WaitGroup
	for _, payment := range payments {
		fixes.Go(func() {
			if _, err := f.Prepare(t.Context(), reconcile.Fix{Payment: payment}); err != nil {
				t.Error(err)
			}
		})
	}
	fixes.Wait()
	if pages := len(s.Requests()) - len(payments); len(payments) != 300 || pages > 30 {
		t.Errorf("%d fixes read %d pages of events", len(payments), pages)
	}
}
