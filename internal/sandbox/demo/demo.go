// Package demo sets up a shop, its providers and a Slack on loopback, with a week of trade and planted faults.
package demo

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakebank"
	"payrecon/internal/sandbox/fakepaypal"
	"payrecon/internal/sandbox/fakeqvard"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
)

// World is the running servers and the configuration that points at them.
type World struct {
	ConfigPath   string
	Introduction string

	shop     *sandbox.Shop
	stripe   *fakestripe.Server
	slack    *fakeslack.Server
	bank     *fakebank.Account
	unplaced []sandbox.Order
	unbooked []sandbox.Receipt
	closers  []func()
	// stripeHandler is the address of the shop's.
	stripeHandler string
	// statementsSince is the day of the bank's first statement.
	statementsSince time.Time
}

const configuration = `store: payrecon.db
orders:
  database: sqlite:shop.db
  query: %s
  statuses: %s
subscriptions:
  query: %s
payouts:
  query: %s
providers:
  stripe:
    type: stripe
    api_key: %s
    base_url: %s
    rate_limit: 2000
    fix: {via: resend, webhook_endpoint: %s}
  paypal:
    type: paypal
    client_id: %s
    client_secret: %s
    base_url: %s
    rate_limit: 2000
    fix: {via: resend, webhook_endpoint: %s}
  qvard:
    type: qvard
    api_key: %s
    base_url: %s
    rate_limit: 2000
    lookup_by: order_id
    signature: %s
    webhook: {url: %q, secret: %s}
    fix: {via: replay}
  bank: {type: bank, path: bank/*.xml}
slack: {token: %s, channel: "#payments", api_url: %q}
`

// Start keeps its files in dir.
func Start(ctx context.Context, dir string, now func() time.Time) (_ *World, err error) {
	w := &World{ConfigPath: filepath.Join(dir, "payrecon.yaml")}
	defer func() {
		if err != nil {
			w.Close()
		}
	}()
	db, err := database.Open("sqlite:shop.db?_pragma=synchronous(OFF)", dir)
	if err != nil {
		return nil, err
	}
	w.closers = append(w.closers, func() { _ = db.Close() })
	shop, err := sandbox.NewShop(ctx, db.DB.DB, now)
	if err != nil {
		return nil, err
	}
	if w.slack, err = fakeslack.Start(); err != nil {
		return nil, err
	}
	w.shop = shop
	w.stripe = fakestripe.Start(fakestripe.Options{Now: now})
	w.closers = append(w.closers, w.slack.Close, w.stripe.Close)

	week := trade{
		stripe: w.stripe, paypal: fakepaypal.New(fakepaypal.Options{Now: now}), qvard: &fakeqvard.Server{Now: now},
		bank: &fakebank.Account{OpeningMinor: 1250000}, start: now().Add(-6*day - 12*time.Hour), now: now(),
	}
	faults := week.play() + week.playTransfers() + week.playMemberships() + week.playPayouts()
	if err := errors.Join(shop.CreateLedgers(ctx), shop.Admit(ctx, week.members...)); err != nil {
		return nil, err
	}
	w.bank = week.bank
	w.statementsSince = week.start
	w.unplaced = week.orders
	w.unbooked = week.receipts
	// The endpoints come last, so that only a fix reaches the shop's handlers.
	w.stripeHandler = w.serve(refusingOnce(shop.StripeRenewalHandler(fakestripe.WebhookSecret)))
	endpoint := w.stripe.AddEndpoint(w.stripeHandler)
	week.paypal.SetWebhook(w.serve(shop.PayPalHandler(fakepaypal.WebhookID)))
	w.Introduction = fmt.Sprintf("A shop with a week of %d orders, %d subscriptions and its books has %d planted faults.\n"+
		"Its bank, Stripe, PayPal, Qvard and Slack are fakes on this machine. This is what `payrecon run` makes of it:", len(week.orders), len(week.members), faults)
	text := fmt.Sprintf(configuration, sandbox.Query, sandbox.Statuses, sandbox.MembersQuery, sandbox.BooksQuery,
		fakestripe.LiveKey, w.stripe.URL, endpoint.ID,
		fakepaypal.ClientID, fakepaypal.ClientSecret, w.serve(week.paypal), fakepaypal.WebhookID,
		fakeqvard.Key, w.serve(week.qvard), fakeqvard.Layout, w.serve(shop.QvardHandler(fakeqvard.Key)), fakeqvard.Key,
		fakeslack.Token, w.slack.APIURL)
	return w, os.WriteFile(w.ConfigPath, []byte(text), 0o600)
}

// serve listens on loopback until Close, and returns the address.
func (w *World) serve(handler http.Handler) string {
	server := httptest.NewServer(handler)
	w.closers = append(w.closers, server.Close)
	return server.URL
}

// SlackMessage is the top of the last summary that Slack received, as plain text. The rest repeats the report.
func (w *World) SlackMessage() string {
	summaries := w.slack.Summaries()
	if len(summaries) == 0 {
		return ""
	}
	const shown = 5
	lines := strings.SplitAfter(summaries[len(summaries)-1].Render(), "\n")
	return strings.Join(lines[:min(shown, len(lines))], "") + "…"
}

func (w *World) Close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
}
