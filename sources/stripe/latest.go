package stripe

import (
	"slices"

	"payrecon/reconcile"
)

// A buyer may pay long after ordering, as from a reminder. Where Stripe cannot search for the order's id, only a listing finds
// that payment. Runs remember the links that they list, so a look-up outside a run lists the time since the last one.

// sinceLastListing is the time after the order's life in which a payment may have begun that no run has seen.
func (l *lookup) sinceLastListing(q reconcile.Query) span {
	if l.listedUntil > 0 || l.searchSuffices() || !needsMoreThanListing(q) || q.Created.IsZero() {
		return span{}
	}
	from := max(q.Created.Unix(), q.Changed.Unix()) + sessionLifeSeconds
	if len(l.listed) > 0 {
		// A session that was still open at the last listing had no payment yet.
		from = max(from, l.listed[len(l.listed)-1].To-sessionLifeSeconds)
	}
	return span{from, l.env.Now().Unix() + 1}
}

func tooLongToList(s span) bool { return s.To-s.From > maxListedSeconds+sessionLifeSeconds }

// latePayments returns the steps that list that time, if an order has no payment that took money.
func (l *lookup) latePayments() []step {
	charged := l.firstCharged()
	isCharged := func(key string) bool {
		_, found := charged[key]
		return found
	}
	var spans []span
	for _, q := range l.queries {
		keys := slices.Concat(q.OrderRefs, q.PaymentIDs)
		for _, ref := range q.OrderRefs {
			keys = append(keys, l.linkedIDs[ref]...)
		}
		if unseen := l.sinceLastListing(q); !unseen.empty() && !slices.ContainsFunc(keys, isCharged) {
			spans = append(spans, span{max(unseen.From, unseen.To-maxListedSeconds-sessionLifeSeconds), unseen.To})
		}
	}
	return l.listUnsearchable(spans)
}
