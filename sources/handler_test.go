package sources

import "testing"

func TestHandlerAt(t *testing.T) {
	t.Parallel()
	for address, want := range map[string]Handler{
		"https://shop.example/?wc-api=wc_stripe":                 WooCommerce,
		"https://u:p@shop.example/de/?lang=de&wc-api=wc_stripe":  WooCommerce,
		"https://shop.example/?wc-api=wc_gateway_paypal":         UnknownHandler,
		"https://shop.example/wp-json/wc-stripe/v1/webhook":      PaymentPlugins,
		"https://shop.example/?rest_route=/wc-stripe/v1/webhook": PaymentPlugins,
		"https://shop.example/hooks/payment/stripe_stripe":       Medusa,
		"https://shop.example/api/hooks/payment/stripe-blik_eu/": Medusa,
		"https://shop.example/hooks/payment/paypal_paypal":       UnknownHandler,
		"https://shop.example/hooks/payment/stripe":              UnknownHandler,
		"https://shop.example/webhooks/payment/stripe_events":    UnknownHandler,
		"": UnknownHandler,
	} {
		if got := HandlerAt(address); got != want {
			t.Errorf("%q is taken for %q, want %q", address, got, want)
		}
	}
}
