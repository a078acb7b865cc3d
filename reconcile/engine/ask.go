package engine

import (
	"context"
	"strings"

	"payrecon/reconcile"
)

// Ask answers whatever support typed. The command, the pages, the API and Slack all come here. It changes nothing.
func (e *Engine) Ask(ctx context.Context, typed string) (*reconcile.Inquiry, error) {
	return e.LookUp(ctx, strings.TrimSpace(typed), false)
}
