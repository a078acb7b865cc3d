package stripe

import (
	"cmp"
	"context"
	"net/url"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources"
)

// lastListing is the cursor: what one continuing listing leaves for the next. It is stored as JSON.
type lastListing struct {
	// NewestCharge is when the newest charge that has been listed was created, or zero.
	NewestCharge int64 `json:"newest_charge,omitzero"`
}

// newestCharge is zero in test mode, whose data can be deleted.
func (p *Provider) newestCharge(request reconcile.ListRequest, window span) lastListing {
	before := reconcile.DecodeCursor[lastListing](request.Cursor)
	if before.NewestCharge >= window.To || p.settings.Mode() == sources.Test {
		return lastListing{}
	}
	return before
}

// chargesBackTo lists the charges of the spans, and moves the cursor to the newest. It begins early enough to take in the one that
// the cursor names. Charges are never deleted, so that shows an empty list to be wrong without a request of its own.
func (r *loader) chargesBackTo(c *lastListing, spans []span) step {
	from := spans[0].From
	if c.NewestCharge > 0 {
		spans[0].From = min(from, c.NewestCharge)
	}
	return collect(r, r.addCharge, func(ctx context.Context) ([]*charge, error) {
		charges, err := listCreated[*charge](ctx, r.Provider, chargesPath, nil, spans...)
		if err == nil && len(charges) == 0 && c.NewestCharge > 0 {
			return nil, reconcile.ErrListsNothing
		}
		for _, listed := range charges {
			c.NewestCharge = max(c.NewestCharge, listed.Created)
		}
		return slices.DeleteFunc(charges, func(listed *charge) bool { return listed.Created < from }), err
	})
}

// AnyPayment takes the newest charge, even a declined one. Reading the account itself would need another permission.
func (p *Provider) AnyPayment(ctx context.Context) (string, error) {
	reply, err := readPage[*charge](ctx, p, sources.Request{Path: chargesPath, Query: url.Values{"limit": {"1"}}}, nil)
	if err != nil || len(reply.Data) == 0 {
		return "", err
	}
	return cmp.Or(reply.Data[0].Intent.ID, reply.Data[0].ID), nil
}
