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

// changeSearches return the searches that together find every change in the window, since Braintree has no search by time of update.
func changeSearches(request reconcile.ListRequest) []rangeSearch {
	w := request.Window
	// Bounds may be matched only to the minute, and the zone of dates is not documented.
	minutes := reconcile.Window{From: w.From.Truncate(time.Minute), To: w.To.Truncate(time.Minute).Add(time.Minute)}
	dates := reconcile.Window{From: beforeFirstPayment, To: w.To.Add(day).Truncate(day)}
	declinedSince := beforeFirstPayment
	if request.BetweenDaily {
		dates.From = w.From.Add(-usualDisputeBackdating).Truncate(day)
		declinedSince = minutes.From.Add(-usualDeclineDelay)
	}
	searches := []rangeSearch{
		byCreation(payments, minutes.From, minutes.To, criteria{}),
		byCreation(payments, declinedSince, minutes.From, criteria{Status: oneOf{[]string{"SETTLEMENT_DECLINED"}}}),
		{disputes, span{dates, day}, func(b bounds) criteria { return criteria{ReceivedDate: b} }},
	}
	if request.BetweenDaily {
		searches = append(searches, rangeSearch{disputes, span{dates, day}, func(b bounds) criteria { return criteria{EffectiveDate: b} }})
	}
	// The first search finds the payments created in the window, so these cover only the older ones.
	for _, transition := range transitions {
		changed := map[string]bounds{transition: span{minutes, time.Minute}.bounds()}
		searches = append(searches, byCreation(payments, beforeFirstPayment, minutes.From, criteria{Transition: changed}))
	}
	return searches
}

func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	r, w := p.newLoader(), request.Window
	err := p.searchRanges(ctx, changeSearches(request), func(n *node) {
		if n.changedIn(w) {
			r.add(n)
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
