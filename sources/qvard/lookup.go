package qvard

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"payrecon/reconcile"
	"payrecon/sources"
)

const parallelLookups = 40

// foreignID matches the ids that are certainly Stripe's.
var foreignID = regexp.MustCompile(`^(pi|ch|py|cs|in)_\w+$`)

func (*Provider) List(context.Context, reconcile.ListRequest) (reconcile.Listing, error) {
	return reconcile.Listing{}, errors.New("there is no API that lists Qvard's payments")
}

func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	var answer reconcile.Answer
	var keys []string
	for i := range queries {
		own, doubt := p.keysOf(&queries[i])
		if keys = append(keys, own...); doubt != "" {
			answer.Doubts = append(answer.Doubts, reconcile.Doubt{Query: i, Reason: doubt})
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)

	found := make([]*reconcile.Payment, len(keys))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelLookups)
	for i, key := range keys {
		group.Go(func() (err error) {
			found[i], err = p.get(ctx, key)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return reconcile.Answer{}, err
	}
	batch := new(reconcile.Payments)
	for _, payment := range found {
		if payment != nil {
			batch.Add(payment)
		}
	}
	answer.Payments = []*reconcile.Payments{batch}
	return answer, nil
}

// keysOf never tries an order's id as a payment's unasked: it could be the id of another order's payment.
func (p *Provider) keysOf(q *reconcile.Query) (keys []string, doubt string) {
	if p.lookupBy == OrderID && len(q.OrderRefs) > 0 {
		keys = slices.Clone(q.OrderRefs)
	} else if keys = slices.DeleteFunc(slices.Clone(q.PaymentIDs), foreignID.MatchString); len(q.PaymentIDs) == 0 {
		return nil, "the order stores no payment id to ask by; select one as payment_id, or set lookup_by: order_id if Qvard uses the shop's ids"
	}
	// A server reads these as steps along the path.
	askable := slices.DeleteFunc(keys, func(key string) bool { return strings.Trim(key, ".") == "" })
	if len(askable) < len(keys) {
		doubt = "an id of only dots cannot be asked for"
	}
	return askable, doubt
}

// get returns nil for a payment that Qvard does not have.
func (p *Provider) get(ctx context.Context, key string) (*reconcile.Payment, error) {
	var reply wirePayment
	path := "/api/v1/payment/" + url.PathEscape(key)
	err := p.client.Read(ctx, sources.Request{Path: path, Endpoint: "payment"}, &reply)
	if failure, ok := errors.AsType[*sources.StatusError](err); ok && failure.Status == http.StatusNotFound {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if reply.ID == "" {
		return nil, fmt.Errorf("GET %s: the reply has no id, so it is no payment; check base_url", path)
	}
	if p.progress != nil {
		p.progress(1)
	}
	payment := reply.payment(p.unit)
	if payment.ID = key; string(reply.ID) != key {
		payment.AltIDs = []string{string(reply.ID)}
	}
	if p.lookupBy == OrderID {
		payment.OrderRef = key
	}
	return payment, nil
}
