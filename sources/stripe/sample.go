package stripe

import (
	"cmp"
	"context"
	"net/url"

	"payrecon/sources"
)

// AnyPayment takes the newest charge, even a declined one. Reading the account itself would need another permission.
func (p *Provider) AnyPayment(ctx context.Context) (string, error) {
	reply, err := readPage[*charge](ctx, p, sources.Request{Path: chargesPath, Query: url.Values{"limit": {"1"}}}, nil)
	if err != nil || len(reply.Data) == 0 {
		return "", err
	}
	return cmp.Or(reply.Data[0].Intent.ID, reply.Data[0].ID), nil
}
