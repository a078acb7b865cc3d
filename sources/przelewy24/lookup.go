package przelewy24

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"payrecon/reconcile"
	"payrecon/sources"
)

const maxSessionID = 100

var orderIDShape = regexp.MustCompile(`^[1-9]\d{0,18}$`)

func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	sessions, err := p.sessionsOf(ctx, queries)
	if err != nil {
		return reconcile.Answer{}, err
	}
	payments, err := sources.Each(ctx, sessions, p.read)
	if err != nil {
		return reconcile.Answer{}, err
	}
	payments = slices.DeleteFunc(payments, func(found *reconcile.Payment) bool { return found == nil })
	batch, err := p.keep(ctx, payments)
	if err != nil {
		return reconcile.Answer{}, err
	}
	unannounced := map[string]bool{}
	for _, found := range payments {
		// Przelewy24 announces nothing until money has come.
		unannounced[sessionOf(found)] = found.Status == reconcile.Created
	}
	doubts := p.doubts(queries, payments)
	return reconcile.Answer{Payments: batch, Doubts: doubts}, p.early.Mark(ctx, queries, unannounced, doubts)
}

// read returns the session's payment with its refunds, or nil if there is none.
func (p *Provider) read(ctx context.Context, session string) (*reconcile.Payment, error) {
	t, err := p.transaction(ctx, session)
	if t == nil {
		return nil, err
	}
	var refunds *refundList
	if t.is(verified, returned) {
		if refunds, err = p.refunds(ctx, t.OrderID); err != nil {
			return nil, err
		}
	}
	return p.payment(t, refunds), nil
}

// sessionsOf returns every sessionId that the queries' keys are, or were seen with.
func (p *Provider) sessionsOf(ctx context.Context, queries []reconcile.Query) ([]string, error) {
	var refs, ids []string
	for i := range queries {
		refs = append(refs, queries[i].OrderRefs...)
		ids = append(ids, queries[i].PaymentIDs...)
	}
	ofOrders, err := p.links.OfOrders(ctx, refs)
	if err != nil {
		return nil, err
	}
	ofPayments, err := p.links.OfPayments(ctx, ids)
	if err != nil {
		return nil, err
	}
	sessions := map[string]bool{}
	for _, key := range slices.Concat(refs, slices.DeleteFunc(ids, sources.IsStripeID)) {
		if sources.IsPathSegment(key) && utf8.RuneCountInString(key) <= maxSessionID && !strings.ContainsFunc(key, unicode.IsControl) {
			sessions[key] = true
		}
	}
	for _, link := range slices.Concat(ofOrders, ofPayments) {
		sessions[link.Via] = true
	}
	return slices.Sorted(maps.Keys(sessions)), nil
}

func (p *Provider) doubts(queries []reconcile.Query, payments []*reconcile.Payment) (doubts []reconcile.Doubt) {
	refs, ids := map[string]bool{}, map[string]bool{}
	for _, found := range payments {
		refs[found.OrderRef], ids[found.ID], ids[sessionOf(found)] = true, true, true
	}
	for i, q := range queries {
		switch {
		case q.Listed || q.StoredIDFound:
		case slices.ContainsFunc(q.OrderRefs, func(ref string) bool { return refs[ref] }):
		case slices.ContainsFunc(q.PaymentIDs, func(id string) bool { return ids[id] }):
		case slices.ContainsFunc(q.PaymentIDs, orderIDShape.MatchString):
			doubts = append(doubts, reconcile.Doubt{Query: i, Reason: "cannot be asked by its own orderId; select the sessionId as payment_id or reference"})
		case p.settings.OrderIDSeparator != "" && !slices.ContainsFunc(q.PaymentIDs, func(id string) bool { return !sources.IsStripeID(id) }):
			doubts = append(doubts, reconcile.Doubt{Query: i, NoID: true, Reason: "can only be asked by the whole sessionId, and the order stores none"})
		}
	}
	return doubts
}

func sessionOf(payment *reconcile.Payment) string {
	if len(payment.AltIDs) == 0 {
		return payment.ID
	}
	return payment.AltIDs[0]
}

// keep packs the payments and remembers their sessionIds, by which alone they can be read again.
func (p *Provider) keep(ctx context.Context, payments []*reconcile.Payment) ([]*reconcile.Payments, error) {
	batch, links := new(reconcile.Payments), make([]sources.Link, len(payments))
	for i, payment := range payments {
		batch.Add(payment)
		links[i] = sources.Link{OrderRef: payment.OrderRef, PaymentID: payment.ID, Via: sessionOf(payment)}
	}
	p.env.Progress(len(payments))
	if err := p.links.Remember(ctx, links); err != nil {
		return nil, err
	}
	return []*reconcile.Payments{batch}, nil
}

// transaction is nil if there is none.
func (p *Provider) transaction(ctx context.Context, session string) (*transaction, error) {
	t, err := get[transaction](ctx, p.client, "/transaction/by/sessionId/", session)
	if t != nil && t.SessionID == "" {
		return nil, errors.New("look up a transaction: the reply has no sessionId")
	}
	return t, err
}

// refunds is nil if there are none, or they cannot be read.
func (p *Provider) refunds(ctx context.Context, orderID int64) (*refundList, error) {
	if !p.settings.Refunds {
		return nil, nil // Abilities declares it
	}
	list, err := get[refundList](ctx, p.client, "/refund/by/orderId/", strconv.FormatInt(orderID, 10))
	return list, p.needs("refunds", err)
}

func get[T any](ctx context.Context, client *sources.Client, endpoint, key string) (*T, error) {
	var reply struct {
		Data *T `json:"data"`
	}
	switch err := client.Read(ctx, sources.Request{Path: endpoint + url.PathEscape(key), Endpoint: endpoint}, &reply); {
	case isAbsent(err):
		return nil, nil // not found is no error
	case err != nil:
		return nil, err
	case reply.Data == nil:
		return nil, errors.New("GET " + endpoint + ": the reply has no data")
	}
	return reply.Data, nil
}
