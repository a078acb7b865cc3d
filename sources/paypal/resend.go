package paypal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	webhooksPath  = "/v1/notifications/webhooks"
	eventsPath    = "/v1/notifications/webhooks-events"
	saleCompleted = "PAYMENT.SALE.COMPLETED"
	// An event is created within eventDelay of what it tells. At most maxEventPages are read to find it.
	eventDelay    = 10 * time.Minute
	maxEventPages = 20
	byHand        = "resend it from Webhooks Events in PayPal's developer dashboard, or apply the payment by hand"
)

var (
	completionEvents = []string{"PAYMENT.CAPTURE.COMPLETED", saleCompleted}
	webhookIDShape   = regexp.MustCompile(`^[0-9A-Za-z]+$`)
)

type resender struct {
	*Provider
	webhookID string
	types     []string
}

func (p *Provider) Resender() (reconcile.Fixer, error) {
	switch fix := p.settings.Fix; {
	case !webhookIDShape.MatchString(fix.WebhookEndpoint):
		return nil, sources.BadSetting("fix.webhook_endpoint", "give the id of the shop's webhook, from the app's page in PayPal's developer dashboard")
	case fix.Event == "":
		return resender{p, fix.WebhookEndpoint, completionEvents}, nil
	case slices.Contains(completionEvents, fix.Event):
		return resender{p, fix.WebhookEndpoint, []string{fix.Event}}, nil
	default:
		return nil, sources.BadSetting("fix.event", "%q does not complete a payment; use %s", fix.Event, strings.Join(completionEvents, " or "))
	}
}

func refuse(format string, values ...any) error {
	return &reconcile.RefusedError{Reason: fmt.Sprintf(format, values...)}
}

func (r resender) Prepare(ctx context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	return r.prepare(ctx, &fix.Payment)
}

// PrepareRenewal ignores fix.event, as a subscription's payment is always a sale.
func (r resender) PrepareRenewal(ctx context.Context, fix reconcile.RenewalFix) (reconcile.Delivery, error) {
	paid := fix.Paid
	// The period may have come from the search, which does not show the last hours' refunds.
	var sale resource
	if found, err := r.get(ctx, salesPath, paid.PaymentID, &sale); err != nil {
		return reconcile.Delivery{}, err
	} else if !found || sale.status() != "COMPLETED" {
		return reconcile.Delivery{}, refuse("PayPal no longer shows %s as completed; check it in the dashboard", paid.PaymentID)
	}
	r.types = []string{saleCompleted}
	return r.prepare(ctx, &reconcile.Payment{ID: paid.PaymentID, CreatedAt: paid.ChangedAt})
}

func (r resender) prepare(ctx context.Context, payment *reconcile.Payment) (reconcile.Delivery, error) {
	types, err := r.subscribed(ctx)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	around := func(t time.Time) url.Values {
		return url.Values{"start_time": {stamp(t.Add(-time.Minute))}, "end_time": {stamp(earliest(t.Add(eventDelay), r.env.Now()))}}
	}
	// PayPal does not say which id its transaction_id filter matches, so the times of the payment are tried too.
	for _, query := range []url.Values{{"transaction_id": {payment.ID}}, around(latest(payment.CreatedAt, payment.ChangedAt)), around(payment.CreatedAt)} {
		for _, eventType := range types {
			if id, err := r.find(ctx, query, eventType, payment.ID); err != nil {
				return reconcile.Delivery{}, err
			} else if id != "" {
				return reconcile.Delivery{
					What:    fmt.Sprintf("resent %s %s to %s", eventType, id, r.webhookID),
					Resends: id,
					Send:    func(ctx context.Context, idempotencyKey string) error { return r.send(ctx, id, idempotencyKey) },
				}, nil
			}
		}
	}
	return reconcile.Delivery{}, refuse("PayPal shows this app no %s event for %s: it is too old, or another app or the classic API took the payment; apply the payment by hand",
		strings.Join(types, " or "), payment.ID)
}

// subscribed returns the completion events that may be sent to the webhook.
func (r resender) subscribed(ctx context.Context) (types []string, err error) {
	var webhook webhook
	if found, err := r.get(ctx, webhooksPath, r.webhookID, &webhook); err != nil {
		return nil, err
	} else if !found {
		return nil, refuse("PayPal has no webhook %s; set fix.webhook_endpoint to a webhook of the app in client_id", r.webhookID)
	}
	for _, wanted := range r.types {
		if slices.ContainsFunc(webhook.Types, func(t struct{ Name string }) bool { return t.Name == wanted || t.Name == "*" }) {
			types = append(types, wanted)
		}
	}
	if len(types) == 0 {
		return nil, refuse("webhook %s does not subscribe to %s; subscribe it, or correct fix.webhook_endpoint", r.webhookID, strings.Join(r.types, " or "))
	}
	return types, nil
}

// find returns the id of the payment's event, or "". It trusts no filter.
func (r resender) find(ctx context.Context, query url.Values, eventType, paymentID string) (string, error) {
	query.Set("event_type", eventType)
	for range maxEventPages {
		var page struct {
			Events []event
			Links  links
		}
		if err := r.client.Read(ctx, sources.Request{Path: eventsPath, Query: query}, &page); err != nil {
			return "", err
		}
		for _, e := range page.Events {
			if e.Type == eventType && e.Resource.ID == paymentID {
				return e.ID, nil
			}
		}
		next, more := page.Links.url("next")
		if !more {
			break
		}
		query = next.Query()
	}
	return "", nil
}

func (r resender) resend(ctx context.Context, eventID, idempotencyKey string) error {
	body, _ := json.Marshal(struct {
		IDs []string `json:"webhook_ids"`
	}{[]string{r.webhookID}}) // texts always encode
	return r.client.SendOnce(ctx, sources.Request{
		Method: http.MethodPost, Path: eventsPath + "/" + url.PathEscape(eventID) + "/resend", Endpoint: eventsPath, Body: body,
		Header: http.Header{"Content-Type": {"application/json"}, "Paypal-Request-Id": {idempotencyKey}},
	})
}

func (r resender) send(ctx context.Context, eventID, idempotencyKey string) error {
	err := r.resend(ctx, eventID, idempotencyKey)
	final := []int{http.StatusBadRequest, http.StatusNotFound, http.StatusUnprocessableEntity}
	if failure, ok := errors.AsType[*sources.StatusError](err); ok && slices.Contains(final, failure.Status) {
		return refuse("PayPal would not resend %s (%v); %s", eventID, failure, byHand)
	}
	return err
}
