package orders

import (
	"context"
	"slices"
	"strings"

	"payrecon/reconcile"
	"payrecon/reconcile/internal/times"
	"payrecon/reconcile/internal/words"
	"payrecon/reconcile/match"
)

// unlistedMovers finds, at the providers that cannot list, the payments that moved money in the month although their orders were neither
// created nor last updated in it. It adds nothing to the snapshot, so that the other orders of that time are not judged.
func (c *Checker) unlistedMovers(ctx context.Context, s *snapshot) (movers []reconcile.Keyed, notes []string) {
	unlisted := slices.DeleteFunc(slices.Clone(s.providers), func(p *provider) bool { return p.abilities.Lists || p.err != nil })
	if !s.scope.Movements || len(unlisted) == 0 || s.stopped() {
		return nil, nil
	}
	month := s.scope.Window
	// A shop may create an order only once it is paid, so the day after the month counts too.
	payable := reconcile.Window{From: month.From.Add(-c.Settings.Horizon), To: month.To.Add(times.Day)}
	all, err := c.Shop.List(ctx, reconcile.Window{From: payable.From, To: times.Never})
	if err != nil {
		s.haltOn(shopFailure(err))
		return nil, nil
	}
	var orders []reconcile.Order
	for o := range all.All {
		if mayHaveMoved(o, month, payable) && s.records.FindOrder(o.ID) == match.None {
			orders = append(orders, *o)
		}
	}
	for _, p := range unlisted {
		own := slices.DeleteFunc(slices.Clone(orders), func(o reconcile.Order) bool { return !p.mayBe(o.Provider) })
		found, unanswered := p.moversOf(ctx, own, month)
		movers = append(movers, found...)
		if len(unanswered) > 0 {
			notes = append(notes, p.name()+": could not be asked about some paid orders of other months, so the figures may lack their money ("+words.Few(unanswered)+")")
		}
	}
	return movers, notes
}

// mayHaveMoved does not trust updated_at for an order that could still be paid in the month, since not every shop sets it on a payment.
// An older order can only have had money paid back.
func mayHaveMoved(o *reconcile.Order, month, payable reconcile.Window) bool {
	if o.Excluded {
		return false
	}
	paidBack := o.PaidBack().Positive() || o.Status == reconcile.PartiallyRefunded
	return payable.Contains(o.CreatedAt) || paidBack && o.CreatedAt.Before(month.From) && !o.ChangedAt().Before(month.From)
}

// moversOf asks about the orders. It also returns the ids of the paid ones that name the provider, and for which it has no answer.
func (p *provider) moversOf(ctx context.Context, orders []reconcile.Order, month reconcile.Window) (movers []reconcile.Keyed, unanswered []string) {
	if len(orders) == 0 {
		return nil, nil
	}
	queries := make([]reconcile.Query, len(orders))
	for i := range orders {
		queries[i] = orders[i].Query()
	}
	answer, err := p.lookup(ctx, queries)
	if err != nil {
		p.err = err
		return nil, nil
	}
	for _, batch := range answer.Payments {
		for payment := range batch.All {
			if len(appendMovements(nil, payment, month)) > 0 || caveatOf(payment, month) != "" {
				movers = append(movers, reconcile.Keyed{Provider: p.name(), ID: strings.Clone(payment.ID)})
			}
		}
	}
	for _, d := range answer.Doubts {
		if o := &orders[d.Query]; o.Status.Paid() && o.Provider != "" {
			unanswered = append(unanswered, o.ID)
		}
	}
	return movers, slices.Compact(slices.Sorted(slices.Values(unanswered)))
}
