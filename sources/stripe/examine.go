package stripe

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"

	"payrecon/reconcile"
	"payrecon/sources"
)

func (s *Settings) Mode() sources.Mode {
	_, rest, _ := strings.Cut(string(s.APIKey), "_")
	mode, _, _ := strings.Cut(rest, "_")
	return map[string]sources.Mode{"live": sources.Live, "test": sources.Test}[mode]
}

func (p *Provider) Permissions() []sources.Permission {
	reads := func(resource string, topic reconcile.Topic, path string) sources.Permission {
		return sources.Permission{Resource: resource, Topic: topic, Try: func(ctx context.Context) error {
			_, err := readPage[*object](ctx, p, sources.Request{Path: path}, map[string]string{"limit": "1"})
			return err
		}}
	}
	const closes = "you close months"
	invoices := reads("Invoices", reconcile.SubscriptionTopic, invoicesPath)
	invoices.Otherwise = "the shop has subscriptions"
	transactions := reads("Balance transactions", reconcile.PayoutTopic, transactionsPath)
	transactions.Otherwise = "the shop places holds, or " + closes
	payouts := reads("Payouts", reconcile.PayoutTopic, payoutsPath)
	payouts.Otherwise = closes
	itemSources := sources.Permission{Resource: "Balance transaction source", Topic: reconcile.PayoutTopic, Otherwise: closes, Try: func(ctx context.Context) error {
		_, err := readPage[*object](ctx, p, sources.Request{Path: transactionsPath, Query: expand("data.source")}, map[string]string{"limit": "1", "type": "refund"})
		return err
	}}
	balance := sources.Permission{Resource: "Balance", Topic: reconcile.FeeTopic, Otherwise: closes, Try: func(ctx context.Context) error {
		_, err := p.presentBalance(ctx)
		return err
	}}
	return []sources.Permission{
		reads("PaymentIntents", reconcile.OrderTopic, intentsPath),
		reads("Charges", reconcile.OrderTopic, chargesPath),
		reads("Refunds", reconcile.OrderTopic, refundsPath),
		reads("Disputes", reconcile.OrderTopic, disputesPath),
		reads("Checkout Sessions", reconcile.OrderTopic, sessionsPath),
		reads("Events", reconcile.OrderTopic, eventsPath),
		reads("Subscriptions", reconcile.SubscriptionTopic, subscriptionsPath), invoices,
		payouts, transactions, itemSources, balance,
	}
}

func (r *resender) TryResend(ctx context.Context) error {
	if err := r.retry(ctx, "evt_PAYRECONPROBE00000000000", rand.Text()); !missing(err) {
		return err
	}
	return nil
}

func (p *Provider) Labels(ctx context.Context, paymentID string) (map[string]string, error) {
	r := p.newLoader()
	steps := r.fetch(paymentID)
	if strings.HasPrefix(paymentID, "pi_") {
		steps = append(steps, r.findSession(paymentID))
	}
	if err := runAll(ctx, steps...); err != nil {
		return nil, err
	}
	found, rec := map[string]string{}, r.record(paymentID)
	add := func(l *labels) {
		places := Places{clientReference, description, orderReference}
		for key := range l.Metadata {
			places = append(places, Place("metadata."+key))
		}
		for _, place := range places {
			if value := l.at(place); value != "" {
				found[string(place)] = value
			}
		}
	}
	// The intent overrides the charge, and the charge the session, as when a payment is linked.
	if rec.session != nil {
		add(&rec.session.labels)
	}
	if rec.charge != nil {
		add(&rec.charge.labels)
	}
	if rec.intent != nil {
		add(&rec.intent.labels)
	}
	return found, nil
}

// webhookEndpoints returns the one with the id, or all for a blank id. They belong to the key's own account, even those for connected accounts.
func (p *Provider) webhookEndpoints(ctx context.Context, id string) ([]*webhookEndpoint, error) {
	own := *p
	own.settings.Account = ""
	if id == "" {
		return listAll[*webhookEndpoint](ctx, &own, endpointsPath, url.Values{})
	}
	return get[*webhookEndpoint](ctx, &own, endpointsPath, id, nil)
}

func (p *Provider) Endpoints(ctx context.Context, id string) (endpoints []sources.Endpoint, err error) {
	found, err := p.webhookEndpoints(ctx, id)
	for _, e := range found {
		endpoints = append(endpoints, sources.Endpoint{ID: e.ID, URL: e.URL, Enabled: e.Status == "enabled", Events: e.EnabledEvents})
	}
	return endpoints, err
}
