package paypal

import (
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/sourcetest"
)

func open(baseURL string, env sources.Env) (reconcile.Provider, error) {
	s := Defaults().(*Settings)
	s.ClientID, s.ClientSecret, s.BaseURL, s.RateLimit = fakepaypal.ClientID, fakepaypal.ClientSecret, baseURL, 5000
	return s.Open(env)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	const lowCap = 1100
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			account, captures := fakepaypal.New(fakepaypal.Options{Now: now, Cap: lowCap}), map[string]*fakepaypal.Capture{}
			return sourcetest.Fake{
				Handler: account,
				Pay: func(p sourcetest.Payment) string {
					c := account.Pay(fakepaypal.Purchase{At: p.At, Amount: p.Amount, Currency: p.Currency, Invoice: p.OrderRef})
					captures[c.ID] = c
					return c.ID
				},
				Refund: func(id string, p sourcetest.Payment) { captures[id].Refund(p.At, p.Amount) },
				Trade: func(at time.Time) sourcetest.Trade {
					account.Pay(fakepaypal.Purchase{At: at, Amount: "50.00", Currency: "EUR", Invoice: "7"}).Dispute(at).Resolve(at, "RESOLVED_BUYER_FAVOUR")
					subscription := account.Subscribe(at, account.AddPlan("9.00", 0))
					subscription.Bill(at, "COMPLETED")
					return sourcetest.Trade{Subscription: subscription.ID, Payout: account.Withdraw(at, "20.00", "EUR", "S").ID}
				},
			}
		},
		Open: open, Secrets: []string{fakepaypal.ClientSecret}, WebhookKey: fakepaypal.WebhookID,
		Currencies: []string{"EUR", "JPY", "HUF", "TWD"}, PageSize: pageSize, Cap: lowCap,
		// A row's status is "S", and a capture's "COMPLETED". This spoils both.
		PaidStatus: `status":"`, UnknownStatus: `status":"X`,
		Cannot: map[sourcetest.Case]string{
			sourcetest.Signing: "only PayPal has the private key",
			sourcetest.Replay:  "only PayPal has the private key",
		},
	})
}
