package repair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"payrecon/internal/secret"
	"payrecon/reconcile"
	"payrecon/sources"
)

// replay posts the provider's own completion, signed as the provider signs it.
type replay struct {
	provider sources.Replayer
	endpoint *Endpoint
	key      secret.Value
	now      func() time.Time
}

func openReplay(provider sources.Replayer, webhook sources.Webhook, env Env) (reconcile.Fixer, error) {
	scheme := provider.Scheme()
	endpoint, err := NewHandler(webhook, scheme)
	if err != nil {
		return nil, err
	}
	if _, err := signChecked(scheme, scheme.Sample(nonexistentOrderID(), env.Now()), webhook.Secret, env.Now()); err != nil {
		return nil, err
	}
	endpoint.transport = env.Transport
	r := &replay{provider, endpoint, webhook.Secret, env.Now}
	if renewals, can := provider.(sources.RenewalReplayer); can {
		return renewingReplay{r, renewals}, nil
	}
	return r, nil
}

// signChecked reports any failure except sources.ErrCannotSign as a bad webhook.secret.
func signChecked(scheme sources.Scheme, n sources.Notification, key secret.Value, at time.Time) (sources.Notification, error) {
	signed, err := scheme.Sign(n, key, at)
	switch {
	case errors.Is(err, sources.ErrCannotSign) || is[*sources.SettingError](err):
	case key == "":
		err = sources.BadSetting("webhook.secret", "missing; give the secret with which the shop's handler verifies this provider's notifications")
	case err != nil:
		err = sources.BadSetting("webhook.secret", "%s", secret.Redactor(key)(err.Error()))
	}
	return signed, err
}

func (r *replay) Prepare(ctx context.Context, fix reconcile.Fix) (reconcile.Delivery, error) {
	completion, err := r.provider.Completion(ctx, fix)
	if err != nil {
		return reconcile.Delivery{}, err
	}
	delivery := r.delivery("the completion of "+fix.Payment.ID, completion)
	// A notification that payrecon cannot read back is still sent, with nothing known of its event.
	if event, err := r.provider.Scheme().Read(completion); err == nil {
		delivery.Event = event.ID
		delivery.Queued = r.endpoint.handler.Queues(event.Type)
	}
	return delivery, nil
}

func (r *replay) FixesWithoutOrder() bool {
	provider, ok := r.provider.(reconcile.OrderlessFixer)
	return ok && provider.FixesWithoutOrder()
}

func (r *replay) delivery(what string, n sources.Notification) reconcile.Delivery {
	return reconcile.Delivery{
		What: "replayed " + what + " to webhook.url",
		Send: func(ctx context.Context, _ string) error {
			signed, err := r.provider.Scheme().Sign(n, r.key, r.now())
			if err != nil {
				return fmt.Errorf("sign the notification: %w", err)
			}
			return r.endpoint.deliver(ctx, signed, r.provider.ResendSteps())
		},
	}
}
