package paypal

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"

	"payrecon/reconcile"
	"payrecon/sources"
)

func (s *Settings) Mode() sources.Mode {
	return cmp.Or(sources.ModeByHost(s.BaseURL, "api-m.paypal.com", "api-m.sandbox.paypal.com"),
		sources.ModeByHost(s.BaseURL, "api.paypal.com", "api.sandbox.paypal.com"))
}

func (p *Provider) Permissions() []sources.Permission {
	return []sources.Permission{
		{Resource: "Transaction search", Topic: reconcile.OrderTopic, Try: func(ctx context.Context) error {
			_, err := p.reach(ctx)
			return err
		}},
		{Resource: "Payments", Topic: reconcile.OrderTopic, Try: func(ctx context.Context) error {
			_, err := p.get(ctx, capturesPath, probeID, &resource{})
			return err
		}},
		{Resource: "Disputes", Topic: reconcile.OrderTopic, Try: func(ctx context.Context) error {
			_, err := p.listDisputes(ctx, p.env.Now().Add(-day))
			return err
		}},
	}
}

// TryResend also lists the events, among which a fix must first find its own.
func (r resender) TryResend(ctx context.Context) error {
	if err := r.client.Read(ctx, sources.Request{Path: eventsPath, Query: url.Values{"page_size": {"1"}}}, &struct{}{}); err != nil {
		return err
	}
	err := r.resend(ctx, probeID, rand.Text())
	if code, _ := sources.NotFound(err); code != "" {
		return nil
	}
	return err
}

type webhook struct {
	object
	URL   string                  `json:"url"`
	Types []struct{ Name string } `json:"event_types"`
}

// Endpoints are all enabled, as PayPal has no such switch.
func (p *Provider) Endpoints(ctx context.Context, id string) (endpoints []sources.Endpoint, err error) {
	var list struct{ Webhooks []webhook }
	if id == "" {
		err = p.client.Read(ctx, sources.Request{Path: webhooksPath}, &list)
	} else {
		var one webhook
		var found bool
		found, err = p.get(ctx, webhooksPath, id, &one)
		if found {
			list.Webhooks = []webhook{one}
		}
	}
	for _, w := range list.Webhooks {
		endpoint := sources.Endpoint{ID: w.ID, URL: w.URL, Enabled: true}
		for _, t := range w.Types {
			endpoint.Events = append(endpoint.Events, t.Name)
		}
		endpoints = append(endpoints, endpoint)
	}
	return endpoints, err
}

func (p *Provider) WantedEvents(sources.Handler) []sources.Events {
	completions := completionEvents
	if event := p.settings.Fix.Event; event != "" {
		completions = []string{event}
	}
	return []sources.Events{
		{News: "completed payments", Types: completions},
		{News: "renewals", Types: []string{saleCompleted}, Renewals: true},
		{News: "refunds", Types: []string{"PAYMENT.CAPTURE.REFUNDED", "PAYMENT.SALE.REFUNDED"}},
		{News: "disputes", Types: []string{"CUSTOMER.DISPUTE.CREATED", "PAYMENT.CAPTURE.REVERSED", "PAYMENT.SALE.REVERSED"}},
	}
}
