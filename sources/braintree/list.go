package braintree

import (
	"context"
	"time"

	"payrecon/reconcile"
)

const (
	day = 24 * time.Hour
	// Two changes cannot be searched by the time that they were recorded: a declined settlement, and a dispute's new
	// status, which is backdated to when it took effect. The runs between the daily ones look only this far back for them.
	usualDeclineDelay      = 90 * day
	usualDisputeBackdating = 14 * day
)

// transitions are all the status changes that can be searched by time.
var transitions = []string{
	"authorizedAt", "authorizationExpiredAt", "submittedForSettlementAt", "settledAt",
	"voidedAt", "failedAt", "gatewayRejectedAt", "processorDeclinedAt",
}

// changes together find whatever changed in the window, as Braintree has no search by time of update.
func changes(request reconcile.ListRequest) []sweep {
	w := request.Window
	// Bounds may be matched only to the minute, and the zone of dates is not documented.
	minutes := reconcile.Window{From: w.From.Truncate(time.Minute), To: w.To.Truncate(time.Minute).Add(time.Minute)}
	dates := reconcile.Window{From: beginning, To: w.To.Add(day).Truncate(day)}
	declinedSince := beginning
	if request.BetweenDaily {
		dates.From = w.From.Add(-usualDisputeBackdating).Truncate(day)
		declinedSince = minutes.From.Add(-usualDeclineDelay)
	}
	sweeps := []sweep{
		byCreation(payments, minutes.From, minutes.To, criteria{}),
		byCreation(payments, declinedSince, minutes.From, criteria{Status: oneOf{[]string{"SETTLEMENT_DECLINED"}}}),
		{disputes, span{dates, day}, func(b bounds) criteria { return criteria{ReceivedDate: b} }},
	}
	if request.BetweenDaily {
		sweeps = append(sweeps, sweep{disputes, span{dates, day}, func(b bounds) criteria { return criteria{EffectiveDate: b} }})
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
	err := p.sweepAll(ctx, changes(request), func(n *node) {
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
	access, err := p.checkAccounts(ctx, r.accounts)
	if err != nil {
		return reconcile.Listing{}, err
	}
	p.lastBilled = billedBy(w, r.orderless)
	return reconcile.Listing{Payments: found, Covered: w, Notes: access.notes(), Lookup: p.lookupAfter(w, access)}, nil
}
