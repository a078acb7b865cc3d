package stripe

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"payrecon/reconcile"
	"payrecon/sources"
)

// record gathers the objects of one payment: an intent with its charges, or a charge that has none.
type record struct {
	intent  *intent
	charge  *charge // the latest
	charges []*charge
	session *session
	invoice *invoice     // if one billed it
	link    sources.Link // remembered from an earlier run
	// sessionSearched is set once the lack of a session is certain.
	sessionSearched bool
	// searchHit is set when a search found one of the charges.
	searchHit bool

	refunds   []*refund
	disputes  []*dispute
	lastEvent int64
	// changedUnlogged is set when a refund or dispute may have ended in a part of the window whose events are gone.
	changedUnlogged bool
	// closedReviews are the fraud reviews whose closing event was listed.
	closedReviews []string
}

func (r *record) loaded() bool { return r.intent != nil || r.charge != nil }

func (r *record) sale() *sale {
	if r.intent != nil {
		return &r.intent.sale
	}
	return &r.charge.sale
}

// loader is the state of one listing or look-up. It is discarded when the call returns.
type loader struct {
	*Provider
	mu      sync.Mutex
	records map[string]*record // by payment id
	// started are the completed sessions that were paid through an invoice, by the subscription that each started.
	started         map[string]*session
	invoicesRefused bool
	captured        captureTimes // nil unless a close asks
}

func (p *Provider) newLoader() *loader {
	return &loader{Provider: p, records: map[string]*record{}, started: map[string]*session{}}
}

func (r *loader) record(id string) *record {
	if r.records[id] == nil {
		r.records[id] = &record{}
	}
	return r.records[id]
}

