package braintree

import (
	"sync"
	"testing"
	"time"

	fake "payrecon/internal/sandbox/fakebraintree"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	const lowCap = 120
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			server := fake.Start(fake.Options{ResultCap: lowCap, Now: now})
			t.Cleanup(server.Close)
			var sales sync.Map
			return sourcetest.Fake{
				Handler: server.Config.Handler,
				Pay: func(p sourcetest.Payment) string {
					sale := server.Charge(p.At, fake.Sale{OrderID: p.OrderRef, Amount: p.Amount, Currency: p.Currency}, fake.Paid...)
					sales.Store(sale.ID, sale)
					return sale.ID
				},
				Refund: func(id string, p sourcetest.Payment) {
					sale, _ := sales.Load(id)
					sale.(*fake.Transaction).Refund(p.At, p.Amount)
				},
				Trade: func(at time.Time) sourcetest.Trade {
					hold := server.Charge(at, fake.Sale{OrderID: "7", Amount: "50.00", Currency: "EUR"}, "AUTHORIZED")
					hold.CapturePart(at, "20.00").Dispute(at, "CHARGEBACK", "20.00").Become(at, "LOST")
					subscription := server.Subscribe(at, fake.Sale{Amount: "9.00", Currency: "EUR"}, 0)
					subscription.Renew(fake.Paid...)
					return sourcetest.Trade{Subscription: subscription.ID}
				},
			}
		},
		Open: func(url string, env sources.Env) (reconcile.Provider, error) {
			provider := must(settingsFor(url).Open(env)).(*Provider)
			provider.resultCap = lowCap
			return provider, nil
		},
		Secrets: []string{fake.PrivateKey}, WebhookKey: fake.PrivateKey,
		Currencies: []string{"USD", "JPY", "KWD"}, PageSize: pageSize, Cap: lowCap,
		PaidStatus: `"SUBMITTED_FOR_SETTLEMENT"`, UnknownStatus: `"LEVITATING"`,
		Cannot: map[sourcetest.Case]string{
			sourcetest.Tokens:       "every request carries the keys",
			sourcetest.SignatureAge: "a signature has no time",
			sourcetest.Replay:       "a card sale has no webhook",
		},
	})
}
