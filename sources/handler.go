package sources

import (
	"net/url"
	"regexp"
	"strings"
)

// Handler is a platform's own handler of Stripe's webhooks, whose behaviour payrecon knows.
type Handler string

const (
	UnknownHandler Handler = ""
	WooCommerce    Handler = "WooCommerce's Stripe gateway"
	PaymentPlugins Handler = "Payment Plugins for Stripe"
	Medusa         Handler = "Medusa"
)

var medusaPath = regexp.MustCompile(`/hooks/payment/(pp_)?stripe[\w-]*_[\w-]+$`)

// HandlerAt recognises a handler by its address, which each platform fixes.
func HandlerAt(address string) Handler {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil {
		return UnknownHandler
	}
	path, query := strings.TrimSuffix(parsed.Path, "/"), parsed.Query()
	switch {
	case query.Get("wc-api") == "wc_stripe":
		return WooCommerce
	// WordPress puts the route in the query where a site has no permalinks.
	case strings.HasSuffix(path, "/wc-stripe/v1/webhook") || query.Get("rest_route") == "/wc-stripe/v1/webhook":
		return PaymentPlugins
	case medusaPath.MatchString(path):
		return Medusa
	}
	return UnknownHandler
}

// Queues reports whether the handler may apply an event of this type only minutes after it has answered.
func (h Handler) Queues(eventType string) bool {
	return h.IsWordPress() && eventType == "payment_intent.succeeded"
}

func (h Handler) IsWordPress() bool { return h == WooCommerce || h == PaymentPlugins }
