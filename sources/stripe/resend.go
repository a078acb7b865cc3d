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

type resender struct{ *Provider }

func (p *Provider) Resender() (reconcile.Fixer, error) {
	if !strings.HasPrefix(p.settings.Fix.WebhookEndpoint, "we_") {
		return nil, sources.BadSetting("fix.webhook_endpoint", "give the id (we_…) of the shop's endpoint, from the Dashboard's Webhooks page")
	}
	return &resender{p}, nil
}

func refuse(format string, values ...any) error {
	return &reconcile.RefusedError{Reason: fmt.Sprintf(format, values...)}
}

func (r *resender) Prepare(ctx context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	endpoint, err := r.endpoint(ctx)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	handler := r.handler(endpoint.URL)
	if err := checkOrderless(handler, &fix); err != nil {
		return reconcile.Delivery{}, err
	}
	events, err := r.resendable(ctx, endpoint, &fix.Payment, r.chooseCompletion(handler, &fix))
	if err != nil {
		return reconcile.Delivery{}, err
	}
	e, err := r.nextToResend(ctx, events, &fix)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	delivery := r.delivery(e)
	delivery.Queued = handler.Queues(e.Type)
	return delivery, nil
}

// nextToResend is next, except that Stripe accepts a resend whatever the handler answers. So after one other event,
// it returns to the preferred one if Stripe shows that as undelivered: the handler may only have been down.
func (r *resender) nextToResend(ctx context.Context, events []*event, fix *reconcile.Fix) (*event, error) {
	events, err := r.keepNamingOrder(ctx, events, fix)
	if err != nil {
		return nil, err
	}
	e := next(events, fix)
	if slices.Index(events, e) < 2 {
		return e, nil
	}
	preferredPending, err := r.undelivered(ctx, events[0])
	if err != nil {
		return nil, err
	}
	// The count is of all endpoints. If it is lower than that of an event that was never resent, the resend arrived.
	unsentPending, err := r.undelivered(ctx, e)
	if preferredPending > 0 && preferredPending >= unsentPending {
		return events[0], err
	}
	return e, err
}

// undelivered counts the endpoints that have not yet taken the event.
func (r *resender) undelivered(ctx context.Context, e *event) (int, error) {
	var now struct {
		Endpoints int `json:"pending_webhooks"`
	}
	err := r.read(ctx, byID(eventsPath, e.ID, nil), &now)
	return now.Endpoints, err
}

func (r *resender) PrepareRenewal(ctx context.Context, fix reconcile.RenewalFix) (reconcile.Delivery, error) {
	endpoint, err := r.endpoint(ctx)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	events, err := r.resendable(ctx, endpoint, invoicePaid(fix.Paid), r.chooseRenewal())
	if err != nil {
		return reconcile.Delivery{}, err
	}
	return r.delivery(events[0]), nil
}

// invoicePaid describes a period's invoice as a payment, so that its events are found in the same way.
func invoicePaid(paid reconcile.Period) *reconcile.Payment {
	return &reconcile.Payment{ID: paid.Invoice, CreatedAt: paid.ChangedAt.Add(-completionSeconds * time.Second), ChangedAt: paid.ChangedAt}
}

func (p *Provider) wantedRenewalEvents() []string {
	if event := p.settings.RenewalEvent; event != "" {
		return []string{event}
	}
	return renewalEvents
}

func (r *resender) delivery(e *event) reconcile.Delivery {
	return reconcile.Delivery{
		What:    fmt.Sprintf("resent %s %s to %s", e.Type, e.ID, r.settings.Fix.WebhookEndpoint),
		Resends: e.ID,
		Event:   e.ID,
		Send:    func(ctx context.Context, idempotencyKey string) error { return r.send(ctx, e.ID, idempotencyKey) },
	}
}

// endpoint returns the shop's, if it is enabled.
func (r *resender) endpoint(ctx context.Context) (*webhookEndpoint, error) {
	id := r.settings.Fix.WebhookEndpoint
	var endpoint webhookEndpoint
	// The endpoint belongs to the key's own account, even if it receives connected accounts' events.
	switch err := r.client.Read(ctx, byID(endpointsPath, id, nil), &endpoint); {
	case missing(err):
		return nil, refuse("Stripe has no webhook endpoint %s; set fix.webhook_endpoint to an endpoint of the key's account and mode", id)
	case err != nil:
		return nil, err
	case endpoint.Status != "enabled":
		return nil, refuse("webhook endpoint %s is disabled; enable it in Stripe's Dashboard", id)
	}
	return &endpoint, nil
}

// resendable returns those of the chosen events that the endpoint subscribes to.
func (r *resender) resendable(ctx context.Context, endpoint *webhookEndpoint, payment *reconcile.Payment, wanted choice) ([]*event, error) {
	unsubscribed := func(t string) bool {
		return !slices.Contains(endpoint.EnabledEvents, t) && !slices.Contains(endpoint.EnabledEvents, "*")
	}
	subscribed := wanted
	subscribed.types = slices.DeleteFunc(slices.Clone(wanted.types), unsubscribed)
	subscribed.listed = slices.DeleteFunc(slices.Clone(wanted.listed), unsubscribed)
	if len(subscribed.types) == 0 {
		return nil, refuse("webhook endpoint %s does not subscribe to %s; subscribe it, or correct fix.webhook_endpoint or fix.event",
			r.settings.Fix.WebhookEndpoint, strings.Join(wanted.types, " or "))
	}
	return r.completions(ctx, payment, subscribed)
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
