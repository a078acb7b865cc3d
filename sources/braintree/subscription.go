package braintree

import (
	"context"
	"encoding/xml"
	"fmt"
	"regexp"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	idsPerSearch      = 500
	usualCycleMonths  = 12
	longestCycleYears = 100
	// A page of subscriptions has all their transactions, and runs to megabytes.
	pagesAtOnce = 8
)

var subscriptionIDShape = regexp.MustCompile(`^[\w-]{1,36}$`)

// billedSubscriptions are the subscriptions whose payments changed in a window.
type billedSubscriptions struct {
	window reconcile.Window
	ids    []string
}

func billedBy(w reconcile.Window, sales []reconcile.Payment) billedSubscriptions {
	b := billedSubscriptions{window: w}
	for i := range sales {
		if id := sales[i].Subscription; id != "" {
			b.ids = append(b.ids, id)
		}
	}
	return b
}

// ListSubscriptions cannot search by time of change. It reads those whose payments changed, the new ones,
// and those whose next billing date shows that a period ended in the window.
func (p *Provider) ListSubscriptions(ctx context.Context, w reconcile.Window) ([]reconcile.Subscription, time.Time, error) {
	if known := p.lastBilled.window; known.From.After(w.From) || known.To.Before(w.To) {
		if _, err := p.List(ctx, reconcile.ListRequest{Window: w}); err != nil {
			return nil, time.Time{}, err
		}
	}
	end := w.To.Truncate(time.Minute).Add(time.Minute)
	created, err := p.subscriptionsCreated(ctx, span{reconcile.Window{From: w.From.Truncate(time.Minute), To: end}, time.Minute}, nil)
	if err != nil {
		return nil, time.Time{}, err
	}
	ever := span{reconcile.Window{From: beforeFirstPayment, To: end}, time.Minute}
	renewed, err := sources.Each(ctx, nextBillingDates(w), func(ctx context.Context, dates reconcile.Window) ([]string, error) {
		return p.subscriptionsCreated(ctx, ever, between(dates))
	})
	if err != nil {
		return nil, time.Time{}, err
	}
	found, err := p.readSubscriptions(ctx, slices.Concat(append(renewed, p.lastBilled.ids, created)...))
	return found, w.To, err
}

// nextBillingDates returns the dates that a subscription can show if its period ended in the window: that same day if it
// was canceled, or whole months later if it renewed. A free renewal has no transaction, so only this date shows it.
func nextBillingDates(w reconcile.Window) (ranges []reconcile.Window) {
	first, last := w.From.UTC().Add(-day/2).Truncate(day), w.To.UTC().Add(day/2).Truncate(day)
	for months := range usualCycleMonths + 1 {
		// After the last day of a short month, billing may return to the 31st.
		to := slices.MaxFunc([]time.Time{monthsOn(last, months), monthsOn(last.Add(day), months).Add(-day)}, time.Time.Compare)
		ranges = append(ranges, reconcile.Window{From: monthsOn(first, months), To: to})
	}
	// Plans with a longer cycle are rare, so all their subscriptions are read, by the first run of each day.
	if w.To.Truncate(day).After(w.From) {
		ranges = append(ranges, reconcile.Window{From: monthsOn(first, usualCycleMonths+1), To: last.AddDate(longestCycleYears, 0, 0)})
	}
	return ranges
}

// monthsOn adds months to a date, and returns the last day of a month that is too short.
func monthsOn(date time.Time, months int) time.Time {
	later := date.AddDate(0, months, 0)
	if later.Day() != date.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

func (p *Provider) LookupSubscriptions(ctx context.Context, ids []string) ([]reconcile.Subscription, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !subscriptionIDShape.MatchString(id) })
	known, err := sources.Each(ctx, slices.Collect(slices.Chunk(ids, idsPerSearch)), func(ctx context.Context, ids []string) ([]string, error) {
		return p.subscriptionIDs(ctx, withIDs(ids))
	})
	if err != nil {
		return nil, err
	}
	return p.readSubscriptions(ctx, slices.Concat(known...))
}

func (p *Provider) subscriptionIDs(ctx context.Context, search gatewaySearch) ([]string, error) {
	type results struct {
		XMLName xml.Name    `xml:"search-results"`
		IDs     *gatewayIDs `xml:"ids"`
	}
	reply, err := post(ctx, p, "/subscriptions/advanced_search_ids", search, func(r *results) bool { return r.IDs != nil })
	if err != nil {
		return nil, fmt.Errorf("search subscriptions: %w", err)
	}
	return reply.IDs.Items, nil
}

// subscriptionsCreated halves the span until its search is below the cap.
func (p *Provider) subscriptionsCreated(ctx context.Context, s span, due *gatewayRange) ([]string, error) {
	ids, err := p.subscriptionIDs(ctx, gatewaySearch{Created: between(s.Window), NextBilling: due})
	if err != nil || len(ids) < p.resultCap {
		return ids, err
	}
	early, late, err := s.split()
	if err != nil {
		return nil, fmt.Errorf("search subscriptions %w", err)
	}
	parts, err := sources.Each(ctx, []span{early, late}, func(ctx context.Context, part span) ([]string, error) {
		return p.subscriptionsCreated(ctx, part, due)
	})
	return slices.Concat(parts...), err
}

func (p *Provider) readSubscriptions(ctx context.Context, ids []string) ([]reconcile.Subscription, error) {
	batches := slices.Collect(slices.Chunk(distinct(ids), pageSize))
	pages := make([][]reconcile.Subscription, len(batches))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(pagesAtOnce)
	for i, batch := range batches {
		group.Go(func() (err error) {
			pages[i], err = p.readSubscriptionPage(ctx, batch)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return slices.Concat(pages...), nil
}

func (p *Provider) readSubscriptionPage(ctx context.Context, ids []string) (found []reconcile.Subscription, _ error) {
	records, err := fetch[gatewaySubscription](ctx, p, "subscriptions", ids)
	if err != nil {
		return nil, err
	}
	records = slices.DeleteFunc(records, func(s gatewaySubscription) bool { return p.isOtherShops(s.MerchantAccount) })
	reversed, err := p.reversedSales(ctx, records)
	if err != nil {
		return nil, err
	}
	for i := range records {
		found = append(found, records[i].subscription(reversed))
	}
	p.env.Progress(len(found))
	return found, nil
}

// reversedSales reads those with a refund or a dispute, since the gateway gives only a refund's id.
func (p *Provider) reversedSales(ctx context.Context, records []gatewaySubscription) (map[string]reconcile.Payment, error) {
	var ids []string
	for i := range records {
		for _, t := range records[i].Transactions {
			if t.reversed() {
				ids = append(ids, t.GlobalID)
			}
		}
	}
	sales := map[string]reconcile.Payment{}
	for batch := range slices.Chunk(ids, pageSize) {
		input := criteria{ID: oneOf{batch}}
		first, err := p.search(ctx, payments, "", input)
		if err == nil {
			err = p.readPages(ctx, payments, input, first[0], func(n *node) { sales[n.name()] = n.payment() })
		}
		if err != nil {
			return nil, err
		}
	}
	return sales, nil
}
