package qvard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources"
)

// lookupResult is Qvard's answer for one key.
type lookupResult struct {
	payment  *reconcile.Payment
	received received
	doubt    string
	// notFound is how an HTTP 404 looked.
	notFound string
}

func (*Provider) List(context.Context, reconcile.ListRequest) (reconcile.Listing, error) {
	return reconcile.Listing{}, errors.New("there is no API that lists Qvard's payments")
}

func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	var answer reconcile.Answer
	var keys []string
	queriesByKey := map[string][]int{}
	for i := range queries {
		q := &queries[i]
		own := p.keysOf(q)
		if p.lookupBy == PaymentID && len(own) == 0 && len(q.OrderRefs) > 0 && !q.StoredIDFound {
			answer.Doubts = append(answer.Doubts, reconcile.Doubt{Query: i, NoID: true, Reason: "the order stores no payment id to ask by; " +
				"select one as payment_id, or set lookup_by: order_id if Qvard uses the shop's ids"})
		}
		for _, key := range own {
			queriesByKey[key] = append(queriesByKey[key], i)
			if len(queriesByKey[key]) == 1 {
				keys = append(keys, key)
			}
		}
	}
	results, err := sources.Each(ctx, keys, p.find)
	if err != nil {
		return reconcile.Answer{}, err
	}
	notFoundDoubt, err := p.checkNotFound(ctx, results)
	if err != nil {
		return reconcile.Answer{}, err
	}
	if err := p.markOverpayments(ctx, results); err != nil {
		return reconcile.Answer{}, err
	}
	batch, unannounced := new(reconcile.Payments), map[string]bool{}
	for i, found := range results {
		if found.payment != nil {
			batch.Add(found.payment)
			// Qvard announces nothing but a completion.
			unannounced[keys[i]] = found.payment.Invalid == "" && found.payment.Status != reconcile.Succeeded
		} else if doubt := cmp.Or(found.doubt, notFoundDoubt); doubt != "" {
			for _, query := range queriesByKey[keys[i]] {
				answer.Doubts = append(answer.Doubts, reconcile.Doubt{Query: query, Reason: doubt})
			}
		}
	}
	answer.Payments = []*reconcile.Payments{batch}
	return answer, p.early.Mark(ctx, queries, unannounced, answer.Doubts)
}

// keysOf uses an order's id only under lookup_by: order_id, since it could otherwise be the id of another order's payment.
func (p *Provider) keysOf(q *reconcile.Query) []string {
	if p.lookupBy == OrderID && len(q.OrderRefs) > 0 {
		return q.OrderRefs
	}
	return slices.DeleteFunc(slices.Clone(q.PaymentIDs), sources.IsStripeID)
}

func (p *Provider) find(ctx context.Context, key string) (lookupResult, error) {
	if !sources.IsPathSegment(key) {
		return lookupResult{doubt: "an id of only dots cannot be asked for"}, nil
	}
	var reply wirePayment
	path := "/api/v1/payment/" + url.PathEscape(key)
	err := p.client.Read(ctx, sources.Request{Path: path, Endpoint: "payment"}, &reply)
	if failure, ok := errors.AsType[*sources.StatusError](err); ok {
		switch failure.Status {
		case http.StatusNotFound:
			if failure.Code == webPage {
				return lookupResult{}, fmt.Errorf("%w, with a web page that is not the API's; check base_url", err)
			}
			return lookupResult{notFound: failure.Code}, nil
		case http.StatusBadRequest, http.StatusRequestURITooLong, http.StatusUnprocessableEntity:
			// One odd id must not fail every run, and its refusal is no proof that there is no payment.
			return lookupResult{doubt: fmt.Sprintf("the id was refused with HTTP %d", failure.Status)}, nil
		}
	}
	if err != nil {
		return lookupResult{}, err
	}
	if reply.ID == "" {
		return lookupResult{}, fmt.Errorf("GET %s: the reply has no id, so it is no payment; check base_url", path)
	}
	if p.progress != nil {
		p.progress(1)
	}
	payment := reply.payment(p.unit)
	payment.ID = key
	if string(reply.ID) != key {
		payment.AltIDs = []string{string(reply.ID)}
	}
	if p.lookupBy == OrderID {
		payment.OrderRef = key
	}
	return lookupResult{payment: payment, received: reply.received()}, nil
}
