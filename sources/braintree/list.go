package braintree

import (
	"context"
	"time"

	"payrecon/reconcile"
)

const (
	day = 24 * time.Hour
	// A dispute's change can take effect days before it is recorded, and only that date can be searched.
	disputeBackdating = 14 * day
	// A declined settlement cannot be searched by its time, so payments up to this age are searched for the status.
	declineHorizon = 90 * day
)

// transitions are all the status changes that can be searched by time.
var transitions = []string{
	"authorizedAt", "authorizationExpiredAt", "submittedForSettlementAt", "settledAt",
	"voidedAt", "failedAt", "gatewayRejectedAt", "processorDeclinedAt",
}

// changes together find whatever changed in the window, as Braintree has no search by time of update.
func changes(w reconcile.Window) []sweep {
	// Bounds may be matched only to the minute, and the zone of dates is not documented.
	minutes := reconcile.Window{From: w.From.Truncate(time.Minute), To: w.To.Truncate(time.Minute).Add(time.Minute)}
	dates := reconcile.Window{From: w.From.Add(-disputeBackdating).Truncate(day), To: w.To.Add(day).Truncate(day)}
	sweeps := []sweep{
		byCreation(payments, minutes.From, minutes.To, criteria{}),
		byCreation(payments, minutes.From.Add(-declineHorizon), minutes.From, criteria{Status: oneOf{[]string{"SETTLEMENT_DECLINED"}}}),
		{disputes, span{dates, day}, func(b bounds) criteria { return criteria{ReceivedDate: b} }},
		{disputes, span{dates, day}, func(b bounds) criteria { return criteria{EffectiveDate: b} }},
	}
	// The first sweep has the newer payments, which would otherwise be read again for each of their changes.
	for _, transition := range transitions {
		changed := map[string]bounds{transition: span{minutes, time.Minute}.bounds()}
		sweeps = append(sweeps, byCreation(payments, beginning, minutes.From, criteria{Transition: changed}))
	}
	return sweeps
}

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	r, w := p.newReading(), request.Window
	err := p.sweepAll(ctx, changes(w), func(n *node) {
		if n.changedIn(w) {
			r.take(n)
		}
	})
	if err != nil {
		return reconcile.Listing{}, err
	}
	found, err := r.finish(ctx)
	if err != nil {
		return reconcile.Listing{}, err
	}
	p.lastBilled = billedBy(w, r.orderless)
	return reconcile.Listing{Payments: found, Covered: w, Lookup: p.lookupAfter(w)}, nil
}
