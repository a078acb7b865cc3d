package stripe

import (
	"slices"

	"payrecon/reconcile"
)

const (
	// Stripe's search can trail by this much in an outage.
	searchLagSeconds = hour
	// A payment that came since a listing this recent is too new to be judged.
	justListedSeconds = 60
	// Some shops write the order only after the buyer has paid.
	orderLeadSeconds = hour
	// A look-up lists at most this much time for one order.
	maxListedSeconds = 7 * day
)

func needsMoreThanListing(q reconcile.Query) bool { return len(q.OrderRefs) > 0 && !q.Listed }

// searchSuffices reports whether every reference is in a place that Stripe can search.
func (l *lookup) searchSuffices() bool {
	return !l.checkout && !l.invoiced && !l.settings.OrderID.unsearchable()
}

// unlistedSpans returns the part of the orders' life that no earlier listing covered and that is to be listed now,
// and whether that is all of it.
func (l *lookup) unlistedSpans(q reconcile.Query) (toList []span, complete bool) {
	created := q.Created.Unix()
	end := min(max(created, q.Changed.Unix())+sessionLifeSeconds, l.env.Now().Unix()+1)
	budget := maxListedSeconds
	for _, gap := range (span{created - orderLeadSeconds, end}).without(l.listed) {
		if gap.From > created {
			// A session that was still open at the last listing had no payment yet.
			gap.From = max(gap.From-sessionLifeSeconds, created-orderLeadSeconds)
		}
		if gap.To-gap.From > budget {
			return append(toList, span{gap.From, gap.From + budget}), false
		}
		toList = append(toList, gap)
		budget -= gap.To - gap.From
	}
	return toList, true
}

// listingsAroundOrders returns the steps that list the time around the orders, for references that cannot be searched.
func (l *lookup) listingsAroundOrders() []step {
	var spans []span
	for _, q := range l.queries {
		if needsMoreThanListing(q) && !q.Created.IsZero() {
			toList, _ := l.unlistedSpans(q)
			spans = append(spans, toList...)
		}
	}
	return l.listUnsearchable(spans)
}

// listUnsearchable returns the steps that list, in the spans, the objects whose references cannot be searched.
func (l *lookup) listUnsearchable(spans []span) (steps []step) {
	for _, s := range merged(spans) {
		if l.checkout {
			steps = append(steps, collectCreated(l.loader, l.addSession, sessionsPath, nil, s))
		}
		if l.invoiced {
			steps = append(steps, collectCreated(l.loader, l.addInvoice, invoicePaymentsPath, expand("data.invoice"), s))
		}
		if l.settings.OrderID.unsearchable() {
			steps = append(steps,
				collectCreated(l.loader, l.addIntent, intentsPath, expand("data.latest_charge"), s),
				collectCreated(l.loader, l.addCharge, chargesPath, nil, s))
		}
	}
	return steps
}

// doubts returns a doubt for each query that found no money although a payment may exist.
func (l *lookup) doubts(found *reconcile.Payments) (doubts []reconcile.Doubt) {
	// A key is present if it found a payment, and true if that payment took or holds money.
	byRef, byID := map[string]bool{}, map[string]bool{}
	for p := range found.All {
		funded := p.Status.Paid() || p.Status == reconcile.Authorized || p.Status == reconcile.Pending
		if !p.Excluded {
			byRef[p.OrderRef] = byRef[p.OrderRef] || funded
		}
		for _, id := range append([]string{p.ID}, p.AltIDs...) {
			byID[id] = funded
		}
	}
	subscribed := map[string]bool{}
	for _, s := range l.started {
		subscribed[s.ID], subscribed[s.first(l.settings.OrderID)] = true, true
	}
	for i, q := range l.queries {
		answers := func(keys []string, found map[string]bool) bool {
			return slices.ContainsFunc(keys, func(key string) bool {
				funded, ok := found[key]
				return funded || ok && q.Created.IsZero()
			})
		}
		if answers(q.OrderRefs, byRef) || answers(q.PaymentIDs, byID) {
			continue
		}
		if doubt := l.doubt(q, subscribed); doubt.Reason != "" {
			doubt.Query = i
			doubts = append(doubts, doubt)
		}
	}
	return doubts
}

func (l *lookup) doubt(q reconcile.Query, subscribed map[string]bool) reconcile.Doubt {
	switch {
	case slices.ContainsFunc(slices.Concat(q.OrderRefs, q.PaymentIDs), func(key string) bool { return key != "" && subscribed[key] }):
		return reconcile.Doubt{Reason: "its Checkout session started a subscription with nothing to pay at first, as in a trial"}
	case !q.Created.IsZero() && len(distinct(q.PaymentIDs, "sub_")) > 0:
		return reconcile.Doubt{Reason: "the order stores a subscription's id, which names no one payment; store the invoice's"}
	case !needsMoreThanListing(q):
		return reconcile.Doubt{}
	case l.searchFailure != "":
		return reconcile.Doubt{Reason: "Stripe would not search this account (" + l.searchFailure + "); run with a window that covers the order"}
	case l.isUnconfirmed(q):
		return reconcile.Doubt{Reason: "Stripe's search finds no payment, and the order's time has too many to confirm that by listing them; " +
			"run with --from the day it was created"}
	case !l.searchSuffices() && q.Created.IsZero():
		return reconcile.Doubt{Reason: "Stripe cannot search where this shop puts its order ids, and no order says when to look; use the payment's id"}
	case len(l.settings.OrderID.metadataKeys()) > 0 && q.Created.Unix() > l.env.Now().Unix()-searchLagSeconds:
		return reconcile.Doubt{Lagging: true, Current: true, Reason: "the order is under an hour old, and Stripe's search may not show its payment yet"}
	}
	if _, complete := l.unlistedSpans(q); !l.searchSuffices() && !complete {
		return reconcile.Doubt{Reason: "Stripe cannot search where this shop puts its order ids, and no run has listed the order's whole life; " +
			"run with --from the day it was created"}
	}
	if tooLongToList(l.sinceLastListing(q)) {
		return reconcile.Doubt{Reason: "Stripe cannot search where this shop puts its order ids, and no run has listed the last 7 days; let a run finish first"}
	}
	return reconcile.Doubt{}
}
