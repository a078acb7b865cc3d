package paypal

import (
	"cmp"
	"context"
	"errors"
	"path"
	"regexp"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	capturesPath       = "/v2/payments/captures"
	authorizationsPath = "/v2/payments/authorizations"
	checkoutsPath      = "/v2/checkout/orders"
	salesPath          = "/v1/payments/sale"
)

// probeID is no object's, so asking for it tries only the permission.
const probeID = "PAYRECONPROBE0000"

// idShape is common to captures, authorizations, checkouts and sales.
var idShape = regexp.MustCompile(`^[0-9A-Z]{17}$`)

var (
	captureStatuses = map[string]reconcile.Status{
		"COMPLETED": reconcile.Succeeded, "PENDING": reconcile.Pending,
		"DECLINED": reconcile.Failed, "FAILED": reconcile.Failed, "DENIED": reconcile.Failed,
		"REFUNDED": reconcile.Refunded, "PARTIALLY_REFUNDED": reconcile.PartiallyRefunded,
	}
	// A captured authorization holds nothing any more. Its captures are the payments.
	authorizationStatuses = map[string]reconcile.Status{
		"CREATED": reconcile.Authorized, "PENDING": reconcile.Pending, "DENIED": reconcile.Failed,
		"VOIDED": reconcile.Canceled, "EXPIRED": reconcile.Expired,
		"CAPTURED": reconcile.Expired, "PARTIALLY_CAPTURED": reconcile.Expired,
	}
	refundStatuses = map[string]reconcile.Status{
		"COMPLETED": reconcile.Succeeded, "PENDING": reconcile.Pending, "FAILED": reconcile.Failed, "CANCELLED": reconcile.Failed,
	}
)

// fetch reads live all the payments that an id leads to. Ids do not show their kind, so each kind is tried.
func (p *Provider) fetch(ctx context.Context, id string) ([]*draft, error) {
	if !idShape.MatchString(id) {
		return nil, nil
	}
	for _, collection := range []string{capturesPath, checkoutsPath, authorizationsPath, salesPath} {
		if collection == checkoutsPath {
			if drafts, found, err := p.fetchCheckout(ctx, id, id); found || err != nil {
				return drafts, p.classifyRefusal(ctx, collection, err)
			}
			continue
		}
		var r resource
		if found, err := p.get(ctx, collection, id, &r); err != nil {
			return nil, p.classifyRefusal(ctx, collection, err)
		} else if found {
			return p.withCheckout(ctx, &r, collection)
		}
	}
	return nil, nil
}

// foreignError is the refusal of one id by a collection that the credentials may read.
type foreignError struct{ error }

func (e foreignError) Unwrap() error { return e.error }

// classifyRefusal tells another account's id from a missing permission, which PayPal refuses in the same words.
func (p *Provider) classifyRefusal(ctx context.Context, collection string, err error) error {
	refusal, ok := errors.AsType[*sources.Refusal](err)
	if !ok || refusal.Code != "NOT_AUTHORIZED" && refusal.Code != "PERMISSION_DENIED" {
		return err
	}
	if _, probeErr := p.get(ctx, collection, probeID, &resource{}); probeErr != nil {
		return err
	}
	return foreignError{err}
}

func (p *Provider) Confirm(ctx context.Context, payment *reconcile.Payment) error {
	drafts, err := p.fetch(ctx, payment.ID)
	if err == nil && len(drafts) == 0 {
		return refuse("only PayPal's search shows %s, and that lacks the last hours' refunds; check the payment in the dashboard first", payment.ID)
	}
	return err
}

// withCheckout reads the resource's checkout, if it has one, since that also shows its refunds and the other payments.
func (p *Provider) withCheckout(ctx context.Context, r *resource, collection string) ([]*draft, error) {
	if id := r.Extra.Related.Order; id != "" {
		drafts, _, err := p.fetchCheckout(ctx, id, r.ID)
		if err != nil || slices.ContainsFunc(drafts, func(d *draft) bool { return d.ID == r.ID }) {
			return drafts, err
		}
	}
	if collection == authorizationsPath {
		return []*draft{p.draftOf(r, authorizationStatuses)}, nil
	}
	if collection == capturesPath && r.Extra.Related.Order == "" {
		// Only its form as a sale names the subscription that billed it.
		var sale resource
		if _, err := p.get(ctx, salesPath, r.ID, &sale); err != nil {
			return nil, err
		}
		r.V1Billing, r.V1Payment = sale.V1Billing, sale.V1Payment
	}
	return []*draft{p.draftOf(r, captureStatuses)}, nil
}

func (p *Provider) draftOf(r *resource, statuses map[string]reconcile.Status) *draft {
	d := newDraft(r.ID, r.orderRef(p.settings.OrderID), r.Amount, r.Created.at, r.Updated.at)
	// CaptureBy stays blank: an authorization lasts 29 days, but its funds are held for only 3.
	d.live = true
	d.held = r.held()
	d.InReview = r.inReview()
	d.Subscription = subscriptionID(r.V1Billing)
	d.setStatus(r.status(), statuses)
	d.addAltIDs(r.Extra.Related.Order, r.Extra.Related.Authorization, r.V1Payment)
	return d
}

// fetchCheckout leaves out authorizations that were captured, except the one that was asked for.
func (p *Provider) fetchCheckout(ctx context.Context, id, asked string) (drafts []*draft, found bool, err error) {
	var c checkout
	found, err = p.get(ctx, checkoutsPath, id, &c)
	if !found {
		return nil, false, err
	}
	for _, unit := range c.Units {
		add := func(r resource, statuses map[string]reconcile.Status) *draft {
			r.Invoice = cmp.Or(r.Invoice, unit.Invoice)
			r.Custom = cmp.Or(r.Custom, unit.Custom)
			// Each unit may be another order of the shop, and a shared id would join them.
			if len(c.Units) == 1 || asked == id {
				r.Extra.Related.Order = id
			}
			drafts = append(drafts, p.draftOf(&r, statuses))
			return drafts[len(drafts)-1]
		}
		payments := unit.Payments
		for _, r := range payments.Authorizations {
			if len(payments.Captures) == 0 || r.ID == asked || r.Status == "CREATED" {
				add(r, authorizationStatuses)
			}
		}
		for _, r := range payments.Captures {
			d := add(r, captureStatuses)
			for _, authorization := range payments.Authorizations {
				d.addAltIDs(authorization.ID)
			}
			for _, refund := range payments.Refunds {
				if up, ok := refund.Links.url("up"); len(payments.Captures) == 1 || ok && path.Base(up.Path) == d.ID {
					d.addRefund(refund.ID, refund.Status, refundStatuses, refund.Amount, latest(refund.Created.at, refund.Updated.at))
				}
			}
			// A capture that is refunded by more than its refunds lost the rest in a way that only the ledger shows.
			d.refundsKnown = len(d.Refunds) > 0 || d.Status == reconcile.Succeeded
			if d.Status == reconcile.Refunded && d.Refunded != d.Captured {
				d.refundsKnown = slices.ContainsFunc(d.Refunds, func(r reconcile.Refund) bool { return r.Status == reconcile.Pending })
			}
			if !d.refundsKnown {
				d.Refunds, d.Refunded = nil, reconcile.Amount{}
			}
		}
	}
	return drafts, true, nil
}
