package braintree

import (
	"context"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"payrecon/reconcile"
)

const (
	// A search takes one order id, so a request carries several searches.
	ordersPerRequest = 10
	maxOrderIDLength = 255
	// A shop may charge first and write the order afterwards.
	chargeLead = time.Hour
)

var (
	// Global ids are Base64 that begins with "transaction_" or "refund_".
	globalIDShape = regexp.MustCompile(`^(dHJhbnNhY3Rpb25f|cmVmdW5kX)[\w=-]+$`)
	legacyIDShape = regexp.MustCompile(`^[A-Za-z0-9-]{1,36}$`)
)

// Lookup is always conclusive: Braintree can be searched by both kinds of key, at any age.
func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	var refs, legacyIDs, globalIDs []string
	for _, query := range queries {
		for _, ref := range query.OrderRefs {
			if reconcile.IsKey(ref) && utf8.RuneCountInString(ref) <= maxOrderIDLength {
				refs = append(refs, ref)
			}
		}
		for _, id := range query.PaymentIDs {
			if globalIDShape.MatchString(id) {
				globalIDs = append(globalIDs, id)
			} else if legacyIDShape.MatchString(id) {
				legacyIDs = append(legacyIDs, id)
			}
		}
	}
	r := p.newReading()
	err := all(ctx,
		inBatches(distinct(legacyIDs), pageSize, r.findByLegacyID),
		inBatches(distinct(globalIDs), pageSize, r.findByID),
		inBatches(distinct(refs), ordersPerRequest, r.findByOrder))
	if err != nil {
		return reconcile.Answer{}, err
	}
	found, err := r.finish(ctx)
	return reconcile.Answer{Payments: found}, err
}

// lookupAfter does not search for the orders whose whole life the window's listing covered.
func (p *Provider) lookupAfter(listed reconcile.Window) func(context.Context, []reconcile.Query) (reconcile.Answer, error) {
	current := p.env.Now().Sub(listed.To) <= p.env.Settle
	return func(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
		queries = slices.Clone(queries)
		for i, query := range queries {
			if current && query.Listed && query.Created.Sub(listed.From) >= chargeLead {
				queries[i].OrderRefs = nil
			}
		}
		return p.Lookup(ctx, queries)
	}
}

func (r *reading) findByLegacyID(ctx context.Context, legacyIDs []string) error {
	ids, err := r.globalIDs(ctx, legacyIDs)
	if err != nil {
		return err
	}
	return r.findByID(ctx, ids)
}

func (r *reading) findByOrder(ctx context.Context, refs []string) error {
	inputs := make([]criteria, len(refs))
	for i, ref := range refs {
		inputs[i].OrderID.Is = ref
	}
	return r.find(ctx, inputs...)
}

func distinct(keys []string) []string {
	slices.Sort(keys)
	return slices.Compact(keys)
}
