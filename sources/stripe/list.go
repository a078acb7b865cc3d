package stripe

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"
	"time"

	"payrecon/reconcile"
)

const (
	hour = int64(time.Hour / time.Second)
	day  = 24 * hour

	eventLogSeconds = 30 * day
	// A session makes its intent when the buyer pays, which may be this long after it was opened.
	sessionLifeSeconds = day
	// firstListingParts is how many requests the default rate_limit allows at once.
	firstListingParts = 4
)

// changeEvents report the changes that create no object, and new refunds and disputes, in case their own list is wrong.
// charge.succeeded is left out: it would double the pages read, and adds only the settling of a charge without an intent,
// which the engine asks about anyway.
var changeEvents = []string{
	"payment_intent.succeeded", "payment_intent.payment_failed", "payment_intent.canceled",
	"payment_intent.amount_capturable_updated", "charge.captured", "charge.expired",
	"refund.updated", "refund.failed", "charge.refund.updated", "charge.dispute.updated", "charge.dispute.closed",
	"charge.refunded", "charge.dispute.created", reviewClosed,
}

func (e *event) paymentID() string {
	o := &e.Data.Object
	if strings.HasPrefix(e.Type, "invoice.") {
		return o.ID
	}
	return cmp.Or(o.Intent, o.Charge, o.ID)
}

func (v *reversal) paymentID() string { return cmp.Or(v.Intent, v.Charge) }

// List reads six lists in parallel, and then the older payments that they point to.
func (p *Provider) List(ctx context.Context, request reconcile.ListRequest) (reconcile.Listing, error) {
	r, now := p.newLoader(), p.env.Now().Unix()
	window := spanOf(request.Window.From, request.Window.To)
	unlogged, logged := p.splitAtEventLog(window)
	listing := reconcile.Listing{Covered: request.Window}
	earlier, err := p.recallHistory(ctx)
	if err != nil {
		return listing, err
	}

	// An account's first listing is its longest, so its big lists are split into parallel parts from the start.
	// Later listings are not, so that each list takes one request when nothing has changed.
	parts := int64(1)
	if len(earlier.listed) == 0 {
		parts = min(max((window.To-window.From)/day, 1), firstListingParts)
	}
	newest := p.newestCharge(request, window)
	lists := []step{
		collectCreated(r, r.addIntent, intentsPath, expand("data.latest_charge"), window.split(parts)...),
		r.chargesBackTo(&newest, window.split(parts)),
		collectCreated(r, r.addSession, sessionsPath, nil, window),
		collectCreated(r, r.addRefund, refundsPath, nil, window),
		// Disputes are few, and reading on to the present completes those of the window's payments.
		collectCreated(r, r.addDispute, disputesPath, nil, span{window.From, max(window.To, now+1)}),
		collectCreated(r, r.addEvent, eventsPath, url.Values{"types[]": changeEvents}, logged.split(parts)...),
	}
	lists = append(lists, r.unloggedChanges(unlogged)...)
	if request.Resume && len(earlier.listed) == 0 {
		lists = append(lists, r.pendingBareCharges(window.From))
	}
	if err := runAll(ctx, lists...); err != nil {
		return listing, err
	}
	if r.lacksEvents(span{logged.From, min(logged.To, now)}) {
		return listing, errNoEvents
	}
	if listing.Cursor, err = json.Marshal(newest); err != nil {
		return listing, err
	}
	if err := r.fetchUnloaded(ctx, func(_ string, rec *record) bool { return rec.changedIn(window) }); err != nil {
		return listing, err
	}
	if request.DateCaptures {
		if err := r.dateCaptures(ctx, window); err != nil {
			return listing, err
		}
	}
	if err := r.findInvoices(ctx, window); err != nil {
		return listing, err
	}
	r.joinSessions()
	if r.invoicesRefused && r.anyWithoutOrderRef() {
		listing.Notes = append(listing.Notes, "The key may not read Invoices. If the shop has subscriptions, allow that, or a renewal is reported as missing_order.")
	}
	unlinked, err := r.recallLinks(ctx)
	if err != nil {
		return listing, err
	}
	if err := runAll(ctx, append(r.details(window), r.earlierSessions(unlinked, window)...)...); err != nil {
		return listing, err
	}
	r.joinSessions()
	latest := span{max(min(window.To, now)-eventLagSeconds, now-int64(p.env.Settle.Seconds())), now + day}
	if err := r.dateChanges(ctx, latest); err != nil {
		return listing, err
	}
	if listing.Payments, err = r.payments(ctx); err != nil {
		return listing, err
	}
	captured := r.captured // so that the records are not kept for the whole run
	listing.Lookup = func(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
		return p.lookup(ctx, queries, latest, captured)
	}
	return listing, p.rememberListed(ctx, earlier, span{window.From, min(window.To, now)})
}

