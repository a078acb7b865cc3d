package stripe

import (
	"context"
	"encoding/json"
	"errors"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Completion is the payment's real event from Stripe's log, so that the shop sees every field.
func (p *Provider) Completion(ctx context.Context, fix reconcile.Fix) (sources.Notification, error) {
	handler := p.handler("")
	if err := checkOrderless(handler, &fix); err != nil {
		return sources.Notification{}, err
	}
	events, err := p.completions(ctx, &fix.Payment, p.chooseCompletion(handler, &fix))
	if err != nil {
		return sources.Notification{}, err
	}
	events, err = p.keepNamingOrder(ctx, events, &fix)
	if err != nil {
		return sources.Notification{}, err
	}
	return p.logged(ctx, next(events, &fix))
}

func (p *Provider) Renewal(ctx context.Context, fix reconcile.RenewalFix) (sources.Notification, error) {
	events, err := p.completions(ctx, invoicePaid(fix.Paid), p.chooseRenewal())
	if err != nil {
		return sources.Notification{}, err
	}
	return p.logged(ctx, events[0])
}

func (p *Provider) logged(ctx context.Context, e *event) (sources.Notification, error) {
	var body json.RawMessage
	if err := p.read(ctx, byID(eventsPath, e.ID, nil), &body); err != nil {
		return sources.Notification{}, err
	}
	body, err := p.inEndpointVersion(ctx, e, body)
	if err != nil {
		return sources.Notification{}, err
	}
	n := notification(body)
	if read, err := p.Scheme().Read(n); err != nil || read.ID != e.ID {
		return sources.Notification{}, errors.New("the reply is not the Stripe event " + e.ID + "; check base_url")
	}
	return n, nil
}

func (*Provider) ResendSteps() string {
	return "In Stripe's Dashboard, open the payment, choose its completion under Events, and press Resend beside the shop's endpoint."
}
