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
	maxOrderIDLength = 255
	// A shop may charge first and write the order afterwards.
	chargeLead = time.Hour
)

var (
	// Global ids are Base64 that begins with "transaction_" or "refund_".
	globalIDShape = regexp.MustCompile(`^(dHJhbnNhY3Rpb25f|cmVmdW5kX)[\w=-]+$`)
	legacyIDShape = regexp.MustCompile(`^[A-Za-z0-9-]{1,36}$`)
)

// Lookup searches by both kinds of key, at any age. Its only doubt is a merchant account that may be hidden from the key.
func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	r := p.newLoader()
	found, err := r.findByKeys(ctx, queries)
	if err != nil {
		return reconcile.Answer{}, err
	}
	unpaid := withoutMoney(queries, &r.batch)
	if len(unpaid) == 0 {
		return reconcile.Answer{Payments: found}, nil
	}
	access, err := p.checkAccounts(ctx, r.accounts)
	return reconcile.Answer{Payments: found, Doubts: access.doubts(unpaid)}, err
}

// withoutMoney returns the indexes of the queries for which no payment of the shop's has collected or holds money.
func withoutMoney(queries []reconcile.Query, found *reconcile.Payments) (indexes []int) {
	funded := map[string]bool{}
	for p := range found.All {
		if !p.Excluded && (p.Status.Paid() || p.Status == reconcile.Authorized || p.Status == reconcile.Pending) {
			for _, key := range append([]string{p.OrderRef, p.ID}, p.AltIDs...) {
				funded[key] = true
			}
		}
	}
	for i, query := range queries {
		if !slices.ContainsFunc(slices.Concat(query.OrderRefs, query.PaymentIDs), func(key string) bool { return funded[key] }) {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

func (r *loader) findByKeys(ctx context.Context, queries []reconcile.Query) ([]*reconcile.Payments, error) {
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
	err := runAll(ctx,
		batchTasks(distinct(legacyIDs), pageSize, r.findByLegacyID),
		batchTasks(distinct(globalIDs), pageSize, r.findByID),
		batchTasks(distinct(refs), searchesPerRequest, r.findByOrder))
	if err != nil {
		return nil, err
	}
	return r.finish(ctx)
}

// lookupAfter does not search for the orders whose whole life the window's listing covered.
func (p *Provider) lookupAfter(listed reconcile.Window, access accountAccess) func(context.Context, []reconcile.Query) (reconcile.Answer, error) {
	current := p.env.Now().Sub(listed.To) <= p.env.Settle
	return func(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
		unlisted := slices.Clone(queries)
		for i, query := range queries {
			if current && query.Listed && query.Created.Sub(listed.From) >= chargeLead {
				unlisted[i].OrderRefs = nil
			}
		}
		r := p.newLoader()
		found, err := r.findByKeys(ctx, unlisted)
		return reconcile.Answer{Payments: found, Doubts: access.doubts(withoutMoney(queries, &r.batch))}, err
	}
}

func (r *loader) findByLegacyID(ctx context.Context, legacyIDs []string) error {
	ids, err := r.globalIDs(ctx, legacyIDs)
	if err != nil {
		return err
	}
	return r.findByID(ctx, ids)
}

func (r *loader) findByOrder(ctx context.Context, refs []string) error {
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
