package reconcile

import "slices"

// keySet remembers what a source was asked, so that no key is asked twice.
type keySet struct{ orderRefs, paymentIDs map[string]bool }

func (k *keySet) addOrderRef(to *Keys, ref string) { addOnce(&k.orderRefs, &to.OrderRefs, ref) }
func (k *keySet) addPaymentID(to *Keys, id string) { addOnce(&k.paymentIDs, &to.PaymentIDs, id) }

func addOnce(seen *map[string]bool, list *[]string, key string) {
	if *seen == nil {
		*seen = map[string]bool{}
	}
	before := len(*seen)
	(*seen)[key] = true
	if len(*seen) > before && key != "" {
		*list = append(*list, key)
	}
}

// questions is one round of look-ups.
type questions struct {
	shop      Keys
	providers map[*view]providerQuestions
	// unplaced are the doubts about queries that had no group yet.
	unplaced []doubt
	expected int // queries for each provider
}

type providerQuestions struct {
	queries []Query
	roots   []node
}

func (q *questions) empty() bool { return q.shop.Empty() && len(q.providers) == 0 }

func (q *questions) add(v *view, root node, query Query) {
	if query.Empty() || v.closed {
		return
	}
	if q.providers == nil {
		q.providers = map[*view]providerQuestions{}
	}
	earlier, known := q.providers[v]
	if !known {
		earlier.queries = make([]Query, 0, q.expected)
	}
	q.providers[v] = providerQuestions{append(earlier.queries, query), append(earlier.roots, root)}
}

func (s *survey) questionsFor(roots []node) *questions {
	var (
		q = questions{expected: len(roots)}
		g group
		t tally
	)
	for _, v := range s.views {
		if v.asked.orderRefs == nil {
			v.asked.orderRefs = make(map[string]bool, len(roots))
		}
	}
	for _, root := range roots {
		s.marks[root] |= visited
		s.load(root, &g)
		if g.empty() {
			// A subscription's first payment may be for an order that was not read.
			if len(g.renewals) > 0 {
				s.questionShop(&q, &g, false)
			}
			continue
		}
		t.count(&g, s.now)
		troubled := t.kind() != ""
		unchanged := s.unchanged(&g, &t)
		// Another order may store the id of a payment that is old, or too large for the orders at hand.
		shared := !t.hasOrder || t.captured.Exceeds(t.worth) || !unchanged && t.captured.Positive() && s.predatesListings(&g)
		s.questionShop(&q, &g, shared)
		if unchanged {
			continue
		}
		created, _ := g.life()
		for _, v := range s.views {
			remembered := slices.ContainsFunc(g.remembered, func(p Keyed) bool { return p.Provider == v.Name })
			if remembered || t.hasOrder && g.bearsOn(v.Name) && (troubled || created.Before(v.since)) {
				q.add(v, root, s.query(v, &g))
			} else if !v.FromFiles && v.lagsBehind(&g, &t) {
				// A payment can be read by its id before it is listed.
				var query Query
				s.addStoredIDs(&query, v, &g)
				q.add(v, root, query)
			}
		}
	}
	return &q
}

// questionShop asks for the orders that the group's payments name, and for others that store their ids.
func (s *survey) questionShop(q *questions, g *group, byPaymentID bool) {
	for _, refs := range [...][]string{g.looseRefs, g.lookedUp} {
		for _, ref := range refs {
			s.askedShop.addOrderRef(&q.shop, ref)
		}
	}
	if !byPaymentID {
		return
	}
	for i := range g.payments {
		p := &g.payments[i]
		s.askedShop.addPaymentID(&q.shop, p.ID)
		for _, id := range p.AltIDs {
			s.askedShop.addPaymentID(&q.shop, id)
		}
	}
}

// query has the group's keys that the provider was not yet asked for.
func (s *survey) query(v *view, g *group) (query Query) {
	query.Created, query.Changed = g.life()
	query.Listed = v.listed && len(g.orders) > 0 && !query.Created.Before(v.since) &&
		// An order from the last day of a past window may have been paid after it.
		v.until.After(earlier(query.Changed.Add(day), s.now))
	for row := range g.allRows {
		for _, ref := range [...]string{row.ID, row.Reference} {
			if IsKey(ref) {
				v.asked.addOrderRef(&query.Keys, ref)
			}
		}
	}
	s.addStoredIDs(&query, v, g)
	for _, p := range g.remembered {
		if p.Provider == v.Name {
			v.asked.addPaymentID(&query.Keys, p.ID)
		}
	}
	return query
}

func (s *survey) addStoredIDs(query *Query, v *view, g *group) {
	for row := range g.allRows {
		if IsKey(row.PaymentID) && v.mayBe(row.Provider) && s.findPayment(row.Provider, row.PaymentID) == none {
			v.asked.addPaymentID(&query.Keys, row.PaymentID)
		}
		query.StoredIDFound = query.StoredIDFound || IsKey(row.PaymentID) && s.findPayment(v.Name, row.PaymentID) != none
	}
}

// unchanged reports whether the group is just as its case recorded it. The listings would have shown a
// change at a provider, so the daily sweep is soon enough to ask again.
func (s *survey) unchanged(g *group, t *tally) bool {
	if !s.trustEvidence || len(g.annotated) == 0 || s.unreadable(g) != nil {
		return false
	}
	g.sort()
	_, digest := digests(story{g, t, g.telling()})
	kind := t.kind()
	return slices.ContainsFunc(s.casesOf(g), func(c *Case) bool { return c.Kind == kind && c.Digest == digest })
}
