package stripe

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"payrecon/reconcile"
	"payrecon/sources"
)

// lookup is the state of one call to Lookup.
type lookup struct {
	*loader
	history
	queries   []reconcile.Query
	refs, ids map[string]bool // all that were asked for
	// linkedIDs has, for each reference, the payments that runs have seen it on.
	linkedIDs map[string][]string
	// listedUntil is the end of the listing that this look-up follows, or zero.
	listedUntil int64
	// searchFailure is why Stripe would not search, if it would not.
	searchFailure string
	// unconfirmed are the spans that were to be listed for an expected payment, and had too many charges.
	unconfirmed []span
}

// Lookup always asks Stripe. Memory only says which payments to ask for.
func (p *Provider) Lookup(ctx context.Context, queries []reconcile.Query) (reconcile.Answer, error) {
	return p.lookup(ctx, queries, span{}, nil)
}

// lookup also dates the changes in the latest span, which may be empty.
func (p *Provider) lookup(ctx context.Context, queries []reconcile.Query, latest span, captured captureTimes) (reconcile.Answer, error) {
	l := &lookup{loader: p.newLoader(), queries: queries, refs: map[string]bool{}, ids: map[string]bool{}, listedUntil: latest.To}
	l.captured = captured
	for _, phase := range []step{l.recall, l.find, l.findUnsearched, l.firstPayments, l.complete} {
		if err := phase(ctx); err != nil {
			return reconcile.Answer{}, err
		}
	}
	if err := l.dateChanges(ctx, latest); err != nil {
		return reconcile.Answer{}, err
	}
	payments, err := l.payments(ctx)
	if err != nil {
		return reconcile.Answer{}, err
	}
	return reconcile.Answer{Payments: payments, Doubts: l.doubts(payments[0])}, nil
}

func (l *lookup) recall(ctx context.Context) (err error) {
	for _, q := range l.queries {
		for _, ref := range q.OrderRefs {
			l.refs[ref] = true
		}
		for _, id := range q.PaymentIDs {
			l.ids[id] = true
		}
	}
	delete(l.refs, "")
	if len(l.refs) == 0 {
		return nil
	}
	if l.history, err = l.recallHistory(ctx); err != nil {
		return err
	}
	l.checkout = l.checkout || slices.Contains(l.settings.OrderID, clientReference)
	links, err := l.links.OfOrders(ctx, slices.Collect(maps.Keys(l.refs)))
	l.linkedIDs = map[string][]string{}
	for _, link := range links {
		l.ids[link.PaymentID] = true
		l.linkedIDs[link.OrderRef] = append(l.linkedIDs[link.OrderRef], link.PaymentID)
	}
	return err
}

// find reads whatever the keys lead to. One query saves time by asking everything at once,
// and many save requests by fetching only what the search did not bring.
func (l *lookup) find(ctx context.Context) error {
	single, knownCheckout := len(l.queries) == 1, l.checkout
	steps := append(l.searches(), l.listingsAroundOrders()...)
	if !knownCheckout && slices.ContainsFunc(l.queries, needsMoreThanListing) {
		steps = append(steps, l.detectCheckout)
	}
	if single {
		steps = append(steps, l.fetchAsked()...)
		for id := range l.ids {
			if strings.HasPrefix(id, "pi_") {
				steps = append(steps, l.attemptsAndSession(id)...)
			}
		}
	}
	if err := runAll(ctx, steps...); err != nil {
		return err
	}
	steps = nil
	if !single {
		steps = l.fetchAsked()
	}
	if l.checkout && !knownCheckout {
		steps = append(steps, l.listingsAroundOrders()...)
	}
	return runAll(ctx, steps...)
}

// findUnsearched lists the payments that the search may have left out.
func (l *lookup) findUnsearched(ctx context.Context) error {
	return runAll(ctx, slices.Concat(l.newestIntents(), l.latePayments(), l.expectedCharges())...)
}

// newestIntents returns the step that lists the intents that Stripe's search may not show yet, if an older order has none
// that took money. A buyer may pay long after ordering, and would otherwise be asked to pay again.
func (l *lookup) newestIntents() []step {
	now := l.env.Now().Unix()
	newest := span{max(now-searchLagSeconds, l.listedUntil), now + 1}
	if newest.From > now-justListedSeconds || len(l.settings.OrderID.metadataKeys()) == 0 {
		return nil
	}
	paid := map[string]bool{}
	for _, rec := range l.records {
		if rec.charge != nil && rec.charge.Status != "failed" {
			for _, place := range l.settings.OrderID {
				paid[rec.own(place)] = true
			}
		}
	}
	lacksPayment := func(q reconcile.Query) bool {
		older := !q.Created.IsZero() && q.Created.Unix() <= now-searchLagSeconds
		return older && needsMoreThanListing(q) && !q.StoredIDFound && !slices.ContainsFunc(q.OrderRefs, func(ref string) bool { return paid[ref] })
	}
	if !slices.ContainsFunc(l.queries, lacksPayment) {
		return nil
	}
	return []step{collectCreated(l.loader, l.addIntent, intentsPath, expand("data.latest_charge"), newest)}
}

