package payu_test

import (
	"testing"
	"time"

	"payrecon/internal/sandbox/fakepayu"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/payu"
	"payrecon/sources/sourcetest"
)

func settings(baseURL string) *payu.Settings {
	return &payu.Settings{PosID: fakepayu.PosID, ClientSecret: fakepayu.ClientSecret, BaseURL: baseURL, RateLimit: 5000}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			account, orders := fakepayu.New(now), map[string]*fakepayu.Order{}
			return sourcetest.Fake{
				Handler: account,
				Pay: func(p sourcetest.Payment) string {
					order := account.Pay(p.At, p.OrderRef, p.Minor(2), p.Currency)
					orders[order.ID] = order
					return order.ID
				},
				Refund: func(id string, p sourcetest.Payment) { orders[id].Refund(p.At, p.Minor(2), "FINALIZED") },
			}
		},
		Open:       func(baseURL string, env sources.Env) (reconcile.Provider, error) { return settings(baseURL).Open(env) },
		Secrets:    []string{fakepayu.ClientSecret},
		WebhookKey: fakepayu.SecondKey,
		Currencies: []string{"PLN", "HUF"},
		PaidStatus: `"COMPLETED"`, UnknownStatus: `"LEVITATING"`,
		Cannot: map[sourcetest.Case]string{
			sourcetest.Listing:      "the API lists nothing, and statements are files",
			sourcetest.Caps:         "there is no search",
			sourcetest.ByOrder:      "an order is retrieved by PayU's orderId alone",
			sourcetest.SignatureAge: "the signature has no time",
		},
	})
}
