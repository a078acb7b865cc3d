package payu

import (
	"context"
	"regexp"
	"slices"

	"payrecon/reconcile"
	"payrecon/sources"
)

var (
	orderIDShape = regexp.MustCompile(`^[0-9A-Z]{20,40}$`)
	transIDShape = regexp.MustCompile(`^\d{1,19}$`)
)

type lookup = func(context.Context, []reconcile.Query) (reconcile.Answer, error)

func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	return p.lookup(ctx, queries, p.statements.Lookup)
}

// lookup answers from PayU itself, and from the statements for the payments that it cannot ask about.
func (p *Provider) lookup(ctx context.Context, queries []reconcile.Query, inStatements lookup) (reconcile.Answer, error) {
	orderIDs, err := p.orderIDsOf(ctx, queries)
	if err != nil {
		return reconcile.Answer{}, err
	}
	live, err := sources.Each(ctx, orderIDs, p.read)
	if err != nil {
		return reconcile.Answer{}, err
	}
	live = slices.DeleteFunc(live, func(found *reconcile.Payment) bool { return found == nil })
	var fromStatements reconcile.Answer
	if p.statements != nil {
		if fromStatements, err = inStatements(ctx, queries); err != nil {
			return reconcile.Answer{}, err
		}
	}
	onlyInStatements := withoutLive(fromStatements.Payments, live)
	takeCapturedAmounts(live, fromStatements.Payments)

	batch, unannounced := new(reconcile.Payments), map[string]bool{}
	var links []sources.Link
	for _, found := range live {
		// PayU announces every later status.
		unannounced[idOf(found, orderIDShape)] = found.RawStatus == "NEW"
		batch.Add(found)
		if idOf(found, transIDShape) != "" {
			links = append(links, sources.Link{OrderRef: found.OrderRef, PaymentID: idOf(found, transIDShape), Via: idOf(found, orderIDShape)})
		}
	}
	p.env.Progress(len(live))
	if err := p.links.Remember(ctx, links); err != nil {
		return reconcile.Answer{}, err
	}
	doubts := p.doubts(queries, keysOf(batch), keysOf(onlyInStatements), fromStatements.Doubts)
	return reconcile.Answer{Payments: []*reconcile.Payments{batch, onlyInStatements}, Doubts: doubts}, p.early.Mark(ctx, queries, unannounced, doubts)
}

// orderIDsOf returns the orderIds that the queries have, and those that their orders and Trans IDs were seen with.
func (p *Provider) orderIDsOf(ctx context.Context, queries []reconcile.Query) ([]string, error) {
	var orderIDs, transIDs, refs []string
	for i := range queries {
		refs = append(refs, queries[i].OrderRefs...)
		for _, id := range queries[i].PaymentIDs {
			if orderIDShape.MatchString(id) {
				orderIDs = append(orderIDs, id)
			} else if transIDShape.MatchString(id) {
				transIDs = append(transIDs, id)
			}
		}
	}
	ofOrders, err := p.links.OfOrders(ctx, refs)
	if err != nil {
		return nil, err
	}
	ofPayments, err := p.links.OfPayments(ctx, transIDs)
	for _, link := range slices.Concat(ofOrders, ofPayments) {
		orderIDs = append(orderIDs, link.Via)
	}
	slices.Sort(orderIDs)
	return slices.Compact(orderIDs), err
}

// read is nil if there is no such order.
func (p *Provider) read(ctx context.Context, orderID string) (*reconcile.Payment, error) {
	o, err := p.order(ctx, orderID)
	if o == nil {
		return nil, err
	}
	var refunds []refund
	if o.Status == completed {
		if refunds, err = p.refunds(ctx, orderID); err != nil {
			return nil, err
		}
	}
	return p.payment(o, refunds), nil
}

// idOf is blank if the payment has no id of that shape. One that only a statement showed has no orderId.
func idOf(payment *reconcile.Payment, shape *regexp.Regexp) string {
	for _, id := range append([]string{payment.ID}, payment.AltIDs...) {
		if shape.MatchString(id) {
			return id
		}
	}
	return ""
}

