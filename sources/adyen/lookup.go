package adyen

import (
	"context"
	"slices"
	"time"

	"payrecon/reconcile"
)

// Lookup reads the indexes from the day before the oldest order, and only the chunks that they point to.
func (p *downloads) Lookup(ctx context.Context, queries []reconcile.Query) (answer reconcile.Answer, err error) {
	r := p.newReading()
	newest, current, err := r.newest(ctx)
	if err != nil {
		return answer, err
	}
	refs, ids := newKeySet(), newKeySet()
	first, floor := r.today, r.today
	for i := range queries {
		q := &queries[i]
		for _, ref := range q.OrderRefs {
			refs.add(ref)
		}
		for _, id := range q.PaymentIDs {
			// An id that no report has yet would be sought in all of them.
			if referenceShape.MatchString(id) && dayOf(q.Created, r.zone) <= newest {
				ids.add(id)
			}
		}
		from := r.firstDay(q)
		if !q.Created.IsZero() {
			r.earliestSearched = min(r.earliestSearched, from)
		}
		floor = min(floor, from)
		if len(q.OrderRefs) > 0 || !q.Created.IsZero() {
			first = min(first, from)
		}
	}
	days := daysFrom(first, r.today)
	if err := r.open(ctx, days, max(r.earliestSearched, r.oldest), false); err != nil {
		return answer, err
	}
	err = r.scan(ctx, days, refs.mayHave, func(e entry) {
		if refs.keys[e.orderRef] {
			ids.add(e.id)
		}
	})
	if err != nil {
		return answer, err
	}
	if answer.Payments, err = r.payments(ctx, ids, min(floor, r.today-maxHistoryDays), reconcile.ListRequest{Resume: true}); err != nil {
		return reconcile.Answer{}, err
	}
	if !current {
		newest = r.today
	}
	for i := range queries {
		if doubt := r.doubt(&queries[i], newest); doubt.Reason != "" {
			doubt.Query = i
			answer.Doubts = append(answer.Doubts, doubt)
		}
	}
	return answer, nil
}

// firstDay allows for a shop that writes its order after the payment, and for a date that is a placeholder.
func (r *reading) firstDay(q *reconcile.Query) day {
	if q.Created.IsZero() {
		return r.today - maxHistoryDays
	}
	return max(dayOf(q.Created, r.zone)-1, r.today-maxAgeDays)
}

// doubt says what the reports lack of an order's life. Days after newest are still to come.
func (r *reading) doubt(q *reconcile.Query, newest day) reconcile.Doubt {
	if q.Created.IsZero() && len(q.OrderRefs) > 0 {
		return reconcile.Doubt{Reason: "only the stored reports and those of the last week were searched"}
	} else if q.Created.IsZero() {
		return reconcile.Doubt{}
	}
	last := dayOf(slices.MaxFunc([]time.Time{q.Created, q.Changed}, time.Time.Compare).Add(r.env.Settle), r.zone)
	for d := r.firstDay(q) + 1; d <= min(last, newest); d++ {
		if !r.has(d) && d < r.oldest {
			return reconcile.Doubt{Reason: "the report for " + d.String() + " was never read; `payrecon run --day " + d.String() + "` asks for it"}
		} else if !r.has(d) {
			return reconcile.Doubt{Reason: noReportFor([]day{d})}
		}
	}
	if last > newest {
		return reconcile.Doubt{Lagging: true, Reason: "the reports reach to the end of " + newest.String()}
	}
	return reconcile.Doubt{}
}