// pendingBareCharges finds, for an account's first run, the older charges without an intent that have yet to settle.
// No listed event will tell when they do, so the engine has to know them to ask again.
func (r *loader) pendingBareCharges(before int64) step {
	return collect(r, r.addCharge, func(ctx context.Context) ([]*charge, error) {
		pending, err := search[*charge](ctx, r.Provider, chargesPath, nil, []string{`status:"pending"`})
		if _, noSearch := rejected(err); noSearch {
			return nil, nil
		}
		return slices.DeleteFunc(pending, func(c *charge) bool { return c.Intent.ID != "" || c.Created >= before }), err
	})
}

// anyWithoutOrderRef reports whether a payment by a customer has collected money and names no order.
func (r *loader) anyWithoutOrderRef() bool {
	for _, rec := range r.records {
		if ref, _ := rec.orderRef(r.settings.OrderID); ref == "" && rec.mayBeBilled(r.settings.OrderID) && rec.intent.AmountReceived > 0 {
			return true
		}
	}
	return false
}

func (r *loader) addRefund(f *refund) {
	rec := r.record(f.paymentID())
	rec.refunds = append(rec.refunds, f)
}

func (r *loader) addDispute(d *dispute) {
	rec := r.record(d.paymentID())
	rec.disputes = append(rec.disputes, d)
}

func (r *loader) addEvent(e *event) {
	rec := r.record(e.paymentID())
	rec.lastEvent = max(rec.lastEvent, e.Created)
	if e.Type == reviewClosed {
		rec.closedReviews = append(rec.closedReviews, e.Data.Object.ID)
	}
}

// dateChanges reads the events that came after the listing's own. Only its event dates a capture or a settled
// debit, so one that happened while payments were being read would look old, and be judged before its webhook is due.
func (r *loader) dateChanges(ctx context.Context, latest span) error {
	if len(r.records) == 0 {
		return nil
	}
	return collectCreated(r, func(e *event) {
		if r.records[e.paymentID()] != nil {
			r.addEvent(e)
		}
	}, eventsPath, url.Values{"types[]": changeEvents}, latest)(ctx)
}

func (r *record) changedIn(window span) bool {
	return r.lastEvent > 0 || r.changedUnlogged || len(r.charges)+len(r.refunds) > 0 ||
		slices.ContainsFunc(r.disputes, func(d *dispute) bool { return window.contains(d.Created) })
}

// earlierSessions returns the steps that find the sessions opened before the window.
func (r *loader) earlierSessions(unlinked []string, window span) (steps []step) {
	var edge []string
	for _, id := range unlinked {
		switch created := r.records[id].intent.Created; {
		case !window.contains(created):
			steps = append(steps, r.findSession(id))
		case created-sessionLifeSeconds < window.From:
			edge = append(edge, id)
		}
	}
	if len(edge) > maxSingleReads {
		return append(steps, collectCreated(r, func(s *session) {
			if rec := r.records[s.Intent.ID]; rec != nil {
				rec.session = s
			} else if s.Subscription != "" {
				r.addSession(s)
			}
		}, sessionsPath, nil, span{window.From - sessionLifeSeconds, window.From}))
	}
	for _, id := range edge {
		steps = append(steps, r.findSession(id))
	}
	return steps
}