// withoutLive returns the statements' purchases that were not just read from PayU. A completed order that came
// without its PAYMENT_ID takes that of a purchase with its reference and amount, so that it still counts once.
func withoutLive(fromStatements []*reconcile.Payments, live []*reconcile.Payment) *reconcile.Payments {
	type refAndAmount struct {
		ref string
		reconcile.Money
	}
	keyOf := func(p *reconcile.Payment) refAndAmount {
		return refAndAmount{p.OrderRef, reconcile.Money{Currency: p.Currency, Amount: p.Captured}}
	}
	known, withoutTransID := map[string]bool{}, map[refAndAmount][]*reconcile.Payment{}
	for _, p := range live {
		known[p.ID] = true
		if len(p.AltIDs) == 0 && p.Status.Paid() {
			withoutTransID[keyOf(p)] = append(withoutTransID[keyOf(p)], p)
		}
	}
	return rewrite(fromStatements, func(p *reconcile.Payment) bool {
		if p.Fragment || known[p.ID] {
			return false
		}
		candidates := withoutTransID[keyOf(p)]
		if len(candidates) > 0 {
			candidates[0].ID, candidates[0].AltIDs, withoutTransID[keyOf(p)] = p.ID, []string{candidates[0].ID}, candidates[1:]
		}
		return len(candidates) == 0
	})
}

// takeCapturedAmounts corrects the payments whose statement row is for less than totalAmount. A card can be
// captured in part, and the API has no field for how much.
func takeCapturedAmounts(live []*reconcile.Payment, fromStatements []*reconcile.Payments) {
	byID := map[string]*reconcile.Payment{}
	for _, payment := range live {
		byID[payment.ID] = payment
	}
	for _, batch := range fromStatements {
		for row := range batch.All {
			payment := byID[row.ID]
			if payment == nil || row.Invalid != "" || row.Currency != payment.Currency || !row.Captured.Positive() {
				continue
			}
			payment.MayBePartial = false
			if payment.Captured.Exceeds(row.Captured) {
				payment.Captured = row.Captured
				payment.Status = payment.PaidStatus()
			}
		}
	}
}

// keys are those of a batch's payments.
type keys struct{ refs, ids map[string]bool }

func keysOf(batch *reconcile.Payments) keys {
	k := keys{map[string]bool{}, map[string]bool{}}
	for p := range batch.All {
		k.refs[p.OrderRef], k.ids[p.ID], k.ids[idOf(p, transIDShape)] = true, true, true
	}
	return k
}

func (k keys) answer(q *reconcile.Query) bool {
	return slices.ContainsFunc(q.OrderRefs, func(ref string) bool { return k.refs[ref] }) ||
		slices.ContainsFunc(q.PaymentIDs, func(id string) bool { return k.ids[id] })
}

func (p *Provider) doubts(queries []reconcile.Query, live, onlyInStatements keys, uncovered []reconcile.Doubt) (doubts []reconcile.Doubt) {
	const noID = "can only be asked by its own orderId, and the order stores none"
	gaps := map[int]string{}
	for _, d := range uncovered {
		gaps[d.Query] = d.Reason
	}
	for i := range queries {
		q, gap := &queries[i], gaps[i]
		switch noTransID := !slices.ContainsFunc(q.PaymentIDs, transIDShape.MatchString); {
		case onlyInStatements.answer(q):
			// What became of the payment since is in a statement still to come.
			if gap != "" {
				doubts = append(doubts, reconcile.Doubt{Query: i, Lagging: true, Reason: gap})
			}
		case q.StoredIDFound || live.answer(q) || slices.ContainsFunc(q.PaymentIDs, orderIDShape.MatchString):
		case gap != "":
			doubts = append(doubts, reconcile.Doubt{Query: i, NoID: noTransID, Reason: noID + "; " + gap})
		case p.statements == nil || q.Created.IsZero():
			doubts = append(doubts, reconcile.Doubt{Query: i, NoID: noTransID, Reason: noID})
		}
	}
	return doubts
}
