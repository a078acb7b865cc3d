package stripe

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

// completionEvents are in order of preference: a shop that uses Checkout fulfils orders on its events.
var completionEvents = []string{
	"checkout.session.async_payment_succeeded", "checkout.session.completed",
	"payment_intent.succeeded", "charge.captured", "charge.succeeded",
}

// renewalEvents are in order of preference too. The second is not sent for an invoice that was marked paid by hand.
var renewalEvents = []string{"invoice.paid", "invoice.payment_succeeded"}

// The events of one completion are created within this time of each other.
const completionSeconds = 120

type resender struct{ *Provider }

func (p *Provider) Resender() (reconcile.Fixer, error) {
	if !strings.HasPrefix(p.settings.Fix.WebhookEndpoint, "we_") {
		return nil, sources.BadSetting("fix.webhook_endpoint", "give the id (we_…) of the shop's endpoint, from the Dashboard's Webhooks page")
	}
	return &resender{p}, nil
}

func (p *Provider) wantedEvents() []string {
	if event := p.settings.Fix.Event; event != "" {
		return []string{event}
	}
	return completionEvents
}

func refuse(format string, values ...any) error {
	return &reconcile.RefusedError{Reason: fmt.Sprintf(format, values...)}
}

func (r *resender) Prepare(ctx context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	return r.prepare(ctx, &fix.Payment, r.wantedEvents())
}

func (r *resender) PrepareRenewal(ctx context.Context, fix reconcile.RenewalFix) (reconcile.Delivery, error) {
	return r.prepare(ctx, invoicePaid(fix.Paid), r.wantedRenewalEvents())
}

// invoicePaid stands for a period's invoice in the search for its events.
func invoicePaid(paid reconcile.Period) *reconcile.Payment {
	return &reconcile.Payment{ID: paid.Invoice, CreatedAt: paid.ChangedAt.Add(-completionSeconds * time.Second), ChangedAt: paid.ChangedAt}
}

func (p *Provider) wantedRenewalEvents() []string {
	if event := p.settings.RenewalEvent; event != "" {
		return []string{event}
	}
	return renewalEvents
}

func (r *resender) prepare(ctx context.Context, payment *reconcile.Payment, wanted []string) (reconcile.Delivery, error) {
	types, err := r.subscribed(ctx, wanted)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	e, err := r.completion(ctx, payment, types)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	return reconcile.Delivery{
		What:    fmt.Sprintf("resent %s %s to %s", e.Type, e.ID, r.settings.Fix.WebhookEndpoint),
		Resends: e.ID,
		Send:    func(ctx context.Context, idempotencyKey string) error { return r.send(ctx, e.ID, idempotencyKey) },
	}, nil
}

// subscribed returns those of the wanted events that may be sent to the endpoint.
func (r *resender) subscribed(ctx context.Context, wanted []string) ([]string, error) {
	fix := r.settings.Fix
	var endpoint webhookEndpoint
	// The endpoint belongs to the key's own account, also when it hears connected ones.
	switch err := r.client.Read(ctx, byID(endpointsPath, fix.WebhookEndpoint, nil), &endpoint); {
	case missing(err):
		return nil, refuse("Stripe has no webhook endpoint %s; set fix.webhook_endpoint to an endpoint of the key's account and mode", fix.WebhookEndpoint)
	case err != nil:
		return nil, err
	case endpoint.Status != "enabled":
		return nil, refuse("webhook endpoint %s is disabled; enable it in Stripe's Dashboard", fix.WebhookEndpoint)
	}
	types := slices.DeleteFunc(slices.Clone(wanted), func(t string) bool {
		return !slices.Contains(endpoint.EnabledEvents, t) && !slices.Contains(endpoint.EnabledEvents, "*")
	})
	if len(types) == 0 {
		return nil, refuse("webhook endpoint %s does not subscribe to %s; subscribe it, or correct fix.webhook_endpoint or fix.event",
			fix.WebhookEndpoint, strings.Join(wanted, " or "))
	}
	return types, nil
}

// completion looks around the payment's last change, then through the rest of its life, and last in
// the newest events, which no fix can share with another.
func (p *Provider) completion(ctx context.Context, payment *reconcile.Payment, types []string) (*event, error) {
	now := p.env.Now().Unix()
	index := p.events.index(p, types)
	life := span{max(payment.CreatedAt.Unix(), now-eventLogSeconds), now + completionSeconds}
	around := func(t int64) span {
		return span{max(t-completionSeconds, life.From), min(t+completionSeconds, life.To)}
	}
	best := func(within span) (*event, error) {
		events, err := index.find(ctx, append([]string{payment.ID}, payment.AltIDs...), within)
		for _, t := range types {
			if i := slices.IndexFunc(events, func(e *event) bool { return e.Type == t && (e.paid() || p.settings.Fix.Event != "") }); i >= 0 {
				return events[i], err
			}
		}
		return nil, err
	}
	settled := span{life.From, now - eventLagSeconds}
	for _, within := range []span{around(max(payment.ChangedAt.Unix(), payment.CreatedAt.Unix())), settled, life} {
		switch e, err := best(within); {
		case err != nil:
			return nil, err
		case e != nil && slices.Index(types, e.Type) > 0:
			// A better event of the same completion may lie just outside what was read.
			return best(span{max(e.Created-completionSeconds/4, life.From), e.Created + completionSeconds/4})
		case e != nil:
			return e, nil
		}
	}
	if payment.CreatedAt.Unix() < life.From {
		return nil, refuse("the events of %s are older than the 30 days in which Stripe can resend them; update the shop by hand", payment.ID)
	}
	return nil, refuse("Stripe has no %s event that shows %s as paid; update the shop by hand, or check fix.event and the endpoint's events",
		strings.Join(types, " or "), payment.ID)
}

// paid is false for an event that was sent while the money was only promised.
func (e *event) paid() bool {
	switch e.Type {
	case "checkout.session.completed":
		return e.Data.Object.PaymentStatus == "paid"
	case "charge.succeeded":
		return e.Data.Object.Captured
	}
	return true
}

func (r *resender) send(ctx context.Context, eventID, idempotencyKey string) error {
	err := r.retry(ctx, eventID, idempotencyKey)
	if failure, ok := rejected(err); ok {
		return refuse("Stripe would not resend %s (%v); resend it from the Dashboard, or update the shop by hand", eventID, failure)
	}
	return err
}

func (r *resender) retry(ctx context.Context, eventID, idempotencyKey string) error {
	form := url.Values{"webhook_endpoint": {r.settings.Fix.WebhookEndpoint}}
	if r.settings.Account != "" {
		form.Set("account", r.settings.Account)
	}
	return r.client.SendOnce(ctx, sources.Request{
		Method: http.MethodPost, Path: eventsPath + "/" + url.PathEscape(eventID) + "/retry", Endpoint: eventsPath,
		Header: http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Idempotency-Key": {idempotencyKey}},
		Body:   []byte(form.Encode()),
	})
}
