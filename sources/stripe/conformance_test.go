package stripe

import (
	"strings"
	"sync"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakestripe"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	// Stripe counts ISK in hundredths, although it has no decimals.
	decimals := map[string]int32{"EUR": 2, "JPY": 0, "ISK": 2, "HUF": 2, "KWD": 3}
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			server := fake.New(fake.Options{Now: now})
			var payments sync.Map
			return sourcetest.Fake{
				Handler: server,
				Pay: func(p sourcetest.Payment) string {
					payment := server.Pay(p.At, p.Minor(decimals[p.Currency]), strings.ToLower(p.Currency), fake.Order(p.OrderRef))
					payments.Store(payment.ID(), payment)
					return payment.ID()
				},
				Refund: func(id string, p sourcetest.Payment) {
					payment, _ := payments.Load(id)
					payment.(*fake.Payment).Refund(p.At, p.Minor(decimals[p.Currency]))
				},
				Trade: func(at time.Time) sourcetest.Trade {
					server.Pay(at, 5000, "eur", fake.Checkout("7")).Dispute(at, 5000, at).LoseDispute(at)
					subscription := server.Subscribe(at, 900, "eur")
					subscription.Bill(at, at.AddDate(0, 1, 0)).Succeed(at).Refund(at, 100)
					return sourcetest.Trade{Subscription: subscription.ID(), Payout: server.PayOut(at.Add(time.Hour), "eur").Reconcile(at.Add(time.Hour)).ID()}
				},
			}
		},
		Open: func(baseURL string, env sources.Env) (reconcile.Provider, error) {
			settings := Defaults().(*Settings)
			settings.APIKey, settings.BaseURL, settings.RateLimit = fake.LiveKey, baseURL, 1000
			return settings.Open(env)
		},
		Secrets:    []string{fake.LiveKey},
		WebhookKey: fake.WebhookSecret,
		Currencies: []string{"EUR", "JPY", "ISK", "HUF", "KWD"},
		PageSize:   pageSize,
		PaidStatus: `"succeeded"`, UnknownStatus: `"levitating"`,
		Cannot: map[sourcetest.Case]string{
			sourcetest.Caps:   "Stripe's lists have no cap",
			sourcetest.Tokens: "Stripe's keys do not expire",
		},
	})
}
