package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeadyen"
	"payrecon/internal/sandbox/fakebraintree"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakepayu"
	p24 "payrecon/internal/sandbox/fakeprzelewy24"
	"payrecon/internal/sandbox/fakeqvard"
)

// collector takes EUR 100.00 for an order, and returns the id that the shop stores.
type collector func(order string, at time.Time) (id string)

// withEveryProvider returns how to pay at each. One that is in misrouted gets a gateway's HTTP 404 for everything.
func (w *world) withEveryProvider(misrouted *sync.Map) map[string]collector {
	w.wait(4 * hour) // for Adyen's report
	adyen, paypal, payu, qvard := fakeadyen.New(w.now), fakepaypal.New(fakepaypal.Options{Now: w.now}), fakepayu.New(w.now), &fakeqvard.Server{Now: w.now}
	braintree, przelewy := fakebraintree.Start(fakebraintree.Options{Now: w.now}), p24.New(p24.Options{Now: w.now})
	w.Cleanup(braintree.Close)
	add := func(name string, fake http.Handler, settings string, values ...any) {
		server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
			if _, lost := misrouted.Load(name); lost {
				reply.Header().Set("Date", w.now().Format(http.TimeFormat))
				http.Error(reply, `{"status":404,"error":"Not Found","message":"No such route"}`, http.StatusNotFound)
			} else {
				fake.ServeHTTP(reply, r)
			}
		}))
		w.Cleanup(server.Close)
		w.moreProviders += fmt.Sprintf("%s: {type: %[1]s, base_url: %q, rate_limit: 2000, %s}\n  ", name, server.URL, fmt.Sprintf(settings, values...))
	}
	add("adyen", adyen, "merchant_account: %s, timezone: %s, api_key: %s", fakeadyen.Account, fakeadyen.Zone, fakeadyen.Key)
	add("braintree", braintree.Config.Handler, "merchant_id: %s, public_key: %s, private_key: %s",
		fakebraintree.MerchantID, fakebraintree.PublicKey, fakebraintree.PrivateKey)
	add("paypal", paypal, "client_id: %s, client_secret: %s", fakepaypal.ClientID, fakepaypal.ClientSecret)
	add("payu", payu, "pos_id: %s, client_secret: %s", fakepayu.PosID, fakepayu.ClientSecret)
	add("przelewy24", przelewy, "pos_id: %d, api_key: %s", p24.PosID, p24.APIKey)
	add("qvard", qvard, "api_key: %s", fakeqvard.Key)
	w.stripeSettings = ""
	return map[string]collector{
		"stripe": func(order string, at time.Time) string { return w.start(order, at, 10000).Succeed(at).ID() },
		"adyen":  func(order string, at time.Time) string { return adyen.Pay(order, at, "100.00", "EUR").ID },
		"braintree": func(order string, at time.Time) string {
			return braintree.Charge(at, fakebraintree.Sale{OrderID: order, Amount: "100.00", Currency: "EUR"}, fakebraintree.Paid...).ID
		},
		"paypal": func(order string, at time.Time) string {
			return paypal.Pay(fakepaypal.Purchase{At: at, Amount: "100.00", Currency: "EUR", Invoice: order}).ID
		},
		"payu":       func(order string, at time.Time) string { return payu.Pay(at, order, 10000, "EUR").ID },
		"przelewy24": func(order string, at time.Time) string { return przelewy.Collect(at, order, 10000, "EUR").ID() },
		"qvard": func(order string, at time.Time) string {
			qvard.Pay("q-"+order, at, "100", "EUR")
			return "q-" + order
		},
	}
}

func TestEveryProviderAtOnce(t *testing.T) {
	t.Parallel()
	for name, named := range map[string]bool{"with a provider column": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			var misrouted sync.Map
			collectors := w.withEveryProvider(&misrouted)
			sell := func(number, state, provider string, at time.Time) {
				w.order(number, state, createdAt(at), storing(collectors[provider](number, at)), func(o *sandbox.Order) {
					if named {
						o.Provider = provider
					}
				})
			}
			var want []string
			for provider := range collectors {
				sell("paid-"+provider, sandbox.Paid, provider, w.ago(2*day))
				sell("lost-"+provider, sandbox.AwaitingPayment, provider, w.ago(2*day))
				want = append(want, "lost-"+provider+" missed_completion 100.00 open")
			}
			sell("twice", sandbox.Paid, "qvard", w.ago(2*day))
			collectors["paypal"]("twice", w.ago(2*day))
			want = append(want, "twice duplicate_charge 100.00 open")
			r := w.run().finds(want...).counts(len(collectors), 0, 0)
			for provider := range collectors {
				if provider != "stripe" && provider != "braintree" {
					contains(t, strings.Join(r.Notes, "\n"), provider+": ")
				}
			}

			// Adyen's 404 means a late report for three days.
			for _, provider := range []string{"braintree", "paypal", "payu", "przelewy24", "qvard"} {
				w.wait(hour)
				sell("new-"+provider, sandbox.Paid, provider, w.ago(hour/2))
				misrouted.Store(provider, true)
				r := w.json(exitIncomplete, "run").finds(want...)
				equal(t, "the source of the problem", r.Problems[0].Source, provider)
				misrouted.Clear()
			}
			w.wait(day)
			w.run().finds(want...)
		})
	}
}
