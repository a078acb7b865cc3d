package paypal

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"payrecon/reconcile"
	"payrecon/sources"
)

const (
	subscriptionsPath = "/v1/billing/subscriptions"
	plansPath         = "/v1/billing/plans"
	subscriptionCode  = "T0002"
	subscriptionsPage = 20
	// Up to fewSubscriptions are read singly and live. More are read from lists, where those have them.
	fewSubscriptions = 40
)

// ListSubscriptions goes by the ledger. A cancellation leaves no row there, but it changes no paid period either.
func (p *Provider) ListSubscriptions(ctx context.Context, w reconcile.Window) ([]reconcile.Subscription, time.Time, error) {
	s, err := p.snapshot(ctx)
	if err != nil {
		return nil, time.Time{}, err
	}
	covered, err := limitToSearchData(w, s.reach)
	if err != nil {
		return nil, time.Time{}, err
	}
	ids, err := s.billedIn(ctx, covered, s.disputedIn(w))
	if err != nil {
		return nil, time.Time{}, err
	}
	found, err := s.subscriptions(ctx, ids)
	return found, covered.To, err
}

// billedIn returns the subscriptions that were charged or paid back in the window, and those of the disputed payments.
func (s *snapshot) billedIn(ctx context.Context, w reconcile.Window, disputed []string) (ids []string, err error) {
	rows, err := s.rows(ctx, merged(w), append([]string{subscriptionCode}, reversalCodes...)...)
	if err != nil {
		return nil, err
	}
	s.ledger.add(rows)
	s.reversed = s.reversed.with(w)
	for _, row := range s.ledger.where((*row).isPayment) {
		ids = append(ids, row.Parent)
	}
	payments := slices.AppendSeq(disputed, maps.Keys(s.ledger.reversals()))
	billedBy, err := sources.Each(ctx, payments, func(ctx context.Context, id string) (string, error) {
		var sale resource
		if !idShape.MatchString(id) {
			return "", nil
		}
		_, err := s.get(ctx, salesPath, id, &sale)
		return sale.V1Billing, err
	})
	return append(ids, billedBy...), err
}

func (p *Provider) LookupSubscriptions(ctx context.Context, ids []string) ([]reconcile.Subscription, error) {
	if !slices.ContainsFunc(ids, subscriptionShape.MatchString) {
		return nil, nil
	}
	s, err := p.snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return s.subscriptions(ctx, ids)
}

func (s *snapshot) subscriptions(ctx context.Context, ids []string) ([]reconcile.Subscription, error) {
	ids = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(ids))), func(id string) bool { return subscriptionID(id) == "" })
	all, err := s.readSubscriptions(ctx, ids)
	if err != nil {
		return nil, err
	}
	if err := s.addPlans(ctx, all); err != nil {
		return nil, err
	}
	if len(all) > fewSubscriptions {
		if err := s.chargesFromLedger(ctx, all); err != nil {
			return nil, err
		}
	}
	if _, err := sources.Each(ctx, all, func(ctx context.Context, sub *subscription) (struct{}, error) {
		return struct{}{}, s.completeCharges(ctx, sub)
	}); err != nil {
		return nil, err
	}
	r := s.read()
	for _, sub := range all {
		for _, d := range sub.charges {
			r.drafts[d.ID] = d
		}
	}
	if err := r.finish(ctx); err != nil {
		return nil, err
	}
	if err := s.recallPeriods(ctx, all); err != nil {
		return nil, err
	}
	found := make([]reconcile.Subscription, len(all))
	var stated []reconcile.Fact
	for i, sub := range all {
		found[i] = sub.asCommon(s.env.Now())
		if fact, isNew := sub.periodFact(&found[i]); isNew {
			stated = append(stated, fact)
		}
	}
	if err := s.env.Memory.Remember(ctx, stated); err != nil {
		return nil, fmt.Errorf("remember periods: %w", err)
	}
	return found, nil
}

func (p *Provider) readSubscriptions(ctx context.Context, ids []string) ([]*subscription, error) {
	listed, err := p.listSubscriptions(ctx, setOf(ids))
	if err != nil {
		return nil, err
	}
	all, err := sources.Each(ctx, ids, func(ctx context.Context, id string) (*subscription, error) {
		if listed[id] != nil {
			return listed[id], nil
		}
		sub := new(subscription)
		if found, err := p.getWith(ctx, subscriptionsPath, id, url.Values{"fields": {"last_failed_payment,plan"}}, sub); !found {
			return nil, err
		}
		return sub, nil
	})
	return slices.DeleteFunc(all, func(sub *subscription) bool { return sub == nil }), err
}

// listSubscriptions reads pages for as long as that takes fewer requests than reading by id. What it misses or shows only in part is read by id.
func (p *Provider) listSubscriptions(ctx context.Context, wanted map[string]bool) (map[string]*subscription, error) {
	const maxPagesAtOnce = 40
	listed := map[string]*subscription{}
	for next := 1; len(wanted)-len(listed) > fewSubscriptions; {
		numbers := make([]int, min(next, maxPagesAtOnce))
		for i := range numbers {
			numbers[i] = next + i
		}
		pages, err := sources.Each(ctx, numbers, p.subscriptionPage)
		if err != nil {
			return nil, err
		}
		before := len(listed)
		for _, sub := range slices.Concat(pages...) {
			if wanted[sub.ID] && sub.completeInList() {
				listed[sub.ID] = &sub
			}
		}
		next += len(numbers)
		if len(listed)-before <= len(numbers) || len(pages[len(pages)-1]) < subscriptionsPage {
			break
		}
	}
	return listed, nil
}

// completeInList reports whether the list shows all that is needed. It has neither an overridden plan nor a failed payment.
func (s *subscription) completeInList() bool {
	return !s.Overridden && s.PlanID != "" && !s.Start.at.IsZero() && !s.Billing.Paid.Time.at.IsZero() && s.Billing.Failures == 0
}

func (p *Provider) subscriptionPage(ctx context.Context, number int) ([]subscription, error) {
	var page struct{ Subscriptions []subscription }
	query := url.Values{"page": {strconv.Itoa(number)}, "page_size": {strconv.Itoa(subscriptionsPage)}}
	err := p.client.Read(ctx, sources.Request{Path: subscriptionsPath, Query: query}, &page)
	// PayPal does not say how it answers past the last page.
	if failure, ok := errors.AsType[*sources.StatusError](err); ok && (failure.Status == http.StatusBadRequest || failure.Status == http.StatusNotFound) {
		return nil, nil
	}
	return page.Subscriptions, err
}

// addPlans reads each plan once.
func (p *Provider) addPlans(ctx context.Context, all []*subscription) error {
	lacking := map[string][]*subscription{}
	for _, sub := range all {
		if !sub.Plan.readable() && sub.PlanID != "" {
			lacking[sub.PlanID] = append(lacking[sub.PlanID], sub)
		}
	}
	_, err := sources.Each(ctx, slices.Collect(maps.Keys(lacking)), func(ctx context.Context, id string) (shared plan, err error) {
		_, err = p.get(ctx, plansPath, id, &shared)
		for _, sub := range lacking[id] {
			sub.Plan = shared
		}
		return shared, err
	})
	return err
}
