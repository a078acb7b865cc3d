package stripe

import (
	"context"
	"slices"

	"payrecon/reconcile"
)

// The search is all that leads from an old order to a payment whose id the shop does not store, and it can be empty by mistake.
// So when it finds no payment for an order that was paid, the charges of the order's time are listed as well.

// maxExpectedPages limits what one look-up spends on each of the two parts of that listing.
const maxExpectedPages = 100

// expectedCharges returns the steps that list the time of the paid orders for which no payment was found.
func (l *lookup) expectedCharges() (steps []step) {
	if len(l.settings.OrderID.metadataKeys()) == 0 {
		return nil
	}
	firstCharged := l.firstCharged()
	var firstDays, laterDays []span
	for _, q := range l.queries {
		if !expectsPayment(q) {
			continue
		}
		// A charge that came well after the order was paid is a second one.
		found := slices.ContainsFunc(slices.Concat(q.OrderRefs, q.PaymentIDs), func(key string) bool {
			created, charged := firstCharged[key]
			return charged && created <= paidBy(q)+orderLeadSeconds
		})
		if !found {
			life := l.timeToPay(q)
			// Most orders are paid on their first day, so a long life must not use up the pages for that.
			dayEnd := min(q.Created.Unix()+day, life.To)
			firstDays = append(firstDays, span{life.From, dayEnd})
			laterDays = append(laterDays, span{dayEnd, life.To})
		}
	}
	for _, spans := range [][]span{merged(firstDays), merged(laterDays)} {
		// Each span takes a page, however few charges it has.
		budget := budgetOf(maxExpectedPages + len(spans))
		for _, s := range spans {
			steps = append(steps, l.chargesWithin(s, budget))
		}
	}
	return steps
}

func expectsPayment(q reconcile.Query) bool {
	return needsMoreThanListing(q) && !q.PaidBy.IsZero() && !q.Created.IsZero()
}

func paidBy(q reconcile.Query) int64 { return max(q.PaidBy.Unix(), q.Created.Unix()) }

// timeToPay is when an expected payment may have been made. Some shops mark an order as paid while its checkout is still open.
func (l *lookup) timeToPay(q reconcile.Query) span {
	return span{q.Created.Unix() - orderLeadSeconds, min(paidBy(q)+sessionLifeSeconds, l.env.Now().Unix()+1)}
}

// firstCharged has, for each id and order reference, the time of the earliest charge found that has not failed.
func (l *lookup) firstCharged() map[string]int64 {
	first := map[string]int64{}
	for id, rec := range l.records {
		charges := rec.charges
		if rec.charge != nil {
			charges = append([]*charge{rec.charge}, charges...)
		}
		keys := rec.ids(id)
		for _, place := range l.settings.OrderID {
			keys = append(keys, rec.own(place), rec.onSession(place))
		}
		for _, c := range charges {
			for _, key := range keys {
				if earlier, seen := first[key]; c.Status != "failed" && (!seen || c.Created < earlier) {
					first[key] = c.Created
				}
			}
		}
	}
	return first
}

// chargesWithin lists charges and not intents, since an intent may be created long before its order.
func (l *lookup) chargesWithin(created span, budget *pageBudget) step {
	return collect(l.loader, l.addCharge, func(ctx context.Context) ([]*charge, error) {
		charges, complete, err := listWithin[*charge](ctx, l.Provider, chargesPath, expand("data.payment_intent.latest_charge"), created, budget)
		if !complete {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.unconfirmed = append(l.unconfirmed, created)
		}
		return charges, err
	})
}

// isUnconfirmed reports whether a part of the time in which the order was paid could not be listed.
func (l *lookup) isUnconfirmed(q reconcile.Query) bool {
	life := l.timeToPay(q)
	return expectsPayment(q) && slices.ContainsFunc(l.unconfirmed, func(s span) bool { return s.From < life.To && life.From < s.To })
}
