package przelewy24_test

import (
	"strconv"
	"testing"
	"time"

	"payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/reconcile"
	"payrecon/sources"
	"payrecon/sources/przelewy24"
	"payrecon/sources/sourcetest"
)

func settings(baseURL string) *przelewy24.Settings {
	return &przelewy24.Settings{
		PosID: fakeprzelewy24.PosID, APIKey: fakeprzelewy24.APIKey, BaseURL: baseURL, RateLimit: 5000, History: true, Refunds: true,
	}
}

func TestConformance(t *testing.T) {
	t.Parallel()
	const pageSize = 10
	sourcetest.Run(t, sourcetest.Subject{
		Start: func(now func() time.Time) sourcetest.Fake {
			account := fakeprzelewy24.New(fakeprzelewy24.Options{Now: now, PageSize: pageSize})
			transactions := map[string]*fakeprzelewy24.Transaction{}
			return sourcetest.Fake{
				Handler: account,
				Pay: func(p sourcetest.Payment) string {
					paid := account.Collect(p.At, p.OrderRef, p.Minor(2), p.Currency)
					transactions[paid.ID()] = paid
					return paid.ID()
				},
				Refund: func(id string, p sourcetest.Payment) {
					transactions[id].Refund(p.At, p.Minor(2), fakeprzelewy24.RefundDone)
				},
				Trade: func(at time.Time) sourcetest.Trade {
					return sourcetest.Trade{Payout: strconv.FormatInt(account.PayOut(at.Add(time.Hour), "PLN", 0).ID, 10)}
				},
			}
		},
		Open:       func(baseURL string, env sources.Env) (reconcile.Provider, error) { return settings(baseURL).Open(env) },
		Secrets:    []string{fakeprzelewy24.APIKey},
		WebhookKey: fakeprzelewy24.CRC,
		Currencies: []string{"PLN", "HUF"},
		PageSize:   pageSize,
		PaidStatus: `"status":2`, UnknownStatus: `"status":9`,
		Cannot: map[sourcetest.Case]string{
			sourcetest.Caps:         "the history has no cap on its rows",
			sourcetest.ByPaymentID:  "a transaction is retrieved by its sessionId alone",
			sourcetest.Tokens:       "it uses Basic authentication",
			sourcetest.SignatureAge: "the sign has no time",
		},
	})
}
