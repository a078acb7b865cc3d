package przelewy24

import (
	"context"

	"payrecon/reconcile"
	"payrecon/sources"
)

// WebhookOptions let the inbox tell a retry from an old copy. Przelewy24 repeats a notification until the handler
// has verified the transaction, and its signature has no date.
func (s scheme) WebhookOptions() sources.WebhookOptions {
	return sources.WebhookOptions{PresentStatus: s.provider.presentStatus}
}

func (p *Provider) presentStatus(ctx context.Context, event sources.Event) (reconcile.Status, error) {
	payment, err := p.read(ctx, event.PaymentID)
	if payment == nil {
		return reconcile.Unknown, err
	}
	return payment.Status, nil
}