// collect returns a step that reads, and adds the results under the lock.
func collect[T any](r *loader, add func(T), read func(context.Context) ([]T, error)) step {
	return func(ctx context.Context) error {
		items, err := read(ctx)
		if err != nil {
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, item := range items {
			add(item)
		}
		return nil
	}
}

func collectCreated[T listed](r *loader, add func(T), path string, query url.Values, created ...span) step {
	return collect(r, add, func(ctx context.Context) ([]T, error) {
		return listCreated[T](ctx, r.Provider, path, query, created...)
	})
}

func collectAll[T listed](r *loader, add func(T), path string, query url.Values) step {
	return collect(r, add, func(ctx context.Context) ([]T, error) { return listAll[T](ctx, r.Provider, path, query) })
}

func collectOne[T listed](r *loader, add func(T), path, id, expansion string) step {
	return collect(r, add, func(ctx context.Context) ([]T, error) { return get[T](ctx, r.Provider, path, id, expand(expansion)) })
}

func (r *loader) addIntent(in *intent) {
	rec := r.record(in.ID)
	rec.intent, rec.charge = in, in.LatestCharge
}

func (r *loader) addCharge(c *charge) {
	if c.Intent.ID == "" {
		r.record(c.ID).charge = c
		return
	}
	if c.Intent.Object != nil {
		r.addIntent(c.Intent.Object)
	}
	// The latest charge comes with the intent, so of the others only the attempt is kept.
	c.Metadata = nil
	rec := r.record(c.Intent.ID)
	rec.charges = append(rec.charges, c)
}

func (r *loader) addSession(s *session) {
	if s.Intent.Object != nil {
		r.addIntent(s.Intent.Object)
	}
	if s.Intent.ID != "" {
		r.record(s.Intent.ID).session = s
	} else if s.Subscription != "" && s.Status == "complete" {
		r.started[s.Subscription] = s
	}
}

// fetch returns the step that reads a payment by any of its ids, and none for an id that is not Stripe's.
func (r *loader) fetch(id string) []step {
	switch prefix, _, _ := strings.Cut(id, "_"); {
	case prefix == id || len(id) > maxIDLen:
	case prefix == "pi":
		return []step{collectOne(r, r.addIntent, intentsPath, id, "latest_charge.refunds")}
	case prefix == "ch" || prefix == "py":
		return []step{collectOne(r, r.addCharge, chargesPath, id, "payment_intent.latest_charge.refunds")}
	case prefix == "in":
		return []step{unlessMissing(collectAll(r, r.addInvoice, invoicePaymentsPath, with(expand("data.invoice"), "invoice", id)))}
	case prefix == "cs":
		return []step{collectOne(r, r.addSession, sessionsPath, id, "payment_intent.latest_charge.refunds")}
	}
	return nil
}

// fetchUnloaded reads the wanted payments that are known only by id, and drops the other such records.
func (r *loader) fetchUnloaded(ctx context.Context, wanted func(id string, rec *record) bool) error {
	var steps []step
	for id, rec := range r.records {
		if !rec.loaded() && wanted(id, rec) {
			steps = append(steps, r.fetch(id)...)
		}
	}
	err := runAll(ctx, steps...)
	maps.DeleteFunc(r.records, func(_ string, rec *record) bool { return !rec.loaded() })
	return err
}

func (r *loader) findSession(id string) step {
	rec := r.record(id)
	rec.sessionSearched = true
	if rec.startsSubscription() {
		return collectAll(r, r.addSession, sessionsPath, url.Values{"subscription": {rec.invoice.subscriptionID()}})
	}
	return collectAll(r, r.addSession, sessionsPath, url.Values{"payment_intent": {id}})
}

// recallLinks gives remembered orders to the payments that name none, and returns those that still need their session.
func (r *loader) recallLinks(ctx context.Context) (unlinked []string, err error) {
	for id, rec := range r.records {
		if rec.needsSession(&r.settings) {
			unlinked = append(unlinked, id)
		}
	}
	links, err := r.links.OfPayments(ctx, unlinked)
	ambiguous := map[string]bool{}
	for _, link := range links {
		rec := r.records[link.PaymentID]
		// A payment has two links after order_id was changed, and then only its session can tell.
		ambiguous[link.PaymentID] = rec.link.OrderRef != "" && rec.link.OrderRef != link.OrderRef || ambiguous[link.PaymentID]
		rec.link = link
		if ambiguous[link.PaymentID] {
			rec.link = sources.Link{}
		}
	}
	return slices.DeleteFunc(unlinked, func(id string) bool { return !r.records[id].needsSession(&r.settings) }), err
}

// details returns the steps that read the refunds and disputes which are not yet known in full.
// Disputes are known for the payments created in the listed span.
func (r *loader) details(listed span) (steps []step) {
	for _, rec := range r.records {
		c := rec.charge
		if c == nil {
			continue
		}
		if c.Refunds != nil && !c.Refunds.HasMore {
			rec.refunds = c.Refunds.Data
		}
		if query := rec.refundsQuery(); query != nil {
			rec.refunds = nil
			steps = append(steps, collectAll(r, func(f *refund) { rec.refunds = append(rec.refunds, f) }, refundsPath, query))
		}
		if known := len(rec.disputes) > 0; known && !listed.contains(c.Created) || !known && c.Disputed {
			c.Disputed = true // A dispute that was listed says so too, should the next list be empty.
			rec.disputes = nil
			query := url.Values{"charge": {c.ID}}
			steps = append(steps, collectAll(r, func(d *dispute) { rec.disputes = append(rec.disputes, d) }, disputesPath, query))
		}
	}
	return steps
}

// payments converts the records, and remembers the links that a search would not find.
func (r *loader) payments(ctx context.Context) ([]*reconcile.Payments, error) {
	records := slices.SortedFunc(maps.Values(r.records), func(a, b *record) int {
		return cmp.Or(cmp.Compare(a.sale().Created, b.sale().Created), cmp.Compare(a.sale().ID, b.sale().ID))
	})
	inReview, err := r.underReview(ctx, records)
	if err != nil {
		return nil, err
	}
	var batch reconcile.Payments
	var links []sources.Link
	var refLocations []string
	for _, rec := range records {
		payment := rec.payment(&r.settings)
		payment.InReview = inReview[payment.ID]
		r.captured.date(&payment, rec.charge)
		batch.Add(&payment)
		if ref, searchable := rec.orderRef(r.settings.OrderID); ref != "" && !searchable && !payment.Excluded && ref != rec.link.OrderRef {
			links = append(links, sources.Link{OrderRef: ref, PaymentID: payment.ID, Via: rec.sessionID()})
			if rec.sessionID() != "" {
				refLocations = append(refLocations, labelledOnSession)
			} else if rec.startsSubscription() {
				refLocations = append(refLocations, labelledOnSubscription)
			}
		}
	}
	err = r.rememberRefLocations(ctx, refLocations)
	return []*reconcile.Payments{&batch}, errors.Join(err, r.links.Remember(ctx, links))
}
