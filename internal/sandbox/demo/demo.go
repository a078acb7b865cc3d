// Package demo sets up a shop, its providers and a Slack on loopback, with a week of trade and planted faults.
package demo

import (
	"context"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"time"

	"payrecon/internal/database"
	"payrecon/internal/sandbox"
	"payrecon/internal/sandbox/fakeslack"
	"payrecon/internal/sandbox/fakestripe"
)

// World is the running servers and the configuration that points at them.
type World struct {
	ConfigPath   string
	Introduction string

	shop    *sandbox.Shop
	stripe  *fakestripe.Server
	slack   *fakeslack.Server
	closers []func()
}

const configuration = `store: payrecon.db
orders:
  database: sqlite:shop.db
  query: %s
  statuses: %s
providers:
  stripe:
    type: stripe
    api_key: %s
    base_url: %s
    rate_limit: 2000
    fix: {via: resend, webhook_endpoint: %s}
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
	stripe := fakestripe.Start(fakestripe.Options{Now: now})
	handler := httptest.NewServer(shop.StripeHandler(fakestripe.WebhookSecret))
	w.closers = append(w.closers, w.slack.Close, stripe.Close, handler.Close)

	w.shop, w.stripe = shop, stripe
	week := trade{stripe: stripe, start: now().Add(-6*24*time.Hour - 12*time.Hour), now: now()}
	faults := week.play()
	if err := shop.Add(ctx, week.orders...); err != nil {
		return nil, err
	}
	// The endpoint comes last, so that only a resend reaches the shop's handler.
	endpoint := stripe.AddEndpoint(handler.URL)
	w.Introduction = fmt.Sprintf("A shop with a week of %d orders and %d planted faults, a fake Stripe and a fake Slack are running on loopback.",
		len(week.orders), faults)
	text := fmt.Sprintf(configuration, sandbox.Query, sandbox.Statuses, fakestripe.LiveKey, stripe.URL, endpoint.ID, fakeslack.Token, w.slack.APIURL)
	return w, os.WriteFile(w.ConfigPath, []byte(text), 0o600)
}

// SlackMessage is the last summary that Slack received, as plain text.
func (w *World) SlackMessage() string {
	summaries := w.slack.Summaries()
	if len(summaries) == 0 {
		return ""
	}
	return summaries[len(summaries)-1].Render()
}

func (w *World) Close() {
	for _, closer := range slices.Backward(w.closers) {
		closer()
	}
}
