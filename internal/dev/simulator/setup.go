package simulator

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"payrecon/internal/config"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
	"payrecon/rules"
	"payrecon/sources"
	banksource "payrecon/sources/bank"
	"payrecon/sources/orders"
	"payrecon/sources/qvard"
	"payrecon/sources/stripe"
)

// setup is what a lie may change in a run's configuration.
type setup struct {
	stripeKey, rules string
	// where is an edit of the query. ordersFrom is a change in the database, which the configuration does not show.
	where, ordersFrom string
}

var usualSetup = setup{stripeKey: fakestripe.LiveKey, ordersFrom: "orders"}

// parts are what a setup loads to. All the runs that have the setup share them.
type parts struct {
	config  *config.Config
	rules   *rules.Table
	orders  *orders.Shop
	members *orders.Subscribers
	books   *orders.Books
}

const configuration = `orders:
  database: %q
  query: %q
  statuses: %s
subscriptions: {query: %q}
payouts: {query: %q}
slack: {token: %s, channel: "#payments", api_url: "http://%s%s"}
providers:
  stripe:
    type: stripe
    api_key: %s
    base_url: http://%s
    order_id: %s
    fix: {via: resend, webhook_endpoint: %s}
`

// load needs the lock.
func (w *world) load(s setup) *parts {
	if p := w.loaded[s]; p != nil {
		return p
	}
	places := "metadata.order_id"
	if w.usesCheckout {
		places = "[metadata.order_id, client_reference_id]"
	}
	text := fmt.Appendf(nil, configuration, w.shopURL, sandbox.Query+s.where, sandbox.Statuses, sandbox.MembersQuery, sandbox.BooksQuery,
		fakeslack.Token, slackHost, fakeslack.APIPath, s.stripeKey, stripeHost, places, w.endpoint.ID)
	env := orders.Env{Providers: map[string]string{stripeName: stripeName}}
	if w.takesCrypto {
		text = append(text, qvardSettings...)
		env.Providers[qvardName] = qvardName
	}
	if w.bank != nil {
		text = append(text, bankSettings...)
		env.Providers[bankName] = bankName
	}
	path := filepath.Join(w.dir, "payrecon.yaml")
	check(os.WriteFile(path, text, 0o600))
	var rulesPath string
	if s.rules != "" {
		rulesPath = filepath.Join(w.dir, "rules.yaml")
		check(os.WriteFile(rulesPath, []byte(s.rules), 0o600))
	}

	types := map[string]func() sources.Settings{stripeName: stripe.Defaults, qvardName: qvard.Defaults, bankName: banksource.Defaults}
	c := must(config.Load(path, func(string) (string, bool) { return "", false }, types))
	shop := c.Orders
	shop.Query = strings.Replace(shop.Query, "FROM orders", "FROM "+s.ordersFrom, 1)
	p := &parts{
		config:  c,
		rules:   must(rules.Load(rulesPath, c.ProviderNames())),
		orders:  must(orders.Open(shop, env)),
		members: must(orders.OpenSubscribers(c.Subscriptions.Settings, env)),
		books:   must(orders.OpenBooks(c.Payouts.Settings, env)),
	}
	w.t.Cleanup(func() { check(errors.Join(p.orders.Close(), p.members.Close(), p.books.Close())) })
	w.loaded[s] = p
	return p
}
