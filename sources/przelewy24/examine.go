package przelewy24

import (
	"context"

	"payrecon/reconcile"
	"payrecon/sources"
)

// Permissions ask about a transaction that is not the shop's, since "not found" proves the right to ask.
func (p *Provider) Permissions() []sources.Permission {
	permissions := []sources.Permission{{Resource: "Transactions", Topic: reconcile.OrderTopic, Try: func(ctx context.Context) error {
		_, err := p.transaction(ctx, "payrecon-probe")
		return err
	}}}
	if p.settings.Refunds {
		permissions = append(permissions, sources.Permission{Resource: "Refunds", Topic: reconcile.OrderTopic, Try: func(ctx context.Context) error {
			_, err := p.refunds(ctx, 1)
			return err
		}})
	}
	return permissions
}