// attemptsAndSession returns the steps that read what an intent does not bring along: earlier attempts, and its session.
func (l *lookup) attemptsAndSession(id string) []step {
	return []step{unlessMissing(collectAll(l.loader, l.addCharge, chargesPath, url.Values{"payment_intent": {id}})), unlessMissing(l.findSession(id))}
}

// unlessMissing is for a list that is filtered by an id of the shop's: Stripe refuses one that it does not have.
func unlessMissing(read step) step {
	return func(ctx context.Context) error {
		err := read(ctx)
		if failure, ok := rejected(err); ok && failure.Code == "resource_missing" {
			return nil
		}
		return err
	}
}

func (l *lookup) fetchAsked() (steps []step) {
	have := map[string]bool{}
	for id, rec := range l.records {
		if rec.loaded() {
			for _, alias := range rec.ids(id) {
				have[alias] = true
			}
		}
	}
	for id := range l.ids {
		if !have[id] {
			steps = append(steps, l.fetch(id)...)
		}
	}
	return steps
}

func (r *record) ids(id string) []string {
	ids := []string{id}
	if r.charge != nil {
		ids = append(ids, r.charge.ID)
	}
	if r.session != nil {
		ids = append(ids, r.session.ID)
	}
	if r.invoice != nil {
		ids = append(ids, r.invoice.ID)
	}
	for _, c := range r.charges {
		ids = append(ids, c.ID)
	}
	return ids
}

// wanted compares references exactly, which Stripe's search does not.
func (l *lookup) wanted(id string, rec *record) bool {
	return slices.ContainsFunc(rec.ids(id), func(id string) bool { return l.ids[id] }) ||
		slices.ContainsFunc(l.settings.OrderID, func(p Place) bool { return l.refs[rec.own(p)] || l.refs[rec.onSession(p)] })
}

func (l *lookup) complete(ctx context.Context) error {
	// An id that was asked for has been fetched already. A charge without its intent is a hit of the search.
	err := l.fetchUnloaded(ctx, func(id string, rec *record) bool { return !l.ids[id] && (rec.searchHit || l.wanted(id, rec)) })
	if err != nil {
		return err
	}
	maps.DeleteFunc(l.records, func(id string, rec *record) bool { return !l.wanted(id, rec) })
	if err := l.findInvoices(ctx, span{}); err != nil {
		return err
	}
	for _, rec := range l.records {
		// Its session was sought by the intent, which the session of a subscription does not name.
		rec.sessionSearched = rec.sessionSearched && !rec.startsSubscription()
	}
	l.joinSessions()
	unlinked, err := l.recallLinks(ctx)
	if err != nil {
		return err
	}
	steps := l.details(span{})
	for _, id := range unlinked {
		steps = append(steps, l.findSession(id))
	}
	err = runAll(ctx, steps...)
	l.joinSessions()
	return err
}

func (l *lookup) searches() (steps []step) {
	var clauses []string
	for _, ref := range slices.Sorted(maps.Keys(l.refs)) {
		for _, key := range l.settings.OrderID.metadataKeys() {
			if utf8.RuneCountInString(ref) <= maxMetadataLen {
				clauses = append(clauses, metadataClause(key, ref))
			}
		}
	}
	// What was fetched by id is never older than the search index, so it stays.
	addIntent := func(in *intent) {
		if !l.record(in.ID).loaded() {
			l.addIntent(in)
		}
	}
	addCharge := func(c *charge) {
		if c.Intent.ID != "" {
			l.record(c.Intent.ID).searchHit = l.record(c.Intent.ID).searchHit || l.refs[c.first(l.settings.OrderID)]
		} else if l.record(c.ID).loaded() {
			return
		}
		l.addCharge(c)
	}
	for batch := range slices.Chunk(clauses, maxClauses) {
		steps = append(steps,
			searchStep(l, addIntent, intentsPath, expand("data.latest_charge.refunds"), batch),
			searchStep(l, addCharge, chargesPath, nil, batch))
	}
	return steps
}

func searchStep[T listed](l *lookup, add func(T), collection string, query url.Values, clauses []string) step {
	return collect(l.loader, add, func(ctx context.Context) ([]T, error) {
		found, err := search[T](ctx, l.Provider, collection, query, clauses)
		if failure, ok := rejected(err); ok {
			l.mu.Lock()
			defer l.mu.Unlock()
			l.searchFailure = failure.Error()
			return nil, nil
		}
		return found, err
	})
}

// detectCheckout looks at the latest sessions for a shop that puts its metadata on them alone,
// where an empty search would prove nothing.
func (l *lookup) detectCheckout(ctx context.Context) error {
	query := url.Values{"status": {"complete"}, "limit": {"10"}, "expand[]": {"data.payment_intent.latest_charge"}}
	reply, err := readPage[*session](ctx, l.Provider, sources.Request{Path: sessionsPath, Query: query}, nil)
	l.checkout = slices.ContainsFunc(reply.Data, func(s *session) bool {
		return s.first(l.settings.OrderID) != "" && (s.Intent.Object == nil || s.Intent.Object.first(l.settings.OrderID) == "")
	})
	return err
}
