package paypal

import (
	"cmp"
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	// Some shops write the order only once it is paid.
	paidBeforeOrder = time.Hour
	// A checkout lapses within 72 hours, so that is where a paid order's other attempts are.
	checkoutLife = 3 * day
	// searchBudget bounds what one order's look-up searches. The next run goes on from there.
	searchBudget = maxSpan
)

// Lookup reads by id live. PayPal cannot be searched by order, so references go through the links that
// listings left, and through a search of the time that none has covered.
func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	if refs, ids := keysOf(queries); len(refs)+len(ids) == 0 {
		return reconcile.Answer{}, nil
	}
	s, err := p.snapshot(ctx)
	if err != nil {
		return reconcile.Answer{}, err
	}
	return s.lookup(ctx, queries)
}

func keysOf(queries []reconcile.Query) (refs, ids []string) {
	for _, q := range queries {
		refs = append(refs, q.OrderRefs...)
		ids = append(ids, q.PaymentIDs...)
	}
	return refs, slices.DeleteFunc(ids, func(id string) bool { return !idShape.MatchString(id) })
}

func (s *snapshot) lookup(ctx context.Context, queries []reconcile.Query) (answer reconcile.Answer, err error) {
	refs, ids := keysOf(queries)
	l := lookup{s.read(), map[string][]string{}}
	linked, err := s.linkedSpans(ctx)
	if err != nil {
		return answer, err
	}
	linked = linked.with(s.searched...)
	links, err := s.links.OfOrders(ctx, refs)
	if err != nil {
		return answer, err
	}
	if err := l.follow(ctx, links, ids); err != nil {
		return answer, err
	}
	var wanted []reconcile.Window
	for i := range queries {
		wanted = append(wanted, linked.gaps(l.searchWindow(&queries[i])).first(searchBudget)...)
	}
	if err := s.scan(ctx, merged(wanted...)); err != nil {
		return answer, err
	}
	if err := l.followRows(ctx, setOf(refs), setOf(ids)); err != nil {
		return answer, err
	}
	linked = linked.with(wanted...)
	for i := range queries {
		if reason, lagging := l.doubt(&queries[i], linked); reason != "" {
			answer.Doubts = append(answer.Doubts, reconcile.Doubt{Query: i, Lagging: lagging, Reason: reason})
		}
		for _, id := range queries[i].PaymentIDs {
			if l.refused[id] != nil {
				reason := "refuses to show " + id + ", so the money may have gone to another account; find out whose payment that is"
				answer.Doubts = append(answer.Doubts, reconcile.Doubt{Query: i, Foreign: true, Reason: reason})
			}
		}
	}
	answer.DataEnd = l.reach.To
	answer.Payments, err = l.payments(ctx)
	return answer, err
}

type lookup struct {
	*reading
	paymentsOf map[string][]string // by order reference
}

// follow reads the linked payments and the ids live.
func (l lookup) follow(ctx context.Context, links []sources.Link, ids []string) error {
	ids = slices.Clone(ids)
	for _, link := range links {
		ids = append(ids, link.PaymentID)
		l.paymentsOf[link.OrderRef] = append(l.paymentsOf[link.OrderRef], link.PaymentID)
	}
	err := l.fetchAll(ctx, ids)
	for _, link := range links {
		err = cmp.Or(err, l.refused[link.PaymentID]) // this account has listed it
		if d := l.drafts[link.PaymentID]; d != nil {
			d.OrderRef = cmp.Or(d.OrderRef, link.OrderRef)
			d.Excluded = link.Via == excluded && len(l.settings.Exclude) > 0
		}
	}
	return err
}

// followRows does the same for the ledger's rows that have one of the keys.
func (l lookup) followRows(ctx context.Context, isRef, isID map[string]bool) error {
	var links []sources.Link
	var found []string
	for _, row := range l.ledger.where(func(x *row) bool { return isID[x.ID] || isID[x.Parent] || isRef[l.linkOf(x).OrderRef] }) {
		if link := l.linkOf(row); link.OrderRef != "" {
			links = append(links, link)
		}
		// The row is used if PayPal cannot show the payment by its id, as with some payments of the classic API.
		if row.isPayment() && l.drafts[row.ID] == nil {
			d := l.draftOfRow(row)
			l.drafts[d.ID] = d
			found = append(found, d.ID)
			if isID[row.Parent] {
				d.addAltIDs(row.Parent)
			}
		}
	}
	return l.follow(ctx, links, found)
}

func setOf(keys []string) map[string]bool {
	set := make(map[string]bool, len(keys))
	for _, key := range keys {
		set[key] = true
	}
	return set
}

// paymentState reports whether a live read shows the query's order as paid, and whether a linked payment could not be read.
func (l lookup) paymentState(q *reconcile.Query) (paid, unread bool) {
	ids := slices.Clone(q.PaymentIDs)
	for _, ref := range q.OrderRefs {
		ids = append(ids, l.paymentsOf[ref]...)
		unread = unread || slices.ContainsFunc(l.paymentsOf[ref], func(id string) bool { return l.drafts[id] == nil })
	}
	for _, id := range ids {
		paid = paid || slices.ContainsFunc(l.fetched[id], func(d *draft) bool { return d.Status.Paid() })
	}
	return paid, unread
}

// searchWindow is where the query's unknown payments could be, as far as the search reaches.
func (l lookup) searchWindow(q *reconcile.Query) reconcile.Window {
	if len(q.OrderRefs) == 0 {
		return reconcile.Window{}
	}
	w := between(latest(q.Created.Add(-paidBeforeOrder).Truncate(time.Second), l.reach.From), l.reach.To)
	if paid, _ := l.paymentState(q); paid {
		w.To = earliest(w.To, q.Created.Add(checkoutLife).Truncate(time.Second))
	} else if q.Created.IsZero() {
		w.From = w.To.Add(-searchBudget)
	}
	return w
}

func (l lookup) doubt(q *reconcile.Query, linked spans) (reason string, lagging bool) {
	paid, unread := l.paymentState(q)
	switch gaps := linked.gaps(l.searchWindow(q)); {
	case unread:
		return "a payment that it once listed for the order cannot be read by its id; run with a window that covers the order", false
	case len(q.OrderRefs) == 0, paid && latest(q.Created, q.Changed).Before(l.reach.To):
	case q.Created.IsZero():
		return "it cannot be searched by order id, and the shop has no such order to say when to look", false
	case !paid && q.Created.Before(l.reach.From):
		return "the order is older than the 3 years that it lists", false
	case len(gaps) > 0:
		return "it cannot be searched by order id, and was never listed after " + gaps[0].From.UTC().Format(time.DateOnly) + "; run once with --from that day", false
	case !latest(q.Created, q.Changed).Before(l.reach.To):
		return "its data end at " + stamp(l.reach.To) + ", before the order's last change", true
	}
	return "", false
}
